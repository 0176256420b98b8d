"""Turn an Arrow column of any layout into an array of numbers, or into `Names`."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lossd.errors import InvalidError, quote
from lossd.formats.source import AS_NAMES, Budget, Reading
from lossd.formats.tables import vectors
from lossd.formats.tables.buffers import BLOCK_CELLS, DTYPES, Cells, chunks_of, from_numpy, to_numpy
from lossd.formats.tables.text import Notation, Shape, read_text
from lossd.inputs.flaws import (
    EMPTY,
    Flawed,
    ReadColumn,
    in_rows,
    index_of,
    size_to_allow,
    with_missing,
)
from lossd.inputs.names import Column
from lossd.kernel.blocks import Array
from lossd.limits import MAX_RANK

_LISTS = (
    pa.ListType,
    pa.LargeListType,
    pa.FixedSizeListType,
    pa.ListViewType,
    pa.LargeListViewType,
)
_TEXTS = (
    pa.string(),
    pa.large_string(),
    pa.string_view(),
    pa.binary(),
    pa.large_binary(),
    pa.binary_view(),
)
_WIDEST_SCALAR_BYTES = 32
_SAMPLE = 1024


def to_column(cells: Cells, reading: Reading, notation: Notation, budget: Budget) -> ReadColumn:
    if cells.type.id in DTYPES and not cells.null_count:
        return to_numpy(cells)
    if reading in AS_NAMES:
        return _read_lists(cells, reading, notation, budget)
    if _holds_text_vectors(cells, reading):
        cells, notation = vectors.from_text(plain(cells, budget)), Notation(is_all_text=True)
    cells, malformed = vectors.from_objects(cells, budget)
    column = _read_lists(cells, reading, notation, budget)
    return malformed.explaining(column) if malformed else column


def _read_lists(cells: Cells, reading: Reading, notation: Notation, budget: Budget) -> ReadColumn:
    """Single values, or lists of them to any depth."""
    cells, shape = _flattened(cells)
    if not is_list(cells.type):
        return _read_values(cells, shape, reading, notation, budget)
    lengths = vectors.lengths_of(cells)
    items: Cells = pc.list_flatten(cells)
    flat = _read_values(items, (len(items),), reading, notation, budget)
    rows = in_rows(flat, lengths, to_numpy(cells.is_null()), shape)
    budget.limits.check_numbers(size_to_allow(rows))
    return rows


def _holds_text_vectors(cells: Cells, reading: Reading) -> bool:
    if isinstance(cells.type, pa.DictionaryType):
        return any(_holds_text_vectors(x.dictionary, reading) for x in chunks_of(cells)[:1])
    if cells.type not in _TEXTS:
        return False
    return vectors.are_text_vectors(_as_text(cells.slice(0, _SAMPLE)), reading)


def _read_values(
    cells: Cells, shape: Shape, reading: Reading, notation: Notation, budget: Budget
) -> Column | Flawed:
    # The table counted a vector that is saved as text as one cell.
    budget.limits.check_numbers(len(cells))
    if isinstance(cells.type, pa.RunEndEncodedType):
        cells = _runs_as_dictionary(cells)
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        cells = cells.dictionary_encode()
    if isinstance(cells.type, pa.DictionaryType) and _is_text(cells.type.value_type):
        words, codes = _words_and_codes(cells)
        return read_text(words, shape, reading, notation, codes)
    cells = plain(cells, budget)
    if cells.type == pa.bool_() and reading in AS_NAMES:
        cells = cells.cast(pa.string())
    if cells.type == pa.string():
        return read_text(cells, shape, reading, notation)
    if not cells.null_count:
        return to_numpy(cells).reshape(shape)
    is_null = to_numpy(cells.is_null())
    values = to_numpy(cells.fill_null(False) if cells.type == pa.bool_() else cells)
    # What lies under a null is arbitrary.
    return with_missing(np.where(is_null, values.dtype.type(0), values).reshape(shape), is_null)


def _is_text(arrow_type: pa.DataType) -> bool:
    return arrow_type in _TEXTS or pa.types.is_timestamp(arrow_type) or pa.types.is_date(arrow_type)


def _words_and_codes(cells: Cells) -> tuple[Cells, Array]:
    """Every chunk's dictionary end to end, after a word for null; and each cell's place there."""
    dictionaries, codes = [pa.array([""])], np.empty(len(cells), np.int32)
    previous, first_word, start = None, 0, 0
    for chunk in chunks_of(cells):
        if previous is None or not chunk.dictionary.equals(previous):
            previous, first_word = chunk.dictionary, first_word + len(dictionaries[-1])
            dictionaries.append(_as_text(previous))
        part = codes[start : start + len(chunk)]
        np.add(to_numpy(chunk.indices), first_word, part, dtype=np.int32, casting="unsafe")
        if chunk.indices.null_count:
            part[to_numpy(chunk.indices.is_null())] = 0
        start += len(chunk)
    return pa.chunked_array(dictionaries), codes


def is_list(arrow_type: pa.DataType) -> bool:
    return isinstance(arrow_type, (*_LISTS, pa.FixedShapeTensorType))


def plain(cells: Cells, budget: Budget) -> Cells:
    """Single values as numbers, booleans or text, however they were encoded."""
    if isinstance(cells.type, pa.BaseExtensionType):
        cells = _storage(cells)
    if isinstance(cells.type, pa.RunEndEncodedType):
        cells = _runs_as_dictionary(cells)
    if isinstance(cells.type, pa.DictionaryType):
        return _decoded(cells, budget)
    if cells.type.id in DTYPES or cells.type in (pa.string(), pa.bool_()):
        return cells
    if pa.types.is_decimal(cells.type):
        return _as_floats(cells)
    if cells.type in _TEXTS or pa.types.is_null(cells.type):
        return _as_text(cells)
    # A duration would be written as a bare count of its unit, and pass for a number.
    if pa.types.is_temporal(cells.type) and not pa.types.is_duration(cells.type):
        budget.spend_bytes(len(cells) * _WIDEST_SCALAR_BYTES)
        return _as_text(cells)
    raise _unreadable(cells.type)


def _as_floats(decimals: Cells) -> Cells:
    """By way of text, a block at a time: Arrow's direct cast is not correctly rounded."""
    blocks = (decimals.slice(start, BLOCK_CELLS) for start in range(0, len(decimals), BLOCK_CELLS))
    try:
        parts = [block.cast(pa.string()).cast(pa.float64()) for block in blocks]
    except pa.ArrowException:
        raise _unreadable(decimals.type) from None
    return pa.chunked_array([*chunks_of(part) for part in parts], pa.float64())


