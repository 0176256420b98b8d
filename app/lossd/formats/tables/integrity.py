"""Refuse a binary table that is corrupt. Arrow computes on whatever it is given, or crashes."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa

from lossd.errors import Error, UnreadableError
from lossd.formats.source import Budget
from lossd.formats.tables.buffers import DTYPES, Cells, chunks_of

_FAULTS = (pa.ArrowException, OSError, ValueError, OverflowError)
# What walking the bytes in Python meets, in words that would mean nothing to the caller.
_MISSTEPS = (LookupError, TypeError, struct.error)


@contextmanager
def refusing_faults(format_name: str) -> Iterator[None]:
    """Turn a library's complaint about a body into a refusal."""
    try:
        yield
    except Error:
        raise
    except _FAULTS + _MISSTEPS as error:
        # Arrow's words are kept short, as they may quote the body.
        words = str(error).partition("\n")[0][:110].rstrip(". ")
        cause = words if isinstance(error, _FAULTS) else "its structure is damaged"
        raise UnreadableError(f"The body cannot be read as {format_name}: {cause}.") from None


def validate(cells: Cells, budget: Budget) -> None:
    """Check the offsets, indices and text of a column whose buffers are of the right sizes."""
    if cells.type.id not in DTYPES or cells.null_count:
        for chunk in chunks_of(cells):
            _spend_shared_parts(chunk, budget)
        cells.validate(full=True)


def _spend_shared_parts(array: Cells, budget: Budget) -> None:
    """Batches share a dictionary and views share text, so either can outweigh the body."""
    if isinstance(array, pa.ExtensionArray):
        _spend_shared_parts(array.storage, budget)
    elif isinstance(array, pa.DictionaryArray):
        budget.spend_numbers(array.dictionary.get_total_buffer_size() // 64)
        _spend_shared_parts(array.dictionary, budget)
    elif hasattr(array, "values"):
        _spend_shared_parts(array.values, budget)
    elif array.type in (pa.string_view(), pa.binary_view()) and len(array):
        # A view is four 32-bit words, and the first is its text's length.
        words = np.frombuffer(array.buffers()[1], np.uint32, 4 * len(array))
        budget.spend_bytes(int(words[::4].sum()))
