"""`import lossd` beside the libraries that it would replace in a Python program."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
from scipy.special import expit
from sklearn.metrics import log_loss

import lossd
from benchmarks.calls import check_agreement
from benchmarks.plan import Plan
from benchmarks.report import Row, Table, at_least, at_most, milliseconds
from benchmarks.timing import in_process, medians

Results = Callable[[], dict[str, object]]

SIZES = (100, 1_000_000)
STARTS = {
    "`import lossd`": ("import lossd", "import sklearn.metrics"),
    "the import and a first loss": (
        "import lossd; lossd.losses.binary_cross_entropy(labels=[0, 1], probabilities=[0.2, 0.7])",
        "import sklearn.metrics; sklearn.metrics.log_loss([0, 1], [0.2, 0.7])",
    ),
}


def _cost(labels: np.ndarray, logits: np.ndarray) -> tuple[Results, Results]:
    chances = expit(logits)
    return (
        lambda: lossd.losses.binary_cross_entropy(labels=labels, probabilities=chances, include=()),
        lambda: {"cost": log_loss(labels, chances)},
    )


def _gradients(labels: np.ndarray, logits: np.ndarray) -> tuple[Results, Results]:
    targets, scores = torch.from_numpy(labels), torch.from_numpy(logits).requires_grad_()
    loss = torch.nn.functional.binary_cross_entropy_with_logits

    def theirs() -> dict[str, object]:
        losses = loss(scores, targets, reduction="none")
        (gradients,) = torch.autograd.grad(losses.sum(), scores)
        return {"losses": losses.detach().numpy(), "gradients": gradients.numpy()}

    return partial(lossd.losses.binary_cross_entropy, labels=labels, logits=logits), theirs


WORK = {
    "cost from probabilities": (_cost, "scikit-learn `log_loss`", 5),
    "losses and gradients": (_gradients, "PyTorch float64 with autograd", 0.7),
}


def run(plan: Plan) -> Iterator[Table]:
    torch.set_num_threads(1)
    yield Table(
        "The library",
        "Binary cross-entropy in one process, on one thread, checks of the input included.",
        [
            {"Work": case, **_call(plan, size, *WORK[work])}
            for work in WORK
            for size in SIZES
            if plan.begins(case := f"{work}, {size:,} records")
        ],
    )
    yield Table(
        "Starting the library",
        "A new Python process, from its start to its exit, beside the same with `sklearn.metrics`.",
        [{"Work": case, **_start(plan, *STARTS[case])} for case in STARTS if plan.begins(case)],
    )


def _call(plan: Plan, size: int, make: Callable, peer: str, target: float) -> Row:
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=size)
    ours, theirs = make((rng.random(size) < expit(logits)).astype(np.float64), logits)
    expected = theirs()
    check_agreement(peer, expected, {name: ours()[name] for name in expected})
    own, other = medians(plan, {"lossd": in_process(ours), peer: in_process(theirs)}).values()
    cells = {"Against": peer, "lossd": milliseconds(own), "Peer": milliseconds(other)}
    return cells | at_least(other / own, target)


def _start(plan: Plan, *programs: str) -> Row:
    starts = {
        program: in_process(partial(subprocess.run, [sys.executable, "-c", program], check=True))
        for program in programs
    }
    own, other = medians(plan, starts).values()
    return {"lossd": milliseconds(own), "Peer": milliseconds(other)} | at_most(own / other, 0.5)
