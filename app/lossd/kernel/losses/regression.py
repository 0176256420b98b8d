"""The losses of a real-valued prediction that the estimates minimise too."""

import math

import numpy as np

from lossd.kernel.blocks import Floats
from lossd.kernel.losses.terms import Terms, Wanted

LOG_SQRT_TWO_PI = 0.5 * math.log(2 * math.pi)


def squared_error(labels: Floats, predictions: Floats, wanted: Wanted) -> Terms:
    """(ŷ − y)²."""
    residual = predictions - labels
    return Terms(
        np.square(residual),
        np.multiply(residual, 2.0, out=residual) if "gradients" in wanted else None,
        np.full_like(residual, 2.0) if "hessians" in wanted else None,
    )


def gaussian_nll(labels: Floats | float, predictions: Floats, std: Floats, wanted: Wanted) -> Terms:
    """½·((ŷ − y)/σ)² + log σ + ½·log 2π."""
    standardised = (predictions - labels) / std
    return Terms(
        0.5 * standardised * standardised + (np.log(std) + LOG_SQRT_TWO_PI),
        standardised / std if "gradients" in wanted else None,
        1.0 / std / std if "hessians" in wanted else None,
    )
