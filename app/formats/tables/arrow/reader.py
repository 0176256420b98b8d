"""Read an Arrow stream or file. Its numbers stay where they are, in the body."""

from collections.abc import Mapping, Sequence

from app.fields import Fields
from app.formats.binding.binder import bind
from app.formats.document import Body, Document
from app.formats.source import Reading
from app.formats.tables.arrow.messages import FORMAT, read_table
from app.formats.tables.arrow.repeats import as_repeat
from app.formats.tables.buffers import Cells
from app.formats.tables.integrity import refusing_faults, validate
from app.formats.tables.table import Table
from app.limits import Limits


def read_arrow(body: Body, query: bytes, fields: Fields, limits: Limits) -> Document:
    repeat = None if "table" in fields else as_repeat(body)
    return bind(repeat or _Arrow(body, limits), query, fields, limits)


class _Arrow(Table):
    def __init__(self, body: Body, limits: Limits) -> None:
        self._body, self._table = body, read_table(body, limits)
        super().__init__(self._table.schema.names, limits)

    def fetch(self, wanted: Mapping[int, Reading]) -> Sequence[Cells]:
        with refusing_faults(FORMAT):
            columns = [self._table.column(position) for position in wanted]
            for cells in columns:
                validate(cells, self.budget)
        return columns
