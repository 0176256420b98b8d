"""Views between Arrow and NumPy. pyarrow's own import pandas if they can, and take longer."""

from typing import Any

import numpy as np
import pyarrow as pa

from lossd.kernel.blocks import Array

type Cells = Any
"""An Arrow array, chunked or not, whose type is known only once the file is read."""

BLOCK_CELLS = 1 << 15

_NUMERIC = ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8")
_ARROW_TYPES = {np.dtype(code): pa.from_numpy_dtype(np.dtype(code)) for code in _NUMERIC}

DTYPES = {arrow_type.id: dtype for dtype, arrow_type in _ARROW_TYPES.items()}
"""NumPy's type for the id of each Arrow type that has the same layout."""


def chunks_of(cells: Cells) -> list[Cells]:
    return cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]


def to_numpy(cells: Cells) -> Array:
    """Numbers or booleans with no nulls. A single chunk of numbers is not copied."""
    dtype = DTYPES.get(cells.type.id)
    if dtype is None:
        return to_numpy(cells.cast(pa.uint8())).view(np.bool_)
    parts = [
        np.frombuffer(chunk.buffers()[1], dtype, len(chunk), chunk.offset * dtype.itemsize)
        for chunk in chunks_of(cells)
        if len(chunk)
    ]
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, dtype), *parts])


def from_numpy(array: Array) -> Cells:
    """The numbers, flat. Contiguous ones are not copied."""
    buffers: Any = [None, pa.py_buffer(array.ravel().data)]
    return pa.Array.from_buffers(_ARROW_TYPES[array.dtype], array.size, buffers, 0)
