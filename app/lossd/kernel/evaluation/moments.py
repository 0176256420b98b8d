"""The sums from which a clustered mean's error follows. They merge, and do not cancel.

A cluster has a weight W, and deviates from the mean by D = W·(its own mean − the mean). The error
needs ΣW², ΣD² and ΣD³. Merging moves the mean, and so each D by a multiple of its W, which is why
the mixed sums are kept as well.
"""

from typing import NamedTuple

import numpy as np

from lossd.kernel.blocks import BLOCK_NUMBERS, Floats
from lossd.kernel.evaluation.partition import Partition, ratios
from lossd.kernel.evaluation.significance import SamplingError

# Clusters that differ by less than this share of their mean are equal but for rounding.
_ROUNDING = 1e-14

POWERS_OF_VALUES = np.array([1, 2, 1, 3, 2, 1])
"""How each of a measure's moments scales with its values."""


class Moments(NamedTuple):
    """For several measures over several parts. The parts are the last axis."""

    of_weights: Floats
    """The number of clusters, ΣW, ΣW² and ΣW³."""
    of_measures: Floats
    """[6, measures, parts]: the mean, ΣD², ΣDW, ΣD³, ΣD²W and ΣDW²."""

    def pooled(self, parts: Partition) -> Moments:
        """The moments of larger parts, given the one that each present part joins."""
        _, w, ww, www = self.of_weights
        means, dd, dw, ddd, ddw, dww = self.of_measures
        of_weights = parts.sums(self.of_weights)
        new_means = parts.sums(ratios(w, parts.spread(of_weights[1])) * means)
        shift = means - parts.spread(new_means)
        moved = [
            dd + shift * (2 * dw + shift * ww),
            dw + shift * ww,
            ddd + shift * (3 * ddw + shift * (3 * dww + shift * www)),
            ddw + shift * (2 * dww + shift * www),
            dww + shift * www,
        ]
        return Moments(of_weights, np.stack([new_means, *map(parts.sums, moved)]))

    @np.errstate(all="ignore")
    def errors(self) -> tuple[Floats, SamplingError]:
        """The cluster-robust standard errors, and what intervals need. NaN for a lone cluster."""
        clusters, w, ww, www = self.of_weights
        means, dd, _, ddd, *_ = self.of_measures
        root = np.sqrt(np.maximum(dd, 0.0))
        root[root <= _ROUNDING * np.abs(means) * np.sqrt(ww)] = 0.0
        # Beside far heavier parts, one can be so light that its sums have underflowed.
        spread = np.where((clusters > 1) & (www > 0), root / w, np.nan)
        effective = np.maximum(w / ww * w, 2.0)
        skewness = np.where(root > 0, np.clip(ddd / root / root / root, -1.0, 1.0), 0.0)
        scale = spread * np.sqrt(effective / (effective - 1))
        standard_errors = spread * np.sqrt(clusters / (clusters - 1))
        return standard_errors, SamplingError(scale, skewness, effective - 1)


def joined(*moments: Moments) -> Moments:
    """The parts of each, one after the other."""
    return Moments(*(np.concatenate(arrays, axis=-1) for arrays in zip(*moments, strict=True)))


class WeightedClusters:
    """Clusters and the part that each is in. A cluster may stand for several identical copies."""

    def __init__(
        self, parts: Partition, size: int, weights: Floats | None, copies: Floats | None = None
    ) -> None:
        """`weights` are those of all the copies together. None gives every cluster 1."""
        self._parts, self._weights = parts, weights
        self._of_one = weights if weights is None or copies is None else weights / copies
        counts = parts.totals(copies, size)
        if weights is None or self._of_one is None:
            self.of_weights: Floats = np.stack([counts] * 4)
        else:
            squares = weights * self._of_one
            powers = map(parts.sums, (weights, squares, squares * self._of_one))
            self.of_weights = np.stack([counts, *powers])

    def moments(self, values: Floats) -> Floats:
        """One measure's [6, parts] moments, from each cluster's mean."""
        weighted = values if self._weights is None else self._weights * values
        moments = np.zeros((6, self._parts.parts))
        moments[0] = ratios(self._parts.sums(weighted), self.of_weights[1])
        # In blocks, the powers stay in the cache.
        step = max(BLOCK_NUMBERS, self._parts.parts)
        for start in range(0, values.size, step):
            self._add_powers(moments, values, slice(start, start + step))
        return moments

    def _add_powers(self, moments: Floats, values: Floats, block: slice) -> None:
        parts = self._parts.select(block)
        gaps = values[block] - parts.spread(moments[0])
        if self._weights is None or self._of_one is None:
            # Where every W is 1, ΣDW and ΣDW² are 0, and ΣD²W is ΣD².
            powers = gaps * gaps
            moments[[1, 4]] += parts.sums(powers)
            moments[3] += parts.sums(np.multiply(powers, gaps, powers))
            return
        of_one = self._of_one[block]
        dw = self._weights[block] * of_one * gaps
        dd = dw * gaps
        ddw = dd * of_one
        moments[1:] += [*map(parts.sums, (dd, dw, ddw * gaps, ddw, dw * of_one))]
