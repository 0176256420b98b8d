"""Files on disk as memory, so that only the part in use takes any."""

import mmap
import os
from collections.abc import Iterable
from tempfile import TemporaryFile
from typing import IO

from lossd.formats.document import Mapped


def mapped(file: IO[bytes]) -> Mapped:
    is_empty = not os.fstat(file.fileno()).st_size
    return b"" if is_empty else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def spooled(pieces: Iterable[bytes]) -> Mapped:
    """The pieces joined, by way of a temporary file."""
    with TemporaryFile() as file:
        file.writelines(pieces)
        file.flush()
        return mapped(file)


def release(memory: object) -> None:
    """Give back the pages of a mapping that were read. Any that is needed is read again."""
    if isinstance(memory, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        memory.madvise(mmap.MADV_DONTNEED)
