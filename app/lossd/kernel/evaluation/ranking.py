"""How well scores order the positive records above the negative ones."""

from typing import NamedTuple, Self

import numpy as np

from lossd.kernel import information
from lossd.kernel.blocks import Array, Floats


class Ranking(NamedTuple):
    """The weight of each class at each step of the scores, in rising order.

    Negatives with no positive among them make one step, which changes none of the figures.
    """

    positives: Floats
    negatives: Floats

    @classmethod
    def of(
        cls,
        positive_scores: Floats,
        positive_weights: Floats,
        negative_scores: Floats,
        negative_weights: Floats,
    ) -> Self:
        """From each class's distinct scores, in rising order. Neither may be empty."""
        first_not_below = negative_scores.searchsorted(positive_scores)
        is_tied = negative_scores.take(first_not_below, mode="clip") == positive_scores
        # Even steps are the gaps between the positives' scores, and odd steps those scores.
        starts = np.zeros(2 * positive_scores.size + 1, np.intp)
        starts[1::2], starts[2::2] = first_not_below, first_not_below + is_tied
        negatives = np.add.reduceat(np.append(negative_weights, 0.0), starts)
        negatives[:-1][starts[:-1] == starts[1:]] = 0.0
        positives = np.zeros_like(negatives)
        positives[1::2] = positive_weights
        steps = np.flatnonzero(positives + negatives)
        return cls(positives.take(steps), negatives.take(steps))

    def area_under_roc(self) -> float:
        """The chance that a positive outranks a negative, with ties as half."""
        negatives = self.negatives.cumsum()
        outranked = (negatives - self.negatives / 2) / negatives[-1]
        return min(float((self.positives * outranked).sum() / self.positives.sum()), 1.0)

    def average_precision(self) -> float:
        """The precision at each score, averaged over the positives."""
        positives, negatives = self.positives[::-1], self.negatives[::-1]
        found = positives.cumsum()
        precisions = found / (found + negatives.cumsum())
        return float((positives * precisions).sum() / positives.sum())

    def isotonic_cost(self) -> float:
        """The cross-entropy, in nats, of the best rising map from scores to probabilities."""
        blocks = _rising_blocks(self.positives, self.negatives)
        return float(np.average(entropies(blocks), weights=blocks.sum(axis=1)))


def _rising_blocks(positives: Floats, negatives: Floats) -> Floats:
    """Pool neighbouring steps until the share of positives rises: a row of weights a block.

    SciPy has this too, but takes longer to import than a report takes.
    """
    while True:
        shares = positives / (positives + negatives)
        starts = np.flatnonzero(np.append(True, shares[1:] > shares[:-1]))
        positives, negatives = (np.add.reduceat(x, starts) for x in (positives, negatives))
        # Whole passes are quick while they pool much. The rest could need a pass for each step.
        if 8 * starts.size > 7 * shares.size:
            break
    blocks: list[tuple[float, float]] = []
    for yes, no in zip(positives.tolist(), negatives.tolist(), strict=True):
        while blocks and blocks[-1][0] / sum(blocks[-1]) >= yes / (yes + no):
            last_yes, last_no = blocks.pop()
            yes, no = yes + last_yes, no + last_no
        blocks.append((yes, no))
    return np.array(blocks)


def entropies(counts: Array) -> Floats:
    """For each row of class weights, the cost in nats of always predicting their shares."""
    return information.measure_rows(information.entropy, information.Rows(counts))
