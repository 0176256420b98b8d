"""Surprise, entropy, cross-entropy and divergences, in nats, one value a row."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lossd.kernel.blocks import Array, Floats, blockwise, highest, is_within, lowest
from lossd.kernel.distribution import Distribution, below_top, row_totals
from lossd.kernel.divergence import SERIES_RADIUS, divergence_terms, power_series
from lossd.kernel.elementary import log1p

# The quick sums err by about 1e-16 times a divergence's root, so above this they keep 12 digits.
_SMALL_DIVERGENCE = 1e-7
# Raised to this, a mass still adds nothing that counts, and no ratio of masses overflows.
_LEAST_MASS = 1e-200
_ABOVE_MINUS_ONE = math.nextafter(-1.0, 0.0)

# A class adds m·(x·tanh x − log cosh x) to JS, where x = ½·log(q/p). This is that factor over x².
_JS_SERIES = [1 / 2, -1 / 4, 1 / 9, -17 / 360, 31 / 1575, -691 / 85050]

# Where every q/p is this near 1, the two series below reach float64 precision.
_CLOSE = 2.0**-8
# (e − log(1 + e))/e², for e = q/p − 1.
_CLOSE_KL_SERIES = [(-1) ** power / power for power in range(2, 9)]
# What a class adds to JS over m·g², in powers of g², for g = (q − p)/(q + p).
_CLOSE_JS_SERIES = [1 / 2, 1 / 12, 1 / 30]

Measure = Callable[..., Floats]


class Rows(NamedTuple):
    """Distributions as they arrived, one a row."""

    values: Array
    is_logits: bool = False
    pseudocount: float = 0.0
    temperature: float = 1.0
    """What divides the logits, or the logarithms of probabilities or counts."""


def measure_rows(measure: Measure, *sides: Rows) -> Floats:
    return several_measures([measure], *sides)[0]


def several_measures(measures: Sequence[Measure], *sides: Rows) -> Sequence[Floats]:
    """Each measure's values, with the distributions worked out once for them all."""

    def formula(*blocks: Floats) -> list[Floats]:
        distributions = [*map(_distribution, sides, blocks, strict=True)]
        return [measure(*distributions) for measure in measures]

    return blockwise(formula, *[side.values for side in sides])


def _distribution(side: Rows, block: Floats) -> Distribution:
    if side.pseudocount:
        block = block + side.pseudocount
    if side.temperature != 1:
        logits = block if side.is_logits else np.log(block)
        return Distribution.from_logits(below_top(logits) / side.temperature)
    return Distribution.from_logits(block) if side.is_logits else Distribution.from_masses(block)


@np.errstate(divide="ignore")
def surprise(probabilities: Array) -> Floats:
    """−log p."""
    logs: Floats = np.log(probabilities, dtype=np.float64)
    return np.subtract(0.0, logs, out=logs)


def entropy(p: Distribution) -> Floats:
    """−Σ p·log p."""
    source = p.source
    if not p.is_logits and lowest(source) == 0:
        # log 0 is slow, and a class with no mass adds nothing whatever its logarithm.
        source = source + (source == 0)
    return p.expectation(p.beyond_top(source)) + p.top_surprise()[:, 0]


def cross_entropy(p: Distribution, q: Distribution) -> Floats:
    """−Σ p·log q."""
    excess = q.beyond_top(q.source)
    values = p.expectation(excess) + q.top_surprise()[:, 0]
    if highest(excess) == math.inf:
        # A class whose p has underflowed is still possible, and q rules it out.
        values[(np.isinf(excess) & np.isfinite(p.surprises())).any(axis=1)] = math.inf
    return values


def kl_divergence(p: Distribution, q: Distribution) -> Floats:
    """Σ p·log(p/q), as the mean under p of r − 1 − log r, for r = q/p. No term is negative."""
    if (excess := _close_excesses(p, q)) is not None:
        return p.expectation(power_series(excess, _CLOSE_KL_SERIES) * np.square(excess, excess))
    first, second = _floored(p.masses), _floored(q.masses)
    terms = second / first
    terms *= p.total / q.total
    logs = np.log(terms)
    terms -= 1.0
    terms -= logs
    values: Floats = np.einsum("ij,ij->i", first, terms) / p.total[:, 0]
    if second is not q.masses:
        # The floor is wrong for a class that p allows. A value of 0 has the row worked out again.
        values[((q.masses < _LEAST_MASS) & (p.masses > 0)).any(axis=1)] = 0.0
        values[(q.is_impossible() & ~p.is_impossible()).any(axis=1)] = math.inf
    return _refined(values, _careful_kl, p, q)


