"""From a loss function to weighted per-record values and their mean."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lossd.kernel.blocks import Array, Floats, blockwise
from lossd.kernel.losses.terms import Loss, Terms, Wanted
from lossd.kernel.reduction import Mean, Unit, to_unit, weigh, weighted_mean


class Weighting(NamedTuple):
    weights: Floats | None = None
    """The caller's weights, and 0 for each record that is ignored."""
    masses: Floats | None = None
    """Σ cₖ·yₖ under class weights: what a record adds to the total weight, before `weights`."""
    masses_scale_losses: bool = False
    """False where the loss function applies the class weights itself."""


class Scored(NamedTuple):
    terms: Terms
    mean: Mean
    clipped: int
    unclipped_cost: float | None


def score(
    loss: Loss,
    arrays: Sequence[Array],
    wanted: Wanted,
    weighting: Weighting,
    unit: Unit = "nats",
) -> Scored:
    """Score records, given as arrays with one row a record. Only asked-for terms are weighted."""
    weights, masses, masses_scale_losses = weighting
    factors = masses if masses_scale_losses else None
    terms = _unweighted(loss, arrays, wanted, factors, unit)
    mean = weighted_mean(terms.losses, weights, masses)

    clipped, unclipped_cost = 0, None
    if terms.clipped is not None and terms.clipped.any():
        rows = np.flatnonzero(terms.clipped)
        for multipliers in (weights, factors):
            rows = rows if multipliers is None else rows[multipliers[rows] > 0]
        if clipped := rows.size:
            exact = terms.losses.copy()
            exact[rows] = _unweighted(
                partial(loss, epsilon=0.0),
                [array[rows] for array in arrays],
                (),
                None if factors is None else factors[rows],
                unit,
            ).losses
            unclipped_cost = weighted_mean(exact, weights, masses).mean

    if weights is not None:
        for values in terms.scaling():
            if values is not terms.losses or "losses" in wanted:
                weigh(values, weights, out=values)
    return Scored(terms, mean, clipped, unclipped_cost)


def _unweighted(
    loss: Loss, arrays: Sequence[Array], wanted: Wanted, factors: Floats | None, unit: Unit
) -> Terms:
    terms = Terms._make(blockwise(partial(loss, wanted=wanted), *arrays))
    if unit != "nats":
        for values in terms.scaling():
            to_unit(values, unit)
    if factors is not None:
        for values in terms.scaling():
            weigh(values, factors, out=values)
    return terms
