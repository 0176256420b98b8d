"""Rows of logits, probabilities or counts as distributions that keep their tails."""

from typing import Self

import numpy as np

from app.kernel.blocks import Array, Floats

# With this much mass beside the largest class, subtracting 1 from the sum loses under 3 bits.
_AMPLE_REST = 0.25


def times(factor: Floats, other: Floats) -> Floats:
    """The product of two non-negative arrays, with 0·∞ = 0."""
    product: Floats = factor * other
    return np.fmax(product, 0.0, out=product)


def row_sums(rows: Array) -> Floats:
    sums: Floats = np.einsum("ij->i", rows, dtype=np.float64)
    return sums


def divided(rows: Floats) -> Floats:
    """Each row over its sum."""
    shares: Floats = rows / rows.sum(axis=1, keepdims=True)
    return shares


class Distribution:
    """A block of distributions, each held as ratios to its largest class.

    The classes other than the largest are summed apart, as `rest`. For a confident row the usual
    sum rounds to 1, and takes with it the whole of that row's loss and gradient.
    """

    def __init__(self, source: Floats, ratios: Floats, top: Floats, is_logits: bool) -> None:
        self.source = source
        self.is_logits = is_logits
        self._top = top
        self._ratios = ratios
        rest = ratios.sum(axis=1, keepdims=True) - 1.0
        if rest.min() < _AMPLE_REST:
            is_top = np.floor(ratios)
            ties = is_top.sum(axis=1, keepdims=True) - 1.0
            apart = np.subtract(ratios, is_top, out=is_top).sum(axis=1, keepdims=True) + ties
            rest = np.where(rest < _AMPLE_REST, apart, rest)
        self._rest: Floats = rest

    @classmethod
    def from_logits(cls, logits: Floats) -> Self:
        top = logits.max(axis=1, keepdims=True)
        infinite = np.isinf(top)
        if infinite.any():
            # ∞ − ∞ is NaN at the top class, which is 0 below itself.
            logits = np.where(infinite, np.fmin(logits - top, 0.0), logits)
            top[infinite] = 0.0
        shifted = logits - top
        return cls(logits, np.exp(shifted, out=shifted), top, is_logits=True)

    @classmethod
    def from_masses(cls, masses: Floats) -> Self:
        """From probabilities or counts, each row divided by its sum."""
        top = masses.max(axis=1, keepdims=True)
        if not top.all():
            # An empty row has no weight in any result, but must not put NaN in one.
            masses = masses + (top == 0)
            top[top == 0] = 1.0
        return cls(masses, masses / top, top, is_logits=False)

    def pick(self, values: Floats, classes: Array | None) -> Floats:
        """One class from each row, as a column; every class where `classes` is None."""
        return values if classes is None else values[np.arange(len(values)), classes][:, None]

    def probabilities(self, classes: Array | None = None) -> Floats:
        return self.pick(self._ratios, classes) / (1.0 + self._rest)

    def complements(self, classes: Array | None = None) -> Floats:
        """1 − p, with all its digits where p is near 1."""
        return (1.0 - self.pick(self._ratios, classes) + self._rest) / (1.0 + self._rest)

    def surprises(self, classes: Array | None = None) -> Floats:
        """−log p, which stays finite where p itself underflows."""
        source = self.pick(self.source, classes)
        below_top = self._top - source if self.is_logits else np.log(self._top) - np.log(source)
        below_top += np.log1p(self._rest)
        return below_top
