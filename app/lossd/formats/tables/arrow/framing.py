"""Walk an Arrow body's messages and hold their sizes to the limits, before pyarrow reads them.

pyarrow allocates whatever a compressed buffer declares, and does not show that size beforehand.
The field numbers are those of the format's Message.fbs and File.fbs.
"""

from collections.abc import Iterator
from struct import Struct

from lossd.formats.document import Body
from lossd.formats.source import Budget
from lossd.limits import Limits

FILE_MAGIC = b"ARROW1"
END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"

_U16, _I32, _U32, _I64 = (Struct(code).unpack_from for code in ("<H", "<i", "<I", "<q"))
_BUFFER, _BLOCK = Struct("<qq"), Struct("<q16x")
_CONTINUATION = -1
_DICTIONARY, _RECORD_BATCH = 2, 3
_HEADER_TYPE, _HEADER, _BODY_LENGTH, _CUSTOM_METADATA = 1, 2, 3, 4
_OLD_COMPRESSION = b"ARROW:experimental_compression"
_BUFFERS, _COMPRESSION = 2, 3
_DICTIONARY_DATA, _IS_DELTA = 1, 2
_FOOTER_BLOCK_LISTS = (2, 3)

# What pyarrow's own objects take, which is all that a tiny message or buffer costs.
_MESSAGE_BYTES, _BUFFER_BYTES = 2048, 128


def check_messages(body: Body, limits: Limits) -> None:
    walk = _Walk(body, limits)
    if body.startswith(FILE_MAGIC):
        for position in _file_blocks(body):
            walk.check_message(position)
        return
    position, is_open = 0, True
    while is_open:
        position, is_open = walk.check_message(position)
    if position < len(body):
        raise ValueError("more bytes follow the end of the stream")


def data_start(body: Body) -> int:
    """Where a stream's first batch has its data, if nothing but the schema comes before it."""
    batch = 8 + int.from_bytes(body[4:8], "little")
    return batch + 8 + int.from_bytes(body[batch + 4 : batch + 8], "little")


def _file_blocks(body: Body) -> Iterator[int]:
    if not body.endswith(FILE_MAGIC):
        raise ValueError("the file is cut short")
    end = len(body) - len(FILE_MAGIC) - 4
    footer = _follow(body, end - _U32(body, end)[0])
    for field in _FOOTER_BLOCK_LISTS:
        for (position,) in _BLOCK.iter_unpack(_vector(body, footer, field, _BLOCK.size)):
            yield position


class _Walk:
    __slots__ = ("_body", "_dictionary_bytes", "_objects", "_unpacked")

    def __init__(self, body: Body, limits: Limits) -> None:
        self._body, self._dictionary_bytes = body, 0
        self._objects, self._unpacked = Budget(limits), Budget(limits)

    def check_message(self, position: int) -> tuple[int, bool]:
        """Where the message ends, and whether the stream goes on after it."""
        body = self._body
        if not 0 <= position <= len(body) - 4:
            raise ValueError("it stops before its end marker; was the writer closed?")
        if _I32(body, position)[0] == _CONTINUATION:
            position += 4
        start = position + 4 + _U32(body, position)[0]
        if start == position + 4:
            return start, False
        if start > len(body):
            raise ValueError("it is cut short, or in another format")
        message = _follow(body, position + 4)
        length, kind = _field(body, message, _BODY_LENGTH), _field(body, message, _HEADER_TYPE)
        end = start + (length and _I64(body, length)[0])
        if not start <= end <= len(body):
            raise ValueError("it is cut short")
        self._objects.spend_bytes(_MESSAGE_BYTES)
        if kind and body[kind] in (_DICTIONARY, _RECORD_BATCH):
            # A trial version of the format declared compression here, and pyarrow still obeys it.
            if (
                _field(body, message, _CUSTOM_METADATA)
                and body.find(_OLD_COMPRESSION, position, start) > 0
            ):
                raise ValueError("it is compressed in a way that predates Arrow 1.0")
            header = _follow(body, _field(body, message, _HEADER))
            if body[kind] == _DICTIONARY:
                self._check_dictionary(header, start)
            else:
                self._check_batch(header, start)
        return end, True

    def _check_dictionary(self, header: int, start: int) -> None:
        body = self._body
        batch = _follow(body, _field(body, header, _DICTIONARY_DATA))
        self._dictionary_bytes += self._check_batch(batch, start)
        # Each addition to a dictionary makes a new copy of the whole.
        if (is_delta := _field(body, header, _IS_DELTA)) and body[is_delta]:
            self._unpacked.spend_bytes(self._dictionary_bytes)

    def _check_batch(self, batch: int, start: int) -> int:
        body = self._body
        buffers = _vector(body, batch, _BUFFERS, _BUFFER.size)
        self._objects.spend_bytes(len(buffers) // _BUFFER.size * _BUFFER_BYTES)
        is_compressed = _field(body, batch, _COMPRESSION)
        size = 0
        for offset, length in _BUFFER.iter_unpack(buffers):
            if offset < 0 or length < 0:
                raise ValueError("a buffer lies outside its message")
            size += max(length, _I64(body, start + offset)[0] if is_compressed and length else 0)
        self._unpacked.spend_bytes(size)
        return size


def _follow(body: Body, position: int) -> int:
    """What the FlatBuffers offset at a position points to."""
    if position <= 0:
        raise ValueError("a message lacks one of its parts")
    target: int = position + _U32(body, position)[0]
    return target


def _field(body: Body, table: int, number: int) -> int:
    """The position of a FlatBuffers table's field, or 0 if it is absent."""
    directory, entry = table - _I32(body, table)[0], 4 + 2 * number
    offset: int = _U16(body, directory + entry)[0] if entry < _U16(body, directory)[0] else 0
    return offset and table + offset


def _vector(body: Body, table: int, number: int, item_bytes: int) -> memoryview:
    if not (field := _field(body, table, number)):
        return memoryview(b"")
    start = _follow(body, field) + 4
    return memoryview(body)[start : start + _U32(body, start - 4)[0] * item_bytes]
