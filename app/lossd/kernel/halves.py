"""The 16-bit floats, bfloat16 and float16, read by their bits.

NumPy converts and compares these one value at a time, but works on whole vectors of integers.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SIGN = 0x8000
_FLOAT16_LARGEST = 65504.0
# Clears the three copies of the sign that widening an int16 leaves in a float32's exponent.
_WITHOUT_SIGN_COPIES = ~np.int32(0x7000_0000)
# float16's exponent has a bias of 15, and float32's of 127.
_REBIAS = np.float32(2.0 ** (127 - 15))


def is_half(values: NDArray[Any]) -> bool:
    """By name, so that ml_dtypes, which defines bfloat16, is loaded only by those who use it."""
    return values.dtype.type.__name__ in ("float16", "bfloat16") and values.dtype.isnative


def half_range(values: NDArray[Any]) -> tuple[float, float]:
    """The least and the greatest value; both are NaN if any value is.

    The bits are a sign and then a size. So the largest as unsigned is the most negative value,
    and the largest as signed is the most positive, where there are values of that sign.
    """
    bits = values.view(np.uint16)
    low, high = int(bits.max()), int(values.view(np.int16).max())
    if low < _SIGN:
        low = int(bits.min())
    elif high < 0:
        high = int(bits.min())
    least, greatest = np.array([low, high], np.uint16).view(values.dtype).tolist()
    return (math.nan, math.nan) if math.isnan(least) or math.isnan(greatest) else (least, greatest)


def exponentials(values: NDArray[Any], shift: float, out: NDArray[np.float64]) -> None:
    """Write e^(value − shift). Without AVX-512, looking it up is five times as quick as `exp`."""
    # No index is out of range, and any mode but the default writes straight into `out`.
    _exponentials(values.dtype, shift).take(values.view(np.uint16), out=out, mode="wrap")


@lru_cache(16)
@np.errstate(all="ignore")
def _exponentials(dtype: np.dtype[Any], shift: float) -> NDArray[np.float64]:
    table: NDArray[np.float64] = np.arange(1 << 16, dtype=np.uint16).view(dtype).astype(np.float64)
    return np.exp(table - shift)


def to_float32(values: NDArray[Any], out: NDArray[np.float32]) -> NDArray[np.float32]:
    """Write 16-bit floats into `out`, exactly."""
    bits = out.view(np.int32)
    np.copyto(bits, values.view(np.int16))
    if values.dtype != np.float16:
        bits <<= 16
        return out
    bits <<= 13
    bits &= _WITHOUT_SIGN_COPIES
    out *= _REBIAS
    # Infinity and NaN have come out as finite numbers beyond float16's range.
    if max(map(abs, np.minmax(out))) > _FLOAT16_LARGEST:
        np.copyto(out, values)
    return out
