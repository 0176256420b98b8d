"""Run a formula over cache-sized blocks of rows, widened to float64 one block at a time."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lossd.kernel.halves import half_range, is_half, to_float32

Floats = NDArray[np.float64]
Array = NDArray[Any]
"""Numbers as they arrived: any float (bfloat16 too), integer or boolean type."""

BLOCK_NUMBERS = 32_768

# NumPy pays a fixed cost for each inner loop, so short rows are stored column by column.
_SHORT_ROW = 48
# argmin starts sooner than min, but copies an array that is read-only or unaligned.
_FEW = 4096

_size = attrgetter("size")


def lowest(values: Array) -> float:
    """The least value, or NaN if there is one."""
    if values.size < _FEW:
        least: float = values.item(values.argmin())
        return least
    return half_range(values)[0] if is_half(values) else float(values.min())


def highest(values: Array) -> float:
    """The greatest value, or NaN if there is one."""
    if values.size < _FEW:
        greatest: float = values.item(values.argmax())
        return greatest
    return half_range(values)[1] if is_half(values) else float(values.max())


def extent(values: Array) -> tuple[float, float]:
    """The least and the greatest value, in one pass. Both are NaN if any value is."""
    if values.size < _FEW:
        return values.item(values.argmin()), values.item(values.argmax())
    if is_half(values):
        return half_range(values)
    least, greatest = np.minmax(values)
    return float(least), float(greatest)


def is_within(values: Array, low: float, high: float) -> bool:
    least, greatest = extent(values)
    return low <= least and greatest <= high


def widen(block: Array) -> Floats:
    if block.size >= _FEW and is_half(block):
        block = to_float32(block, np.empty(block.shape, np.float32))
    if block.ndim == 1:
        return np.asarray(block, np.float64)
    return np.asarray(block, np.float64, "F" if block.shape[1] <= _SHORT_ROW else "C")


@np.errstate(all="ignore")
def blockwise(formula: Callable[..., Sequence[Array | None]], *arrays: Array) -> Sequence[Any]:
    """Apply a formula to arrays that share their first axis, and join each of its results.

    Floating-point warnings are off: log 0 and overflow are meant to give infinity, and each
    formula repairs the 0·∞ that it can meet.
    """
    rows = len(arrays[0])
    step = BLOCK_NUMBERS * rows // max(map(_size, arrays)) or 1
    if rows <= step:
        return formula(*map(widen, arrays))
    joined: list[Array | None] = []
    for start in range(0, rows, step):
        block = slice(start, start + step)
        results = formula(*[widen(array[block]) for array in arrays])
        joined = joined or [
            None if result is None else np.empty((rows, *result.shape[1:]), result.dtype)
            for result in results
        ]
        for whole, result in zip(joined, results, strict=True):
            if whole is not None:
                whole[block] = result
    return joined
