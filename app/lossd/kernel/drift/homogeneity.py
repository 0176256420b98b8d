"""A test that two rows of counts were drawn from one distribution."""

import math

import numpy as np
lazy from scipy.special import chdtrc, rel_entr

from lossd.kernel.blocks import Array, Floats
from lossd.kernel.drift.stability import log_binomial

# Cochran's rule: under this, chi-squared no longer describes Pearson's statistic.
_LEAST_EXPECTED_COUNT = 5
# The draws made by the end of each round. Fisher's test stops once enough were as extreme.
_DRAWS = (199, 1_999, 9_999)
_ENOUGH_EXTREME_DRAWS = 40
_MOST_BINS = 100
_ROUNDING = 1e-12


def p_value(sample: Array, reference: Array) -> float:
    """Pearson's chi-squared test, or where a bin is sparse, Fisher's exact test.

    No bin may be empty in both rows, and the bins' order must not depend on the rows.
    """
    smaller, larger = sorted((sample, reference), key=np.sum)
    if smaller.size == 1:
        return 1.0
    totals = smaller + larger
    share = smaller.sum() / totals.sum()
    if totals.min() * share < _LEAST_EXPECTED_COUNT:
        return _fisher(*_pooled(smaller, totals))
    expected = totals * share
    return float(
        chdtrc(totals.size - 1, ((smaller - expected) ** 2 / expected).sum() / (1 - share))
    )


def quantile_p_value(sample: Array, reference: Array) -> float:
    """For bins at the reference's own quantiles: never bolder than the G test.

    Those bins fix the reference's counts and leave their widths to chance, which misleads the
    other tests where the reference is small. The likelihood ratio G keeps its distribution.
    """
    if sample.size == 1:
        return 1.0
    table = np.stack([sample, reference])
    expected = np.outer(table.sum(axis=1), table.sum(axis=0) / table.sum())
    williams_correction = 1 + (reference.size + 1) / (6 * reference.sum())
    g = max(2 * rel_entr(table, expected).sum() / williams_correction, 0.0)
    return max(float(chdtrc(sample.size - 1, g)), p_value(sample, reference))


def _pooled(counts: Array, totals: Array) -> tuple[Array, Array]:
    """Bound the cost of a draw: the largest bins stay, and the rest join those of like size."""
    if totals.size <= _MOST_BINS:
        return counts, totals
    order, kept = np.argsort(-totals, kind="stable"), _MOST_BINS // 2
    starts = np.append(np.arange(kept), np.linspace(kept, totals.size, kept, False, dtype=np.intp))
    return np.add.reduceat(counts[order], starts), np.add.reduceat(totals[order], starts)


def _fisher(counts: Array, totals: Array) -> float:
    """The chance of a table with these margins that is no likelier than the one seen.

    It is estimated from random tables, with a fixed seed so that an answer can be repeated.
    """
    size = int(counts.sum())

    def log_ways(tables: Array) -> Floats:
        ways: Floats = log_binomial(totals, tables).sum(axis=-1)
        return ways

    seen, all_ways = float(log_ways(counts)), float(log_binomial(totals.sum(), size))
    # Each table that counts is no likelier than this one, which bounds what draws cannot resolve.
    log_tables = min(np.log1p(totals).sum(), log_binomial(size + totals.size - 1, size).item())
    if (log_bound := seen - all_ways + log_tables) < -math.log(_DRAWS[-1]):
        return math.exp(log_bound)

    generator = np.random.default_rng(0)
    tie = seen + _ROUNDING * totals.sum()
    extreme = drawn = 0
    for draws in _DRAWS:
        tables = generator.multivariate_hypergeometric(totals, size, draws - drawn)
        extreme += int(np.count_nonzero(log_ways(tables) <= tie))
        drawn = draws
        if extreme >= _ENOUGH_EXTREME_DRAWS:
            break
    return (extreme + 1) / (drawn + 1)
