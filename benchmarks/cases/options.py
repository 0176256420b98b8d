"""Every endpoint's plain request, and each option that takes one down another path."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit, log_softmax, softmax

from benchmarks import tasks
from benchmarks.calls import Task

Maker = Callable[[int], Task]
"""Makes a task whose main array holds about so many numbers."""

K = 10
BINARY, CATEGORICAL = "binary-cross-entropy", "categorical-cross-entropy"


def _categorical(size: int, classes: int = K) -> Task:
    return tasks.categorical(max(1, size // classes), classes)


def _information(size: int, name: str, classes: int = K) -> Task:
    return tasks.information(max(1, size // classes), classes, name)


def _classifier_report(size: int) -> Task:
    arrays = _categorical(size).arrays
    return Task("evaluations/categorical", arrays, models={"logits": "logits"})


def _token_report(size: int) -> Task:
    arrays = {
        "model": log_softmax(tasks.logits(size, 2), axis=1)[:, 0].copy(),
        "groups": np.arange(size) // 1_000,
        "bytes": tasks.random(1).integers(1, 9, size),
    }
    return Task("evaluations/tokens", arrays, models={"model": "log_probabilities"})


ENDPOINTS: dict[str, Maker] = {
    **{name: partial(tasks.binary, name=name) for name in [BINARY, "brier", "focal"]},
    CATEGORICAL: _categorical,
    **{
        name: partial(tasks.regression, name=name)
        for name in ["squared-error", "absolute-error", "huber", "pinball", "gaussian-nll"]
    },
    "poisson-nll": tasks.poisson,
    "surprise": tasks.surprise,
    **{
        name: partial(_information, name=name)
        for name in ["entropy", "cross-entropy", "kl-divergence", "js-divergence"]
    },
    "evaluations/binary": partial(tasks.predictions, groups=20),
    "evaluations/categorical": _classifier_report,
    "evaluations/tokens": _token_report,
    "estimates/bernoulli": partial(tasks.estimate, name="bernoulli", values=2),
    "estimates/categorical": partial(tasks.estimate, name="categorical", values=K),
    "estimates/gaussian": partial(tasks.estimate, name="gaussian"),
    **{
        f"estimates/{name}": lambda size, name=name: tasks.fit(size // 2, 2, name)
        for name in ["logistic-regression", "linear-regression"]
    },
}


@dataclass(frozen=True)
class Option:
    endpoint: str
    name: str
    change: Callable[[Task], Task]
    """From the endpoint's plain task to the one with this option."""
    formats: tuple[str, ...] = ("json", "arrow")
    gzip: bool = False


def _setting(**options: object) -> Callable[[Task], Task]:
    return lambda task: task.with_options(**options)


def _mapping(name: str, change: Callable[[np.ndarray], np.ndarray]) -> Callable[[Task], Task]:
    return lambda task: task.with_arrays(**{name: change(task.arrays[name])})


def _weighted(task: Task) -> Task:
    rows = len(next(iter(task.arrays.values())))
    return task.with_arrays(weights=tasks.random(4).uniform(0.5, 2, rows))


def _yes_or_no(task: Task) -> Task:
    labels = np.where(task.arrays["labels"], "yes", "no")
    return task.with_arrays(labels=labels).with_options(positive_label="yes")


def _named_classes(task: Task) -> Task:
    classes = [f"class{k}" for k in range(K)]
    labels = np.array(classes)[task.arrays["labels"]]
    return task.with_arrays(labels=labels).with_options(classes=classes)


def _folded(task: Task) -> Task:
    """Each array with its records in pairs, on one more axis."""
    return task.with_arrays(**{n: a.reshape(-1, 2, *a.shape[1:]) for n, a in task.arrays.items()})


def _masked(task: Task) -> Task:
    """A third of the classes ruled out, but never the observed one."""
    labels, logits = task.arrays["labels"], task.arrays["logits"]
    mask = (tasks.random(4).random(logits.shape) < 1 / 3) & (np.arange(K) != labels[:, None])
    return task.with_arrays(logits=np.where(mask, -np.inf, logits))


