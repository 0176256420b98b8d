"""Write an answer as an Arrow stream: arrays as columns, and the rest under `summary`."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from lossd.formats.answers import ChunkSink, split_answer
from lossd.formats.document import Chunk
from lossd.formats.tables.arrow.messages import END_OF_STREAM
from lossd.formats.tables.buffers import Cells, from_numpy

_Shape = tuple[int, ...]

_LONGEST_REMEMBERED_SUMMARY = 1 << 10
_OPTIONS = pa.ipc.IpcWriteOptions(use_threads=False)


def write_arrow(answer: Mapping[str, Any]) -> list[Chunk]:
    arrays, summary = split_answer(answer)
    shapes = tuple([(name, array.shape) for name, array in arrays.items()])
    head = _remembered_head if len(summary) <= _LONGEST_REMEMBERED_SUMMARY else _head
    before, after = head(shapes, len(summary))
    # Columns of float64 follow one another with no padding.
    data = [np.ascontiguousarray(array, "<f8").data.cast("B") for array in arrays.values()]
    return [before, summary, after, *data, END_OF_STREAM]


def _head(shapes: tuple[tuple[str, _Shape], ...], summary_size: int) -> tuple[bytes, bytes]:
    """What pyarrow writes before the data, on each side of the summary. Only sizes affect it."""
    rows = min((shape[0] for _, shape in shapes), default=0)
    # One distribution has one loss and K gradients, which then make one row.
    columns = [_blank_column(shape if shape[0] == rows else (1, *shape)) for _, shape in shapes]
    placeholder = b"?" * summary_size
    names = [name for name, _ in shapes]
    batch = pa.RecordBatch.from_arrays(columns, names, metadata={b"summary": placeholder})
    sink: Any = ChunkSink()
    with pa.ipc.new_stream(sink, batch.schema, options=_OPTIONS) as writer:
        writer.write_batch(batch)
    # The columns' numbers are the only pieces that pyarrow hands over without a copy.
    written = b"".join(chunk for chunk in sink.chunks if type(chunk) is bytes)
    head = written.removesuffix(END_OF_STREAM)
    start = head.index(placeholder + b"\0")
    return head[:start], head[start + summary_size :]


_remembered_head = lru_cache(maxsize=256)(_head)


def _blank_column(shape: _Shape) -> Cells:
    """Its memory is never touched, so it costs none."""
    cells = from_numpy(np.empty(shape))
    for length in reversed(shape[1:]):
        cells = pa.FixedSizeListArray.from_arrays(cells, length)
    return cells
