"""Run a formula over cache-sized blocks of rows, widened to float64 one block at a time."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Array = NDArray[Any]
"""Numbers as they arrived: any float, integer or boolean type."""

BLOCK_NUMBERS = 32_768

# NumPy pays a fixed cost for each inner loop, so short rows are stored column by column.
_SHORT_ROW = 48
# argmin starts sooner than min, but copies an array that is read-only or unaligned.
_FEW = 4096

_size = attrgetter("size")


def lowest(values: Array) -> float:
    """The least value, or NaN if there is one."""
    return values.item(values.argmin()) if values.size < _FEW else _reduce(np.minimum, values)


def highest(values: Array) -> float:
    """The greatest value, or NaN if there is one."""
    return values.item(values.argmax()) if values.size < _FEW else _reduce(np.maximum, values)


def _reduce(extreme: np.ufunc, values: Array) -> float:
    # NumPy compares float16 in software, one value at a time.
    dtype = np.float32 if values.dtype == np.float16 else None
    return float(extreme.reduce(values, None, dtype))


def widen(block: Array) -> Floats:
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
