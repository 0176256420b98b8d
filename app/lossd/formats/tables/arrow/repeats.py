"""Read a small stream of plain numbers by what pyarrow made of an earlier one like it.

Where a stream is one uncompressed batch of numbers with no nulls, the bytes before its data settle
where every number is. Clients repeat those bytes, and asking pyarrow again is most of a read.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lossd.errors import Error, Path
from lossd.formats.document import Body
from lossd.formats.source import Reading, Source
from lossd.formats.tables.arrow.framing import END_OF_STREAM, data_start
from lossd.formats.tables.arrow.messages import read_table
from lossd.formats.tables.buffers import DTYPES, Cells
from lossd.formats.tables.table import data_row
from lossd.kernel.blocks import Array
from lossd.limits import MAX_RANK, Limits

_LONGEST_BODY = 1 << 20
_LONGEST_HEAD = 1 << 11
_LIMITS = Limits(_LONGEST_BODY, _LONGEST_BODY, 0)


class _Layout(NamedTuple):
    names: tuple[str, ...]
    columns: list[tuple[tuple[int, ...], np.dtype[np.generic], int]]
    """The shape, type and position of each."""


class _Repeat(Source):
    def __init__(self, body: Body, layout: _Layout) -> None:
        self._body, self.names, self._columns = body, layout.names, layout.columns

    def column(self, position: int, reading: Reading) -> Array:
        shape, dtype, offset = self._columns[position]
        return np.ndarray(shape, dtype, self._body, offset)

    def place(self, index: Path) -> str:
        return data_row(index)


def as_repeat(body: Body) -> Source | None:
    if len(body) > _LONGEST_BODY or not body.endswith(END_OF_STREAM):
        return None
    start = data_start(body)
    if start > min(_LONGEST_HEAD, len(body) - len(END_OF_STREAM)):
        return None
    layout = _layout(bytes(body[:start]), len(body))
    return layout and _Repeat(body, layout)


@lru_cache(maxsize=256)
def _layout(head: bytes, size: int) -> _Layout | None:
    """Zeros stand in for the data, so that nothing learned can depend on one caller's numbers."""
    blank = head.ljust(size - len(END_OF_STREAM), b"\0") + END_OF_STREAM
    try:
        table = read_table(blank, _LIMITS)
    except Error:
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
    return _Layout(tuple(table.column_names), columns)
