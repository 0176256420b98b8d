"""From a loss function to weighted per-record values and their mean."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lossd.kernel.blocks import Array, Floats, blockwise
from lossd.kernel.losses.terms import Loss, Terms, Wanted
from lossd.kernel.reduction import Mean, Unit, to_unit, weigh, weighted_mean


class Weighting(NamedTuple):
    weights: Floats | None = None
    """The caller's weights, and 0 for each record that is ignored."""
    label_weights: Floats | None = None
    """Σ cₖ·yₖ under class weights. The loss applies them itself; here they weigh the total."""


class Scored(NamedTuple):
    terms: Terms
    mean: Mean
    clipped: int
    unclipped_cost: float | None


def score(
    loss: Loss, arrays: Sequence[Array], wanted: Wanted, weighting: Weighting, unit: Unit = "nats"
) -> Scored:
    """Score labels and scores, each with one row a record. Only asked-for terms are weighted."""
    terms = unweighted(loss, arrays, wanted, unit)
    mean, weights = weighted_mean(terms.losses, *weighting), weighting.weights

    clipped, unclipped_cost = 0, None
    if terms.clipped is not None and np.count_nonzero(terms.clipped):
        rows = np.flatnonzero(terms.clipped if weights is None else terms.clipped & (weights > 0))
        if clipped := rows.size:
            exact = terms.losses.copy()
            exact[rows] = unweighted(loss, [x[rows] for x in arrays], ["unclipped"], unit).losses
            unclipped_cost = weighted_mean(exact, *weighting).mean

    if weights is not None:
        for values in terms.scaling():
            if values is not terms.losses or "losses" in wanted:
                weigh(values, weights, out=values)
    return Scored(terms, mean, clipped, unclipped_cost)


def unweighted(loss: Loss, arrays: Sequence[Array], wanted: Wanted, unit: Unit = "nats") -> Terms:
    terms = Terms._make(blockwise(lambda labels, scores: loss(labels, scores, wanted), *arrays))
    if unit != "nats":
        for values in terms.scaling():
            to_unit(values, unit)
    return terms