def _close_excesses(p: Distribution, q: Distribution) -> Floats | None:
    """q/p − 1, if that is small for every class of a block of probabilities or counts."""
    first, second = p.masses, q.masses
    # One class tells most blocks apart, at no cost.
    if p.is_logits or q.is_logits or abs(second.item(0) - first.item(0)) >= _CLOSE * first.item(0):
        return None
    excess = second - first
    surplus = row_totals(excess)
    excess /= first
    if not is_within(excess, -_CLOSE / 2, _CLOSE / 2):
        return None
    # The rows' totals may differ a little too.
    excess -= surplus / p.total
    excess *= p.total / q.total
    return excess


def _floored(masses: Floats) -> Floats:
    return masses.clip(_LEAST_MASS, math.inf) if lowest(masses) < _LEAST_MASS else masses


def kl_gradients(p: Distribution, q: Distribution) -> Floats:
    """q − p: the gradient of KL(p‖q) with respect to q's logits."""
    first = p.probabilities()
    return np.where(first > 0.5, p.complements() - q.complements(), q.probabilities() - first)


def js_divergence(p: Distribution, q: Distribution) -> Floats:
    """½·KL(p‖m) + ½·KL(q‖m), where m = (p + q)/2. Lin (1991)."""
    if (excess := _close_excesses(p, q)) is not None:
        gaps = excess / (excess + 2.0)
        excess *= gaps
        excess *= power_series(np.square(gaps, gaps), _CLOSE_JS_SERIES)
        return 0.5 * p.expectation(excess)
    values = 0.5 * _js_terms(p.probabilities(), q.probabilities()).sum(axis=1)
    return _refined(values, _careful_js, p, q)


def _js_terms(p: Floats, q: Floats) -> Floats:
    """p·log(p/m) + q·log(q/m). Both ratios come from one gap, so their roundings cancel."""
    gaps = q - p
    gaps /= p + q + math.ulp(0.0)
    terms = log1p(gaps.clip(_ABOVE_MINUS_ONE, 1.0))
    terms *= q
    np.negative(gaps, out=gaps).clip(_ABOVE_MINUS_ONE, 1.0, out=gaps)
    terms += np.multiply(log1p(gaps), p, out=gaps)
    return terms


def _refined(values: Floats, careful: Measure, p: Distribution, q: Distribution) -> Floats:
    """Work the smallest divergences out again, in a slower way that keeps their digits."""
    small = (values < _SMALL_DIVERGENCE).nonzero()[0]
    if small.size == values.size:
        return careful(p, q)
    if small.size:
        values[small] = careful(p.take(small), q.take(small))
    return values


def _careful_kl(p: Distribution, q: Distribution) -> Floats:
    terms = divergence_terms(p.probabilities(), q.probabilities(), _log_ratios(p, q))
    values: Floats = terms.sum(axis=1)
    return values


def _careful_js(p: Distribution, q: Distribution) -> Floats:
    first, second, log_ratios = p.probabilities(), q.probabilities(), _log_ratios(p, q)
    squares = 0.25 * log_ratios * log_ratios
    near = (first + second) * squares * power_series(squares, _JS_SERIES)
    terms = np.where(np.abs(log_ratios) < SERIES_RADIUS, near, _js_terms(first, second))
    values: Floats = 0.5 * terms.sum(axis=1)
    return values


def _log_ratios(p: Distribution, q: Distribution) -> Floats:
    """log(q/p), with its digits kept where it is near 0.

    A difference of logarithms errs by an ulp of the logarithms, which is too much when they are
    nearly equal. The inputs themselves give each class's ratio relative to p's likeliest class.
    That class's own rough ratio is an offset common to the row, and a divergence feels such an
    offset's error only in the second order.
    """
    rough, first, second = p.surprises() - q.surprises(), p.source, q.source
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
