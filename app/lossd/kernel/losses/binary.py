"""Losses of a yes-or-no prediction, from logits and from probabilities."""

import math

import numpy as np

from lossd.kernel.blocks import Array, Floats, highest, lowest
from lossd.kernel.distribution import nonnegative_product
from lossd.kernel.elementary import MINUS_ONE, ONE, ZERO, log1p
from lossd.kernel.losses.regression import squared_error
from lossd.kernel.losses.terms import CrossEntropy, Loss, Terms, Wanted, floor_for
from lossd.kernel.reduction import weigh


def _odds_against(logits: Floats) -> Floats:
    """e^−|z|: the odds of the less likely outcome, which cannot overflow."""
    odds: Floats = np.copysign(logits, MINUS_ONE)
    return np.exp(odds, odds)


def sigmoids(logits: Floats) -> tuple[Floats, Floats]:
    """σ(z) and σ(−z), each to full precision: 1 − σ(z) would lose a confident record's tail."""
    signs, odds = np.copysign(ONE, logits), _odds_against(logits)
    totals = odds + ONE
    return np.maximum(odds, signs) / totals, np.maximum(odds, -signs) / totals


def label_weights(labels: Array, class_weights: Floats) -> Floats:
    """c₀·(1 − y) + c₁·y for each record."""
    positive = np.asarray(labels, np.float64)
    weights: Floats = class_weights[0] * (1.0 - positive) + class_weights[1] * positive
    return weights


def times_label_weights(loss: Loss, class_weights: Floats) -> Loss:
    def weighted(labels: Floats, scores: Floats, wanted: Wanted) -> Terms:
        terms, weights = loss(labels, scores, wanted), label_weights(labels, class_weights)
        for values in terms.scaling():
            weigh(values, weights, out=values)
        if terms.clipped is None:
            return terms
        return terms._replace(clipped=terms.clipped & (weights > 0))

    return weighted


def _targets(
    labels: Floats, smoothing: float, class_weights: Floats | None
) -> tuple[Floats, Floats]:
    """What multiplies −log p, and what multiplies −log(1 − p)."""
    yes, no = labels, 1.0 - labels
    if smoothing:
        yes, no = (target * (1 - smoothing) + smoothing / 2 for target in (yes, no))
    if class_weights is not None:
        yes, no = yes * class_weights[1], no * class_weights[0]
    return yes, no


def hard_labels_from_logits(labels: Floats, logits: Floats, wanted: Wanted) -> Terms | None:
    """The usual block, as log(1 + odds against the label). None for a soft label or an overflow."""
    signs = ONE - labels
    odds = signs * labels
    if highest(odds):
        return None
    signs -= labels
    np.exp(np.multiply(signs, logits, odds), odds)
    if highest(odds) == math.inf:
        return None
    totals = odds + ONE
    losses, gradients, hessians = log1p(odds, totals), None, None
    if "gradients" in wanted or "hessians" in wanted:
        odds /= totals
        gradients = np.multiply(signs, odds, signs) if "gradients" in wanted else None
        hessians = odds / totals if "hessians" in wanted else None
    return Terms(
        losses, gradients, hessians, sigmoids(logits)[0] if "probabilities" in wanted else None
    )


def cross_entropy_from_logits(
    labels: Floats,
    logits: Floats,
    wanted: Wanted,
    smoothing: float = 0.0,
    class_weights: Floats | None = None,
) -> Terms:
    """−y·log σ(z) − (1 − y)·log σ(−z).

    The likelier outcome, 0 or 1, misses the label by a gap. The loss is gap·z + log(1 + e^−|z|),
    and its slope is the gap less the chance of the other outcome. No two terms cancel.
    """
    is_plain = not smoothing and class_weights is None
    if is_plain and (terms := hard_labels_from_logits(labels, logits, wanted)):
        return terms
    signs, odds = np.copysign(ONE, logits), _odds_against(logits)
    totals = odds + ONE
    losses = log1p(odds, totals)
    weight = None
    if not is_plain:
        yes, no = _targets(labels, smoothing, class_weights)
        gaps, weight = np.where(signs > 0, no, -yes), yes + no
        losses *= weight
    else:
        gaps = np.maximum(signs, ZERO)
        gaps -= labels
    misses = gaps * logits
    losses += np.fmax(misses, ZERO, misses)  # fmax, because 0·∞ is 0
    probabilities = sigmoids(logits)[0] if "probabilities" in wanted else None
    gradients = hessians = None
    if "gradients" in wanted or "hessians" in wanted:
        other = np.divide(odds if weight is None else weight * odds, totals, odds)
        if "gradients" in wanted:
            signs *= other
            gradients = np.subtract(gaps, signs, gaps)
        if "hessians" in wanted:
            hessians = other / totals
    return Terms(losses, gradients, hessians, probabilities)


