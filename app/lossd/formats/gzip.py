"""Unpack gzip: a body, no further than the limit, or a file as it is read."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from isal import igzip, isal_zlib

from lossd.errors import UnreadableError
from lossd.formats.document import Body
from lossd.limits import Limits

_STEP_BYTES = 1 << 18


def gunzip(body: Body, limits: Limits) -> bytearray:
    unpacked = bytearray()
    with unpacking(io.BytesIO(body)) as stream:
        for piece in pieces(stream):
            limits.check_bytes(len(unpacked) + len(piece), "The unpacked body")
            unpacked += piece
    return unpacked


@contextmanager
def unpacking(file: IO[bytes]) -> Iterator[Any]:
    """What a gzip file holds, as a file. A fault that is met in reading it becomes a refusal."""
    try:
        with igzip.IGzipFile(fileobj=file) as stream:
            yield stream
    except igzip.BadGzipFile, EOFError, isal_zlib.error:  # type: ignore[misc]
        raise UnreadableError("The data is not whole, valid gzip.") from None


def pieces(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, _STEP_BYTES), b"")
