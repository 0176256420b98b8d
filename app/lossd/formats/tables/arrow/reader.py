"""Read an Arrow stream or file. Uncompressed numbers stay where they are, in the body."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from lossd.formats.batches import Cutting
from lossd.formats.binding.binder import bind
from lossd.formats.document import Document, Mapped, Selection
from lossd.formats.source import Budget, Source
from lossd.formats.tables.arrow.messages import FILE_MAGIC, is_joined_file, is_packed
from lossd.formats.tables.arrow.repeats import as_repeat
from lossd.formats.tables.integrity import refusing_faults
from lossd.formats.tables.scan import Scan, Whole, scan_blocks
from lossd.inputs.roles import Fields, Kind, field_of
from lossd.limits import UNLIMITED, Limits

# What pyarrow's own objects take, which is all that a tiny batch costs.
_BATCH_BYTES, _COLUMN_BYTES = 2048, 256


def read_arrow(body: Mapped, selection: Selection, fields: Fields, limits: Limits) -> Document:
    repeat = None if field_of(Kind.TABLE, fields) else as_repeat(body)
    return bind(repeat or Whole(_Arrow(body), limits), selection, fields, limits)


def is_packed_arrow(body: Mapped) -> bool:
    return as_repeat(body) is None and is_packed(body)


def arrow_blocks(body: Mapped, cutting: Cutting) -> Iterator[Source]:
    return scan_blocks(_Arrow(body), cutting)


class _Arrow(Scan):
    format_name = "Arrow IPC"

    def __init__(self, body: Mapped) -> None:
        self._buffer, self._is_file = pa.py_buffer(body), body[: len(FILE_MAGIC)] == FILE_MAGIC
        with refusing_faults(self.format_name):
            self.schema = self._open(self._buffer, []).schema
            if self._is_file and is_joined_file(body):
                raise ValueError("it is several files joined end to end; keep them apart")

    def _open(self, source: Any, positions: list[int]) -> Any:
        options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=positions)
        return (pa.ipc.open_file if self._is_file else pa.ipc.open_stream)(source, options=options)

    def batches(self, positions: list[int], limits: Limits) -> Iterator[pa.RecordBatch]:
        objects, unpacked = Budget(limits), Budget(limits)
        # Batches share a dictionary, so it is not counted with each.
        types = (self.schema.field(position).type for position in positions)
        own = [at for at, each in enumerate(types) if not pa.types.is_dictionary(each)]
        batches = self._file_batches(positions) if self._is_file else self._stream(positions)
        while True:
            with limits.unpacking():
                if (batch := next(batches, None)) is None:
                    return
            objects.spend_bytes(_BATCH_BYTES + _COLUMN_BYTES * len(positions))
            unpacked.spend_bytes(batch.select(own).get_total_buffer_size())
            yield batch

    def _file_batches(self, positions: list[int]) -> Iterator[pa.RecordBatch]:
        reader = self._open(self._buffer, positions)
        for at in range(reader.num_record_batches):
            self.share_read = (at + 1) / reader.num_record_batches
            yield reader.get_batch(at)

    def _stream(self, positions: list[int]) -> Iterator[pa.RecordBatch]:
        source = pa.BufferReader(self._buffer)
        for batch in self._open(source, positions):
            self.share_read = source.tell() / self._buffer.size
            yield batch
        if source.tell() < self._buffer.size:
            raise ValueError("more follows the end of the stream; keep streams apart")

    def has_rows(self) -> bool:
        with refusing_faults(self.format_name):
            return bool(self.schema) and any(map(len, self.batches([0], UNLIMITED)))
