"""How many rows of a large file are read and scored at once."""

from collections.abc import Callable
from typing import NamedTuple

WHOLE_ROWS, WHOLE_BYTES = 1_200_000, 256 << 20
"""Up to these, a file is one batch, since the report of one batch is exact."""
BATCH_ROWS, BATCH_BYTES = 3 << 17, 64 << 20


class Cutting(NamedTuple):
    """What the caller of a file's batches wants of them."""

    reached: Callable[[float], None]
    """Is told what share of the file has been read, from 0 to 1."""
    are_rows_linked: bool
    """Whether each record of a flat list needs the next. Mapped arrays are then left whole."""


def is_whole(rows: int, size: int) -> bool:
    return rows <= WHOLE_ROWS and size <= WHOLE_BYTES


def batch_rows(rows: int, size: int) -> int:
    """The rows in a batch of a file that is not read whole, if so many rows take so many bytes."""
    return max(min(BATCH_ROWS, BATCH_BYTES * rows // max(size, 1)), 1)
