"""Read the columns of a Parquet file that a request uses, and no others."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from lossd.formats.batches import Reached, batch_rows, is_whole
from lossd.formats.binding.binder import bind
from lossd.formats.document import Document, Mapped, Selection
from lossd.formats.source import Source
from lossd.formats.tables.integrity import refusing_faults
from lossd.formats.tables.scan import Scan, Whole, scan_blocks
from lossd.inputs.roles import Fields
from lossd.limits import Limits

_JOINT = b"PAR1PAR1"
_NUMBER_BYTES = 8
# Plain text spends this much on each value's length alone, so a column that takes less is coded.
_LENGTH_BYTES = 4
# Each row group's dictionary costs about as much time as this many plain texts.
_FEWEST_CODED = 4096


def read_parquet(body: Mapped, selection: Selection, fields: Fields, limits: Limits) -> Document:
    return bind(Whole(_Parquet(body), limits), selection, fields, limits)


def parquet_blocks(body: Mapped, reached: Reached) -> Iterator[Source]:
    return scan_blocks(_Parquet(body), reached)


class _Parquet(Scan):
    format_name = "Parquet"

    def __init__(self, body: Mapped) -> None:
        self._buffer = pa.py_buffer(body)
        with refusing_faults(self.format_name):
            self._reader = self._open()
            self.schema, self._metadata = self._reader.schema_arrow, self._reader.metadata
            self._groups = [*map(self._metadata.row_group, range(self._metadata.num_row_groups))]
            self._rows: int = self._metadata.num_rows
            if body.find(_JOINT, 0, self._unexplained_bytes() + len(_JOINT)) >= 0:
                raise ValueError("it is several files joined end to end; keep them apart")

    def _open(self, **options: Any) -> Any:
        reader: Any = pyarrow.parquet.ParquetReader()
        reader.open(
            self._buffer,
            pre_buffer=False,
            page_checksum_verification=True,
            arrow_extensions_enabled=True,
            **options,
        )
        return reader

    def _unexplained_bytes(self) -> int:
        """At least the length of any file in front of the one that the footer describes."""
        size: int = self._buffer.size - self._metadata.serialized_size
        if not self._groups or not self._metadata.num_columns:
            return size
        last = self._groups[-1].column(self._metadata.num_columns - 1)
        start = last.dictionary_page_offset or last.data_page_offset
        return size - int(start + last.total_compressed_size)

    def batches(self, positions: list[int], limits: Limits) -> Iterator[pa.RecordBatch]:
        leaves, coded, values, size = self._survey(positions)
        limits.check_numbers(values)
        limits.check_bytes(size, "The unpacked file")
        reader = (
            self._open(metadata=self._metadata, read_dictionary=coded) if coded else self._reader
        )
        rows, size = self._rows, max(size, values * _NUMBER_BYTES)
        step = max(rows, 1) if is_whole(rows, size) else batch_rows(rows, size)
        groups = range(len(self._groups))
        # Each row group has its own dictionaries, and pyarrow cannot fit lists around their joins.
        types = [self.schema.field(position).type for position in positions]
        is_apart = any(x.num_fields for x in types) and (coded or any(map(_has_dictionary, types)))
        rows_read = 0
        for run in ([group] for group in groups) if is_apart else [groups]:
            for batch in reader.iter_batches(step, run, leaves, use_threads=False):
                rows_read += batch.num_rows
                self.share_read = rows_read / max(rows, 1)
                yield batch
        if rows_read != rows:
            raise ValueError("its columns do not have the rows that it declares")

    def _survey(self, positions: list[int]) -> tuple[list[int], list[int], int, int]:
        """The columns' leaves, those that are coded text, and the values and bytes declared."""
        types = self.schema.types
        starts = [0, *accumulate(map(_count_leaves, types))]
        leaves, coded, values, size = [], [], 0, 0
        for position in positions:
            for leaf in range(starts[position], starts[position + 1]):
                chunks = [group.column(leaf) for group in self._groups]
                leaves.append(leaf)
                values += sum([chunk.num_values for chunk in chunks])
                size += sum([chunk.total_uncompressed_size for chunk in chunks])
                if not types[position].num_fields and _is_coded_text(chunks):
                    coded.append(leaf)
        return leaves, coded, values, size

    def has_rows(self) -> bool:
        return any([self._rows, *(group.num_rows for group in self._groups)])


def _is_coded_text(chunks: list[Any]) -> bool:
    """Whether few texts repeat. Reading unique ones as a dictionary takes ten times as long."""
    if not chunks or chunks[0].physical_type != "BYTE_ARRAY":
        return False
    values = sum(chunk.num_values for chunk in chunks)
    if values < _FEWEST_CODED * len(chunks):
        return False
    if sum(chunk.total_uncompressed_size for chunk in chunks) >= _LENGTH_BYTES * values:
        return False
    # pyarrow cannot read these encodings as a dictionary.
    return not any(name.startswith("DELTA") for chunk in chunks for name in chunk.encodings)


def _inner_types(arrow_type: Any) -> list[Any]:
    if isinstance(arrow_type, pa.BaseExtensionType):
        return [arrow_type.storage_type]
    return [arrow_type.field(at).type for at in range(arrow_type.num_fields)]


def _count_leaves(arrow_type: Any) -> int:
    """Parquet keeps a column for each innermost part of a nested type."""
    return sum(map(_count_leaves, _inner_types(arrow_type))) or 1


def _has_dictionary(arrow_type: Any) -> bool:
    return pa.types.is_dictionary(arrow_type) or any(map(_has_dictionary, _inner_types(arrow_type)))
