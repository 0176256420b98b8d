"""The Tweedie deviance of a power p ≥ 1.

With a = 2 − p, b = 1 − p, s = y/μ and g(c) = (sᶜ − 1)/c, half of it is μᵃ times either of
(g(a) − (s − 1))/b and (s·g(b) − (s − 1))/a. Unlike the textbook's three terms, the first keeps
its digits at and beside p = 2, and the second at and beside p = 1.
"""

import math
from functools import lru_cache

import numpy as np

from lossd.kernel.blocks import Floats, highest, is_within
from lossd.kernel.divergence import power_series
from lossd.kernel.losses.terms import Terms, Wanted

# Within this of s = 1, the closed forms have lost nearly two digits.
_NEAR = 1 / 16
# Past this size of log s, a factor may overflow where the deviance does not.
_FAR = 50.0


def _growth(rate: float, t: Floats, out: Floats | None = None) -> Floats:
    """(e^(rate·t) − 1)/rate, and its limit."""
    if not rate:
        return t
    growth: Floats = np.multiply(t, rate, out=out)
    np.expm1(growth, out=growth)
    growth *= 1.0 / rate
    return growth


@lru_cache(8)
def _series(a: float) -> list[float]:
    """The deviance over μᵃ·(s − 1)², in powers of s − 1."""
    return [2 * math.prod(a - j for j in range(2, k)) / math.factorial(k) for k in range(2, 15)]


def _deviances(labels: Floats, means: Floats, a: float, b: float) -> Floats:
    ratios = labels / means
    radius = min(_NEAR, 0.25 / (1.0 - b))
    near = ((ratios > 1.0 - radius) & (ratios < 1.0 + radius)).nonzero()[0]
    if a > 0:
        # log 0 is slow, so a label of 0 is scored as a perfect one, and gets its 2/a afterwards.
        is_zero = (labels == 0).astype(np.float64)
        ratios += is_zero
    logs = np.log(ratios)
    limit = _FAR / max(1.0, -b)
    far = None if is_within(logs, -limit, limit) else np.abs(logs) > limit
    deviances = _growth(a if a < 0.5 else b, logs, out=logs)
    if a >= 0.5:
        deviances *= ratios
    deviances -= np.subtract(ratios, 1.0, ratios)
    deviances *= 2.0 / (b if a < 0.5 else a)
    if a > 0:
        deviances += np.multiply(is_zero, 2.0 / a, is_zero)
    if near.size:
        # Near the label the two parts cancel, and their series takes over.
        near_means = means.take(near)
        gaps = (labels.take(near) - near_means) / near_means
        deviances[near] = power_series(gaps, _series(a)) * gaps * gaps
    if a:
        deviances *= means**a
    if far is not None:
        deviances[far] = 2.0 * _far_half_deviances(labels[far], means[far], a, b)
    # 0·∞ is a perfect prediction whose scale has overflowed.
    return np.fmax(deviances, 0.0) if math.isnan(highest(deviances)) else deviances


def _midway_deviances(labels: Floats, means: Floats) -> Floats:
    """At the usual power, 1.5, it is 4·(√y − √μ)²/√μ. The gap is (y − μ)/(√y + √μ)."""
    roots = np.sqrt(means)
    gaps = (labels - means) / (np.sqrt(labels) + roots)
    deviances: Floats = 4.0 * gaps * (gaps / roots)
    return deviances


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
    if power == 1.5:
        return Terms(_midway_deviances(labels, means), gradients, hessians)
    return Terms(_deviances(labels, means, 2.0 - power, b), gradients, hessians)


def _product(factor: Floats, other: Floats) -> Floats:
    """With 0·∞ = 0."""
    return np.where((factor == 0) | (other == 0), 0.0, factor * other)
