"""Losses of a real-valued prediction. At a kink the gradient is 0."""

import math

import numpy as np

from lossd.kernel.blocks import Floats
from lossd.kernel.losses.terms import Terms, Wanted

LOG_SQRT_TWO_PI = 0.5 * math.log(2 * math.pi)


def squared_error(labels: Floats, predictions: Floats, wanted: Wanted) -> Terms:
    """(ŷ − y)²."""
    residual = predictions - labels
    return Terms(
        residual * residual,
        2.0 * residual if "gradients" in wanted else None,
        np.full_like(residual, 2.0) if "hessians" in wanted else None,
    )


def absolute_error(labels: Floats, predictions: Floats, wanted: Wanted) -> Terms:
    """|ŷ − y|."""
    residual = predictions - labels
    return Terms(
        np.abs(residual),
        np.sign(residual) if "gradients" in wanted else None,
        np.zeros_like(residual) if "hessians" in wanted else None,
    )


def huber(labels: Floats, predictions: Floats, wanted: Wanted, delta: float) -> Terms:
    """½r² up to δ, then δ·(|r| − ½δ). Huber (1964)."""
    residual = predictions - labels
    slope = np.clip(residual, -delta, delta)
    return Terms(
        slope * (residual - 0.5 * slope),
        slope if "gradients" in wanted else None,
        (slope == residual).astype(np.float64) if "hessians" in wanted else None,
    )


def pinball(labels: Floats, predictions: Floats, wanted: Wanted, quantile: float) -> Terms:
    """max(q·(y − ŷ), (q − 1)·(y − ŷ)). Koenker and Bassett (1978)."""
    residual = predictions - labels
    slope = (residual > 0) * (1.0 - quantile) - (residual < 0) * quantile
    return Terms(
        np.fmax(np.abs(slope * residual), 0.0),
        slope if "gradients" in wanted else None,
        np.zeros_like(residual) if "hessians" in wanted else None,
    )


def gaussian_nll(labels: Floats, predictions: Floats, std: Floats, wanted: Wanted) -> Terms:
    """½·((ŷ − y)/σ)² + log σ + ½·log 2π."""
    standardised = (predictions - labels) / std
    return Terms(
        0.5 * standardised * standardised + (np.log(std) + LOG_SQRT_TWO_PI),
        standardised / std if "gradients" in wanted else None,
        1.0 / std / std if "hessians" in wanted else None,
    )
