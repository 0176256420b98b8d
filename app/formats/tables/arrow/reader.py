"""Read an Arrow stream or file. Its numbers stay where they are, in the body."""

import struct
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from app.fields import Fields
from app.formats.binding.binder import bind
from app.formats.document import Body, Document
from app.formats.source import Budget, Reading
from app.formats.tables.arrow.framing import FILE_MAGIC, check_messages
from app.formats.tables.buffers import DTYPES, Cells, chunks_of
from app.formats.tables.table import Table, corrupt
from app.limits import Limits

_OPTIONS = pa.ipc.IpcReadOptions(use_threads=False)
_FAULTS = (pa.ArrowException, OSError, ValueError, IndexError, OverflowError, struct.error)


def read_arrow(body: Body, query: bytes, fields: Fields, limits: Limits) -> Document:
    return bind(_Arrow(body, limits), query, fields, limits)


class _Arrow(Table):
    def __init__(self, body: Body, limits: Limits) -> None:
        open_body = pa.ipc.open_file if body.startswith(FILE_MAGIC) else pa.ipc.open_stream
        try:
            check_messages(body, limits)
            self._table = open_body(pa.py_buffer(body), options=_OPTIONS).read_all()
            self._table.validate()
            names = self._table.schema.names
        except _FAULTS as error:
            raise corrupt("Arrow IPC", error) from None
        super().__init__(names, limits)

    def fetch(self, wanted: Mapping[int, Reading]) -> Sequence[Cells]:
        try:
            columns = [self._table.column(position) for position in wanted]
            for cells in columns:
                if cells.type.id not in DTYPES or cells.null_count:
                    for chunk in chunks_of(cells):
                        _spend_shared_parts(chunk, self.budget)
                    cells.validate(full=True)
        except _FAULTS as error:
            raise corrupt("Arrow IPC", error) from None
        return columns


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
