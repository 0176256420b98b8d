"""lossd, over HTTP, and three libraries in float64, all against mpmath."""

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
    labels = rng.integers(2, size=cases)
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
    libraries: dict[str, libraries.Formula]
    tolerance: float = 1e-13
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
        Sweep(f"{name} from {source}", partial(_divergence, name, source), *sides, 1e-9, 1e-12)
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
        f"The share of {cases:,} seeded cases whose relative error is over the tolerance, and in "
        "brackets the worst error. Binary logits run from 0.001 to 700 in size, and probabilities "
        f"are theirs, with `epsilon: 0`. Rows of {K} logits have a spread of 0.1 to 100, and a "
        f"row's gradient is as good as its worst element. Losses and gradients under {NEGLIGIBLE} "
        "and divergences under 1e-12 are not judged. An empty cell is a function that the library "
        "does not have. From probabilities, PyTorch and scikit-learn clip by design, and that "
        "counts as a miss.",
        [row for sweep in SWEEPS if plan.begins(sweep.name) for row in _rows(sweep, cases)],
    )


def _rows(sweep: Sweep, cases: int) -> Iterator[Row]:
    task = sweep.task(cases)
    with running(LOSSD) as server:
        answers = {"lossd": formats.read(server.send(formats.as_json(task)))}
    with np.errstate(all="ignore"):
        answers |= {name: formula(**task.arrays) for name, formula in sweep.libraries.items()}
    for output, truth in exact.each(sweep.exact, task.arrays).items():
        cells = {
            name: _errors(sweep, np.array(answer[output], float), truth)
            for name, answer in answers.items()
            if output in answer
        }
        yield {"Sweep": sweep.name, "Of": output, "Tolerance": f"{sweep.tolerance:.0e}", **cells}


def _errors(sweep: Sweep, answer: np.ndarray, truth: np.ndarray) -> str:
    if answer.shape != truth.shape:
        raise BenchmarkError(f"{sweep.name} gave the shape {answer.shape}, not {truth.shape}")
    answer, truth = answer.reshape(len(truth), -1), truth.reshape(len(truth), -1)
    judged = np.abs(truth) >= sweep.floor
    gaps = np.where(np.isnan(answer), np.inf, np.abs(answer - truth))
    errors = np.divide(gaps, np.abs(truth), out=np.zeros_like(gaps), where=judged)
    errors = errors.max(axis=1)[judged.any(axis=1)]
    return f"{np.mean(errors > sweep.tolerance):.2%} ({errors.max():.0e})"
