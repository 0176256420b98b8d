"""Focal loss: cross-entropy times (1 − pₜ)^γ, where pₜ = y·p + (1 − y)·(1 − p). Lin et al. (2017).

The derivatives are the product rule's, on the cross-entropy's own. `miss` is 1 − pₜ.
"""

import numpy as np

from lossd.kernel.blocks import Floats
from lossd.kernel.losses.binary import (
    cross_entropy_from_logits,
    cross_entropy_from_probabilities,
    hard_labels_from_logits,
    sigmoids,
)
from lossd.kernel.losses.terms import Terms, Wanted, floor_for


def _for_product_rule(wanted: Wanted) -> Wanted:
    return [*wanted, "gradients"] if "hessians" in wanted else wanted


def _unless_infinite(plain: Floats, focused: Floats) -> Floats:
    """An infinite term of the cross-entropy outgrows all that the focus adds to it."""
    return np.where(np.isinf(plain), plain, focused)


def focal_from_logits(labels: Floats, logits: Floats, wanted: Wanted, gamma: float) -> Terms:
    # `slope` is that of log(miss), and `pull` is what the focus adds to the gradient.
    plain = hard_labels_from_logits(labels, logits, [*wanted, "gradients"])
    if plain and plain.gradients is not None:
        miss, slope = np.abs(plain.gradients), np.copysign(np.exp(-plain.losses), plain.gradients)
        focus, pull = miss**gamma, gamma * slope * plain.losses
        losses = focus * plain.losses
    else:
        plain = cross_entropy_from_logits(labels, logits, _for_product_rule(wanted))
        p, q = sigmoids(logits)
        miss = labels * q + (1.0 - labels) * p
        slope = np.where(miss == 0, 0.0, (1.0 - 2.0 * labels) * p * q / miss)
        # A slope of 0 wins over an infinite loss.
        focus, pull = miss**gamma, np.where(slope == 0, 0.0, gamma * (slope * plain.losses))
        losses = _unless_infinite(plain.losses, focus * plain.losses)
    gradients = hessians = None
    if plain.gradients is not None:
        if "gradients" in wanted:
            gradients = focus * (plain.gradients + pull)
        if plain.hessians is not None:
            tilt = (gamma - 1.0) * slope - np.tanh(0.5 * logits)
            hessians = focus * (
                plain.hessians + 2.0 * gamma * slope * plain.gradients + pull * tilt
            )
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
