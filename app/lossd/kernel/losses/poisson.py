"""The Poisson negative log-likelihood, λ − y·log λ + log y!.

Those three terms cancel for a large count: at y = λ = 10⁶ they are near 10⁷ and their sum is 8.
It is computed as the loss of the best rate, λ = y, plus what this rate loses against that one,
after Loader, "Fast and accurate computation of binomial probabilities" (2000).
"""

from functools import cache

import numpy as np
lazy from scipy.special import gammaln

from lossd.kernel.blocks import Floats, highest, lowest
from lossd.kernel.divergence import divergence_terms, power_series
from lossd.kernel.losses.regression import LOG_SQRT_TWO_PI
from lossd.kernel.losses.terms import Terms, Wanted

# From this count on, six terms of Stirling's series reach float64 precision.
_STIRLING_FROM = 12.0
_STIRLING = [1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360]
# Past this count, the rounding of exp(log λ) shows in the loss, so extended precision is used.
_LARGE_COUNT = 1e5
# Below this count, the loss at the best rate outweighs what the closed form loses to rounding.
_TABLED_COUNTS = 1024


def _loss_at_best_rate(counts: Floats, log_counts: Floats) -> Floats:
    direct = gammaln(counts + 1.0) + counts * (1.0 - log_counts)
    inverse = 1.0 / counts
    series = 0.5 * log_counts + LOG_SQRT_TWO_PI + inverse * power_series(inverse**2, _STIRLING)
    return np.where(counts < _STIRLING_FROM, direct, series)


@cache
def _table_at_best_rates() -> Floats:
    counts = np.arange(1.0, _TABLED_COUNTS)
    return np.append(0.0, _loss_at_best_rate(counts, np.log(counts)))


def _tabled_losses(counts: Floats, rates: Floats) -> Floats | None:
    """The usual block, of small whole counts and rates that are not extreme. Otherwise None."""
    indices = counts.astype(np.intp)
    is_usual = (
        highest(counts) < _TABLED_COUNTS and 1e-300 < lowest(rates) <= highest(rates) < np.inf
    )
    if not is_usual or (indices != counts).any():
        return None
    is_zero = counts == 0
    ratios = rates / (counts + is_zero)
    losses: Floats = ratios - 1.0
    losses -= np.log(ratios, ratios)
    losses *= counts
    losses += _table_at_best_rates().take(indices)
    losses += np.multiply(rates, is_zero, ratios)
    return losses


def _losses(counts: Floats, rates: Floats, sent_logs: Floats | None = None) -> Floats:
    if (losses := _tabled_losses(counts, rates)) is not None:
        return losses
    log_rates = np.log(rates) if sent_logs is None else sent_logs
    log_counts = np.log(counts + (counts == 0))
    excess = (rates - counts) / counts
    log_ratio = np.where(np.abs(excess) < 0.5, np.log1p(excess), log_rates - log_counts)
    if sent_logs is not None and (large := np.flatnonzero(counts > _LARGE_COUNT)).size:
        log_ratio[large] = log_rates[large] - np.log(counts[large], dtype=np.longdouble)
    losses = divergence_terms(counts, rates, log_ratio) + _loss_at_best_rate(counts, log_counts)
    return np.where(np.isinf(rates), np.inf, losses)


def poisson_nll_from_rates(labels: Floats, rates: Floats, wanted: Wanted) -> Terms:
    rates = np.abs(rates)  # 1/-0.0 is −∞
    gradients = hessians = None
    if "gradients" in wanted:
        gradients = np.where(labels == 0, 1.0, (rates - labels) / rates)
    if "hessians" in wanted:
        hessians = np.where(labels == 0, 0.0, labels / rates / rates)
    return Terms(_losses(labels, rates), gradients, hessians)


def poisson_nll_from_log_rates(labels: Floats, log_rates: Floats, wanted: Wanted) -> Terms:
    rates = np.exp(log_rates)
    return Terms(
        _losses(labels, rates, log_rates),
        rates - labels if "gradients" in wanted else None,
        rates if "hessians" in wanted else None,
    )
