"""Losses and divergences in float64, by each library's usual call and by a careful one.

scikit-learn takes logits only in `sklearn._loss`, the module that its own estimators use.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from scipy import special, stats
from scipy.spatial.distance import jensenshannon
from sklearn._loss.loss import BaseLoss, HalfBinomialLoss, HalfMultinomialLoss
from sklearn.metrics import log_loss
from torch.nn import functional

Outputs = dict[str, np.ndarray]
Formula = Callable[..., Outputs]
"""Takes a request's arrays, in order."""


class Forms(NamedTuple):
    usual: Formula
    careful: Formula | None = None


def with_autograd(
    loss: Callable[..., torch.Tensor], labels: np.ndarray, sent: np.ndarray
) -> Outputs:
    scores = torch.from_numpy(sent).requires_grad_()
    losses = loss(scores, torch.from_numpy(labels), reduction="none")
    (gradients,) = torch.autograd.grad(losses.sum(), scores)
    return {"losses": losses.detach().numpy(), "gradients": gradients.numpy()}


def _torch(loss: Callable[..., torch.Tensor]) -> Formula:
    return partial(with_autograd, loss)


def _logsigmoid(logits: torch.Tensor, labels: torch.Tensor, **_: str) -> torch.Tensor:
    return -functional.logsigmoid((2 * labels - 1) * logits)


def _log_or_log1p(p: torch.Tensor, labels: torch.Tensor, **_: str) -> torch.Tensor:
    return -torch.xlogy(labels, p) - torch.special.xlog1py(1 - labels, -p)


def _softplus_of_others(logits: torch.Tensor, labels: torch.Tensor, **_: str) -> torch.Tensor:
    """PyTorch's `logsumexp` rounds its sum, so the label's own class is kept out of it."""
    gaps = logits - logits.gather(1, labels[:, None])
    return -functional.logsigmoid(-gaps.scatter(1, labels[:, None], -np.inf).logsumexp(1))


def _sklearn_loss(loss: BaseLoss, labels: np.ndarray, logits: np.ndarray) -> Outputs:
    losses, gradients = loss.loss_gradient(labels.astype(float), logits)
    return {"losses": losses, "gradients": gradients}


def _sklearn_log_loss(labels: np.ndarray, probabilities: np.ndarray) -> Outputs:
    records = zip(labels, probabilities, strict=True)
    return {"losses": np.array([log_loss([y], [p], labels=[0, 1]) for y, p in records])}


def _expit(labels: np.ndarray, logits: np.ndarray) -> Outputs:
    losses = -labels * special.log_expit(logits) - (1 - labels) * special.log_expit(-logits)
    return {"losses": losses, "gradients": special.expit(logits) - labels}


def _signed_expit(labels: np.ndarray, logits: np.ndarray) -> Outputs:
    signs = 1 - 2 * labels
    return _expit(labels, logits) | {"gradients": signs * special.expit(signs * logits)}


def _xlogy(labels: np.ndarray, p: np.ndarray) -> Outputs:
    return {"losses": -special.xlogy(labels, p) - special.xlogy(1 - labels, 1 - p)}


def _xlog1py(labels: np.ndarray, p: np.ndarray) -> Outputs:
    return {"losses": -special.xlogy(labels, p) - special.xlog1py(1 - labels, -p)}


def _softmax(labels: np.ndarray, logits: np.ndarray) -> Outputs:
    is_label = np.eye(logits.shape[1], dtype=bool)[labels]
    losses = -special.log_softmax(logits, axis=1)[is_label]
    return {"losses": losses, "gradients": special.softmax(logits, axis=1) - is_label}


def _logsumexp(labels: np.ndarray, logits: np.ndarray) -> Outputs:
    is_label = np.eye(logits.shape[1], dtype=bool)[labels]
    losses = special.logsumexp(logits - logits[is_label][:, None], axis=1)
    gradients = special.softmax(logits, axis=1)
    gradients[is_label] = np.expm1(-losses)
    return {"losses": losses, "gradients": gradients}


def _kl_div(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    return (
        functional.kl_div(torch.tensor(q).log(), torch.tensor(p), reduction="none").sum(1).numpy()
    )


def _careful_kl(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    return (special.rel_entr(p, q) + (q - p)).sum(axis=1)


def _careful_js(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    return (_careful_kl(p, (p + q) / 2) + _careful_kl(q, (p + q) / 2)) / 2


def _divergence(formula: Callable[..., np.ndarray]) -> Formula:
    return lambda p, q: {"values": formula(p, q)}


BINARY_FROM_LOGITS = {
    "PyTorch": Forms(_torch(functional.binary_cross_entropy_with_logits), _torch(_logsigmoid)),
    "SciPy": Forms(_expit, _signed_expit),
    "scikit-learn": Forms(partial(_sklearn_loss, HalfBinomialLoss())),
}
BINARY_FROM_PROBABILITIES = {
    "PyTorch": Forms(_torch(functional.binary_cross_entropy), _torch(_log_or_log1p)),
    "SciPy": Forms(_xlogy, _xlog1py),
    "scikit-learn": Forms(_sklearn_log_loss),
}
CATEGORICAL_FROM_LOGITS = {
    "PyTorch": Forms(_torch(functional.cross_entropy), _torch(_softplus_of_others)),
    "SciPy": Forms(_softmax, _logsumexp),
    "scikit-learn": Forms(partial(_sklearn_loss, HalfMultinomialLoss())),
}
KL = {
    "PyTorch": Forms(_divergence(_kl_div)),
    "SciPy": Forms(_divergence(partial(stats.entropy, axis=1)), _divergence(_careful_kl)),
}
JS = {
    "SciPy": Forms(
        _divergence(lambda p, q: jensenshannon(p, q, axis=1) ** 2), _divergence(_careful_js)
    )
}
