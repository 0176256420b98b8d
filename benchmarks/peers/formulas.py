"""The plain NumPy formulas that every peer serves, so that only the serving differs."""

import numpy as np


def binary_cross_entropy(labels: np.ndarray, logits: np.ndarray) -> dict[str, np.ndarray]:
    # Spelled out because np.logaddexp is slower.
    losses = np.maximum(logits, 0) - labels * logits + np.log1p(np.exp(-np.abs(logits)))
    return _outputs(losses, 1 / (1 + np.exp(-logits)) - labels)


def categorical_cross_entropy(labels: np.ndarray, logits: np.ndarray) -> dict[str, np.ndarray]:
    observed = np.arange(len(labels)), labels
    shifted = logits - logits.max(axis=1, keepdims=True)
    gradients = np.exp(shifted)
    sums = gradients.sum(axis=1)
    gradients /= sums[:, None]
    gradients[observed] -= 1
    return _outputs(np.log(sums) - shifted[observed], gradients)


def _outputs(losses: np.ndarray, gradients: np.ndarray) -> dict[str, np.ndarray]:
    return {"cost": losses.mean(keepdims=True), "losses": losses, "gradients": gradients}


LOSSES = {
    "binary-cross-entropy": binary_cross_entropy,
    "categorical-cross-entropy": categorical_cross_entropy,
}
