"""Platt scaling: logistic regression of the labels on a model's logits."""

import numpy as np

from lossd.kernel.blocks import Array, Floats, blockwise, extent
from lossd.kernel.estimates.fit import Fit, NoFitError, Obstacle
from lossd.kernel.estimates.logistic import fit_logistic
from lossd.kernel.estimates.weights import Weights

# A logit this many times the typical one, such as float32's largest, stands for infinity.
_AS_IF_INFINITE = 1e9
_TYPICAL_SAMPLE = 255


def logits_of(probabilities: Array, floor: float) -> Floats:
    """log(p/(1 − p)), with p and 1 − p raised to the floor."""
    logits: Floats = blockwise(
        lambda p: [np.log(np.maximum(p, floor)) - np.log(np.maximum(1.0 - p, floor))], probabilities
    )[0]
    return logits


@np.errstate(all="ignore")
def fit_platt(logits: Floats, labels: Array, weights: Weights) -> Fit:
    """The intercept and the slope.

    A record that is certain and right costs nothing at any slope above 0, so it is set aside.
    """
    sizes = np.abs(logits[:: len(logits) // _TYPICAL_SAMPLE + 1])
    sizes = np.sort(sizes[(sizes > 0) & (sizes < np.inf)])
    limit = _AS_IF_INFINITE * sizes[sizes.size // 2] if sizes.size else np.inf
    if max(map(abs, extent(logits))) < limit:
        return fit_logistic(logits[:, None], labels, weights)

    combined = np.ones(len(logits)) if weights.combined is None else weights.combined
    is_certain = (np.abs(logits) >= limit) & (combined > 0)
    is_right = labels == (logits > 0)
    if (is_impossible := is_certain & np.isinf(logits) & ~is_right).any():
        raise NoFitError(Obstacle.IMPOSSIBLE_LABEL, int(is_impossible.argmax()))
    is_aside = is_certain & is_right
    if not (combined := np.where(is_aside, 0.0, combined)).any():
        raise NoFitError(Obstacle.SEPARABLE)
    fit = fit_logistic(logits[:, None], labels, weights._replace(combined=combined))
    if is_aside.any() and fit.parameters[1] <= 0:
        raise NoFitError(Obstacle.NO_SIGNAL)
    return fit
