"""Write an answer as an Arrow stream: arrays as columns, and the rest under `summary`."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from app.formats.answers import ChunkSink, split_answer
from app.formats.json.writer import Chunk
from app.formats.tables.buffers import Cells, from_numpy
from app.kernel.blocks import Array


def write_arrow(answer: Mapping[str, Any]) -> list[Chunk]:
    arrays, summary = split_answer(answer)
    rows = min(map(len, arrays.values()), default=0)
    # One distribution has one loss and K gradients, which then make one row.
    columns = [_column(array if len(array) == rows else array[None]) for array in arrays.values()]
    batch = pa.RecordBatch.from_arrays(columns, list(arrays), metadata={b"summary": summary})
    sink: Any = ChunkSink()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return list(sink.chunks)


def _column(array: Array) -> Cells:
    cells = from_numpy(array)
    for length in reversed(array.shape[1:]):
        cells = pa.FixedSizeListArray.from_arrays(cells, length)
    return cells
