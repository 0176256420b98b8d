"""What every reader gives, and what every writer takes."""

from collections.abc import Callable, Mapping, Sequence
from mmap import mmap
from typing import Any, NamedTuple

import numpy as np

from lossd.inputs.origin import Origin
from lossd.inputs.roles import Fields
from lossd.limits import Limits

Body = bytes | bytearray
Mapped = Body | mmap
"""A body, or a file on disk that is mapped into memory."""
Chunk = bytes | memoryview


class Selection(NamedTuple):
    """What a caller says beside a table: in a query string, in keywords or on a command line."""

    options: Mapping[str, Any]
    """The fields whose values are given outright."""
    columns: tuple[tuple[str, str], ...] = ()
    """Each field that is to come from the table, with a column's name or a pattern, in order."""


class Document(NamedTuple):
    values: dict[str, Any]
    """Field names to arrays, `Names` and options, ready for the request's schema."""
    origin: Origin | None = None


Reader = Callable[[Body, Selection, Fields, Limits], Document]

Writer = Callable[[Mapping[str, Any]], Sequence[Chunk]]
"""Gives an answer as chunks of bytes, so that a large one is never copied into one piece."""


def count_byte(body: Body, byte: bytes, start: int = 0, end: int | None = None) -> int:
    """As `body.count` does, but several times quicker, and letting other threads run."""
    codes, step = np.frombuffer(body, np.uint8)[start:end], 1 << 18
    blocks = (codes[at : at + step] for at in range(0, codes.size, step))
    return sum(int(np.count_nonzero(block == byte[0])) for block in blocks)
