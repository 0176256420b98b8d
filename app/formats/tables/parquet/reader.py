"""Read the columns of a Parquet file that a request uses, and no others."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from app.fields import Fields
from app.formats.binding.binder import bind
from app.formats.document import Body, Document
from app.formats.source import Reading
from app.formats.tables.buffers import Cells
from app.formats.tables.integrity import refusing_faults, validate
from app.formats.tables.parquet.pages import check_pages
from app.formats.tables.table import COLUMN_BYTES, Table
from app.limits import Limits

_FORMAT = "Parquet"
_MAGIC = b"PAR1"
# Parsed, a footer takes several times its bytes.
_FOOTER_GROWTH = 4


def read_parquet(body: Body, query: bytes, fields: Fields, limits: Limits) -> Document:
    return bind(_Parquet(body, limits), query, fields, limits)


class _Parquet(Table):
    def __init__(self, body: Body, limits: Limits) -> None:
        self._body = body
        with refusing_faults(_FORMAT):
            footer_bytes = int.from_bytes(body[-8:-4], "little")
            if not body.endswith(_MAGIC) or footer_bytes > len(body):
                raise ValueError("it is cut short, encrypted or in another format")
            limits.check_bytes(footer_bytes * _FOOTER_GROWTH, "The file's footer, once read,")
            # No list in a footer has as many items as a quarter of its bytes.
            self._file = self._open(thrift_container_size_limit=footer_bytes // 4 + 1)
            self._schema = self._file.schema_arrow
            super().__init__(self._schema.names, limits)

    def _open(self, **options: Any) -> Any:
        reader = pyarrow.parquet.ParquetReader()
        reader.open(pa.py_buffer(self._body), page_checksum_verification=True, **options)
        return reader

    def fetch(self, wanted: Mapping[int, Reading]) -> Sequence[Cells]:
        with refusing_faults(_FORMAT):
            metadata, positions = self._file.metadata, sorted(wanted)
            starts = [0, *accumulate(_count_leaves(field.type) for field in self._schema)]
            leaves = [leaf for at in positions for leaf in range(starts[at], starts[at + 1])]
            self._check_sizes(metadata, positions, leaves)
            # Text stays a dictionary, to be measured before it is expanded.
            texts = [
                at for at in leaves if metadata.schema.column(at).physical_type == "BYTE_ARRAY"
            ]
            reader = self._open(metadata=metadata, read_dictionary=texts)
            groups = [
                reader.read_row_group(group, leaves, use_threads=False)
                for group in range(metadata.num_row_groups)
            ]
            if not groups:
                return [pa.nulls(0)] * len(wanted)
            table = pa.concat_tables(groups)
            table.validate()
            columns = dict(zip(positions, table.columns, strict=True))
            for cells in columns.values():
                validate(cells, self.budget)
        return [columns[position] for position in wanted]

    def _check_sizes(self, metadata: Any, positions: list[int], leaves: list[int]) -> None:
        limits, groups = self.budget.limits, metadata.num_row_groups
        limits.check_bytes(groups * len(leaves) * COLUMN_BYTES, "A file of so many row groups")
        widths = [max(metadata.schema.column(leaf).length, 0) for leaf in leaves]
        rows = 0
        for group in map(metadata.row_group, range(groups)):
            rows += abs(group.num_rows)
            values = 0
            for leaf, width in zip(leaves, widths, strict=True):
                chunk = group.column(leaf)
                values += abs(chunk.num_values)
                limits.check_numbers(values)
                check_pages(self._body, chunk, width, self.budget)
        limits.check_numbers(rows * sum(_least_size(self._schema[at].type) for at in positions))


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
