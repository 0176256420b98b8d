"""The population stability index (PSI), and how large chance alone makes it."""

import numpy as np

from lossd.kernel.blocks import Array, Floats

# A count's distribution is summed at this many points each side of its mean. Three points to a
# standard deviation give the sum over every count to many digits, as the distribution is smooth.
_POINTS, _POINTS_PER_DEVIATION = 32, 3


def log_binomial(total: Array | int, chosen: Array | int) -> Floats:
    """log C(total, chosen), which is −∞ where there is no such choice."""
    from scipy.special import gammaln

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
    steps = np.maximum(np.ceil(np.sqrt(variances) / _POINTS_PER_DEVIATION), 1.0)
    counts = np.round(totals * share) + steps * np.arange(-_POINTS, _POINTS + 1)

    log_ways = log_binomial(totals, counts)
    log_ways += log_binomial(size + other_size - totals, size - counts)
    chances = np.exp(log_ways - log_ways.max(axis=1, keepdims=True))
    p = (counts + pseudocount) / (size + sample.size * pseudocount)
    q = (totals - counts + pseudocount) / (other_size + sample.size * pseudocount)
    terms = np.where(chances > 0, chances * (p - q) * (np.log(p) - np.log(q)), 0.0)
    return float(repeats @ (terms.sum(axis=1) / chances.sum(axis=1)))
