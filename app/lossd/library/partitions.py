"""The columns that Spark, Hive and pandas keep in folders' names, as in `site=Oslo/part-0.pq`."""

from collections.abc import Mapping
from pathlib import Path
from typing import cast
from urllib.parse import unquote

lazy import pyarrow as pa

from lossd.formats.document import Selection
from lossd.formats.source import Reading, Source
from lossd.inputs.flaws import ReadColumn
from lossd.inputs.names import folded
from lossd.library.arrays import to_column
lazy from lossd.formats.tables.table import Table

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def with_partition(path: Path, selection: Selection, source: Source) -> Source:
    """Only columns that the caller names are added: `weights=balanced/` may be just a folder."""
    pairs = [map(unquote, folder.split("=", 1)) for folder in path.parent.parts if "=" in folder]
    if not pairs or source.noun != "column":
        return source
    wanted = {folded(name) for _, name in selection.columns} - set(map(folded, source.names))
    values = {name: value for name, value in pairs if folded(name) in wanted}
    return _Partition(cast("Table", source), values) if values else source


class _Partition(Source):
    """A table, and after its own columns some that have one value in every row."""

    def __init__(self, table: Table, values: Mapping[str, str]) -> None:
        self.names, self.first_row = [*table.names, *values], table.first_row
        self._table = table
        self._values = dict(enumerate(values.values(), len(table.names)))

    def load(self, wanted: Mapping[int, Reading]) -> None:
        self._table.load({at: wanted[at] for at in wanted if at not in self._values})
        self.has_bad_bytes = self._table.has_bad_bytes

    def column(self, position: int, reading: Reading) -> ReadColumn:
        if position not in self._values:
            return self._table.column(position, reading)
        text = self._values[position].encode(errors="replace").decode()
        cell = pa.scalar(None if text == _NO_VALUE else text, pa.string())
        return to_column(pa.repeat(cell, self._table.row_count), reading)

    def class_names(self, position: int) -> list[str] | None:
        return None if position in self._values else self._table.class_names(position)
