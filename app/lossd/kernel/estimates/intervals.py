"""Equal-tailed intervals that hold a given share, the level, of a distribution."""

import math
import struct
from bisect import bisect_left
from collections.abc import Callable

import numpy as np
lazy from scipy.special import betainc, betaincc, erfinv, stdtrit

from lossd.kernel.blocks import Floats
from lossd.kernel.distribution import nonnegative_product

Interval = tuple[float, float]

# Beyond this the beta function is slow to compute, and a skewed normal is right to 1e-10.
_NEARLY_NORMAL_BETA = 1e8
_BITS_OF_ONE = 0x3FF << 52


def normal_critical_value(level: float) -> float:
    """How many standard deviations a normal interval reaches on each side."""
    return math.sqrt(2) * float(erfinv(level))


def student_critical_value(level: float, degrees_of_freedom: float) -> float:
    """How many standard errors Student's t interval reaches on each side."""
    return abs(float(stdtrit(degrees_of_freedom, (1 - level) / 2)))


def around(centre: float, half_width: float) -> Interval:
    return centre - half_width, centre + half_width


def _ends(lows: Floats, highs: Floats) -> Floats:
    return np.array([lows, highs]).T.copy()


@np.errstate(all="ignore")
def wald_intervals(
    estimates: Floats, standard_errors: Floats, level: float, degrees_of_freedom: float = math.inf
) -> Floats:
    """A row [low, high] for each estimate: Student's, or by default normal."""
    if degrees_of_freedom == math.inf:
        critical_value = normal_critical_value(level)
    else:
        critical_value = student_critical_value(level, degrees_of_freedom)
    half_widths = nonnegative_product(standard_errors, np.asarray(critical_value))
    return _ends(estimates - half_widths, estimates + half_widths)


@np.errstate(all="ignore")
def wilson_intervals(counts: Floats, level: float) -> Floats:
    """For each class, the [low, high] of the shares that a score test keeps. Wilson (1927)."""
    z, total = normal_critical_value(level), counts.sum()
    shares = counts / total
    numerators = counts + z * z / 2 + z * np.sqrt(shares * (total - counts) + z * z / 4)
    # The ends are the roots of a quadratic. Their product gives the lower with no subtraction.
    lows, highs = shares * counts / numerators, numerators / (total + z * z)
    return _ends(np.fmin(lows, shares), np.minimum(np.maximum(highs, shares), 1.0))


def beta_interval(alpha: float, beta: float, level: float) -> Interval:
    """Found by searching SciPy's distribution function, as its inverse can be far out.

    In SciPy 1.18, `betaincinv(1000, 1e9, 0.025)` is 1.9e-6, where the quantile is 9.4e-7.
    """
    if min(alpha, beta) > _NEARLY_NORMAL_BETA:
        z = normal_critical_value(level)
        return _nearly_normal_quantile(alpha, beta, -z), _nearly_normal_quantile(alpha, beta, z)
    tail = (1 - level) / 2
    low = _first_probability(lambda p: float(betainc(alpha, beta, p)) >= tail)
    high = _first_probability(lambda p: float(betaincc(alpha, beta, p)) <= tail)
    return min(low, high), high


def _first_probability(is_reached: Callable[[float], bool]) -> float:
    """Bisect the floats in [0, 1], which are in the order of their bits read as integers."""
    bits = bisect_left(range(_BITS_OF_ONE), True, key=lambda bits: is_reached(_float_of(bits)))
    return _float_of(bits) if bits > 1 else 0.0


def _float_of(bits: int) -> float:
    value: float = struct.unpack("d", struct.pack("q", bits))[0]
    return value


def _nearly_normal_quantile(alpha: float, beta: float, z: float) -> float:
    """The Cornish-Fisher expansion of a beta quantile, as far as the skewness."""
    total = alpha + beta
    mean, complement = alpha / total, beta / total
    std = math.sqrt(mean * complement / total)
    return mean + (z * std + (z * z - 1) * (complement - mean) / (3 * total))
