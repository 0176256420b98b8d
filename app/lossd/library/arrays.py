"""Turn a caller's array, from whichever library, into a column that an operation takes.

No library is imported to recognise its arrays: if a caller holds one, it is loaded already.
"""

import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Protocol

import numpy as np
lazy import pyarrow as pa
lazy from ml_dtypes import bfloat16

from lossd.errors import InvalidError
from lossd.formats.json.arrays import read_array
from lossd.formats.source import Budget, Reading
from lossd.inputs.flaws import ReadColumn, with_missing
from lossd.inputs.names import name_of
from lossd.inputs.ragged import Ragged
from lossd.kernel.blocks import Array
from lossd.limits import UNLIMITED
lazy from lossd.formats.tables.buffers import chunks_of
lazy from lossd.formats.tables.cells import to_column as read_cells
lazy from lossd.formats.tables.readable import readable
lazy from lossd.formats.tables.text import Notation, read_numpy_text

KERNEL_TYPES = frozenset(map(np.dtype, "?bBhHiIlLqQefd"))
_EXACT_INTEGERS = 2.0**53
_ARROW_COLUMNS = (
    ("pyarrow", "Array", "ChunkedArray"),
    ("polars", "Series"),
    ("pandas", "Series", "Index"),
    ("pandas.api.extensions", "ExtensionArray"),
)


class _HasArray(Protocol):
    @property
    def __array__(self) -> Any: ...


type ArrayLike = Iterable[Any] | _HasArray | float
"""A list, any library's array or column, or after a table the names of its columns."""


def is_instance(value: object, module: str, *classes: str) -> bool:
    """`isinstance`, for the classes of a module that may not be loaded or installed."""
    loaded = sys.modules.get(module)
    return any(isinstance(value, getattr(loaded, name, ())) for name in classes)


def is_array(value: object) -> bool:
    if isinstance(value, str | bytes | Mapping):
        return False
    if hasattr(value, "__array__"):
        return getattr(value, "ndim", 1) > 0
    return isinstance(value, Sequence)


def to_python(value: Any) -> Any:
    """Arrays as lists, and NumPy's and other libraries' scalars as Python's."""
    for method in ("tolist", "to_list", "to_pylist", "as_py"):
        if hasattr(value, method):
            return getattr(value, method)()
    return list(value) if is_array(value) else value


def to_column(value: Any, reading: Reading) -> ReadColumn:
    """Numbers are not copied where the kernel can read them as they lie."""
    if isinstance(value, Sequence):
        return _from_sequence(value, reading)
    if is_instance(value, "numpy.ma", "MaskedArray") and value.dtype.kind in "biuf":
        return with_missing(_as_kernel_type(value.filled(0)), np.ma.getmaskarray(value))
    if type(value) is not np.ndarray:
        value = _unwrapped(value)
    if not isinstance(value, np.ndarray):
        return _from_arrow(value, reading)
    if value.dtype.kind in "OT":
        return _from_sequence(value.tolist(), reading)
    if value.dtype.kind in "USM":
        return read_numpy_text(value.astype(str) if value.dtype.kind == "M" else value, reading)
    return _as_kernel_type(value)


def _unwrapped(value: Any) -> Any:
    """The NumPy or Arrow array that another library's array holds."""
    if is_instance(value, "torch", "Tensor"):
        return _from_tensor(value)
    if is_instance(value, "pandas", "Series", "Index") and value.dtype in KERNEL_TYPES:
        return value.to_numpy()
    if any(is_instance(value, *classes) for classes in _ARROW_COLUMNS):
        return to_arrow(value)
    if is_instance(value, "numpy.ma", "MaskedArray") and np.ma.is_masked(value):
        return np.where(value.mask, np.array(None), value.data)
    if not is_array(value):
        raise InvalidError(f"should be an array, not {type(value).__name__}")
    return np.asarray(value)


def _from_tensor(tensor: Any) -> Array:
    torch = sys.modules["torch"]
    if not tensor.is_cpu:
        raise InvalidError(f"is on the device {tensor.device}; move it with .cpu()")
    tensor = tensor.detach().to_dense()
    if tensor.dtype == torch.bfloat16:
        halves: Array = tensor.view(torch.int16).numpy().view(bfloat16)
        return halves
    is_float8 = tensor.is_floating_point() and tensor.element_size() == 1
    array: Array = (tensor.float() if is_float8 else tensor).numpy(force=True)
    return array


