"""`import lossd` on much data, and from a cold start, beside the libraries that it replaces."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import torch

from benchmarks.calls import check_agreement
from benchmarks.cases.case import Case
from benchmarks.plan import Plan
from benchmarks.report import Row, Table, at_least, at_most, milliseconds
from benchmarks.suites.operations import CASES
from benchmarks.timing import in_process, medians

MILLION = 1_000_000
TARGETS = [
    *(("binary cross-entropy, cost", size, 5) for size in (100, MILLION)),
    *(("binary cross-entropy, gradients", size, 0.7) for size in (100, MILLION)),
    ("regression report", MILLION, 2),
    ("Platt scaling", MILLION, 2),
    ("temperature scaling", 50 * MILLION, 2),
    ("drift", MILLION, 2),
]
STARTS = {
    "`import lossd`": ("import lossd", "import sklearn.metrics"),
    "the import and a first loss": (
        "import lossd; lossd.losses.binary_cross_entropy(labels=[0, 1], probabilities=[0.2, 0.7])",
        "import sklearn.metrics; sklearn.metrics.log_loss([0, 1], [0.2, 0.7])",
    ),
}


def run(plan: Plan) -> Iterator[Table]:
    torch.set_num_threads(1)
    yield Table(
        "The library",
        "In one process, on one thread and in float64, checks of the input included. The report "
        "has two models and 20 groups, drift has 10 samples, and temperature 1,000 classes.",
        [
            {"Work": work, **_call(plan, CASES[name](size), target)}
            for name, size, target in TARGETS
            if not (plan.quick and size > MILLION)
            and plan.begins(work := f"{name}, {size:,} numbers")
        ],
    )
    yield Table(
        "Starting the library",
        "A new Python process, from its start to its exit, beside the same with `sklearn.metrics`.",
        [{"Work": case, **_start(plan, *STARTS[case])} for case in STARTS if plan.begins(case)],
    )


def _call(plan: Plan, case: Case, target: float) -> Row:
    ours = case.task.bound()
    check_agreement(case.peer, case.theirs(), ours(), case.tolerance)
    own, other = medians(
        plan, {"lossd": in_process(ours), "Peer": in_process(case.theirs)}
    ).values()
    cells = {"Against": case.peer, "lossd": milliseconds(own), "Peer": milliseconds(other)}
    return cells | at_least(other / own, target)


def _start(plan: Plan, *programs: str) -> Row:
    starts = {
        program: in_process(partial(subprocess.run, [sys.executable, "-c", program], check=True))
        for program in programs
    }
    own, other = medians(plan, starts).values()
    return {"lossd": milliseconds(own), "Peer": milliseconds(other)} | at_most(own / other, 0.5)
