"""Rows of logits, probabilities or counts as distributions that keep their tails."""

import sys
from functools import cached_property
from typing import Self

import numpy as np

from lossd.kernel.blocks import Array, Floats, highest, is_within, widen
from lossd.kernel.elementary import log1p

# With this much mass beside the largest class, subtracting it from the total loses under 3 bits.
_AMPLE_OTHERS = 0.25
_HUGE, _LARGEST = 1e30, sys.float_info.max
# Under one row in this many, picking the rows out is quicker than working on them all.
_FEW_ROWS = 8
# Up to this many classes, `sum` spends longer starting each row than adding it up.
_SHORT_SUM = 128


def nonnegative_product(factor: Floats, other: Floats) -> Floats:
    """The product of two non-negative arrays, with 0·∞ = 0."""
    product: Floats = factor * other
    return np.fmax(product, 0.0, out=product)


@np.errstate(all="ignore")
def row_sums(rows: Array) -> Floats:
    """Quick sums, for checks: their last digits depend on where a row lies in memory."""
    if rows.dtype == np.float64 and rows.shape[1] <= _SHORT_SUM:
        sums: Floats = rows @ np.ones(rows.shape[1])
    else:
        sums = np.einsum("ij->i", rows, dtype=np.float64)
    return sums


def row_totals(rows: Floats) -> Floats:
    """Each row's sum, as a column."""
    is_short = rows.flags.c_contiguous and rows.shape[1] <= _SHORT_SUM
    totals: Floats = np.einsum("ij->i", rows) if is_short else rows.sum(axis=1)
    return totals[:, None]


def _tops(rows: Floats) -> Floats:
    """Each row's largest value, as a column. Along a row, argmax starts much sooner than max."""
    is_along = len(rows) > _SHORT_SUM and rows.flags.c_contiguous
    tops: Floats = rows[np.arange(len(rows)), rows.argmax(axis=1)] if is_along else rows.max(axis=1)
    return tops[:, None]


def _without_largest(masses: Floats, largest: Floats) -> Floats:
    """The sum of each row's other masses, where none of them is over half the largest."""
    gaps = largest - masses
    return row_totals(np.minimum(masses, gaps, out=gaps))


def below_top(logits: Floats) -> Floats:
    """Each logit less its row's largest, in a new array."""
    tops = _tops(logits)
    shifted = logits - tops
    # ∞ − ∞ is NaN at the top class, which is 0 below itself.
    return np.fmin(shifted, 0.0) if np.isinf(tops).any() else shifted


def divided(rows: Floats) -> Floats:
    """Each row over its sum."""
    shares: Floats = rows / rows.sum(axis=1, keepdims=True)
    return shares


class Distribution:
    """A block of distributions, each held as masses and their total.

    The classes other than the largest are also summed apart. For a confident row the total rounds
    to the largest mass, and takes with it the whole of that row's loss and gradient.
    """

    def __init__(self, masses: Floats, logits: Floats | None = None) -> None:
        self.is_logits = logits is not None
        self.source = masses if logits is None else logits
        self.masses, self.total = masses, row_totals(masses)

    @cached_property
    def _top(self) -> Floats:
        """The column of each row's largest mass, or of its largest logit."""
        return _tops(self.source)

    @property
    def _largest(self) -> Floats:
        """Each row's largest mass."""
        return np.ones_like(self.total) if self.is_logits else self._top

    @cached_property
    def _is_confident(self) -> Array:
        return self.total < (1 + _AMPLE_OTHERS) * self._largest

    @cached_property
    def _others(self) -> Floats:
        """The mass of the classes other than the largest."""
        others: Floats = self.total - self._largest
        rows = self._is_confident.ravel().nonzero()[0]
        if rows.size * _FEW_ROWS > len(others):
            return np.where(
                self._is_confident, _without_largest(self.masses, self._largest), others
            )
        if rows.size:
            others[rows] = _without_largest(self.masses[rows], self._largest[rows])
        return others

    @classmethod
    def from_logits(cls, logits: Floats) -> Self:
        top = _tops(logits)
        infinite = np.isinf(top)
        if infinite.any():
            logits = np.where(infinite, below_top(logits), logits)
            top[infinite] = 0.0
        shifted = logits - top
        distribution = cls(np.exp(shifted, out=shifted), logits)
        distribution._top = top
        return distribution

    @classmethod
    def from_masses(cls, masses: Floats) -> Self:
        """From probabilities or counts, each row divided by its sum."""
        distribution = cls(masses)
        if not is_within(distribution.total, 1 / _HUGE, _HUGE):
            # Extreme counts would overflow or underflow a sum. An empty row has no weight in any
            # result, but must not put NaN in one.
            top, total = distribution._top, distribution.total
            is_tiny = (total < 1 / _HUGE) & (top > 0)
            scales = np.select([top > _HUGE, is_tiny], [top / _HUGE, top], 1.0)
            distribution = cls(masses / scales + (top == 0))
        # A row that sums to 1 but for rounding stays as it is, so equal probabilities give equal
        # losses, and 0.7 stays on its calibration bin's edge.
        is_whole = np.abs(distribution.total - 1.0) < 1e-15
        if highest(distribution.masses) > 1.0:
            is_whole &= distribution._top <= 1.0
        np.putmask(distribution.total, is_whole, 1.0)
        return distribution

    def take(self, rows: Array) -> Self:
        """Some of the rows."""
        return (self.from_logits if self.is_logits else self.from_masses)(widen(self.source[rows]))

    def is_impossible(self) -> Array:
        """Which classes have a probability of exactly 0, and not one that has underflowed."""
        is_impossible: Array = self.source == (-np.inf if self.is_logits else 0.0)
        return is_impossible

    def pick(self, values: Floats, classes: Array | None) -> Floats:
        """One class from each row, as a column; every class where `classes` is None."""
        return values if classes is None else values[np.arange(len(values)), classes][:, None]

    def probabilities(self, classes: Array | None = None) -> Floats:
        return self.pick(self.masses, classes) / self.total

    def complements(self, classes: Array | None = None) -> Floats:
        """1 − p, with all its digits where p is near 1."""
        complements: Floats = self._largest - self.pick(self.masses, classes) + self._others
        return complements / self.total

    def top_surprise(self) -> Floats:
        """−log p of each row's likeliest class, as a column."""
        return log1p(self._others / self._largest)

    def surprises(self, classes: Array | None = None) -> Floats:
        """−log p, which stays finite where p itself underflows."""
        source = self.pick(self.source, classes)
        if classes is None or self.is_logits:
            surprises = self.beyond_top(source)
            surprises += self.top_surprise()
            return surprises
        # Leaving the top class out of it gives equal probabilities equal losses.
        is_confident_top = self._is_confident & (source == self._top)
        return np.where(is_confident_top, self.top_surprise(), np.log(self.total) - np.log(source))

    def beyond_top(self, source: Floats) -> Floats:
        """How much more surprising than the likeliest class some of the logits or masses are."""
        if self.is_logits:
            return self._top - source
        logs = np.log(source)
        return np.subtract(np.log(self._top), logs, out=logs)

    def expectation(self, values: Floats) -> Floats:
        """Σ p·value for each row, where a class of probability 0 adds nothing."""
        means: Floats = np.einsum("ij,ij->i", self.masses, values) / self.total[:, 0]
        if not is_within(means, -_LARGEST, _LARGEST):
            p = self.probabilities()
            careful = np.where(p == 0, 0.0, p * values).sum(axis=1)
            return np.where(np.isfinite(means), means, careful)
        return means
