"""The sums of clusters that may go on in a later batch: named ones, and runs of tokens."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lossd.kernel.blocks import Array, Floats
from lossd.kernel.evaluation.hashing import GOLDEN, Keys
from lossd.kernel.evaluation.moments import Moments, WeightedClusters
from lossd.kernel.evaluation.partition import WHOLE, Partition
from lossd.reports.accumulators.base import Accumulator
from lossd.reports.storage import Stored, StoredKeys

POOLS = 1 << 16
_POOLS_IN_A_GROUP = 1 << 10
_POOLS_IN_ALL_GROUPS = 1 << 20

_RUNS = 16
_PIECES = 64 * _RUNS


def _moments(sums: Floats, parts: Partition) -> Moments:
    clusters = WeightedClusters(parts, sums.shape[1], sums[0])
    of_measures = [clusters.moments(totals / sums[0]) for totals in sums[1:]]
    return Moments(clusters.of_weights, np.stack(of_measures, axis=1))


@dataclass
class NamedClusters(Accumulator):
    """A column of sums for each cluster in each scope.

    A scope with too many pools them by the low bits of their keys. Pools of independent units are
    independent too, so the errors still hold.
    """

    scopes: StoredKeys
    keys: StoredKeys
    """The hash of a cluster's name, or the number of a pool."""
    sums: Stored
    """The weights, and then each measure's weighted sums."""

    def moments(self, scope_count: int) -> Moments:
        codes = self.scopes.astype(np.intp)
        of_groups = codes > 0
        # The whole is summed apart, and so pairwise, as it may have millions of clusters.
        moments = _moments(self.sums[:, of_groups], Partition(codes[of_groups], scope_count))
        for each, of_whole in zip(moments, _moments(self.sums[:, ~of_groups], WHOLE), strict=True):
            each[..., :1] = of_whole
        return moments

    def append(self, later: Self, scopes: Array, scope_count: int) -> None:
        """`scopes` is what this table's `scope_count` scopes become, and then `later`'s."""
        later_scopes = later.scopes.astype(np.intp) + scope_count
        self.scopes = scopes.take(np.append(self.scopes.astype(np.intp), later_scopes))
        self.scopes = self.scopes.astype(np.uint64)
        self.keys = np.append(self.keys, later.keys)
        self.sums = np.concatenate([self.sums, later.sums], axis=1)
        self.compact()

    def compact(self) -> None:
        if not self.keys.size:
            return
        scope_count = int(self.scopes.max()) + 1
        in_a_group = min(_POOLS_IN_A_GROUP, _POOLS_IN_ALL_GROUPS >> scope_count.bit_length())
        pools = np.append(POOLS, np.full(scope_count - 1, max(in_a_group, _RUNS))).astype(np.uint64)
        is_pooled = np.zeros(scope_count, np.bool_)
        is_pooled[self.scopes[self.keys < POOLS]] = True
        self._join(np.where(is_pooled, pools - 1, ~np.uint64(0)))
        is_crowded = np.bincount(self.scopes.astype(np.intp), minlength=scope_count) > pools
        if is_crowded.any():
            self._join(np.where(is_crowded, pools - 1, ~np.uint64(0)))

    def _join(self, masks: Keys) -> None:
        """Add up the clusters of a scope whose keys agree under its mask."""
        keys = self.keys & masks[self.scopes]
        distinct, codes = np.unique(keys + self.scopes * GOLDEN, return_inverse=True)
        examples = np.empty(distinct.size, np.intp)
        examples[codes] = np.arange(codes.size)
        self.scopes, self.keys = self.scopes[examples], keys[examples]
        self.sums = Partition(codes, distinct.size).sums(self.sums)


@dataclass
class Runs:
    """One long document in short pieces, which make runs once its whole length is known."""

    lengths: Stored
    sums: Stored
    """The weights, and then each measure's weighted sums."""

    @staticmethod
    def pieces(lengths: Floats, count: int = _PIECES) -> Partition:
        """Consecutive items of these lengths in nearly equal parts, of which none is empty."""
        places = np.floor((lengths.cumsum() - lengths) * count / max(lengths.sum(), 1))
        codes = np.append(0, places[1:] != places[:-1])[: lengths.size].cumsum()
        return Partition(codes, int(codes.max(initial=-1)) + 1)

    def moments(self) -> Moments:
        return _moments(self._cut_into(_RUNS).sums, WHOLE)

    def followed_by(self, later: Runs) -> Runs:
        lengths = np.append(self.lengths, later.lengths)
        both = Runs(lengths, np.concatenate([self.sums, later.sums], axis=1))
        return both._cut_into(_PIECES) if lengths.size > 2 * _PIECES else both

    def _cut_into(self, count: int) -> Runs:
        parts = self.pieces(self.lengths, count)
        return Runs(parts.sums(self.lengths), parts.sums(self.sums))
