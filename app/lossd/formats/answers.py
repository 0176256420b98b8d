"""What the binary writers share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lossd.formats.document import Chunk
from lossd.formats.json.writer import dumps
from lossd.kernel.blocks import Array


def split_answer(answer: Mapping[str, Any]) -> tuple[dict[str, Array], bytes]:
    """The per-record arrays, and the rest as JSON."""
    arrays = {name: value for name, value in answer.items() if type(value) is np.ndarray}
    return arrays, dumps({name: value for name, value in answer.items() if name not in arrays})


class ChunkSink:
    """A file that keeps each piece written to it, in place of a copy."""

    closed = False

    def __init__(self) -> None:
        self.chunks: list[Chunk] = []

    def write(self, piece: Any) -> int:
        self.chunks.append(piece if type(piece) is bytes else memoryview(piece).cast("B"))
        return len(self.chunks[-1])

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass
