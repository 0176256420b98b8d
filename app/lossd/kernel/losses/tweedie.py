"""The Tweedie deviance of a power p ≥ 1.

With a = 2 − p, b = 1 − p and t = log(μ/y), it is 2·yᵃ·((eᵃᵗ − 1)/a − (eᵇᵗ − 1)/b). Unlike the
textbook's three terms, this holds at p = 1 and 2, and keeps its digits beside them.
"""

import math

import numpy as np

from lossd.kernel.blocks import Floats
from lossd.kernel.distribution import nonnegative_product
from lossd.kernel.divergence import SERIES_RADIUS, power_series
from lossd.kernel.losses.terms import Terms, Wanted

# Past this size of t, a factor may overflow where the deviance does not.
_FAR = 50.0


def _growth(rate: float, t: Floats) -> Floats:
    """(e^(rate·t) − 1)/rate, and its limit."""
    return np.expm1(rate * t) / rate if rate else t


def _half_deviances(labels: Floats, means: Floats, a: float, b: float) -> Floats:
    # At a label of 0 the deviance is 2·μᵃ/a, so there the mean stands in for the label.
    is_zero = labels == 0
    y = labels + means * is_zero
    t, scales = np.log(means / y), y**a
    brackets = _growth(a, t) - _growth(b, t)
    sizes = np.abs(t) * max(1.0, -b)
    # Near the label the two parts cancel, and their series in t takes over.
    near = np.flatnonzero((sizes < 2 * SERIES_RADIUS) & ~is_zero)
    t = np.log1p((means[near] - y[near]) / y[near])
    series = [(a ** (k - 1) - b ** (k - 1)) / math.factorial(k) for k in range(2, 15)]
    brackets[near] = power_series(t, series) * t * t
    if a > 0:
        brackets += is_zero * (1 / a)
    halves = nonnegative_product(scales, brackets)
    if (far := np.flatnonzero(sizes > _FAR)).size:
        halves[far] = _far_half_deviances(y[far], means[far], a, b)
    return halves


def _far_half_deviances(y: Floats, means: Floats, a: float, b: float) -> Floats:
    t, scales = np.log(means) - np.log(y), y**a
    first, second = (
        np.where(np.abs(rate * t) < 1, scales * _growth(rate, t), (ends - scales) / rate)
        for rate, ends in ((a, means**a), (b, y * means**b))
    )
    # ∞ − ∞ comes only of a part that overflows.
    halves: Floats = np.fmin(first - second, np.inf)
    return halves


def tweedie_deviance(labels: Floats, means: Floats, wanted: Wanted, power: float) -> Terms:
    b = 1.0 - power
    gradients = hessians = None
    if "gradients" in wanted:
        gradients = _product(2.0 * (means - labels) / means, means**b)
    if "hessians" in wanted:
        hessians = _product(2.0 * (b + power * (labels / means)), means**-power)
    return Terms(2.0 * _half_deviances(labels, means, 2.0 - power, b), gradients, hessians)


def _product(factor: Floats, other: Floats) -> Floats:
    """With 0·∞ = 0."""
    return np.where((factor == 0) | (other == 0), 0.0, factor * other)
