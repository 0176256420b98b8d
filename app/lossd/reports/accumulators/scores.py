"""The scores of the positive records and of the negative ones."""

from dataclasses import dataclass

import numpy as np

from lossd.kernel.blocks import Array, Floats
from lossd.kernel.evaluation.ranking import Ranking
from lossd.reports.accumulators.base import Accumulator
from lossd.reports.accumulators.values import FINEST, RankTable


@dataclass
class ClassScores(Accumulator):
    positives: RankTable
    negatives: RankTable

    def ranking(self) -> Ranking | None:
        """None with one class."""
        positives, negatives = self.positives.entries(), self.negatives.entries()
        if not (positives.values.size and negatives.values.size):
            return None
        return Ranking.of(positives.values, positives.sums[0], negatives.values, negatives.sums[0])


class ClassSplit:
    """The records of each class. One with a soft label is in both, with a share of its weight."""

    def __init__(self, labels: Floats, weights: Floats | None) -> None:
        self._rows = np.flatnonzero(labels > 0), np.flatnonzero(labels < 1)
        self._weights: list[Floats | None] = [None, None]
        if weights is not None or sum(map(len, self._rows)) > labels.size:
            shares = [x if weights is None else x * weights for x in (labels, 1.0 - labels)]
            self._rows = np.flatnonzero(shares[0] > 0), np.flatnonzero(shares[1] > 0)
            self._weights = [*map(np.take, shares, self._rows, strict=True)]

    def scores(self, scores: Array, cells: int = FINEST) -> ClassScores:
        sides = zip(self._rows, self._weights, strict=True)
        return ClassScores(*(RankTable.of(scores, each, cells, rows) for rows, each in sides))
