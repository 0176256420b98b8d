"""Several language models' losses, and how each departs from the first, in one pass.

A vocabulary is large, so each logit is widened once and exponentiated once, in reused buffers.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lossd.kernel.blocks import Array, Floats, highest
from lossd.kernel.distribution import Distribution
from lossd.kernel.halves import exponentials, is_half, to_float32
from lossd.kernel.information import kl_divergence

# Below these, each of the two quick formulas would cancel too far and the next one takes over.
# The tests hold KL within 3e-11 of its value, plus 1e-30, however alike the models are.
_LEAST_PLAIN = 1e-4
_LEAST_CENTRED = 1e-8

# Rows whose largest logit is no further from 0 than this need no shift to stay in range.
_MODERATE = 40.0
# 16-bit logits stay as they are up to this many times that. Further out, their gaps would round.
_SHIFTS = 7

_BLOCK_LOGITS = 2**17
_CACHE_LINE = 64


class TokenFigures(NamedTuple):
    """One value a token for each model, `[models, tokens]`, in nats."""

    losses: Floats
    """NaN where a row has no softmax: it holds NaN, two of +∞, or nothing but −∞."""
    tops: Array
    """The likeliest token. A tie goes to the lowest index."""
    kl: Floats
    """KL(first‖model)."""


def _aligned(rows: int, width: int) -> Floats:
    """A buffer that starts a cache line. NumPy's own may not, which costs a tenth of the speed."""
    memory = np.empty(rows * width + _CACHE_LINE // 8)
    start = -memory.ctypes.data % _CACHE_LINE // 8
    return memory[start : start + rows * width].reshape(rows, width)


def _take(logits: Array, rows: tuple[Array, ...]) -> Array:
    """Chosen rows as a matrix. One row alone needs no copy."""
    taken: Array = logits[(*map(np.ndarray.item, rows), None) if len(rows[0]) == 1 else rows]
    return taken


class _Softmax:
    """One model's block of rows at a time."""

    top: Array
    """The column of each row's largest logit."""
    logits: Floats
    """Each row is shifted, if need be."""
    masses: Floats
    """In proportion to e to each logit."""
    total: Floats
    """The sum of each row's masses."""
    peak: Floats
    """Each row's largest value in `logits`."""
    top_loss: Floats
    """−log p of each row's likeliest token."""

    def __init__(self, rows: int, width: int) -> None:
        self._logits, self._masses = _aligned(rows, width), _aligned(rows, width)
        # Borrowing memory that is about to be written anyway keeps more in the cache.
        self._singles = self._masses.view(np.float32).reshape(-1, width)
        self._starts = np.arange(rows) * width

    def load(self, logits: Array) -> None:
        rows = len(logits)
        self.logits, self.masses = self._logits[:rows], self._masses[:rows]
        singles = to_float32(logits, self._singles[:rows]) if is_half(logits) else logits
        self.top = singles.argmax(axis=1)
        np.copyto(self.logits, singles)
        tops = self._starts[:rows] + self.top
        self.peak = self.logits.take(tops)
        if is_half(logits) and (shift := self._common_shift()) is not None:
            exponentials(logits, shift, self.masses)
        else:
            self._keep_in_range(tops)
            np.exp(self.logits, out=self.masses)
        # Added to the largest, the others would round away, and a confident row's loss with them.
        largest = self.masses.take(tops)
        self.masses.put(tops, 0.0)
        others = self.masses.sum(axis=1)
        self.masses.put(tops, largest)
        self.total, self.top_loss = largest + others, np.log1p(others / largest)

    def _common_shift(self) -> float | None:
        """One that suits every row, if there is one. They are few, so each table is used again."""
        shift = float(np.rint(self.peak[:1] / _MODERATE).clip(-_SHIFTS, _SHIFTS)[0] * _MODERATE)
        return shift if highest(abs(self.peak - shift)) <= _MODERATE else None

    def _keep_in_range(self, tops: Array) -> None:
        if not highest(abs(self.peak)) <= _MODERATE:
            self.logits -= self.peak[:, None]
            self.peak[:] = 0.0
            self.logits.put(tops, 0.0)  # It is NaN where the largest was infinite.

    def losses(self, labels: Array) -> Floats:
        chosen = self.logits.take(self._starts[: len(labels)] + labels)
        losses: Floats = self.peak - chosen + self.top_loss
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
    figures = TokenFigures(np.empty(shape), np.empty(shape, np.intp), np.zeros(shape))
    step = max(1, min(_BLOCK_LOGITS // width, len(labels)))
    p, q = _Softmax(step, width), _Softmax(step, width)
    for start in range(0, len(labels), step):
        block = slice(start, start + step)
        chosen = tuple(axis[block] for axis in rows)
        reference = _take(models[0], chosen)
        p.load(reference)
        figures.losses[0, block], figures.tops[0, block] = p.losses(labels[block]), p.top
        for model in range(1, len(models)):
            logits = _take(models[model], chosen)
            q.load(logits)
            figures.losses[model, block] = q.losses(labels[block])
            figures.tops[model, block] = q.top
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
    gaps = np.subtract(q.logits, p.logits, out=q.logits)
    mean_gap = p.mean(gaps)
    if np.isnan(mean_gap).any():
        gaps[np.isnan(gaps)] = 0.0  # Both models mask these tokens.
        mean_gap = p.mean(gaps)
    kl: Floats = (q.peak - p.peak - mean_gap) + (q.top_loss - p.top_loss)
    if (is_small := kl < _LEAST_PLAIN * (1.0 + abs(mean_gap))).any():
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
