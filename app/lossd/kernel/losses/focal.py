"""Focal loss: cross-entropy times (1 − pₜ)^γ, where pₜ = y·p + (1 − y)·(1 − p). Lin et al. (2017).

The derivatives are the product rule's, on the cross-entropy's own. `miss` is 1 − pₜ.
"""

import numpy as np

from lossd.kernel.blocks import Floats
from lossd.kernel.losses.binary import (
    cross_entropy_from_logits,
    cross_entropy_from_probabilities,
    sigmoids,
)
from lossd.kernel.losses.terms import Terms, Wanted, floor_for


def _for_product_rule(wanted: Wanted) -> Wanted:
    return [*wanted, "gradients"] if "hessians" in wanted else wanted


def _unless_infinite(plain: Floats, focused: Floats) -> Floats:
    """An infinite term of the cross-entropy outgrows all that the focus adds to it."""
    return np.where(np.isinf(plain), plain, focused)


def focal_from_logits(labels: Floats, logits: Floats, wanted: Wanted, gamma: float) -> Terms:
    plain = cross_entropy_from_logits(labels, logits, _for_product_rule(wanted))
    p, q = sigmoids(logits)
    miss = labels * q + (1.0 - labels) * p
    focus, gradients, hessians = miss**gamma, None, None
    if plain.gradients is not None:
        # The slope of log(miss). Where it is 0, it wins over an infinite loss.
        slope = np.where(miss == 0, 0.0, (1.0 - 2.0 * labels) * p * q / miss)
        pull = np.where(slope == 0, 0.0, gamma * (slope * plain.losses))
        if "gradients" in wanted:
            gradients = focus * (plain.gradients + pull)
        if plain.hessians is not None:
            bend = 2.0 * gamma * slope * plain.gradients + pull * (q - p + (gamma - 1.0) * slope)
            hessians = focus * (plain.hessians + bend)
    losses = _unless_infinite(plain.losses, focus * plain.losses)
    return Terms(losses, gradients, hessians, plain.probabilities)


def focal_from_probabilities(
    labels: Floats, probabilities: Floats, wanted: Wanted, gamma: float, epsilon: float
) -> Terms:
    plain = cross_entropy_from_probabilities(
        labels, probabilities, _for_product_rule(wanted), epsilon
    )
    ceiling = 1.0 - floor_for(wanted, epsilon)
    miss = labels * np.minimum(1.0 - probabilities, ceiling)
    miss += (1.0 - labels) * np.minimum(probabilities, ceiling)
    focus, gradients, hessians = miss**gamma, None, None
    if plain.gradients is not None:
        # The loss over the miss tends to 1 at a perfect prediction.
        slope, ratio = 1.0 - 2.0 * labels, np.where(miss == 0, 1.0, plain.losses / miss)
        if "gradients" in wanted:
            focused = focus * (plain.gradients + gamma * slope * ratio)
            gradients = _unless_infinite(plain.gradients, focused)
        if plain.hessians is not None:
            focused = focus * plain.hessians
            if gamma:
                bend = slope * (2.0 * plain.gradients + (gamma - 1.0) * slope * ratio)
                focused += np.where(bend == 0, 0.0, gamma * miss ** (gamma - 1.0) * bend)
            hessians = _unless_infinite(plain.hessians, focused)
    losses = _unless_infinite(plain.losses, focus * plain.losses)
    return Terms(losses, gradients, hessians, plain.probabilities, plain.clipped)
