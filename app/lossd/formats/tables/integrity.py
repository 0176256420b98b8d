"""Refuse a binary table that is corrupt. Arrow computes on whatever it is given, or crashes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from lossd.errors import Error, UnreadableError
from lossd.formats.source import Budget
from lossd.formats.tables.buffers import DTYPES, Cells, to_numpy

_FAULTS = (pa.ArrowException, OSError, ValueError, OverflowError, LookupError)
_TEXTS = (pa.StringArray, pa.LargeStringArray, pa.BinaryArray, pa.LargeBinaryArray)
_VIEWS = (pa.StringViewArray, pa.BinaryViewArray)


@contextmanager
def refusing_faults(format_name: str) -> Iterator[None]:
    """Turn a library's complaint about a file into a refusal."""
    try:
        yield
    except Error, MemoryError:
        raise
    except _FAULTS as error:
        # Arrow's words are kept short, as they may quote the file.
        cause = str(error).partition("\n")[0][:160].rstrip(". ")
        if "bad_alloc" in cause:
            raise MemoryError from None
        raise UnreadableError(f"The file cannot be read as {format_name}: {cause}.") from None


def validate(array: Cells, budget: Budget) -> None:
    """Check the offsets, indices and text of an array whose buffers are of the right sizes."""
    _spend(array, budget)
    array.validate(full=True)


def _spend(array: Cells, budget: Budget) -> None:
    """Count what an array stands for. Parts that are shared can far outweigh its bytes."""
    if isinstance(array, pa.ExtensionArray):
        _spend(array.storage, budget)
    elif isinstance(array, pa.DictionaryArray):
        # Each batch's dictionary is checked and merged, even if it is the same one.
        _spend(array.dictionary, Budget(budget.limits))
        budget.spend_numbers(len(array) + array.dictionary.get_total_buffer_size() // 64)
    elif isinstance(array, pa.ListViewArray | pa.LargeListViewArray):
        budget.limits.check_numbers(int(to_numpy(array.sizes).sum(dtype=np.float64)))
        # A shared item is copied for each row that has it, and only a number's size is known.
        if array.type.value_type.id not in DTYPES and _rows_overlap(array):
            raise ValueError("a list view's rows share items that are not numbers; save a list")
        _spend(array.values, budget)
    elif hasattr(array, "values"):
        budget.limits.check_numbers(len(array))
        _spend(array.values, budget)
    elif isinstance(array, _VIEWS) and len(array):
        # A view is four 32-bit words, and the first is its text's length.
        views: Any = array.buffers()[1]
        words = np.frombuffer(views, np.uint32, 4 * len(array), 16 * array.offset)
        budget.spend_bytes(int(words[::4].sum()))
    else:
        budget.spend_numbers(len(array))
        budget.spend_bytes(array.nbytes if isinstance(array, _TEXTS) else 0)


def _rows_overlap(views: Cells) -> bool:
    starts, sizes = (to_numpy(each).astype(np.int64) for each in (views.offsets, views.sizes))
    starts, ends = np.sort(starts[sizes > 0]), np.sort((starts + sizes)[sizes > 0])
    return bool((starts[1:] < ends[:-1]).any())
