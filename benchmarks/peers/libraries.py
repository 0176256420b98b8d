"""Losses and divergences by the most careful route that each library offers, in float64.

scikit-learn takes logits only in `sklearn._loss`, the module that its own estimators use.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from scipy import special, stats
from scipy.spatial.distance import jensenshannon
from sklearn._loss.loss import BaseLoss, HalfBinomialLoss, HalfMultinomialLoss
from sklearn.metrics import log_loss
from torch.nn import functional

Outputs = dict[str, np.ndarray]
Formula = Callable[..., Outputs]


def _torch_loss(
    loss: Callable[..., torch.Tensor], labels: np.ndarray, **sent: np.ndarray
) -> Outputs:
    (scores,) = (torch.tensor(array, requires_grad=True) for array in sent.values())
    targets = torch.tensor(labels, dtype=torch.float64 if scores.ndim == 1 else torch.int64)
    losses = loss(scores, targets, reduction="none")
    losses.sum().backward()
    return {"losses": losses.detach().numpy(), "gradients": scores.grad.numpy()}


def _sklearn_loss(loss: BaseLoss, labels: np.ndarray, logits: np.ndarray) -> Outputs:
    losses, gradients = loss.loss_gradient(labels.astype(float), logits)
    return {"losses": losses, "gradients": gradients}


def _sklearn_log_loss(labels: np.ndarray, probabilities: np.ndarray) -> Outputs:
    records = zip(labels, probabilities, strict=True)
    return {"losses": np.array([log_loss([y], [p], labels=[0, 1]) for y, p in records])}


def _scipy_log_expit(labels: np.ndarray, logits: np.ndarray) -> Outputs:
    return {"losses": -special.log_expit(np.where(labels, logits, -logits))}


def _scipy_xlogy(labels: np.ndarray, probabilities: np.ndarray) -> Outputs:
    positive = special.xlogy(labels, probabilities)
    return {"losses": -positive - special.xlog1py(1 - labels, -probabilities)}


def _scipy_log_softmax(labels: np.ndarray, logits: np.ndarray) -> Outputs:
    return {"losses": -special.log_softmax(logits, axis=1)[np.arange(len(labels)), labels]}


def _scipy_divergence(divergence: Callable[..., np.ndarray], **sides: np.ndarray) -> Outputs:
    p, q = (special.softmax(a, axis=1) if "logits" in name else a for name, a in sides.items())
    return {"values": divergence(p, q, axis=1)}


def _torch_kl(**sides: np.ndarray) -> Outputs:
    log_p, log_q = (
        torch.tensor(array).log_softmax(1) if "logits" in name else torch.tensor(array).log()
        for name, array in sides.items()
    )
    terms = functional.kl_div(log_q, log_p, reduction="none", log_target=True)
    return {"values": terms.sum(1).numpy()}


BINARY_FROM_LOGITS: dict[str, Formula] = {
    "PyTorch": partial(_torch_loss, functional.binary_cross_entropy_with_logits),
    "SciPy": _scipy_log_expit,
    "scikit-learn": partial(_sklearn_loss, HalfBinomialLoss()),
}
BINARY_FROM_PROBABILITIES: dict[str, Formula] = {
    "PyTorch": partial(_torch_loss, functional.binary_cross_entropy),
    "SciPy": _scipy_xlogy,
    "scikit-learn": _sklearn_log_loss,
}
CATEGORICAL_FROM_LOGITS: dict[str, Formula] = {
    "PyTorch": partial(_torch_loss, functional.cross_entropy),
    "SciPy": _scipy_log_softmax,
    "scikit-learn": partial(_sklearn_loss, HalfMultinomialLoss()),
}
KL: dict[str, Formula] = {"PyTorch": _torch_kl, "SciPy": partial(_scipy_divergence, stats.entropy)}
JS: dict[str, Formula] = {
    "SciPy": partial(_scipy_divergence, lambda p, q, axis: jensenshannon(p, q, axis=axis) ** 2)
}
