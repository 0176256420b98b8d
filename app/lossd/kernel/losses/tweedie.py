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


def _growth(rate: float, log_ratios: Floats, starts: Floats, ends: Floats) -> Floats:
    """(end − start)/rate, where end = start·e^(rate·t)."""
    if not rate:
        return starts * log_ratios
    exponents = rate * log_ratios
    return np.where(np.abs(exponents) < 1, starts * np.expm1(exponents), ends - starts) / rate


def tweedie_deviance(labels: Floats, means: Floats, wanted: Wanted, power: float) -> Terms:
    a, b = 2.0 - power, 1.0 - power
    ratios, scales, slopes = labels / means, labels**a, means**b
    log_ratios = np.log(means) - np.log(labels)
    halves = _growth(a, log_ratios, scales, means**a)
    halves -= np.where(labels == 0, 0.0, _growth(b, log_ratios, scales, labels * slopes))
    # Near the label the two parts cancel, and their series in t takes over.
    near = np.flatnonzero(np.abs(log_ratios) < 2 * SERIES_RADIUS / max(1.0, -b))
    t = np.log1p((means[near] - labels[near]) / labels[near])
    series = [(a ** (k - 1) - b ** (k - 1)) / math.factorial(k) for k in range(2, 15)]
    halves[near] = nonnegative_product(scales[near], power_series(t, series) * t * t)
    gradients = hessians = None
    if "gradients" in wanted:
        gradients = _product(2.0 * (means - labels) / means, slopes)
    if "hessians" in wanted:
        hessians = _product(2.0 * (b + power * ratios), slopes / means)
    # ∞ − ∞ comes only of a part that overflows.
    return Terms(np.fmin(2.0 * halves, np.inf), gradients, hessians)


def _product(factor: Floats, other: Floats) -> Floats:
    """With 0·∞ = 0."""
    return np.where((factor == 0) | (other == 0), 0.0, factor * other)
