"""lossd, over HTTP, and the usual and the careful calls of three libraries, all against mpmath."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit, softmax

from benchmarks import formats, tasks
from benchmarks.calls import BenchmarkError, Task
from benchmarks.peers import exact, libraries
from benchmarks.plan import Plan
from benchmarks.report import Row, Table
from benchmarks.servers import LOSSD, running

K = 10
NEGLIGIBLE = 1e-300  # Close to underflow, where a float64 has fewer digits.


def _log_uniform(low: float, high: float, cases: int) -> np.ndarray:
    return np.exp(tasks.random(1).uniform(np.log(low), np.log(high), cases))


def _binary_logits(cases: int) -> Task:
    rng = tasks.random()
    logits = rng.choice([-1, 1], cases) * _log_uniform(1e-3, 700, cases)
    labels = rng.integers(2, size=cases).astype(float)
    return Task("losses/binary-cross-entropy", {"labels": labels, "logits": logits})


def _binary_probabilities(cases: int) -> Task:
    task = _binary_logits(cases).with_options(epsilon=0)
    # Above a logit of 36 the probability rounds to 1, and the loss is 0 or infinite.
    logits = task.arrays["logits"]
    return task.with_arrays(
        logits=None, probabilities=expit(np.where(logits > 36, -logits, logits))
    )


def _categorical_logits(cases: int) -> Task:
    logits = tasks.random().normal(size=(cases, K)) * _log_uniform(0.1, 100, cases)[:, None]
    # Half the predictions are right, which is where the loss is tiny.
    guesses = tasks.random(2).integers(K, size=cases)
    labels = np.where(np.arange(cases) % 2, logits.argmax(axis=1), guesses)
    return Task("losses/categorical-cross-entropy", {"labels": labels, "logits": logits})


def _divergence(name: str, source: str, cases: int) -> Task:
    p = tasks.logits(cases, K)
    q = p + tasks.logits(cases, K, stream=2) * _log_uniform(1e-6, 1, cases)[:, None]
    if source == "logits":
        return Task(f"information/{name}", {"p_logits": p, "q_logits": q})
    return Task(f"information/{name}", {"p": softmax(p, axis=1), "q": softmax(q, axis=1)})


@dataclass(frozen=True)
class Sweep:
    name: str
    task: Callable[[int], Task]
    exact: Callable[..., dict[str, object]]
    libraries: dict[str, libraries.Forms]
    floor: float = NEGLIGIBLE


SWEEPS = [
    Sweep(
        "binary cross-entropy from logits",
        _binary_logits,
        exact.binary_from_logits,
        libraries.BINARY_FROM_LOGITS,
    ),
    Sweep(
        "binary cross-entropy from probabilities",
        _binary_probabilities,
        exact.binary_from_probabilities,
        libraries.BINARY_FROM_PROBABILITIES,
    ),
    Sweep(
        "categorical cross-entropy from logits",
        _categorical_logits,
        exact.categorical_from_logits,
        libraries.CATEGORICAL_FROM_LOGITS,
    ),
    *(
        Sweep(f"{name} from {source}", partial(_divergence, name, source), *sides, 1e-12)
        for name, *sides in [
            ("kl-divergence", exact.kl, libraries.KL),
            ("js-divergence", exact.js, libraries.JS),
        ]
        for source in ["probabilities", "logits"]
    ),
]


def run(plan: Plan) -> Iterator[Table]:
    cases = 200 if plan.quick else 2_000
    yield Table(
        "Accuracy",
        f"The worst relative error in {cases:,} seeded cases, and in brackets the worst absolute "
        "error. An empty cell is a form that was not tried.",
        [row for sweep in SWEEPS if plan.begins(sweep.name) for row in _rows(sweep, cases)],
    )


def _rows(sweep: Sweep, cases: int) -> Iterator[Row]:
    task = sweep.task(cases)
    with running(LOSSD) as server:
        answers = {"lossd": formats.read(server.send(formats.as_json(task)))}
    # The libraries' divergences take probabilities.
    arrays = [softmax(a, axis=1) if "_logits" in name else a for name, a in task.arrays.items()]
    with np.errstate(all="ignore"):
        for library, (usual, careful) in sweep.libraries.items():
            answers[library] = usual(*arrays)
            answers[f"{library}, careful"] = careful(*arrays) if careful else {}
    for output, truth in exact.each(sweep.exact, task.arrays).items():
        cells = {
            name: _errors(sweep, np.array(answer[output], float), truth)
            for name, answer in answers.items()
            if output in answer
        }
        yield {"Sweep": f"{sweep.name}, {output}", **cells}


def _errors(sweep: Sweep, answer: np.ndarray, truth: np.ndarray) -> str:
    if answer.shape != truth.shape:
        raise BenchmarkError(f"{sweep.name} gave the shape {answer.shape}, not {truth.shape}")
    judged = np.abs(truth) >= sweep.floor
    gaps = np.where(np.isnan(answer), np.inf, np.abs(answer - truth))[judged]
    return f"{np.max(gaps / np.abs(truth[judged])):.0e} ({gaps.max():.0e})"
