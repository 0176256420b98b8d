"""Several language models' losses, and how each departs from the first, in one pass.

A vocabulary is large, so each logit is widened once and exponentiated once, in reused buffers.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lossd.kernel.blocks import BLOCK_NUMBERS, Array, Floats
from lossd.kernel.distribution import Distribution
from lossd.kernel.halves import HALVES, to_float32
from lossd.kernel.information import kl_divergence

# The least divergence at which each of the two quick formulas keeps 11 digits.
_LEAST_PLAIN = 1e-4
_LEAST_CENTRED = 1e-8


class TokenFigures(NamedTuple):
    """One value a token for each model, `[models, tokens]`, in nats."""

    losses: Floats
    """NaN where a row has no softmax: it holds NaN, two of +∞, or nothing but −∞."""
    kl: Floats
    """KL(first‖model)."""
    same_top: Array
    """Whether the likeliest token is the first model's. A tie goes to the lowest index."""


class _Softmax:
    """One model's block of rows at a time."""

    top: Array
    """The column of each row's largest logit."""
    shifted: Floats
    """Each logit less its row's largest."""
    masses: Floats
    """e to `shifted`."""
    total: Floats
    log_total: Floats

    def __init__(self, rows: int, width: int) -> None:
        self._shifted, self._masses = np.empty((2, rows, width))
        self._singles = np.empty((rows, width), np.float32)

    def load(self, logits: Array) -> None:
        rows = len(logits)
        self.shifted, self.masses = self._shifted[:rows], self._masses[:rows]
        if logits.dtype in HALVES:
            logits = to_float32(logits, self._singles[:rows])
        self.top = logits.argmax(axis=1)
        tops = np.arange(rows), self.top
        np.copyto(self.shifted, logits)
        self.shifted -= self.shifted[tops][:, None]
        self.shifted[tops] = 0.0  # It is NaN where the largest is infinite.
        np.exp(self.shifted, out=self.masses)
        # Added to the top's 1, the others would round away, and a confident row's loss with them.
        self.masses[tops] = 0.0
        others = self.masses.sum(axis=1)
        self.masses[tops] = 1.0
        self.total, self.log_total = 1.0 + others, np.log1p(others)

    def losses(self, labels: Array) -> Floats:
        losses: Floats = self.log_total - self.shifted[np.arange(len(labels)), labels]
        return losses

    def mean(self, values: Floats) -> Floats:
        means: Floats = np.vecdot(self.masses, values) / self.total
        return means


@np.errstate(all="ignore")
def score_logits(models: Sequence[Array], rows: tuple[Array, ...], labels: Array) -> TokenFigures:
    """Score chosen rows of each model's logits, `[..., V]`, against one label each.

    `rows` holds an index for each axis but the last. No other row is read.
    """
    shape, width = (len(models), len(labels)), models[0].shape[-1]
    figures = TokenFigures(np.empty(shape), np.zeros(shape), np.ones(shape, np.bool_))
    step = max(1, min(BLOCK_NUMBERS // width, len(labels)))
    p, q = _Softmax(step, width), _Softmax(step, width)
    for start in range(0, len(labels), step):
        block = slice(start, start + step)
        chosen = tuple(axis[block] for axis in rows)
        reference = models[0][chosen]
        p.load(reference)
        figures.losses[0, block] = p.losses(labels[block])
        for model in range(1, len(models)):
            logits = models[model][chosen]
            q.load(logits)
            figures.losses[model, block] = q.losses(labels[block])
            figures.same_top[model, block] = q.top == p.top
            kl = _quick_kl(p, q)
            if (unsure := np.isnan(kl)).any():
                kl[unsure] = _careful_kl(reference[unsure], logits[unsure])
            figures.kl[model, block] = kl
    return figures


def _quick_kl(p: _Softmax, q: _Softmax) -> Floats:
    """KL(p‖q), or NaN for a row that needs more care. It overwrites q's buffers.

    With d the difference of the logits, KL = log E[eᵈ] − E[d] under p. The first term is the
    ratio of the two totals, which are known. Where the terms nearly cancel, d is centred on its
    mean, and then KL = log(1 + E[eᵈ − 1 − d]), a sum of terms that are not negative.
    """
    gaps = np.subtract(q.shifted, p.shifted, out=q.shifted)
    mean_gap = p.mean(gaps)
    if np.isnan(mean_gap).any():
        gaps[np.isnan(gaps)] = 0.0  # Both models mask these tokens.
        mean_gap = p.mean(gaps)
    kl: Floats = q.log_total - p.log_total - mean_gap
    if (is_small := kl < _LEAST_PLAIN).any():
        gaps -= mean_gap[:, None]
        excess = np.expm1(gaps, out=q.masses)
        excess -= gaps
        centred = np.log1p(p.mean(excess))
        centred[(centred < _LEAST_CENTRED) | np.isinf(centred)] = np.nan
        kl[is_small] = centred[is_small]
    return kl


def _careful_kl(reference: Array, logits: Array) -> Floats:
    if np.array_equal(reference, logits):
        return np.zeros(len(logits))
    p, q = (Distribution.from_logits(side.astype(np.float64)) for side in (reference, logits))
    return kl_divergence(p, q)