def _rounded(task: Task) -> Task:
    """Probabilities of exactly 0 and 1 in a tenth of the records, right and wrong."""
    task = tasks.from_probabilities(task)
    exact = task.arrays["probabilities"].copy()
    exact[::10] = tasks.random(4).integers(2, size=len(exact[::10]))
    return task.with_arrays(probabilities=exact)


def _as_logits(task: Task) -> Task:
    return Task(task.endpoint, {f"{side}_logits": np.log(p) for side, p in task.arrays.items()})


def _impossible(q: np.ndarray) -> np.ndarray:
    return softmax(np.where(np.arange(K) == 0, -np.inf, np.log(q)), axis=1)


def _classes(endpoint: str, classes: int) -> Option:
    def change(task: Task) -> Task:
        size = max(array.size for array in task.arrays.values())
        return ENDPOINTS[endpoint](size, classes=classes)

    return Option(endpoint, f"K = {classes:,}", change)


KL = "kl-divergence"
TEXT = ("json", "csv", "arrow")
TENSORS = ("json", "npz")
EVERYTHING = ["losses", "gradients", "hessians", "probabilities"]

OPTIONS = [
    Option(BINARY, "string labels", _yes_or_no, TEXT),
    Option(BINARY, "boolean labels", _mapping("labels", lambda y: y == 1), TEXT),
    Option(BINARY, "soft labels", _mapping("labels", lambda y: expit(tasks.logits(len(y)) / 2))),
    Option(BINARY, "multi-label", _folded),
    Option(BINARY, "weights", _weighted),
    Option(BINARY, "class weights", _setting(class_weights=[1, 3])),
    Option(BINARY, "smoothing", _setting(label_smoothing=0.1)),
    Option(BINARY, "bits", _setting(unit="bits")),
    Option(BINARY, "every output", _setting(include=EVERYTHING)),
    Option(BINARY, "probabilities", tasks.from_probabilities),
    Option(BINARY, "clipped", _rounded),
    Option(BINARY, "infinite results", lambda task: _rounded(task).with_options(epsilon=0)),
    Option(BINARY, "gzip", lambda task: task, ("json", "csv"), gzip=True),
    Option(CATEGORICAL, "string labels", _named_classes, TEXT),
    Option(CATEGORICAL, "one-hot labels", _mapping("labels", lambda y: np.eye(K)[y])),
    Option(CATEGORICAL, "soft labels", _mapping("labels", lambda y: softmax(np.eye(K)[y], axis=1))),
    Option(CATEGORICAL, "ignored labels", _mapping("labels", lambda y: np.where(y % 3, y, -100))),
    Option(CATEGORICAL, "weights", _weighted),
    Option(CATEGORICAL, "class weights", _setting(class_weights=list(range(1, K + 1)))),
    Option(CATEGORICAL, "smoothing", _setting(label_smoothing=0.1)),
    Option(CATEGORICAL, "every output", _setting(include=EVERYTHING)),
    Option(CATEGORICAL, "probabilities", tasks.from_probabilities),
    Option(CATEGORICAL, "masked logits", _masked),
    Option(CATEGORICAL, "rank 3", _folded, TENSORS),
    Option(CATEGORICAL, "float32", _mapping("logits", np.float32), ("arrow", "npz")),
    Option(CATEGORICAL, "float16", _mapping("logits", np.float16), ("npz",)),
    *(_classes(CATEGORICAL, classes) for classes in [2, 1_000, tasks.VOCABULARY]),
    Option(KL, "logits", _as_logits),
    Option(KL, "counts", tasks.as_counts),
    Option(KL, "close distributions", tasks.close),
    Option(KL, "infinite results", _mapping("q", _impossible)),
    Option(KL, "weights", _weighted),
    *(_classes(KL, classes) for classes in [2, tasks.VOCABULARY]),
    Option("js-divergence", "close distributions", tasks.close),
    Option("evaluations/binary", "string labels", _yes_or_no, ("csv",)),
    Option("evaluations/binary", "weights", _weighted, ("csv",)),
]