def _as_kernel_type(array: Array) -> Array:
    if array.dtype in KERNEL_TYPES or array.dtype.name == "bfloat16":
        return array
    if array.dtype.kind in "iu":
        return array.astype(array.dtype.newbyteorder("="))
    if not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise InvalidError(f"is of the type {array.dtype.name}, not real numbers or text")
    return array.astype(np.float64)


def _from_sequence(items: Sequence[Any], reading: Reading) -> ReadColumn:
    if isinstance(items, range):
        return np.arange(items.start, items.stop, items.step)
    if not items:
        return np.empty(0)
    if hasattr(items[0], "__array__") and all(map(is_array, items)):
        rows: list[Any] = [to_column(item, reading) for item in items]
        if all(type(row) is np.ndarray for row in rows):
            if len({row.shape for row in rows}) == 1:
                return np.stack(rows)
            if all(row.ndim == 1 for row in rows):
                return Ragged(np.concatenate(rows), np.array([row.size for row in rows]))
    if _starts_with_number(items):
        # What NumPy cannot make one block of numbers is left to the reader that can say why.
        with suppress(ValueError, TypeError, RuntimeError):
            array = np.array(items)
            if array.dtype.kind not in "OUS" and not _may_be_rounded(array, reading):
                return to_column(array, reading)
    return _from_json(items, reading)


def _starts_with_number(item: Any) -> bool:
    while isinstance(item, list | tuple) and item:
        item = item[0]
    return isinstance(item, int | float | np.number | np.bool_)


def _may_be_rounded(array: Array, reading: Reading) -> bool:
    """Whether long integers that are names, such as hashes, may have become floats."""
    is_float_name = reading is not Reading.NUMBERS and array.dtype == np.float64
    return is_float_name and bool((np.abs(array) >= _EXACT_INTEGERS).any())


def _from_json(items: Sequence[Any], reading: Reading) -> ReadColumn:
    """A list means just what it would in a JSON request, with its gaps and mixed types."""
    try:
        text = json.dumps(list(items), default=_as_json, separators=(",", ":")).encode()
    except (ValueError, TypeError, RecursionError) as error:
        raise InvalidError(f"cannot be read as numbers or text: {error}") from None
    return read_array(text, 0, (), reading is not Reading.NUMBERS)[0]


def _as_json(item: Any) -> Any:
    if _is_blank(item):
        return None
    if is_instance(item, "decimal", "Decimal") or isinstance(item, np.floating):
        return float(item)
    if is_instance(item, "datetime", "date") or is_instance(item, "uuid", "UUID"):
        return str(item)
    if (plain := to_python(item)) is item:
        raise TypeError(f"it holds {type(item).__name__}")
    return plain


def to_arrow(column: Any) -> Any:
    """Any library's column as Arrow holds it. Cells of mixed types become text, as in a CSV."""
    chunks = chunks_of(cells := _as_arrow(column))
    return pa.chunked_array(list(map(readable, chunks))) if chunks else cells


def _as_arrow(column: Any) -> Any:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column
    if is_instance(column, "polars", "Series") and column.dtype != sys.modules["polars"].Object:
        return column.to_arrow()
    if (
        is_instance(column, "pandas", "Series")
        and column.dtype in KERNEL_TYPES
        and not column.hasnans
    ):
        return pa.array(column.to_numpy())  # This spares a bitmap of nulls where there are none.
    faults = (pa.ArrowException, OverflowError, TypeError, ValueError)
    with suppress(*faults):
        return pa.array(column, from_pandas=True)
    cells = [None if _is_blank(cell) else to_python(cell) for cell in to_python(column)]
    with suppress(*faults):
        return pa.array(cells)
    texts = (cell if cell is None else name_of(cell).encode(errors="replace") for cell in cells)
    return pa.array(texts, pa.string())


def _is_blank(cell: object) -> bool:
    """Whether it is one of the marks that pandas has for no value."""
    is_nan = isinstance(cell, float) and math.isnan(cell)
    return is_nan or is_instance(cell, "pandas.api.typing", "NAType", "NaTType")


def _from_arrow(cells: Any, reading: Reading) -> ReadColumn:
    return read_cells(cells, reading, Notation(), Budget(UNLIMITED))
