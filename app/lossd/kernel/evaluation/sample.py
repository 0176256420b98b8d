"""A weighted sample of records, and the statistics of any per-record value over it."""

import math
from typing import NamedTuple

import numpy as np

from lossd.kernel.blocks import Array, Floats, blockwise
from lossd.kernel.estimates.intervals import around, student_critical_value
from lossd.kernel.reduction import as_shares, weighted_mean


class Estimate(NamedTuple):
    mean: float
    standard_error: float | None
    """None for an infinite mean, or a single record."""


class Sample:
    """The records that have weight. One of weight 0 counts in no statistic."""

    def __init__(self, size: int, weights: Floats | None) -> None:
        if weights is None:
            shares = np.full(size, 0.5 ** size.bit_length())
        else:
            shares = as_shares(weights)[0]
        self.all_shares = shares
        """Every record's weight, scaled so that no weighted sum overflows."""
        self.rows: Array | None = None if shares.all() else np.flatnonzero(shares)
        self.shares: Floats = self.select(shares)
        self.size = self.shares.size
        self.is_even = weights is None

    def select(self, values: Array) -> Array:
        """This sample's part of an array that has every record."""
        return values if self.rows is None else values[self.rows]

    def mean(self, values: Floats) -> float:
        return weighted_mean(values, None if self.is_even else self.shares).mean

    def estimate(self, values: Floats) -> Estimate:
        """The mean, and its standard error √(n/(n − 1)·Σ w²·(value − mean)²) / Σ w."""
        mean = self.mean(values)
        if math.isinf(mean) or self.size < 2:
            return Estimate(mean, None)
        if values.min() == values.max():
            return Estimate(float(values[0]), 0.0)

        def formula(values: Floats, shares: Floats) -> list[Floats]:
            return [shares * values - shares * mean]

        deviations = blockwise(formula, values, self.shares)[0]
        largest = float(max(deviations.max(), -deviations.min())) or 1.0
        deviations /= largest
        spread = math.sqrt(self.size / (self.size - 1) * float(deviations @ deviations))
        return Estimate(mean, largest * spread / float(self.shares.sum()))

    def interval(self, mean: float, standard_error: float, level: float) -> list[float]:
        """Student's t interval."""
        return [*around(mean, standard_error * student_critical_value(level, self.size - 1))]

    def p_value(self, mean: float, standard_error: float) -> float | None:
        """The two-sided t test that the mean is 0. None if every value is 0."""
        from scipy.special import stdtr

        if not standard_error:
            return 0.0 if mean else None
        return 2 * float(stdtr(self.size - 1, -abs(mean / standard_error)))


class Partition:
    """A sample's records, split by a code from 0 to `count` − 1."""

    def __init__(self, sample: Sample, codes: Array, count: int) -> None:
        self._sample, self._codes = sample, codes
        self.counts = np.bincount(codes, minlength=count)
        self._weights = (
            self.counts * sample.shares[0]
            if sample.is_even
            else np.bincount(codes, sample.shares, count)
        )
        self.shares: Floats = self._weights / self._weights.sum()
        """Each part's share of the whole weight."""

    @np.errstate(all="ignore")
    def means(self, values: Floats) -> Floats:
        """Each part's weighted mean, which is NaN for a part with no records."""
        totals = np.bincount(self._codes, self._sample.shares * values, self.counts.size)
        means: Floats = totals / self._weights
        return means


def largest_first(values: Array, count: int) -> Array:
    """The indices of the largest values, with ties by lowest index, in linear time."""
    count = min(count, values.size)
    if not count:
        return np.empty(0, np.intp)
    threshold = np.partition(values, -count)[-count]
    above = np.flatnonzero(values > threshold)
    chosen = np.concatenate([above, np.flatnonzero(values == threshold)[: count - above.size]])
    ordered: Array = chosen[np.argsort(-values[chosen], kind="stable")]
    return ordered


def equal_bins(values: Floats, bins: int, top: float = 1.0) -> tuple[Floats, Array]:
    """Edges i/bins from 0 to `top`, and each value's bin: [low, high), with the last closed."""
    edges = np.arange(bins + 1) / bins * top
    highs = np.append(edges[1:-1], np.inf)

    def formula(block: Floats) -> list[Array]:
        # The product rounds, so it is aimed a little low and each value then checks its edge.
        codes = (block * (bins / top * (1 - 1e-12))).astype(np.intp)
        return [codes + (block >= highs.take(codes))]

    return edges, blockwise(formula, values)[0]
