"""The population stability index (PSI), and how large chance alone makes it."""

import numpy as np
lazy from scipy.special import betaln, gammaln

from lossd.kernel.blocks import Array, Floats

# A count's distribution is summed at this many points each side of its mean. Three points to a
# standard deviation give the sum over every count to many digits, as the distribution is smooth.
_POINTS, _POINTS_PER_DEVIATION = 32, 3


def log_binomial(total: Array | int, chosen: Array | int) -> Floats:
    """log C(total, chosen), which is −∞ where there is no such choice."""
    return np.asarray(gammaln(total + 1.0) - gammaln(chosen + 1.0) - gammaln(total - chosen + 1.0))


@np.errstate(all="ignore")
def expected_psi(sample: Array, reference: Array, pseudocount: float) -> float:
    """The mean PSI over every way to deal the pooled records into two samples of these sizes.

    PSI is a sum over the bins, and the sample's count in each is hypergeometric. For well-filled
    bins this is near (bins − 1)·(1/n + 1/m).
    """
    size, other_size = int(sample.sum()), int(reference.sum())
    distinct, repeats = np.unique(sample + reference, return_counts=True)
    totals, share = distinct[:, None], size / (size + other_size)
    variances = totals * share * (1 - share) * (1 - totals / (size + other_size))
    counts = _counts_about(totals * share, variances)
    log_ways = log_binomial(totals, counts)
    log_ways += log_binomial(size + other_size - totals, size - counts)
    p = (counts + pseudocount) / (size + sample.size * pseudocount)
    q = (totals - counts + pseudocount) / (other_size + sample.size * pseudocount)
    return float(repeats @ _mean_terms(p, q, log_ways))


@np.errstate(all="ignore")
def expected_quantile_psi(sample: Array, reference: Array, pseudocount: float) -> float:
    """For bins at the reference's quantiles. Unless it has ties, they fix its counts.

    Chance then lies in how much of the distribution each bin spans. The reference's m values cut
    it into m + 1 gaps of random size, and a bin holds some whole gaps and parts of two more. Its
    share is nearly beta, so the sample's count in it is nearly beta-binomial.
    """
    size, other_size, bins = int(sample.sum()), int(reference.sum()), reference.size
    cuts = np.concatenate([[0], 1 + np.arange(1, bins) * (other_size - 1) / bins, [other_size + 1]])
    has_ties = (reference != np.diff(np.floor(cuts).clip(max=other_size))).any()
    if bins == 1 or has_ties or not reference.all():
        return expected_psi(sample, reference, pseudocount)
    low, high, gaps = cuts[:-1, None], cuts[1:, None], other_size + 1
    squares = (np.ceil(low) - low) ** 2 + np.floor(high) - np.ceil(low) + (high % 1) ** 2
    shares = (high - low) / gaps
    correlations = (squares / gaps - shares**2) / (gaps + 1) / (shares * (1 - shares))
    alpha, beta = shares * (1 / correlations - 1), (1 - shares) * (1 / correlations - 1)
    variances = size * shares * (1 - shares) * (1 + (size - 1) * correlations)
    counts = _counts_about(size * shares, variances)
    possible = counts.clip(0, size)
    log_ways = log_binomial(size, counts) + betaln(possible + alpha, size - possible + beta)
    p = (counts + pseudocount) / (size + bins * pseudocount)
    q = (reference[:, None] + pseudocount) / (other_size + bins * pseudocount)
    return float(_mean_terms(p, q, log_ways).sum())


def _counts_about(means: Floats, variances: Floats) -> Floats:
    steps = np.maximum(np.ceil(np.sqrt(variances) / _POINTS_PER_DEVIATION), 1.0)
    counts: Floats = np.round(means) + steps * np.arange(-_POINTS, _POINTS + 1)
    return counts


def _mean_terms(p: Floats, q: Floats, log_ways: Floats) -> Floats:
    """Each bin's mean part of the PSI, from a row of its possible shares and their log-weights."""
    chances = np.exp(log_ways - log_ways.max(axis=1, keepdims=True))
    terms = np.where(chances > 0, chances * (p - q) * (np.log(p) - np.log(q)), 0.0)
    means: Floats = terms.sum(axis=1) / chances.sum(axis=1)
    return means
