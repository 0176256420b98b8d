"""Split items into numbered parts, and reduce values over each part."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from lossd.kernel.blocks import BLOCK_NUMBERS, Array, Floats, highest

_GLANCE, _LONG_RUN = 512, 16
# NumPy sorts single bytes in linear time.
_MOST_SORTED, _SORTED_RUN = 256, 128


class _Runs(NamedTuple):
    starts: Array
    lengths: Array
    codes: Array


@dataclass(frozen=True, eq=False)
class Partition:
    codes: Array | None
    """Each item's part, from 0. None where one part holds them all."""
    parts: int = 1

    def sums(self, values: Array) -> Floats:
        """Over the last axis."""
        return self._reduced(np.add, values)

    def totals(self, amounts: Floats | None, size: int) -> Floats:
        """As `sums`, where None gives each of `size` items an amount of 1."""
        if amounts is not None:
            return self.sums(amounts)
        return np.array([float(size)]) if self.codes is None else self._sizes.copy()

    @cached_property
    def _sizes(self) -> Floats:
        if (runs := self._runs) is not None:
            return Partition(runs.codes, self.parts).sums(runs.lengths)
        return self.sums(np.broadcast_to(1.0, np.asarray(self.codes).shape))

    def maxima(self, values: Floats) -> Floats:
        """Over the last axis, of values that are not negative. An empty part gives 0."""
        return self._reduced(np.maximum, values)

    @cached_property
    def _runs(self) -> _Runs | None:
        """The runs of one code, if they are long, as a document's tokens are."""
        codes = np.asarray(self.codes)
        # A glance at the first few codes usually settles that they are not.
        for part in (codes[:_GLANCE], codes):
            changes = part[1:] != part[:-1]
            if np.count_nonzero(changes) * _LONG_RUN >= part.size:
                return None
        bounds = np.concatenate([[0], changes.nonzero()[0] + 1, [codes.size]])
        return _Runs(bounds[:-1], bounds[1:] - bounds[:-1], codes.take(bounds[:-1]))

    def _reduced(self, reduction: np.ufunc, values: Array) -> Floats:
        values = np.asarray(values, np.float64)
        if self.codes is None:
            return np.asarray(reduction.reduce(values, axis=-1, initial=0.0, keepdims=True))
        codes = self.codes
        if (runs := self._runs) is not None:
            values, codes = reduction.reduceat(values, runs.starts, axis=-1), runs.codes
        results = np.zeros((*values.shape[:-1], self.parts))
        # `at` is quick only in one dimension, where it beats `bincount` too.
        for row in product(*map(range, values.shape[:-1])):
            reduction.at(results[row], codes, values[row])
        return results

    def spread(self, by_part: Array) -> Array:
        """Each item's entry of an array that has one for each part, along its last axis."""
        if self.codes is None:
            return by_part
        if (runs := self._runs) is None:
            return by_part.take(self.codes, axis=-1)
        return by_part.take(runs.codes, axis=-1).repeat(runs.lengths, axis=-1)

    def blocks(self, size: int) -> Iterator[tuple[slice | Array, Partition]]:
        """`size` items in blocks that fit the cache: the positions of each, and its partition.

        A few parts are sorted into runs, which pays if the block is reduced many times.
        """
        step = max(BLOCK_NUMBERS, self.parts)
        for start in range(0, size, step):
            block = self.select(items := slice(start, start + step))
            is_few = self.parts <= min(_MOST_SORTED, (size - start) // _SORTED_RUN)
            if block.codes is None or not is_few or block._runs:
                yield items, block
            else:
                codes = block.codes.astype(np.uint8)
                order = codes.argsort(kind="stable")
                yield order + start, Partition(codes.take(order), self.parts)

    def select(self, items: Array | slice | None) -> Partition:
        is_same = items is None or self.codes is None
        return self if is_same else Partition(np.asarray(self.codes)[items], self.parts)


WHOLE = Partition(None)


def ratios(sums: Floats, totals: Floats) -> Floats:
    """Weighted sums as means, and 0 where there is no weight."""
    means: Floats = sums / np.where(totals > 0, totals, 1.0)
    return means


def largest_first(values: Array, count: int) -> Array:
    """The indices of the largest values, with ties by lowest index, in linear time."""
    count = min(count, values.size)
    if not count:
        return np.empty(0, np.intp)
    # What a sample's largest reach, the whole's do too, so most values are passed over at once.
    sample = values[: max(values.size // 32, count)]
    candidates = np.flatnonzero(values >= np.partition(sample, -count)[-count])
    values = values.take(candidates)
    threshold = np.partition(values, -count)[-count]
    above = np.flatnonzero(values > threshold)
    chosen = np.concatenate([above, np.flatnonzero(values == threshold)[: count - above.size]])
    ordered: Array = candidates[chosen[np.argsort(-values[chosen], kind="stable")]]
    return ordered


def largest_present(counts: Floats, most: int) -> Array:
    """The positions of the largest counts that are not 0, in their own order."""
    present = np.flatnonzero(counts)
    return present if present.size <= most else np.sort(largest_first(counts, most))


def equal_edges(bins: int, low: float = 0.0, high: float = 1.0) -> Floats:
    shares = np.arange(bins + 1) / bins
    return low * (1 - shares) + high * shares


def equal_bins(values: Floats, edges: Floats) -> Partition:
    """Each value's bin among evenly spaced edges: [low, high), with the last closed."""
    bins, low = edges.size - 1, edges[0]
    # The product rounds, so it is aimed a little low, and values near an edge are then checked.
    scale = bins / 2 / (edges[-1] / 2 - low / 2) * (1 - 1e-12)
    uppers, codes = np.append(edges[1:-1], np.inf), np.empty(values.size, np.intp)
    for start in range(0, values.size, BLOCK_NUMBERS):
        block, own = values[start : start + BLOCK_NUMBERS], codes[start : start + BLOCK_NUMBERS]
        places = block * scale - low * scale if low else block * scale
        own[:] = places.astype(np.int32)  # Only this narrower conversion is vectorised.
        if highest(np.subtract(places, np.floor(places), places)) > 1 - 1e-6:
            own += block >= uppers.take(own)
    return Partition(codes, bins)
