"""The members of a zip archive. A stored one is a view of the body."""

import io
import struct
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from isal import isal_zlib

from lossd.formats.document import Body
from lossd.formats.source import Budget
from lossd.limits import Limits

_LOCAL_HEADER = struct.Struct("<4s22xHH")
_STEP_BYTES = 1 << 16
# A listing's entries take about this many times their bytes, as Python objects.
_LISTING_GROWTH = 16


class _Listing(io.RawIOBase):
    """The body as a file, for `ZipFile` to read its listing from. `BytesIO` would copy it."""

    def __init__(self, body: Body, limits: Limits) -> None:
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


def list_members(body: Body, limits: Limits) -> list[ZipInfo]:
    listing: Any = _Listing(body, limits)
    with ZipFile(listing) as archive:
        return archive.infolist()


def read_member(body: Body, member: ZipInfo, budget: Budget) -> memoryview:
    budget.spend_bytes(member.file_size)
    signature, *lengths = _LOCAL_HEADER.unpack_from(body, member.header_offset)
    if signature != b"PK\3\4" or member.header_offset < 0:
        raise BadZipFile("a member is not where the listing says")
    if member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadZipFile("a member is encrypted, or not compressed as NumPy does it")
    start = member.header_offset + _LOCAL_HEADER.size + sum(lengths)
    content = memoryview(body)[start : start + member.compress_size]
    if member.compress_type == ZIP_DEFLATED:
        content = _inflated(content, member.file_size)
    if len(content) != member.file_size or isal_zlib.crc32(content) != member.CRC:
        raise BadZipFile("a member fails its checksum")
    return content


def _inflated(packed: memoryview, size: int) -> memoryview:
    content, filled = np.empty(size, np.uint8).data, 0
    inflater = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS)
    for start in range(0, len(packed), _STEP_BYTES):
        piece = inflater.decompress(packed[start : start + _STEP_BYTES], size - filled + 1)
        if filled + len(piece) > size:
            raise BadZipFile("a member is larger than the listing says")
        content[filled : filled + len(piece)] = piece
        filled += len(piece)
        if inflater.eof:
            break
    return content[:filled]
