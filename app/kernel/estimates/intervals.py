"""Equal-tailed intervals that hold a given share, the level, of a distribution."""

import math

Interval = tuple[float, float]

# Beyond this SciPy's inverse slows and then gives NaN, while a skewed normal is right to 1e-14.
_NEARLY_NORMAL_BETA = 1e10


def normal_reach(level: float) -> float:
    """How many standard deviations a normal interval reaches on each side."""
    from scipy.special import erfinv

    return math.sqrt(2) * float(erfinv(level))


def student_reach(level: float, degrees_of_freedom: float) -> float:
    """How many standard errors Student's t interval reaches on each side."""
    from scipy.special import stdtrit

    return abs(float(stdtrit(degrees_of_freedom, (1 - level) / 2)))


def around(centre: float, half_width: float) -> Interval:
    return centre - half_width, centre + half_width


def wilson_interval(successes: int, trials: int, level: float) -> Interval:
    """The rates that a score test would not reject. Wilson (1927)."""
    z, rate = normal_reach(level), successes / trials
    numerator = successes + z * z / 2 + z * math.sqrt(rate * (trials - successes) + z * z / 4)
    # The ends are the roots of a quadratic. Their product gives the lower with no subtraction.
    low = rate * successes / numerator if successes else 0.0
    high = numerator / (trials + z * z)
    return min(low, rate), min(max(high, rate), 1.0)


def beta_interval(alpha: float, beta: float, level: float) -> Interval:
    from scipy.special import betainccinv, betaincinv

    if min(alpha, beta) > _NEARLY_NORMAL_BETA:
        z = normal_reach(level)
        return _nearly_normal_quantile(alpha, beta, -z), _nearly_normal_quantile(alpha, beta, z)
    tail = (1 - level) / 2
    low, high = sorted([betaincinv(alpha, beta, tail), betainccinv(alpha, beta, tail)])
    return float(low), float(high)


def _nearly_normal_quantile(alpha: float, beta: float, z: float) -> float:
    """The Cornish-Fisher expansion of a beta quantile, as far as the skewness."""
    total = alpha + beta
    mean, complement = alpha / total, beta / total
    std = math.sqrt(mean * complement / total)
    return mean + (z * std + (z * z - 1) * (complement - mean) / (3 * total))
