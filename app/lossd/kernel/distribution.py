"""Rows of logits, probabilities or counts as distributions that keep their tails."""

from typing import Self

import numpy as np

from lossd.kernel.blocks import Array, Floats

# With this much mass beside the largest class, subtracting it from the total loses under 3 bits.
_AMPLE_OTHERS = 0.25
_HUGE = 1e30


def nonnegative_product(factor: Floats, other: Floats) -> Floats:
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
    """A block of distributions, each held as masses and their total.

    The classes other than the largest are also summed apart. For a confident row the total rounds
    to the largest mass, and takes with it the whole of that row's loss and gradient.
    """

    def __init__(self, masses: Floats, top: Floats, logits: Floats | None = None) -> None:
        """`top` is the column of each row's largest mass, or of its largest logit."""
        self.is_logits = logits is not None
        self.source = masses if logits is None else logits
        self._masses, self._top = masses, top
        self._largest: Floats | float = 1.0 if self.is_logits else top
        self._total: Floats = masses.sum(axis=1, keepdims=True)
        self._others = self._total - self._largest
        self._is_confident = self._others < _AMPLE_OTHERS * self._largest
        if self._is_confident.any():
            apart = (masses * (masses < self._largest)).sum(axis=1, keepdims=True)
            self._others = np.where(self._is_confident, apart, self._others)

    @classmethod
    def from_logits(cls, logits: Floats) -> Self:
        top = logits.max(axis=1, keepdims=True)
        infinite = np.isinf(top)
        if infinite.any():
            # ∞ − ∞ is NaN at the top class, which is 0 below itself.
            logits = np.where(infinite, np.fmin(logits - top, 0.0), logits)
            top[infinite] = 0.0
        shifted = logits - top
        return cls(np.exp(shifted, out=shifted), top, logits)

    @classmethod
    def from_masses(cls, masses: Floats) -> Self:
        """From probabilities or counts, each row divided by its sum."""
        top = masses.max(axis=1, keepdims=True)
        if top.min() < 1 / _HUGE or top.max() > _HUGE:
            # Extreme counts would overflow or underflow a sum. An empty row has no weight in any
            # result, but must not put NaN in one.
            is_extreme = (top > _HUGE) | ((top < 1 / _HUGE) & (top > 0))
            masses = masses / np.where(is_extreme, top, 1.0) + (top == 0)
            top = masses.max(axis=1, keepdims=True)
        distribution = cls(masses, top)
        total = distribution._total
        # A row that sums to 1 but for rounding stays as it is, so equal probabilities give equal
        # losses, and 0.7 stays on its calibration bin's edge.
        np.putmask(total, (np.abs(total - 1.0) < 1e-15) & (top <= 1.0), 1.0)
        return distribution

    def pick(self, values: Floats, classes: Array | None) -> Floats:
        """One class from each row, as a column; every class where `classes` is None."""
        return values if classes is None else values[np.arange(len(values)), classes][:, None]

    def probabilities(self, classes: Array | None = None) -> Floats:
        return self.pick(self._masses, classes) / self._total

    def complements(self, classes: Array | None = None) -> Floats:
        """1 − p, with all its digits where p is near 1."""
        complements: Floats = self._largest - self.pick(self._masses, classes) + self._others
        return complements / self._total

    def surprises(self, classes: Array | None = None) -> Floats:
        """−log p, which stays finite where p itself underflows."""
        source = self.pick(self.source, classes)
        of_top: Floats = np.log1p(self._others / self._largest)
        if self.is_logits:
            surprises: Floats = self._top - source
        elif classes is None:
            surprises = np.log(source)
            np.subtract(np.log(self._top), surprises, surprises)
        else:
            # Leaving the top class out of it gives equal probabilities equal losses.
            is_confident_top = self._is_confident & (source == self._top)
            return np.where(is_confident_top, of_top, np.log(self._total) - np.log(source))
        surprises += of_top
        return surprises

    def expectation(self, values: Floats) -> Floats:
        """Σ p·value for each row, where a class of probability 0 adds nothing."""
        means: Floats = np.einsum("ij,ij->i", self._masses, values) / self._total[:, 0]
        if not np.isfinite(means).all():
            p = self.probabilities()
            careful = np.where(p == 0, 0.0, p * values).sum(axis=1)
            return np.where(np.isfinite(means), means, careful)
        return means
