"""The two things about an Arrow body that pyarrow does not say: is it packed, and is it one file?

Both are in FlatBuffers tables, whose field numbers are those of Message.fbs and File.fbs.
"""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from lossd.formats.document import Mapped

FILE_MAGIC = b"ARROW1"
END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"

_HEADER, _COMPRESSION, _DICTIONARY_BATCH, _IS_DELTA = 2, 3, 1, 2
_DICTIONARY_BLOCKS, _BATCH_BLOCKS = 2, 3
_BLOCK = struct.Struct("<qi4xq")
_TRAILER_BYTES = 4 + len(FILE_MAGIC)
_MOST_MESSAGES = 4096


def is_packed(body: Mapped) -> bool:
    """Whether reading it could take far more memory than it does itself. If in doubt, it could."""
    try:
        messages = [*islice(_messages(body), _MOST_MESSAGES)]
        return len(messages) == _MOST_MESSAGES or any(map(_is_packed, messages))
    except pa.ArrowException, OSError, EOFError, LookupError, ValueError, struct.error:
        return True


def is_joined_file(body: Mapped) -> bool:
    """The last file's footer would describe the first file's bytes, and leave a gap before it."""
    footer = len(body) - _TRAILER_BYTES - _read("<I", body, len(body) - _TRAILER_BYTES)
    gap = footer - max(map(sum, _blocks(body)), default=0)
    return body.find(2 * FILE_MAGIC, 0, gap + len(FILE_MAGIC)) >= 0


def _messages(body: Mapped) -> Iterator[Any]:
    buffer: Any = pa.py_buffer(body)
    if body[: len(FILE_MAGIC)] == FILE_MAGIC:
        return (pa.ipc.read_message(buffer.slice(start)) for start, _, _ in _blocks(body))
    return iter(pa.ipc.MessageReader.open_stream(buffer))


def _is_packed(message: Any) -> bool:
    # Before version 5, compression could be declared elsewhere.
    if message.metadata_version < pa.ipc.MetadataVersion.V5:
        return True
    if message.type == "schema":
        return False
    table = memoryview(message.metadata)
    header = _follow(table, _field(table, _follow(table, 0), _HEADER))
    if message.type == "dictionary":
        # Each addition to a dictionary makes a new copy of the whole.
        if (is_delta := _field(table, header, _IS_DELTA)) and table[is_delta]:
            return True
        header = _follow(table, _field(table, header, _DICTIONARY_BATCH))
    return bool(_field(table, header, _COMPRESSION))


def _blocks(body: Mapped) -> Iterator[tuple[int, int, int]]:
    """Where each of a file's messages starts, and the lengths of its two parts."""
    end = len(body) - _TRAILER_BYTES
    footer = _follow(body, end - _read("<I", body, end))
    for number in (_DICTIONARY_BLOCKS, _BATCH_BLOCKS):
        if field := _field(body, footer, number):
            start = _follow(body, field) + 4
            size = _read("<I", body, start - 4) * _BLOCK.size
            yield from _BLOCK.iter_unpack(body[start : start + size])


def _field(data: Any, table: int, number: int) -> int:
    """The position of a table's field, or 0 if it is absent."""
    directory, entry = table - _read("<i", data, table), 4 + 2 * number
    offset = _read("<H", data, directory + entry) if entry < _read("<H", data, directory) else 0
    return offset and table + offset


def _follow(data: Any, position: int) -> int:
    return position + _read("<I", data, position)


def _read(code: str, data: Any, position: int) -> int:
    value: int = struct.unpack_from(code, data, position)[0]
    return value
