"""Read an Arrow stream or file. Its numbers stay where they are, in the body."""

from collections.abc import Mapping, Sequence

import pyarrow as pa

from app.fields import Fields
from app.formats.binding.binder import bind
from app.formats.document import Body, Document
from app.formats.source import Reading
from app.formats.tables.arrow.framing import FILE_MAGIC, check_messages
from app.formats.tables.buffers import Cells
from app.formats.tables.integrity import refusing_faults, validate
from app.formats.tables.table import Table
from app.limits import Limits

_OPTIONS = pa.ipc.IpcReadOptions(use_threads=False)
_REFUSING_FAULTS = refusing_faults("Arrow IPC")


def read_arrow(body: Body, query: bytes, fields: Fields, limits: Limits) -> Document:
    return bind(_Arrow(body, limits), query, fields, limits)


class _Arrow(Table):
    def __init__(self, body: Body, limits: Limits) -> None:
        open_body = pa.ipc.open_file if body.startswith(FILE_MAGIC) else pa.ipc.open_stream
        with _REFUSING_FAULTS:
            check_messages(body, limits)
            self._table = open_body(pa.py_buffer(body), options=_OPTIONS).read_all()
            self._table.validate()
            super().__init__(self._table.schema.names, limits)

    def fetch(self, wanted: Mapping[int, Reading]) -> Sequence[Cells]:
        with _REFUSING_FAULTS:
            columns = [self._table.column(position) for position in wanted]
            for cells in columns:
                validate(cells, self.budget)
        return columns
