"""The probabilities of classes, from how often each was seen. A coin is the case of two classes."""

import math
from typing import NamedTuple

import numpy as np

from lossd.kernel.blocks import Array, Floats, blockwise
from lossd.kernel.distribution import divided, nonnegative_product
from lossd.kernel.losses.binary import cross_entropy_from_probabilities


class Dirichlet(NamedTuple):
    alpha: Floats
    mean: Floats
    mode: Floats | None
    """None where the density is flat, or peaks in every corner."""


def shares(counts: Floats) -> Floats:
    """Each count over their sum, which is the MLE."""
    return divided(counts[None]).ravel()


def max_log_likelihood(counts: Floats) -> float:
    """Σ count·log(share). The largest share may round to 1, so the rest give its logarithm."""
    ordered = np.sort(counts)
    others, largest = ordered[ordered > 0][:-1], ordered.item(-1)
    rest = float(others.sum())
    of_others = others * (np.log(others) - math.log(largest + rest))
    return float(of_others.sum()) - largest * math.log1p(rest / largest)


def coin_log_likelihoods(successes: int, failures: int, candidates: Array) -> Floats:
    """successes·log p + failures·log(1 − p), for each candidate p."""

    def total_loss(label: float, count: int, p: Floats) -> Floats:
        terms = cross_entropy_from_probabilities(np.full_like(p, label), p, (), epsilon=0.0)
        return nonnegative_product(np.full_like(p, count), terms.losses)

    values: Floats = blockwise(
        lambda p: [0.0 - total_loss(1.0, successes, p) - total_loss(0.0, failures, p)], candidates
    )[0]
    return values


def dirichlet_posterior(counts: Floats, prior: Array) -> Dirichlet:
    alpha = counts + prior
    # In this order a tiny prior survives beside a count of 1.
    return Dirichlet(alpha, shares(alpha), _mode((counts - 1.0) + prior))


def _mode(exponents: Floats) -> Floats | None:
    """Where Π pᵉ peaks. It is unbounded as a class with e < 0 nears 0, so such a class gets 0."""
    if exponents.max() > 0:
        return shares(np.maximum(exponents, 0.0))
    may_hold_mass = (exponents == 0) | (exponents.size == 1)
    return may_hold_mass.astype(np.float64) if np.count_nonzero(may_hold_mass) == 1 else None
