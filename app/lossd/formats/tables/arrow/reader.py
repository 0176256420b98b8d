"""Read an Arrow stream or file. Its numbers stay where they are, in the body."""

from collections.abc import Mapping, Sequence

from lossd.formats.binding.binder import bind
from lossd.formats.document import Body, Document, Selection
from lossd.formats.source import Reading
from lossd.formats.tables.arrow.messages import FORMAT, read_table
from lossd.formats.tables.arrow.repeats import as_repeat
from lossd.formats.tables.buffers import Cells
from lossd.formats.tables.integrity import refusing_faults, validate
from lossd.formats.tables.table import Table
from lossd.inputs.roles import Fields, Kind, field_of
from lossd.limits import Limits


def read_arrow(body: Body, selection: Selection, fields: Fields, limits: Limits) -> Document:
    repeat = None if field_of(Kind.TABLE, fields) else as_repeat(body)
    return bind(repeat or _Arrow(body, limits), selection, fields, limits)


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
