"""The sums from which a clustered mean's error follows. They merge, and do not cancel.

A cluster has a weight W, and deviates from the mean by D = W·(its own mean − the mean). The error
needs ΣW², ΣD² and ΣD³. Merging moves the mean, and so each D by a multiple of its W, which is why
the mixed sums are kept as well.
"""

from typing import NamedTuple

import numpy as np

from lossd.kernel.blocks import Array, Floats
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
        counts = parts.totals(copies, size)
        if weights is None:
            self.of_weights: Floats = np.array([counts] * 4)
            self._blocks = [_Block(*each) for each in parts.blocks(size)]
            return
        of_one = weights if copies is None else weights / copies
        squares = weights * of_one
        self.of_weights = np.array([counts, *map(parts.sums, (weights, squares, squares * of_one))])
        self._blocks = [
            _Block(items, own, (weights[items], squares[items], of_one[items]))
            for items, own in parts.blocks(size)
        ]

    def moments(self, values: Floats) -> Floats:
        """One measure's [6, parts] moments, from each cluster's mean."""
        moments = np.zeros((6, self.of_weights.shape[1]))
        blocks = [(block, values[block.items]) for block in self._blocks]
        for block, own in blocks:
            moments[0] += block.parts.sums(own if block.weights is None else block.weights[0] * own)
        moments[0] = ratios(moments[0], self.of_weights[1])
        for block, own in blocks:
            block.add_powers(moments, own - block.parts.spread(moments[0]))
        return moments


class _Block(NamedTuple):
    """Some of the clusters, few enough that their powers stay in the cache."""

    items: slice | Array
    parts: Partition
    weights: tuple[Floats, Floats, Floats] | None = None
    """ΣW and ΣW² over each cluster's copies, and the W of one copy."""

    def add_powers(self, moments: Floats, gaps: Floats) -> None:
        sums = self.parts.sums
        if self.weights is None:
            # Where every W is 1, ΣDW and ΣDW² are 0, and ΣD²W is ΣD².
            powers = np.square(gaps)
            moments[1::3] += sums(powers)
            moments[3] += sums(np.multiply(powers, gaps, powers))
            return
        _, squares, of_one = self.weights
        dw = squares * gaps
        dd = dw * gaps
        moments[1] += sums(dd)
        moments[2] += sums(dw)
        ddw = np.multiply(dd, of_one, dd)
        moments[3] += sums(np.multiply(ddw, gaps, gaps))
        moments[4] += sums(ddw)
        moments[5] += sums(np.multiply(dw, of_one, dw))
