"""Read a small stream of plain numbers by what pyarrow made of an earlier one like it.

Where a stream is one uncompressed batch of numbers with no nulls, the bytes before its data settle
where every number is. Clients repeat those bytes, and asking pyarrow again is most of a read.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lossd.formats.document import Mapped
from lossd.formats.source import Reading, Source
from lossd.formats.tables.arrow.messages import END_OF_STREAM, is_packed
from lossd.formats.tables.buffers import DTYPES, Cells
from lossd.formats.tables.readable import is_extension
from lossd.kernel.blocks import Array
from lossd.limits import MAX_RANK

_LONGEST_BODY = 1 << 20
_LONGEST_HEAD = 1 << 11


class _Layout(NamedTuple):
    names: tuple[str, ...]
    columns: list[tuple[tuple[int, ...], np.dtype[np.generic], int]]
    """The shape, type and position of each."""


class _Repeat(Source):
    def __init__(self, body: Mapped, layout: _Layout) -> None:
        self._body, self.names, self._columns = body, layout.names, layout.columns

    def column(self, position: int, reading: Reading) -> Array:
        shape, dtype, offset = self._columns[position]
        return np.ndarray(shape, dtype, self._body, offset)


def as_repeat(body: Mapped) -> Source | None:
    if len(body) > _LONGEST_BODY or body[-8:] != END_OF_STREAM:
        return None
    # A message opens with a marker and its length, and the schema's has no data.
    batch = 8 + int.from_bytes(body[4:8], "little")
    start = batch + 8 + int.from_bytes(body[batch + 4 : batch + 8], "little")
    if start > min(_LONGEST_HEAD, len(body) - len(END_OF_STREAM)):
        return None
    layout = _layout(bytes(body[:start]), len(body))
    return layout and _Repeat(body, layout)


@lru_cache(maxsize=256)
def _layout(head: bytes, size: int) -> _Layout | None:
    """Zeros stand in for the data, so that nothing learned can depend on one caller's numbers."""
    blank = head.ljust(size - len(END_OF_STREAM), b"\0") + END_OF_STREAM
    if is_packed(blank):
        return None
    try:
        source = pa.BufferReader(blank)
        table = pa.ipc.open_stream(source).read_all()
        table.validate()
        names = tuple(table.column_names)
    except pa.ArrowException, OSError, ValueError:
        return None
    if source.tell() < size or any(map(is_extension, table.schema)):
        return None
    columns, base = [], pa.py_buffer(blank).address
    for column in table.columns:
        if column.num_chunks != 1:
            return None
        cells: Cells = column.chunk(0)
        shape: tuple[int, ...] = (table.num_rows,)
        while isinstance(cells, pa.FixedSizeListArray) and not cells.null_count:
            cells, shape = cells.values, (*shape, cells.type.list_size)
        if cells.type.id not in DTYPES or cells.null_count or 0 in shape:
            return None
        offset = cells.buffers()[1].address - base
        if not len(head) <= offset < size or len(shape) > MAX_RANK:
            return None
        columns.append((shape, DTYPES[cells.type.id], offset))
    return _Layout(names, columns)
