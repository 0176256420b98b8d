"""lossd's mathematics beside the libraries', with no HTTP in between."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.stats
import torch
from sklearn.linear_model import LogisticRegression

from benchmarks import tasks
from benchmarks.calls import agree, check_agreement
from benchmarks.plan import Plan
from benchmarks.report import Row, Table, at_least, milliseconds
from benchmarks.timing import in_process, medians
from lossd.kernel import information
from lossd.kernel.estimates.logistic import fit_logistic
from lossd.kernel.losses.categorical import cross_entropy_from_logits
from lossd.kernel.losses.scoring import Weighting, score


class Pair(NamedTuple):
    ours: Callable[[], object]
    peer: str
    theirs: Callable[[], object]


def _information(name: str, measure: information.Measure, rows: int, classes: int) -> Pair:
    sides = tasks.information(rows, classes, name).arrays.values()
    return Pair(
        partial(information.measure_rows, measure, *map(information.Rows, sides)),
        "`scipy.stats.entropy`",
        partial(scipy.stats.entropy, *sides, axis=1),
    )


def _logistic_fit() -> Pair:
    data = tasks.fit(100_000, 50, "logistic-regression").arrays.values()

    def theirs(tolerance: float) -> np.ndarray:
        model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=tolerance).fit(*data)
        return np.append(model.intercept_, model.coef_)

    # The loosest that gives the same parameters, so that it takes no step that it does not need.
    optimum = fit_logistic(*data).parameters
    for tolerance in np.logspace(-4, -14, 11):
        if agree(theirs(tolerance), optimum):
            break
    return Pair(
        lambda: fit_logistic(*data).parameters,
        f"scikit-learn `newton-cholesky`, `tol={tolerance:.0e}`",
        partial(theirs, tolerance),
    )


def _language_model() -> Pair:
    arrays = list(tasks.language_model(512).arrays.values())
    labels, logits = map(torch.from_numpy, arrays)
    return Pair(
        lambda: score(cross_entropy_from_logits, arrays, (), Weighting()).mean.mean,
        "PyTorch `cross_entropy`, widened to float64",
        lambda: torch.nn.functional.cross_entropy(logits.double(), labels).item(),
    )


CASES: dict[str, Callable[[], Pair]] = {
    **{
        f"{name}, {n:,} × {k:,}": partial(_information, name, measure, n, k)
        for name, measure in [
            ("entropy", information.entropy),
            ("kl-divergence", information.kl_divergence),
        ]
        for n, k in [(100_000, 10), (32, tasks.VOCABULARY)]
    },
    "logistic fit, 100,000 × 50": _logistic_fit,
    "cross-entropy, 512 × 50,257 float32, cost only": _language_model,
}


def run(plan: Plan) -> Iterator[Table]:
    torch.set_num_threads(1)
    yield Table(
        "Kernels",
        "In one process, on one thread, from the same arrays to answers that agree to nine digits.",
        [
            {"Work": case, **_cells(plan, pair())}
            for case, pair in CASES.items()
            if plan.begins(case)
        ],
    )


def _cells(plan: Plan, pair: Pair) -> Row:
    check_agreement(pair.peer, {"the result": pair.theirs()}, {"the result": pair.ours()})
    timers = {"lossd": in_process(pair.ours), "Peer": in_process(pair.theirs)}
    ours, theirs = medians(plan, timers).values()
    cells = {"Against": pair.peer, "lossd": milliseconds(ours), "Peer": milliseconds(theirs)}
    return cells | at_least(theirs / ours, 1)
