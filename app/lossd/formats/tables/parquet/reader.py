"""Read the columns of a Parquet file that a request uses, and no others."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from lossd.formats.binding.binder import bind
from lossd.formats.document import Body, Document, Selection
from lossd.formats.source import Reading
from lossd.formats.tables.buffers import Cells
from lossd.formats.tables.integrity import refusing_faults, validate
from lossd.formats.tables.parquet.sizes import check_column, count_rows, read_row_groups
from lossd.formats.tables.table import Table
from lossd.inputs.roles import Fields
from lossd.limits import Limits

_FORMAT = "Parquet"


def read_parquet(body: Body, selection: Selection, fields: Fields, limits: Limits) -> Document:
    return bind(_Parquet(body, limits), selection, fields, limits)


class _Parquet(Table):
    def __init__(self, body: Body, limits: Limits) -> None:
        self._body = body
        with refusing_faults(_FORMAT):
            self._groups = read_row_groups(body, limits)
            self._file = self._open()
            self._schema = self._file.schema_arrow
            super().__init__(self._schema.names, limits)

    def _open(self, **options: Any) -> Any:
        reader: Any = pyarrow.parquet.ParquetReader()
        reader.open(pa.py_buffer(self._body), page_checksum_verification=True, **options)
        return reader

    def fetch(self, wanted: Mapping[int, Reading]) -> Sequence[Cells]:
        with refusing_faults(_FORMAT):
            metadata, positions = self._file.metadata, sorted(wanted)
            starts = [0, *accumulate(_count_leaves(field.type) for field in self._schema)]
            leaves = [leaf for at in positions for leaf in range(starts[at], starts[at + 1])]
            stored = {leaf: metadata.schema.column(leaf) for leaf in leaves}
            for leaf in leaves:
                check_column(self._body, self._groups, leaf, stored[leaf].length, self.budget)
            row_size = sum(_least_size(self._schema[position].type) for position in positions)
            self.budget.limits.check_numbers(count_rows(self._groups) * row_size)
            # Text stays a dictionary, to be measured before it is expanded.
            texts = [leaf for leaf in leaves if stored[leaf].physical_type == "BYTE_ARRAY"]
            reader = self._open(metadata=metadata, read_dictionary=texts)
            groups = [
                reader.read_row_group(group, leaves, use_threads=False)
                for group in range(metadata.num_row_groups)
            ]
            if not groups:
                return [pa.nulls(0)] * len(wanted)
            table = pa.concat_tables(groups)
            table.validate()
            if table.num_rows != count_rows(self._groups):
                raise ValueError("its columns do not have the rows that it declares")
            columns = dict(zip(positions, table.columns, strict=True))
            for cells in columns.values():
                validate(cells, self.budget)
        return [columns[position] for position in wanted]


def _inner_types(arrow_type: Any) -> list[pa.DataType]:
    if isinstance(arrow_type, pa.BaseExtensionType):
        return [arrow_type.storage_type]
    return [arrow_type.field(at).type for at in range(arrow_type.num_fields)]


def _count_leaves(arrow_type: pa.DataType) -> int:
    """Parquet keeps a column for each innermost part of a nested type."""
    return sum(map(_count_leaves, _inner_types(arrow_type))) or 1


def _least_size(arrow_type: pa.DataType) -> int:
    """The values that a cell takes room for, even if it is null."""
    inner = sum(map(_least_size, _inner_types(arrow_type))) or 1
    return inner * getattr(arrow_type, "list_size", 1)
