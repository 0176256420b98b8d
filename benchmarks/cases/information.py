"""The measures of information, beside SciPy."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special, stats
from scipy.spatial.distance import jensenshannon

from benchmarks import tasks
from benchmarks.calls import Task
from benchmarks.cases.case import Case, Maker


@np.errstate(invalid="ignore")
def _js(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    """SciPy gives NaN where rounding takes the sum below 0."""
    return np.fmax(jensenshannon(p, q, axis=1) ** 2, 0)


_entropy = partial(stats.entropy, axis=1)
_MEASURES = {
    "entropy": _entropy,
    "cross-entropy": lambda p, q: -special.xlogy(p, q).sum(axis=1),
    "kl-divergence": _entropy,
    "js-divergence": _js,
}


def _measure(name: str, classes: int, change: Callable[[Task], Task] | None, size: int) -> Case:
    task = tasks.information(max(1, size // classes), classes, name)
    task = change(task) if change else task
    return Case(task, "SciPy", lambda: {"values": _MEASURES[name](*task.arrays.values())})


def _surprise(size: int) -> Case:
    task = tasks.surprise(size)

    def theirs() -> dict[str, object]:
        values = -np.log(task.arrays["probabilities"])
        return {"values": values, "mean": values.mean()}

    return Case(task, "NumPy, with no checks", theirs)


CASES: dict[str, Maker] = {
    "surprise": _surprise,
    **{
        f"{name} of {classes:,}": partial(_measure, name, classes, None)
        for name in _MEASURES
        for classes in (7, tasks.VOCABULARY)
    },
    "kl-divergence of counts": partial(_measure, "kl-divergence", 7, tasks.as_counts),
    **{
        f"{name} of {classes}, close": partial(_measure, name, classes, tasks.close)
        for name in ("kl-divergence", "js-divergence")
        for classes in (2, 7)
    },
}
