"""The members of a zip archive, such as an .npz or a workbook. A stored one is not copied."""

import io
import struct
from collections.abc import Iterator
from mmap import mmap
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from isal import isal_zlib
from isal.igzip_lib import IsalError

from lossd.formats.batches import BATCH_BYTES
from lossd.formats.document import Mapped
from lossd.formats.mapping import release, spooled
from lossd.formats.source import Budget
from lossd.limits import Limits

FAULTS: Any = (
    BadZipFile,
    IsalError,
    NotImplementedError,
    OverflowError,
    TypeError,
    ValueError,
    struct.error,
)
"""What a damaged archive raises."""

_LOCAL_HEADER = struct.Struct("<4s22xHH")
_STEP_BYTES = 1 << 16
# A listing's entries take about this many times their bytes, as Python objects.
_LISTING_GROWTH = 16


class _Listing(io.RawIOBase):
    """The body as a file, for `ZipFile` to read its listing from. `BytesIO` would copy it."""

    def __init__(self, body: Mapped, limits: Limits) -> None:
        self._body, self._limits, self._position = body, limits, 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max((0, self._position, len(self._body))[whence] + offset, 0)
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        self._position = len(self._body) if size < 0 else min(start + size, len(self._body))
        if size >= 0:
            what = "The archive's listing, once read,"
            self._limits.check_bytes((self._position - start - 1024) * _LISTING_GROWTH, what)
        return bytes(self._body[start : self._position])


def list_members(body: Mapped, limits: Limits) -> list[ZipInfo]:
    listing: Any = _Listing(body, limits)
    with ZipFile(listing) as archive:
        return archive.infolist()


def read_member(body: Mapped, member: ZipInfo, budget: Budget) -> memoryview:
    budget.spend_bytes(member.file_size)
    signature, *lengths = _LOCAL_HEADER.unpack_from(body, member.header_offset)
    if signature != b"PK\3\4" or member.header_offset < 0:
        raise BadZipFile("a member is not where the listing says")
    if member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadZipFile("a member is encrypted, or compressed by a method other than deflate")
    start = member.header_offset + _LOCAL_HEADER.size + sum(lengths)
    content = memoryview(body)[start : start + member.compress_size]
    if member.compress_type == ZIP_DEFLATED:
        pieces, size = _inflated(content, member.file_size), member.file_size
        # A file on disk may unpack to more than the memory holds.
        is_large = isinstance(body, mmap) and size > BATCH_BYTES
        content = memoryview(spooled(pieces)) if is_large else _gathered(pieces, size)
    if len(content) != member.file_size or _checksum(content) != member.CRC:
        raise BadZipFile("a member fails its checksum")
    return content


def _inflated(packed: memoryview, size: int) -> Iterator[bytes]:
    inflater = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS)
    for step in _steps(packed, _STEP_BYTES):
        piece = inflater.decompress(step, size + 1)
        if (size := size - len(piece)) < 0:
            raise BadZipFile("a member is larger than the listing says")
        yield piece
        if inflater.eof:
            break


def _gathered(pieces: Iterator[bytes], size: int) -> memoryview:
    content, filled = np.empty(size, np.uint8).data, 0
    for piece in pieces:
        content[filled : filled + len(piece)] = piece
        filled += len(piece)
    return content[:filled]


def _checksum(content: memoryview) -> int:
    checksum = 0
    for step in _steps(content, BATCH_BYTES):
        checksum = isal_zlib.crc32(step, checksum)
    return checksum


def _steps(content: memoryview, size: int) -> Iterator[memoryview]:
    for start in range(0, len(content), size):
        if start and not start % BATCH_BYTES:
            release(content.obj)
        yield content[start : start + size]
