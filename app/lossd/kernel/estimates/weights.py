"""How much each record counts in a fit."""

from typing import NamedTuple

import numpy as np

from lossd.kernel.blocks import Floats
from lossd.kernel.reduction import as_shares


class Weights(NamedTuple):
    combined: Floats | None = None
    """What multiplies each record's loss: its frequency times its relative weight. None for 1."""
    relative: Floats | None = None
    """The relative weights, scaled to average 1. None where those that count are all equal."""


UNWEIGHTED = Weights()


@np.errstate(all="ignore")
def combine(weights: Floats | None, frequencies: Floats | None) -> Weights:
    """Only frequencies add evidence, so the weights are scaled to leave their total unchanged.

    Some record must have both above 0.
    """
    if weights is None:
        return Weights(frequencies)
    counts = np.where(weights > 0, 1.0 if frequencies is None else frequencies, 0.0)
    is_counted = counts > 0
    if np.ptp(weights[is_counted]) == 0:
        return Weights(counts)
    relative, shares = as_shares(weights * is_counted)[0], as_shares(counts)[0]
    relative /= (shares @ relative) / shares.sum()
    return Weights(counts * relative, relative)
