"""What every reader gives, and what every writer takes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from app.errors import Path
from app.fields import Fields
from app.limits import Limits

Body = bytes | bytearray
Chunk = bytes | memoryview


class Document(NamedTuple):
    values: dict[str, Any]
    """Field names to arrays, `Names` and options, ready for the request's schema."""
    locate: Callable[[Path], str | None] | None = None
    """Says where in a file a path into `values` came from, such as "column 'p', row 3"."""


Reader = Callable[[Body, bytes, Fields, Limits], Document]
"""Called with the body, the raw query string, the request's fields and the limits."""

Writer = Callable[[Mapping[str, Any]], Sequence[Chunk]]
"""Gives an answer as chunks of bytes, so that a large one is never copied into one piece."""


def count_byte(body: Body, byte: bytes, start: int = 0, end: int | None = None) -> int:
    """As `body.count` does, but several times quicker, and letting other threads run."""
    codes, step = np.frombuffer(body, np.uint8)[start:end], 1 << 18
    blocks = (codes[at : at + step] for at in range(0, codes.size, step))
    return sum(int(np.count_nonzero(block == byte[0])) for block in blocks)
