"""Rewrite a JSON array of records as JSON Lines, which Arrow reads quickly."""

import re

from lossd.errors import UnreadableError
from lossd.formats.tables.utf8 import Text

_DEEPEST = 16
_RUN = 4_096
_LONGEST_RECORD = 1 << 28
_BREAKS_TO_SPACES = bytes.maketrans(b"\r\n", b"  ")


def _object_pattern() -> bytes:
    """An object's extent, by its braces and strings alone. The reader checks what is inside."""
    inner = b""
    for _ in range(_DEEPEST):
        pattern = rb'\{(?:[^{}"]++|"(?:[^"\\]++|\\.)*+"%b)*+\}' % inner
        inner = b"|" + pattern
    return pattern


_OPENING = re.compile(rb"\s*+\[")
_OBJECT = re.compile(_object_pattern())
_RECORDS = re.compile(rb"(?:\s*+%b\s*+,){1,%d}+" % (_OBJECT.pattern, _RUN))
_LAST_RECORD = re.compile(rb"\s*+(%b)?\s*+\]\s*+" % _OBJECT.pattern)


def opens_array(text: Text) -> bool:
    return _OPENING.match(text.body, text.start) is not None


class ArrayOfRecords:
    """Takes the array's text in any number of parts, cut anywhere."""

    def __init__(self) -> None:
        self.is_open, self._rest, self._count = False, b"", 0

    def lines(self, text: Text, *, is_last: bool) -> Text:
        """The records that this part completes, one a line."""
        body, position = self._rest + text.body.translate(_BREAKS_TO_SPACES), 0
        if not self.is_open:
            self.is_open, position = True, body.index(b"[") + 1
        lines, before = bytearray(), self._count
        while run := _RECORDS.match(body, position):
            records = _OBJECT.findall(body, *run.span())
            lines += b"\n".join([*records, b""])
            position, self._count = run.end(), self._count + len(records)
        self._rest = body[position:]
        if is_last or len(self._rest) > _LONGEST_RECORD:
            if not (last := _LAST_RECORD.fullmatch(self._rest)):
                raise UnreadableError(
                    f"Record {self._count + 1} of the JSON array is not an object followed by a "
                    "comma or the closing bracket. A table is an array of objects, one a row."
                )
            lines += last[1] or b""
        return Text(lines, 0, text.has_bad_bytes, before)
