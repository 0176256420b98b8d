"""Bring the text formats to UTF-8, whole or a block at a time."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import pyarrow.compute as pc

from lossd.errors import UnreadableError, UnsupportedError, quote
from lossd.formats.document import Body, count_byte
from lossd.formats.tables.buffers import Cells, to_numpy
from lossd.limits import Limits

BLOCK_BYTES = 1 << 24

_STEP_BYTES = 1 << 20
_REPLACEMENT = "\N{REPLACEMENT CHARACTER}"
# Python has codecs for these, but no file is saved in them, and some take quadratic time.
_NOT_CHARSETS = {"idna", "punycode", "raw-unicode-escape", "unicode-escape", "undefined", "utf-7"}
_NOT_TEXT = re.compile(rb"\xff\xfe|\xfe\xff|[^\n\0]{0,4096}+\n?\0")


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Text(NamedTuple):
    """Valid UTF-8."""

    body: Body
    start: int
    has_bad_bytes: bool
    """Whether any bytes were not text, and became the replacement character."""
    lines_before: int = 0

    def line_at(self, position: int) -> int:
        return self.lines_before + _count_breaks(self.body, position) + 1


def as_utf8(body: Body, charset: str | None, limits: Limits) -> Text:
    decoder = _Decoder(charset, body)
    if decoder.is_utf8 and (body.isascii() or _is_utf8(body)):
        return Text(body, _after_mark(body), has_bad_bytes=False)
    file, text, is_last = io.BytesIO(body), bytearray(), False
    while not is_last:
        part = file.read(_STEP_BYTES)
        is_last = len(part) < _STEP_BYTES
        text += decoder.convert(part, is_last=is_last)
        limits.check_bytes(len(text), "The text, as UTF-8,")
    return Text(text, _after_mark(text), decoder.has_bad_bytes)


def utf8_blocks(
    file: Readable, charset: str | None, size: int, end_of_rows: Callable[[Text], int]
) -> Iterator[tuple[Text, bool]]:
    """A file in blocks of about this size, each with whether it is the last.

    `end_of_rows` says where to cut one that is not, or gives 0 to ask for more.
    """
    part, lines = file.read(size), 0
    decoder, rest, is_first = _Decoder(charset, part), b"", True
    while True:
        is_last = len(part) < size
        body = rest + decoder.convert(part, is_last=is_last)
        text = Text(body, _after_mark(body) if is_first else 0, decoder.has_bad_bytes, lines)
        if is_last:
            yield text, True
            return
        end = end_of_rows(text)
        rest, text = body[end:], text._replace(body=body[:end])
        del part, body
        if end:
            yield text, False
            lines, is_first = lines + _count_breaks(text.body, end), False
        del text
        part = file.read(size)


def end_of_lines(body: Body) -> int:
    # A carriage return at the very end may be half of a line break.
    return body.rfind(b"\n") + 1 or body.rfind(b"\r", 0, -1) + 1


def first_unreadable(texts: Cells) -> int | None:
    flags = to_numpy(pc.match_substring(texts, _REPLACEMENT))
    return int(flags.argmax()) if flags.any() else None


def not_text(place: str) -> UnreadableError:
    return UnreadableError(
        f"The file is not UTF-8 text, {place}. Name its `charset`, such as cp1252 or utf-16, or "
        "save it as UTF-8 (in Excel, 'CSV UTF-8'). A workbook or gzip must be named or declared "
        "as such."
    )


class _Decoder:
    def __init__(self, charset: str | None, opening: Body) -> None:
        self._codec = _codec(charset or "utf-8")
        self._decoder = self._codec.incrementaldecoder("strict")
        self.is_utf8, self.has_bad_bytes = self._codec.name == "utf-8", False
        if self.is_utf8 and _NOT_TEXT.match(opening):
            raise not_text("at line 1")

    def convert(self, part: bytes, *, is_last: bool) -> bytes:
        state = self._decoder.getstate()
        if self.is_utf8 and part.isascii() and not state[0]:
            return part
        try:
            return self._decoder.decode(part, is_last).encode()
        except UnicodeError as error:
            if self.has_bad_bytes:
                raise UnreadableError(f"The file is not {self._codec.name}: {error}.") from None
        self._decoder.errors, self.has_bad_bytes = "replace", True
        self._decoder.setstate(state)
        return self.convert(part, is_last=is_last)


def _codec(charset: str) -> codecs.CodecInfo:
    try:
        codec = codecs.lookup(charset[:40])
        if codec.name not in _NOT_CHARSETS and b"0000".decode(codec.name, "replace"):
            return codec
    except LookupError, ValueError:
        pass
    raise UnsupportedError(f"The charset {quote(charset)} is not known; try utf-8 or cp1252.")


def _is_utf8(body: Body) -> bool:
    position = 0
    try:
        while position < len(body):
            end = position + _STEP_BYTES
            position += codecs.utf_8_decode(body[position:end], "strict", end >= len(body))[1]
    except UnicodeDecodeError:
        return False
    return True


def _after_mark(body: Body) -> int:
    return len(codecs.BOM_UTF8) if body.startswith(codecs.BOM_UTF8) else 0


def _count_breaks(body: Body, end: int) -> int:
    return count_byte(body, b"\n", 0, end) or count_byte(body, b"\r", 0, end)
