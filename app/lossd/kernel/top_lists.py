"""What a list of a model's likeliest tokens proves about its whole distribution.

Each function gives a lower bound for each position in a text. `rest` is the probability that the
list leaves out, and `cap` is the most that any one unlisted token can have.
"""

import numpy as np
lazy from scipy.special import entr, rel_entr

from lossd.kernel.blocks import Array, Floats

ROUNDING = 1e-6
"""Servers compute in float32, so a smaller `rest` may be nothing but rounding."""


def unlisted(probabilities: Floats, positions: Array, count: int) -> Floats:
    """The `rest` at each of `count` positions, given every listed probability and its position."""
    rest: Floats = np.maximum(1.0 - np.bincount(positions, probabilities, count), 0.0)
    return rest


@np.errstate(divide="ignore")
def loss_at_least(rest: Floats, cap: Floats) -> Floats:
    """−log p of a token that is not listed."""
    losses: Floats = 0.0 - np.log(np.where(rest < ROUNDING, cap, np.minimum(cap, rest)))
    return losses


@np.errstate(all="ignore")
def entropy_at_least(probabilities: Floats, positions: Array, rest: Floats, cap: Floats) -> Floats:
    """−Σ p·log p, which is least when the unlisted tokens are as few as the cap allows."""
    remainder = np.fmod(rest, cap)
    of_rest = np.where(cap > 0, (remainder - rest) * np.log(cap) + entr(remainder), 0.0)
    entropies: Floats = np.add(np.bincount(positions, entr(probabilities), len(rest)), of_rest)
    return entropies


def kl_at_least(p: Floats, q: Floats, positions: Array, count: int) -> Floats:
    """KL(p‖q), from the probabilities of the tokens that both models list.

    All other tokens are pooled into one, and pooling never raises a divergence.
    """
    p_rest, q_rest = unlisted(p, positions, count), unlisted(q, positions, count)
    pooled = rel_entr(p_rest, np.maximum(q_rest, ROUNDING))
    bounds: Floats = np.maximum(np.bincount(positions, rel_entr(p, q), count) + pooled, 0.0)
    return bounds
