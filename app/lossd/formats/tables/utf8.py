"""The one encoding of the text formats."""

import codecs

from lossd.errors import UnreadableError
from lossd.formats.document import Body

_STEP_BYTES = 1 << 20


def text_start(body: Body) -> int:
    """Refuse a body that is not UTF-8, and give the position after any byte-order mark."""
    position = len(body) if body.isascii() else 0
    try:
        while position < len(body):
            end = position + _STEP_BYTES
            position += codecs.utf_8_decode(body[position:end], "strict", end >= len(body))[1]
    except UnicodeDecodeError as error:
        raise _not_text(body, position + error.start) from None
    if (position := body.find(b"\0")) >= 0:
        raise _not_text(body, position)
    return len(codecs.BOM_UTF8) if body.startswith(codecs.BOM_UTF8) else 0


def line_at(body: Body, position: int) -> int:
    return (body.count(b"\n", 0, position) or body.count(b"\r", 0, position)) + 1


def _not_text(body: Body, position: int) -> UnreadableError:
    return UnreadableError(
        f"The body is not UTF-8 text, at line {line_at(body, position)} (byte {position}). If it "
        "is UTF-16, Windows-1252 or a workbook, save it as UTF-8 (in Excel, 'CSV UTF-8'). If it "
        "is gzip, send Content-Encoding."
    )
