"""A table of values and their weights: exact while it is small, and thinned past that.

Thinning replaces each run of neighbouring values by their mean. The subclasses differ in where
they let a run end.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field

from lossd.kernel.blocks import Array, Floats, widen
from lossd.kernel.evaluation.partition import Partition
from lossd.reports.accumulators.base import Accumulator
from lossd.reports.storage import Stored

FINEST = 1 << 15

# Sorting much at once is far quicker than merging a little at a time.
_BACKLOG = 24
# In these shares of the weight at each end, runs shorten towards the end. The highest scores decide
# the precision, and the lowest the isotonic fit of a rare class.
_TOP_SHARE, _BOTTOM_SHARE = 1 / 32, 1 / 64
_LOWEST_SHARE = 2.0**-30
# Ten bits of a mantissa hold a value to 0.098%.
_DROPPED_BITS = 42


class Entries(NamedTuple):
    values: Stored
    sums: Stored
    """[amounts, values]: each value's weight, and any other amounts that add up."""


@dataclass
class ValueTable(Accumulator):
    unweighted: list[Stored]
    """Values of weight 1, which sort several times quicker than those that carry a weight."""
    weighted: list[Entries]
    cells: Annotated[int, Field(ge=1_024, le=FINEST)]
    """Its resolution. A table of up to twice as many distinct values is never thinned."""

    @classmethod
    def of(
        cls,
        values: Array,
        sums: Floats | None = None,
        cells: int = FINEST,
        rows: Array | None = None,
    ) -> Self:
        """Of the values at `rows`, or of all. `sums` is their weights, or several amounts of which
        the weights are the first."""
        owned = np.array(values, np.float64) if rows is None else widen(values.take(rows))
        if sums is None:
            return cls([owned], [], cells)
        return cls([], [Entries(owned, np.array(sums, ndmin=2))], cells)

    def entries(self) -> Entries:
        """The distinct values in rising order."""
        if not self.weighted:
            return _reduced(self._sorted_unweighted(), None)
        self._thin_unweighted()
        values, sums = (np.concatenate(each, axis=-1) for each in zip(*self.weighted, strict=True))
        # A stable sort merges runs that are in order already, but is slow on the rest.
        order = values.argsort(kind="stable" if _is_mostly_rising(values) else None)
        return _reduced(values.take(order), sums.take(order, axis=1))

    def merge(self, later: Self, scopes: Partition) -> None:
        self.unweighted += later.unweighted
        self.weighted += later.weighted
        if sum(map(len, self.unweighted)) > _BACKLOG * self.cells:
            self._thin_unweighted()
        if sum(part.values.size for part in self.weighted) > _BACKLOG * self.cells // 2:
            self.compact()

    def compact(self) -> None:
        self._thin_unweighted()
        self.weighted = [self._thinned(*self.entries())]

    def _thin_unweighted(self) -> None:
        if self.unweighted:
            self.weighted.append(self._thinned(self._sorted_unweighted(), None))
            self.unweighted = []

    def _sorted_unweighted(self) -> Floats:
        values = np.concatenate(self.unweighted)
        values.sort()
        return values

    @np.errstate(all="ignore")
    def _thinned(self, values: Floats, sums: Floats | None) -> Entries:
        if np.count_nonzero(values[1:] != values[:-1]) < 2 * self.cells:
            return _reduced(values, sums)
        is_start = np.zeros(values.size + 1, np.bool_)
        is_start[self._run_starts(values, sums)] = True
        # The extremes, which may be infinite, stand alone.
        is_start[[0, values.searchsorted(values[0], "right"), values.searchsorted(values[-1])]] = 1
        starts = np.flatnonzero(is_start[:-1])
        totals = _run_sums(sums, starts, values.size)
        means = np.add.reduceat(values if sums is None else values * sums[0], starts) / totals[0]
        lows, highs = values.take(starts), values.take(np.append(starts[1:], values.size) - 1)
        return Entries(np.fmin(np.fmax(means, lows), highs), totals)

    def _run_starts(self, values: Floats, sums: Floats | None) -> Array:
        raise NotImplementedError


@dataclass
class RankTable(ValueTable):
    """Keeps each value's rank, for figures of order such as AUC. A common value stays exact."""

    def _run_starts(self, values: Floats, sums: Floats | None) -> Array:
        shares = _cut_shares(self.cells)
        if sums is None:
            ranks = (shares * values.size).astype(np.intp)
        else:
            reached = sums[0].cumsum()
            ranks = reached.searchsorted(shares * reached[-1])
        pivots = values.take(ranks)
        is_common = pivots[1:] == pivots[:-1]
        after_common = values.searchsorted(pivots[1:][is_common], "right")
        # Equal values stay together, so a run starts at the first of them.
        is_tied = values.take(ranks - 1, mode="clip") == pivots
        ranks[is_tied] = values.searchsorted(pivots[is_tied])
        return np.append(ranks, after_common)


@dataclass
class QuantileTable(ValueTable):
    """Keeps each value to 0.1% of its size."""

    def quantiles(self, levels: Floats, count: float) -> Floats:
        """Of `count` records, by linear interpolation, with weights scaled to average 1."""
        values, (weights, *_) = self.entries()
        ends = weights.cumsum() * (count / weights.sum())
        starts, found = levels * (count - 1), []
        firsts, lasts = ends[:-1].searchsorted(starts, "right"), ends[:-1].searchsorted(starts + 1)
        for start, first, last in zip(starts, firsts, lasts, strict=True):
            # Interpolating is averaging the sorted values over a span of one record.
            bounds = np.concatenate([[start], ends[first:last], [start + 1]])
            found.append((bounds[1:] - bounds[:-1]) @ values[first : last + 1])
        return np.where(levels == 0, values[0], np.where(levels == 1, values[-1], found))

    def _run_starts(self, values: Floats, sums: Floats | None) -> Array:
        dropped = _DROPPED_BITS
        while True:
            leading = values.view(np.int64) >> dropped
            starts = np.flatnonzero(leading[1:] != leading[:-1]) + 1
            # Only values that fill hundreds of powers of two need to lose more.
            if starts.size <= 8 * self.cells:
                return starts
            dropped += 1


@lru_cache(maxsize=8)
def _cut_shares(cells: int) -> Floats:
    """The rising shares of the weight at which runs end. In the middle they are a cell apart."""

    def tail(share: float) -> Floats:
        runs = round(math.log(share / _LOWEST_SHARE) * share * cells)
        return np.geomspace(_LOWEST_SHARE, share, runs, endpoint=False)

    middle = np.arange(_BOTTOM_SHARE, 1 - _TOP_SHARE, 1 / cells)
    return np.concatenate([tail(_BOTTOM_SHARE), middle, 1 - tail(_TOP_SHARE)[::-1]])


def _is_mostly_rising(values: Floats) -> bool:
    return bool(np.count_nonzero(values[1:] < values[:-1]) < 100)


def _reduced(values: Floats, sums: Floats | None) -> Entries:
    """Sorted values, with equal ones joined."""
    if (changes := values[1:] != values[:-1]).all():
        return Entries(values, np.ones((1, values.size)) if sums is None else sums)
    starts = np.flatnonzero(np.append(True, changes))
    return Entries(values.take(starts), _run_sums(sums, starts, values.size))


def _run_sums(sums: Floats | None, starts: Array, size: int) -> Floats:
    if sums is None:
        return np.diff(starts, append=size).astype(np.float64)[None]
    return np.add.reduceat(sums, starts, axis=1)
