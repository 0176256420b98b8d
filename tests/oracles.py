"""The textbook formulas in mpmath, with enough digits that nothing cancels."""

import mpmath
from mpmath import mp, mpf

DIGITS = 420
"""Enough to hold 1 + 1e-324 and still have the tail's own digits."""


def sigmoid(z):
    return 1 / (1 + mp.exp(-z))


def softmax(logits):
    top = max(map(mpf, logits))
    return divided([mp.exp(mpf(z) - top) for z in logits])


def divided(masses):
    total = mp.fsum(map(mpf, masses))
    return [mpf(mass) / total for mass in masses]


def cross_entropy(p, q):
    return -mp.fsum(a * mp.log(b) for a, b in zip(p, q, strict=True) if a)


def kl(p, q):
    return mp.fsum(a * mp.log(a / b) for a, b in zip(p, q, strict=True) if a)


def js(p, q):
    middle = [(a + b) / 2 for a, b in zip(p, q, strict=True)]
    return (kl(p, middle) + kl(q, middle)) / 2


def tweedie(y, mean, power):
    y, p = mpf(y), mpf(power)
    if p == 1:
        return 2 * ((y * mp.log(y / mean) if y else 0) - y + mean)
    if p == 2:
        return 2 * (mp.log(mean / y) + y / mean - 1)
    a, b = 2 - p, 1 - p
    return 2 * (y**a / a / b - y * mean**b / b + mean**a / a)


def with_derivatives(function, x, scale=1):
    """A function's value and first two derivatives, by central differences of a tiny step."""
    with mpmath.workdps(2 * DIGITS):
        x = mpf(x)
        step = mpf(10) ** -30 * scale
        below, here, above = function(x - step), function(x), function(x + step)
        slope, curvature = (above - below) / (2 * step), (above - 2 * here + below) / step**2
        return float(here), float(slope), float(curvature)
