"""The term that KL divergence and the Poisson likelihood share, free of cancellation."""

import math
from collections.abc import Sequence

import numpy as np

from lossd.kernel.blocks import Floats

SERIES_RADIUS = 0.125
"""Where a logarithm of a ratio is smaller than this, closed forms cancel and series take over."""

# (eᵈ − 1 − d)/d², to float64 precision within the radius.
_EXP_REMAINDER = [1 / math.factorial(power) for power in range(2, 12)]


def power_series(x: Floats, coefficients: Sequence[float]) -> Floats:
    """Σ cₖ·xᵏ by Horner's rule, in place."""
    total = x * coefficients[-1]
    for coefficient in coefficients[-2:0:-1]:
        total += coefficient
        total *= x
    total += coefficients[0]
    return total


def divergence_terms(p: Floats, q: Floats, log_ratio: Floats) -> Floats:
    """p·log(p/q) − p + q, which is never negative, given log(q/p)."""
    near = power_series(log_ratio, _EXP_REMAINDER) * log_ratio * log_ratio * p
    far = q - p - p * log_ratio
    return np.where(p == 0, q, np.where(np.abs(log_ratio) < SERIES_RADIUS, near, far))
