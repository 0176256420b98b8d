"""Every loss: the cost alone beside scikit-learn or SciPy, and with gradients beside PyTorch."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from scipy import special, stats
from sklearn import metrics
from torch.nn import functional

from benchmarks import tasks
from benchmarks.calls import Task
from benchmarks.cases.case import Case, Figures, Maker
from benchmarks.peers.libraries import with_autograd

Tasks = Callable[[int], Task]


def _binary(name: str) -> Tasks:
    return partial(tasks.binary, name=name)


def _categorical(classes: int) -> Tasks:
    return lambda size: tasks.categorical(max(2, size // classes), classes)


def _chances(task: Tasks) -> Tasks:
    return lambda size: tasks.from_probabilities(task(size))


def _regression(name: str, **options: float) -> Tasks:
    return lambda size: tasks.regression(size, name).with_options(**options)


def _claims(power: float) -> Tasks:
    """Insurance claims: skewed, and often 0 where the power allows it."""

    def task(size: int) -> Task:
        rng, means = tasks.random(1), np.exp(tasks.logits(size) / 3)
        labels = rng.gamma(rng.poisson(means) + (power >= 2))
        arrays = {"labels": labels, "predictions": means}
        return Task("losses/tweedie-deviance", arrays, {"power": power})

    return task


def _focal(logits: torch.Tensor, labels: torch.Tensor, reduction: str) -> torch.Tensor:
    """For hard labels, where the cross-entropy is −log pₜ."""
    losses = functional.binary_cross_entropy_with_logits(logits, labels, reduction=reduction)
    return torch.expm1(-losses).square() * losses


def _log_cosh(labels: np.ndarray, predictions: np.ndarray) -> float:
    return np.logaddexp(errors := predictions - labels, -errors).mean() - math.log(2)


def _crps(labels: np.ndarray, predictions: np.ndarray) -> float:
    z = (predictions - labels) / 2
    return 2 * np.mean(z * (2 * stats.norm.cdf(z) - 1) + 2 * stats.norm.pdf(z) - math.pi**-0.5)


def _log_loss(labels: np.ndarray, probabilities: np.ndarray) -> float:
    return metrics.log_loss(labels, probabilities, labels=range(probabilities.shape[1]))


def _log_softmax(labels: np.ndarray, logits: np.ndarray) -> float:
    return -special.log_softmax(logits, axis=1)[np.arange(len(labels)), labels].mean()


def _cost(make: Tasks, peer: str, cost: Callable[..., float], size: int) -> Case:
    task = make(size).with_options(include=[])
    return Case(task, peer, lambda: {"cost": cost(*task.arrays.values())})


def _gradients(make: Tasks, loss: Callable[..., torch.Tensor], size: int) -> Case:
    task = make(size)
    labels, scores = task.arrays.values()
    # Both are given labels of the type that PyTorch needs.
    labels = labels.astype(float) if scores.ndim == 1 else labels

    def theirs() -> Figures:
        return with_autograd(loss, labels, scores)

    return Case(task.with_arrays(labels=labels), "PyTorch", theirs)


_BINARY = _binary("binary-cross-entropy")
_SKLEARN, _SCIPY = "scikit-learn", "SciPy"
_COSTS = {
    "binary cross-entropy": (_chances(_BINARY), _SKLEARN, metrics.log_loss),
    "categorical cross-entropy": (_chances(_categorical(7)), _SKLEARN, _log_loss),
    "categorical cross-entropy of logits": (_categorical(7), _SCIPY, _log_softmax),
    "brier": (_chances(_binary("brier")), _SKLEARN, metrics.brier_score_loss),
    "hinge": (_binary("hinge"), _SKLEARN, metrics.hinge_loss),
    "squared error": (_regression("squared-error"), _SKLEARN, metrics.mean_squared_error),
    "absolute error": (_regression("absolute-error"), _SKLEARN, metrics.mean_absolute_error),
    "huber": (_regression("huber"), _SCIPY, lambda y, mean: special.huber(1, mean - y).mean()),
    "log-cosh": (_regression("log-cosh"), "NumPy", _log_cosh),
    "pinball": (
        _regression("pinball", quantile=0.9),
        _SKLEARN,
        partial(metrics.mean_pinball_loss, alpha=0.9),
    ),
    "gaussian NLL": (
        _regression("gaussian-nll", std=2),
        _SCIPY,
        lambda y, mean: -stats.norm.logpdf(y, mean, 2).mean(),
    ),
    "gaussian CRPS": (_regression("gaussian-crps", std=2), _SCIPY, _crps),
    "poisson NLL": (tasks.poisson, _SCIPY, lambda y, rates: -stats.poisson.logpmf(y, rates).mean()),
    **{
        f"tweedie, power {p}": (
            _claims(p),
            _SKLEARN,
            partial(metrics.mean_tweedie_deviance, power=p),
        )
        for p in (1, 1.5, 1.7, 2)
    },
}
_GRADIENTS = {
    "binary cross-entropy": (_BINARY, functional.binary_cross_entropy_with_logits),
    **{
        f"categorical cross-entropy of {k:,}": (_categorical(k), functional.cross_entropy)
        for k in (7, 300, tasks.VOCABULARY)
    },
    "focal": (_binary("focal"), _focal),
    "squared error": (_regression("squared-error"), functional.mse_loss),
    "huber": (_regression("huber"), functional.huber_loss),
}
CASES: dict[str, Maker] = {
    **{f"{name}, cost": partial(_cost, *case) for name, case in _COSTS.items()},
    **{f"{name}, gradients": partial(_gradients, *case) for name, case in _GRADIENTS.items()},
}