def _as_text(cells: Cells) -> Cells:
    try:
        texts = cells.cast(pa.string())
    except pa.ArrowException:
        raise _unreadable(cells.type) from None
    if not pa.types.is_timestamp(cells.type):
        return texts
    # Value by value, so that a day has the same name in every batch.
    return pc.replace_substring_regex(texts, r" 00:00:00(?:\.0+)?$|\.0+(\D|$)", r"\1")


def _unreadable(arrow_type: pa.DataType) -> InvalidError:
    if pa.types.is_struct(arrow_type):
        return InvalidError("holds objects, or lists beside single values")
    return InvalidError(f"is of the type {quote(str(arrow_type))}, not numbers or text")


def _storage(cells: Cells) -> Cells:
    return pa.chunked_array([chunk.storage for chunk in chunks_of(cells)], cells.type.storage_type)


def _runs_as_dictionary(cells: Cells) -> Cells:
    """Decoding the runs outright would copy a long text once for each row."""
    parts = []
    for chunk in chunks_of(cells):
        rows = np.arange(chunk.offset, chunk.offset + len(chunk))
        runs = np.searchsorted(to_numpy(chunk.run_ends), rows, "right")
        parts.append(pa.DictionaryArray.from_arrays(from_numpy(runs), chunk.values))
    coded: Any = pa.dictionary(pa.int64(), cells.type.value_type)
    return pa.chunked_array(parts, coded)


def _decoded(cells: Cells, budget: Budget) -> Cells:
    parts = []
    for chunk in chunks_of(cells):
        words = plain(chunk.dictionary, budget)
        if words.type == pa.string():
            lengths: Cells = pc.binary_length(words)
            budget.spend_bytes(pc.sum(lengths.take(chunk.indices)).as_py() or 0)
        parts += chunks_of(words.take(chunk.indices))
    return pa.chunked_array(parts, None if parts else pa.string())


def _flattened(cells: Cells) -> tuple[Cells, Shape]:
    """The values inside any lists, or the innermost lists if they are uneven; and their shape."""
    shape: Shape = (len(cells),)
    while True:
        if len(shape) > MAX_RANK:
            raise InvalidError(f"nests more than {MAX_RANK} deep")
        if not is_list(cells.type) or _are_uneven_rows(cells):
            return cells, shape
        if cells.null_count:
            raise InvalidError(EMPTY, *index_of(int(to_numpy(cells.is_null()).argmax()), shape))
        if isinstance(cells.type, pa.FixedShapeTensorType):
            if (order := cells.type.permutation) and order != sorted(order):
                raise InvalidError("is a tensor with permuted axes; save it in C order")
            cells, shape = _storage(cells), (*shape, *cells.type.shape)
        else:
            shape = (*shape, _common_length(cells, shape))
        cells = pc.list_flatten(cells)


def _are_uneven_rows(lists: Cells) -> bool:
    if not isinstance(lists.type, _LISTS) or is_list(lists.type.value_type):
        return False
    lengths = vectors.lengths_of(lists)
    return bool(lists.null_count or (lengths != lengths[:1]).any())


def _common_length(lists: Cells, shape: Shape) -> int:
    if isinstance(lists.type, pa.FixedSizeListType):
        return int(lists.type.list_size)
    lengths = to_numpy(pc.list_value_length(lists))
    first = int(lengths[0]) if lengths.size else 0
    if (differs := lengths != first).any():
        at = int(differs.argmax())
        detail = f"has {lengths[at]} items, but the first has {first}; arrays must be rectangular"
        raise InvalidError(detail, *index_of(at, shape))
    return first
