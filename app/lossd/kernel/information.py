"""Surprise, entropy, cross-entropy and divergences, in nats, one value a row."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lossd.kernel.blocks import Array, Floats, blockwise
from lossd.kernel.distribution import Distribution, nonnegative_product
from lossd.kernel.divergence import SERIES_RADIUS, divergence_terms, power_series

# The plain sums err by about 1e-15, so above this a divergence keeps 11 digits without more care.
_SMALL_DIVERGENCE = 1e-4

# A class adds m·(x·tanh x − log cosh x) to JS, where x = ½·log(q/p). This is that factor over x².
_JS_SERIES = [1 / 2, -1 / 4, 1 / 9, -17 / 360, 31 / 1575, -691 / 85050]

Measure = Callable[..., Floats]


class Rows(NamedTuple):
    """Distributions as they arrived, one a row."""

    values: Array
    is_logits: bool = False
    pseudocount: float = 0.0


def measure_rows(measure: Measure, *sides: Rows) -> Floats:
    def formula(*blocks: Floats) -> list[Floats]:
        return [measure(*map(_distribution, sides, blocks))]

    values: Floats = blockwise(formula, *[side.values for side in sides])[0]
    return values


def _distribution(side: Rows, block: Floats) -> Distribution:
    if side.is_logits:
        return Distribution.from_logits(block)
    return Distribution.from_masses(block + side.pseudocount if side.pseudocount else block)


def surprise(probabilities: Array) -> Floats:
    """−log p."""
    values: Floats = blockwise(lambda block: [0.0 - np.log(block)], probabilities)[0]
    return values


def entropy(p: Distribution) -> Floats:
    """−Σ p·log p."""
    return p.expectation(p.surprises())


def cross_entropy(p: Distribution, q: Distribution) -> Floats:
    """−Σ p·log q."""
    q_surprises = q.surprises()
    values = p.expectation(q_surprises)
    if q_surprises.max() == math.inf:
        # A class whose p has underflowed is still possible, and q rules it out.
        values[(np.isinf(q_surprises) & np.isfinite(p.surprises())).any(axis=1)] = math.inf
    return values


def kl_divergence(p: Distribution, q: Distribution) -> Floats:
    """Σ p·log(p/q)."""
    log_ratios = p.surprises() - q.surprises()
    values = -p.expectation(log_ratios)
    if not np.isfinite(log_ratios.min()):
        values[np.isneginf(log_ratios).any(axis=1)] = math.inf
    if (small := _small_rows(values)) is not None:
        exact = _exact_log_ratios(p, q, log_ratios, small)
        masses = p.probabilities()[small], q.probabilities()[small]
        values[small] = divergence_terms(*masses, exact).sum(axis=1)
    return values


def js_divergence(p: Distribution, q: Distribution) -> Floats:
    """½·KL(p‖m) + ½·KL(q‖m), where m = (p + q)/2. Lin (1991)."""
    masses = p.probabilities(), q.probabilities()
    middle = 0.5 * (masses[0] + masses[1])
    odds = np.fmin(np.minimum(*masses) / np.maximum(*masses), 1.0)
    gaps = math.log(2) - np.log1p(odds) - nonnegative_product(-np.log(odds), odds / (1.0 + odds))
    values: Floats = (middle * gaps).sum(axis=1)
    if (small := _small_rows(values)) is not None:
        exact = _exact_log_ratios(p, q, p.surprises() - q.surprises(), small)
        squares = 0.25 * exact * exact
        near = squares * power_series(squares, _JS_SERIES)
        gaps = np.where(np.abs(exact) < SERIES_RADIUS, near, gaps[small])
        values[small] = (middle[small] * gaps).sum(axis=1)
    return values


def _small_rows(values: Floats) -> Array | slice | None:
    """The rows that need the careful form. Where all do, a slice spares copying them."""
    is_small = values < _SMALL_DIVERGENCE
    if is_small.all():
        return slice(None)
    return np.flatnonzero(is_small) if is_small.any() else None


def _exact_log_ratios(
    p: Distribution, q: Distribution, rough: Floats, rows: Array | slice
) -> Floats:
    """log(q/p) on the given rows, with its digits kept where it is near 0.

    A difference of logarithms errs by an ulp of the logarithms, which is too much when they are
    nearly equal. The inputs themselves give each class's ratio relative to p's likeliest class.
    That class's own rough ratio is an offset common to the row, and a divergence feels such an
    offset's error only in the second order.
    """
    rough, first, second = rough[rows], p.source[rows], q.source[rows]
    if p.is_logits != q.is_logits:
        return rough
    top = np.arange(len(first)), first.argmax(axis=1)
    if p.is_logits:
        # Knuth's two-sum keeps what the subtraction rounds away when q is p plus a constant.
        differences = second - first
        absorbed = differences - second
        errors = (second - (differences - absorbed)) - (first + absorbed)
        relative = (differences - differences[top][:, None]) + (errors - errors[top][:, None])
    else:
        scales = first[top] / second[top]
        # Scaling rounds, so rows that are on one scale already are left alone.
        scales[np.abs(scales - 1.0) < 1e-3] = 1.0
        relative = np.log1p((second * scales[:, None] - first) / first)
        relative -= relative[top][:, None]
    exact = relative + rough[top][:, None]
    return np.where((np.abs(rough) < 0.5) & np.isfinite(exact), exact, rough)
