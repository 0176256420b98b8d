"""Weights, units and the weighted mean, for every loss and measure."""

import math
from typing import Literal, NamedTuple

import numpy as np

from lossd.kernel.blocks import Array, Floats

Unit = Literal["nats", "bits"]
NATS_PER: dict[Unit, float] = {"nats": 1.0, "bits": math.log(2)}

# Below this, products of weights and values start to underflow.
_SMALL_TOTAL_WEIGHT = 1e-30


class Mean(NamedTuple):
    mean: float
    total: float
    total_weight: float


@np.errstate(over="ignore")
def to_unit(nats: Floats, unit: Unit) -> Floats:
    """Convert in place."""
    if unit != "nats":
        nats /= NATS_PER[unit]
    return nats


@np.errstate(all="ignore")
def weigh(values: Floats, weights: Array, out: Floats | None = None) -> Floats:
    """Each record's values times its weight, where a weight of 0 drops even an infinite value."""
    by_record = weights[:, None] if values.ndim > 1 else weights
    weighted: Floats = np.multiply(values, by_record, out=out)
    if not weights.all():
        weighted[weights == 0] = 0.0
    return weighted


@np.errstate(all="ignore")
def weighted_mean(
    values: Floats, weights: Floats | None = None, label_weights: Floats | None = None
) -> Mean:
    """Σ w·value / Σ w·label weight. Finite values have a finite mean, even if a sum overflows."""
    total, total_weight = _sums(values, weights, label_weights)
    if math.isfinite(total) and _SMALL_TOTAL_WEIGHT < total_weight < math.inf:
        return Mean(total / total_weight, total, total_weight)
    if weights is None:
        weights = np.ones_like(values)
    if np.isposinf(values[weights > 0]).any():
        return Mean(math.inf, math.inf, total_weight)
    shares, exponent = as_shares(weights)
    scaled_total, scaled_weight = _sums(values, shares, label_weights)
    mean = float(np.divide(scaled_total, scaled_weight)) if scaled_total else 0.0
    return Mean(mean, float(np.ldexp(scaled_total, exponent)), total_weight)


def as_shares(weights: Floats) -> tuple[Floats, int]:
    """Weights over a power of two, which is exact, so that they sum to under 1; and that power."""
    exponent = math.frexp(weights.max())[1] + weights.size.bit_length()
    return np.ldexp(weights, -exponent), exponent


def _sums(
    values: Floats, weights: Floats | None, label_weights: Floats | None
) -> tuple[float, float]:
    if weights is None:
        return float(np.add.reduce(values)), float(
            values.size if label_weights is None else label_weights.sum()
        )
    counted = weights if label_weights is None else weights * label_weights
    return float(weigh(values, weights).sum()), float(counted.sum())


def exp_or_infinity(exponent: float) -> float:
    try:
        return math.exp(exponent)
    except OverflowError:
        return math.inf
