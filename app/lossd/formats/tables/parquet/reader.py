"""Read the columns of a Parquet file that a request uses, and no others."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from lossd.formats.batches import Cutting, batch_rows, is_whole
from lossd.formats.binding.binder import bind
from lossd.formats.document import Document, Mapped, Selection
from lossd.formats.source import Source
from lossd.formats.tables.buffers import DTYPES
from lossd.formats.tables.integrity import refusing_faults
from lossd.formats.tables.scan import Scan, Whole, scan_blocks
from lossd.inputs.roles import Fields
from lossd.limits import Limits

_JOINT = b"PAR1PAR1"
# A look-up in the footer takes as long, for each column, as a search of this many bytes.
_LOOK_UP_BYTES = 1 << 13
_SAMPLE_ROWS = 32
_NUMBER_BYTES = 8
# Plain text spends this much on each value's length alone, so a column that takes less is coded.
_LENGTH_BYTES = 4
# Each row group's dictionary costs about as much time as this many plain texts.
_FEWEST_CODED = 4096


def read_parquet(body: Mapped, selection: Selection, fields: Fields, limits: Limits) -> Document:
    return bind(Whole(_Parquet(body), limits), selection, fields, limits)


def parquet_blocks(body: Mapped, cutting: Cutting) -> Iterator[Source]:
    return scan_blocks(_Parquet(body), cutting)


class _Parquet(Scan):
    format_name = "Parquet"

    def __init__(self, body: Mapped) -> None:
        self._buffer = pa.py_buffer(body)
        with refusing_faults(self.format_name):
            self._reader = self._open()
            self.schema, self._metadata = self._reader.schema_arrow, self._reader.metadata
            self._groups = range(self._metadata.num_row_groups)
            self._rows: int = self._metadata.num_rows
            if self._is_joined(body):
                raise ValueError("it is several files joined end to end; keep them apart")

    def _open(self, **options: Any) -> Any:
        reader: Any = pyarrow.parquet.ParquetReader()
        options = {"pre_buffer": False, "arrow_extensions_enabled": True, **options}
        reader.open(self._buffer, page_checksum_verification=True, **options)
        return reader

    def _look_up(
        self, groups: range, leaves: list[int], sample_rows: int = 1
    ) -> tuple[list[list[Any]], int]:
        """What the footer says of each leaf in each row group, and the bytes of an early row."""
        if not leaves:
            return [], 0
        # Asked outright for damaged metadata, pyarrow aborts the process. Planning to read ahead
        # makes it look at the same metadata first, and raise an error.
        reader = self._open(metadata=self._metadata, pre_buffer=True)
        sample = next(reader.iter_batches(sample_rows, groups, leaves, use_threads=False), None)
        described = [*map(self._metadata.row_group, groups)]
        chunks = [[group.column(leaf) for group in described] for leaf in leaves]
        # A dictionary comes whole with any sample, and says nothing of a row's size.
        columns = [x for x in sample.columns if not _has_dictionary(x.type)] if sample else []
        return chunks, sum(x.get_total_buffer_size() // len(x) for x in columns)

    def _is_joined(self, body: Mapped) -> bool:
        """The last file's footer would describe the first file's bytes, and leave a gap."""
        gap = len(body)
        if gap < _LOOK_UP_BYTES * self._metadata.num_columns and body.find(_JOINT) < 0:
            return False
        with suppress(pa.ArrowException, OSError, ValueError):
            ((last,),), _ = self._look_up(self._groups[-1:], [self._metadata.num_columns - 1])
            start = last.dictionary_page_offset or last.data_page_offset
            gap -= start + last.total_compressed_size + self._metadata.serialized_size
        return body.find(_JOINT, 0, max(gap, 0) + len(_JOINT)) >= 0

    def batches(self, positions: list[int], limits: Limits) -> Iterator[pa.RecordBatch]:
        all_types, rows = self.schema.types, self._rows
        starts = [0, *accumulate(map(_count_leaves, all_types))]
        types = {leaf: all_types[at] for at in positions for leaf in range(*starts[at : at + 2])}
        size, coded = self._survey(types, limits)
        reader = (
            self._open(metadata=self._metadata, read_dictionary=coded) if coded else self._reader
        )
        step = max(rows, 1) if is_whole(rows, size) else batch_rows(rows, size)
        # Each row group has its own dictionaries, and pyarrow cannot fit lists around their joins.
        others = [each for each in types.values() if each.id not in DTYPES]
        is_apart = any(map(_inner_types, others)) and (coded or any(map(_has_dictionary, others)))
        rows_read = 0
        for groups in ([group] for group in self._groups) if is_apart else [self._groups]:
            for batch in reader.iter_batches(step, groups, list(types), use_threads=False):
                rows_read += batch.num_rows
                self.share_read = rows_read / max(rows, 1)
                yield batch
        if rows_read != rows:
            raise ValueError("its columns do not have the rows that it declares")

    def _survey(self, types: dict[int, Any], limits: Limits) -> tuple[int, list[int]]:
        """Hold what the leaves declare to the limits. Gives their size, and the coded texts."""
        # Plain numbers need no looking up, unless they might pass the limit.
        is_tight = self._rows * len(types) * _NUMBER_BYTES > limits.body_bytes
        leaves = [leaf for leaf in types if is_tight or types[leaf].id not in DTYPES]
        has_lists = any(_inner_types(types[leaf]) for leaf in leaves)
        found, row_bytes = self._look_up(self._groups, leaves, 1 if has_lists else _SAMPLE_ROWS)
        chunks = dict(zip(leaves, found, strict=True))
        every = [*each for each in found]
        numbers = self._rows * (len(types) - len(leaves))
        values = numbers + sum(chunk.num_values for chunk in every)
        size = sum(chunk.total_uncompressed_size for chunk in every)
        limits.check_numbers(values)
        limits.check_bytes(size, "The unpacked file")
        coded = [x for x in leaves if not _inner_types(types[x]) and _is_coded_text(chunks[x])]
        # A text that repeats is stored once, so only a sample shows how much room it will take.
        size = max(size, row_bytes * self._rows)
        return max(size + numbers * _NUMBER_BYTES, values * _NUMBER_BYTES), coded

    def has_rows(self) -> bool:
        return bool(self._rows or any(self._metadata.row_group(x).num_rows for x in self._groups))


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
    if arrow_type.id in DTYPES:
        return 1
    return sum(map(_count_leaves, _inner_types(arrow_type))) or 1


def _has_dictionary(arrow_type: Any) -> bool:
    return pa.types.is_dictionary(arrow_type) or any(map(_has_dictionary, _inner_types(arrow_type)))
