"""Turn a caller's array, from whichever library, into a column that an operation takes.

No library is imported to recognise its arrays: if a caller holds one, it is loaded already.
"""

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from lossd.errors import InvalidError
from lossd.formats.json.arrays import read_array
from lossd.formats.source import Budget, Reading
from lossd.inputs.names import Column
from lossd.kernel.blocks import Array
from lossd.limits import UNLIMITED

_KERNEL_TYPES = frozenset(map(np.dtype, "?bBhHiIlLqQefd"))
_EXACT_INTEGERS = 2.0**53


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


def to_column(value: Any, reading: Reading) -> Column:
    """Numbers are not copied where the kernel can read them as they lie."""
    if isinstance(value, Sequence):
        return _from_sequence(value, reading)
    if type(value) is not np.ndarray:
        value = _unwrapped(value, reading)
    if not isinstance(value, np.ndarray):
        return _from_arrow(value, reading)
    if value.dtype in _KERNEL_TYPES:
        return value
    if value.dtype.kind == "O":
        return _from_sequence(value.tolist(), reading)
    if value.dtype.kind in "USTM":
        return _from_json(value.astype(np.dtypes.StringDType()).tolist(), reading)
    return _as_kernel_type(value)


def _unwrapped(value: Any, reading: Reading) -> Any:
    """The NumPy or Arrow array that another library's array holds."""
    if is_instance(value, "torch", "Tensor"):
        return _from_tensor(value)
    if is_instance(value, "pyarrow", "Array", "ChunkedArray"):
        return value
    if is_instance(value, "polars", "Series"):
        return to_arrow(value)
    if is_instance(value, "pandas.api.extensions", "ExtensionArray"):
        return to_arrow(value)
    if is_instance(value, "pandas", "Series", "Index"):
        # pandas marks a missing name with NaN, where Arrow has a null.
        is_plain = value.dtype.kind in "biuf" and isinstance(value.dtype, np.dtype)
        has_blanks = reading is not Reading.NUMBERS and value.hasnans
        return value.to_numpy() if is_plain and not has_blanks else to_arrow(value)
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
        from ml_dtypes import bfloat16

        bits: Array = tensor.view(torch.int16).numpy()
        return bits.view(bfloat16)
    is_float8 = tensor.is_floating_point() and tensor.element_size() == 1
    array: Array = (tensor.float() if is_float8 else tensor).numpy(force=True)
    return array


def _as_kernel_type(array: Array) -> Array:
    if array.dtype.name == "bfloat16":
        return array
    if array.dtype.kind in "iu":
        return array.astype(array.dtype.newbyteorder("="))
    if array.dtype.kind == "m" or not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise InvalidError(f"is of the type {array.dtype.name}, not real numbers or text")
    return array.astype(np.float64)


def _from_sequence(items: Sequence[Any], reading: Reading) -> Column:
    if isinstance(items, range):
        return np.arange(items.start, items.stop, items.step)
    if len(items) and is_array(items[0]) and not isinstance(items[0], list | tuple):
        items = [_unwrapped(item, reading) if is_array(item) else item for item in items]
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
    return isinstance(item, int | float | np.number | np.bool_ | np.ndarray)


def _may_be_rounded(array: Array, reading: Reading) -> bool:
    """Whether long integers that are names, such as hashes, may have become floats."""
    is_float_name = reading is not Reading.NUMBERS and array.dtype == np.float64
    return is_float_name and bool((np.abs(array) >= _EXACT_INTEGERS).any())


def _from_json(items: Sequence[Any], reading: Reading) -> Column:
    """A list means just what it would in a JSON request, with its gaps and mixed types."""
    try:
        text = json.dumps(items, default=_as_json, separators=(",", ":")).encode()
    except (ValueError, TypeError, RecursionError) as error:
        raise InvalidError(f"cannot be read as numbers or text: {error}") from None
    return read_array(text, 0, (), reading is not Reading.NUMBERS)[0]


def _as_json(item: Any) -> Any:
    if is_instance(item, "pandas.api.typing", "NAType", "NaTType"):
        return None
    if is_instance(item, "decimal", "Decimal") or isinstance(item, np.floating):
        return float(item)
    if is_instance(item, "datetime", "date") or is_instance(item, "uuid", "UUID"):
        return str(item)
    if (plain := to_python(item)) is item:
        raise TypeError(f"it holds {type(item).__name__}")
    return plain


def to_arrow(value: Any) -> Any:
    """A column as Arrow holds it, or as NumPy's objects if its cells are of mixed types."""
    import pyarrow as pa

    if is_instance(value, "polars", "Series"):
        return (
            value.to_arrow() if value.dtype.base_type().__name__ != "Object" else value.to_numpy()
        )
    if isinstance(value, pa.Array | pa.ChunkedArray):
        return value
    try:
        return pa.array(value, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        return np.where(
            sys.modules["pandas"].isna(value), np.array(None), np.asarray(value, object)
        )


def _from_arrow(cells: Any, reading: Reading) -> Column:
    from lossd.formats.tables.cells import to_column as read_cells
    from lossd.formats.tables.text import Notation

    return read_cells(cells, reading, Notation(), Budget(UNLIMITED))
