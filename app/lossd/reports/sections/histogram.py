"""How the finite losses are spread."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from lossd.kernel.blocks import Floats
from lossd.kernel.evaluation.hashing import Keys
from lossd.kernel.evaluation.partition import Partition, equal_bins, equal_edges
from lossd.reports.accumulators.base import Accumulator
from lossd.reports.batch import Batch, Section
from lossd.reports.records import Records
from lossd.reports.storage import Stored, StoredKeys
from lossd.reports.view import Draft, View

_BINS = 20
# Each bin is kept in this many steps, so that little is misplaced when a merge widens the range.
_STEPS = 32


@dataclass
class _Steps(Accumulator):
    low: float
    high: float
    steps: StoredKeys
    """Of the equal steps from `low` to `high`, those that hold a record."""
    sums: Stored
    """The records in each of those, and their weight."""
    weight: float
    """Of all the records, those of infinite loss too."""

    @classmethod
    def of(cls, records: Records, losses: Floats) -> Self:
        amounts, weight = [records.frequencies, records.weights], records.total_weight
        low, high = np.minmax(losses, initial=0.0)
        if high == math.inf:
            is_finite = losses < math.inf
            amounts = [None if each is None else each[is_finite] for each in amounts]
            losses = losses[is_finite]
            high = losses.max(initial=0.0)
        steps = equal_bins(losses, _edges(low, high))
        counts = steps.totals(amounts[0], losses.size)
        weights = counts if amounts[1] is None else steps.sums(amounts[1])
        return cls(float(low), float(high), *_occupied(np.stack([counts, weights])), weight)

    def merge(self, later: Self, scopes: Partition) -> None:
        low, high = min(self.low, later.low), max(self.high, later.high)
        self.steps, self.sums = _occupied(self._within(low, high) + later._within(low, high))
        self.low, self.high, self.weight = low, high, self.weight + later.weight

    def _within(self, low: float, high: float) -> Floats:
        edges = equal_edges(_BINS * _STEPS, self.low, self.high)
        middles = edges[self.steps] / 2 + edges[self.steps + 1] / 2
        return equal_bins(middles, _edges(low, high)).sums(self.sums)


def _occupied(sums: Floats) -> tuple[Keys, Floats]:
    steps = np.flatnonzero(sums[0])
    return steps.astype(np.uint64), sums[:, steps]


def _edges(low: float, high: float) -> Floats:
    return equal_edges(_BINS * _STEPS, low, high if high - low > 1e-300 else 1.0)


@dataclass
class Histogram(Section):
    models: dict[str, _Steps]

    @classmethod
    def of(cls, batch: Batch) -> Self:
        return cls({name: _Steps.of(batch.records, each) for name, each in batch.losses.items()})

    def write(self, report: Draft, view: View) -> None:
        for name, steps in self.models.items():
            counts, weights = Partition(steps.steps.astype(np.intp) // _STEPS, _BINS).sums(
                steps.sums
            )
            report["models"][name]["histogram"] = {
                "edges": _edges(steps.low, steps.high)[::_STEPS].tolist(),
                "counts": [*map(round, counts.tolist())],
                "shares": (weights / steps.weight).tolist(),
            }
