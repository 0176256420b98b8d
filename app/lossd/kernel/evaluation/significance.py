"""Intervals and tests for a mean that keep their level on skewed, uneven data.

Losses are skewed: most are small, and a few mistakes hold most of the total. A t interval then
misses on one side. Hall's transformation (1992) corrects for skew, but falls short on symmetric
heavy tails, so an interval here covers both his and Student's, and a test needs both to agree.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import stdtr, stdtrit

from lossd.kernel.blocks import Floats


class SamplingError(NamedTuple):
    """How a mean varies from sample to sample. The arrays broadcast against each other."""

    scale: Floats
    """Its standard deviation, allowing for few or uneven clusters."""
    skewness: Floats
    degrees_of_freedom: Floats

    @np.errstate(all="ignore")
    def interval(self, mean: Floats, level: float) -> tuple[Floats, Floats]:
        critical = -np.asarray(stdtrit(self.degrees_of_freedom, (1 - level) / 2), np.float64)
        below = np.maximum(critical, _inverse_hall(critical, self.skewness))
        above = np.minimum(-critical, _inverse_hall(-critical, self.skewness))
        return mean - self.scale * below, mean - self.scale * above

    @np.errstate(all="ignore")
    def p_value(self, mean: Floats) -> Floats:
        """Two-sided, for a true mean of 0. It is under 1 − level where the interval excludes 0."""
        t = np.where(mean == 0, 0.0, mean / self.scale)
        size = np.abs(t)
        corrected = np.fmin(size, _hall(size, np.sign(t) * self.skewness))
        p_values: Floats = 2 * stdtr(self.degrees_of_freedom, -np.maximum(corrected, 0.0))
        return p_values


def _hall(t: Floats, skewness: Floats) -> Floats:
    third = skewness * t / 3
    return t * (1 + third + third * third / 3) + skewness / 6


def _inverse_hall(z: Floats, skewness: Floats) -> Floats:
    """The textbook's (3/a)·(∛(1 + a·u) − 1), in a form that does not cancel as a nears 0."""
    shifted = z - skewness / 6
    root = np.cbrt(1 + skewness * shifted)
    t: Floats = 3 * shifted / (root * root + root + 1)
    return t


def holm(p_values: Floats) -> Floats:
    """Adjust p-values so that they bound the chance of any false finding. Holm (1979).

    A NaN is a test that was not made. It stays NaN, and does not count.
    """
    order = np.argsort(p_values)
    remaining = np.count_nonzero(~np.isnan(p_values)) - np.arange(p_values.size)
    adjusted = np.empty(p_values.size)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * remaining), 1.0)
    return adjusted