def _surprises(probabilities: Floats, epsilon: float) -> tuple[Floats, Floats]:
    """−log p and −log(1 − p), with p and 1 − p raised to epsilon."""
    no_surprises = 0.0 - log1p(-probabilities)  # NaN where p is 1, which `fmin` passes over.
    ceiling = -np.log(epsilon)
    return np.minimum(0.0 - np.log(probabilities), ceiling), np.fmin(no_surprises, ceiling)


def _hard_labels_from_probabilities(
    labels: Floats, probabilities: Floats, wanted: Wanted, epsilon: float
) -> Terms | None:
    """The usual block needs one logarithm a record. None if a label is soft or the floor is met."""
    no = ONE - labels
    if highest(labels * no):
        return None
    signs = labels - no
    signed = signs * probabilities
    given = no + signed
    if lowest(given) <= epsilon:
        return None
    # What 1 − p lost to rounding is given back, as in `log1p`.
    losses = np.subtract(given, no, no)
    losses -= signed
    losses -= np.log(given, signed)
    return Terms(
        losses,
        -signs / given if "gradients" in wanted else None,
        ONE / given / given if "hessians" in wanted else None,
        probabilities if "probabilities" in wanted else None,
        np.zeros(len(labels), np.bool_),
    )


def cross_entropy_from_probabilities(
    labels: Floats,
    probabilities: Floats,
    wanted: Wanted,
    epsilon: float,
    smoothing: float = 0.0,
    class_weights: Floats | None = None,
) -> Terms:
    """−y·log p − (1 − y)·log(1 − p)."""
    epsilon = floor_for(wanted, epsilon)
    is_plain = not smoothing and class_weights is None
    if is_plain and (
        terms := _hard_labels_from_probabilities(labels, probabilities, wanted, epsilon)
    ):
        return terms
    yes, no = _targets(labels, smoothing, class_weights)
    yes_surprise, no_surprise = _surprises(probabilities, epsilon)
    losses = nonnegative_product(yes, yes_surprise) + nonnegative_product(no, no_surprise)
    p, q = np.abs(probabilities), 1.0 - probabilities  # abs, because 1/-0.0 is −∞
    clipped = (p < epsilon) & (yes > 0) | (q < epsilon) & (no > 0)
    gradients = hessians = None
    if "gradients" in wanted or "hessians" in wanted:
        p, q = np.maximum(p, epsilon), np.maximum(q, epsilon)
        yes_slope, no_slope = np.fmax(yes / p, 0.0), np.fmax(no / q, 0.0)
        if "gradients" in wanted:
            gradients = no_slope - yes_slope
        if "hessians" in wanted:
            hessians = np.fmax(yes_slope / p, 0.0) + np.fmax(no_slope / q, 0.0)
    echoed = probabilities if "probabilities" in wanted else None
    return Terms(losses, gradients, hessians, echoed, clipped)


cross_entropy = CrossEntropy(cross_entropy_from_logits, cross_entropy_from_probabilities)


def brier_from_logits(labels: Floats, logits: Floats, wanted: Wanted) -> Terms:
    """(σ(z) − y)². Brier (1950)."""
    p, q = sigmoids(logits)
    residual = (1.0 - labels) * p - labels * q
    slope = p * q
    return Terms(
        residual * residual,
        2.0 * residual * slope if "gradients" in wanted else None,
        2.0 * slope * (slope + residual * (q - p)) if "hessians" in wanted else None,
        p if "probabilities" in wanted else None,
    )


def brier_from_probabilities(labels: Floats, probabilities: Floats, wanted: Wanted) -> Terms:
    """(p − y)²."""
    echoed = probabilities if "probabilities" in wanted else None
    return squared_error(labels, probabilities, wanted)._replace(probabilities=echoed)
