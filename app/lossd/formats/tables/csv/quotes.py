"""Tell a quote that encloses a cell from a bare one, such as the token `"`."""

import re
from collections.abc import Iterable, Iterator

from lossd.formats.document import Body, count_byte

QUOTED = rb'"(?:[^"]++|"")*+"'

Span = tuple[int, int]

_QUOTED_IN_A_LINE = rb'"(?:[^"\r\n]++|"")*+"'
_BREAK = rb"(?:\r\n?|\n|\Z)"
_LINE = re.compile(rb"[^\r\n]*+")
_is_quoted = re.compile(QUOTED).fullmatch


class Quoting:
    """A quote is bare if it never closes, or if it would join lines that are each a whole row."""

    def __init__(self, separator: str, width: int, number_position: int | None) -> None:
        mark = re.escape(separator).encode()
        plain = rb"[^%b\r\n]*+" % mark
        if separator == "\t":
            count, row = b"{%d}+" % (width - 1), rb"%b(?:\t%b){%d}+" % (plain, plain, width - 1)
        else:
            # A record of the wrong width is no fault of its quotes, and is refused elsewhere.
            count, row = b"*+", _row_with_number(mark, plain, width, number_position)
        padding = b"" if separator == " " else b" *+"

        def cell(quoted: bytes) -> bytes:
            return rb'(?:%b%b|(?!")%b)' % (quoted, padding, plain)

        def record(quoted: bytes) -> bytes:
            return b"%b(?:%b%b)%b%b" % (cell(quoted), mark, cell(quoted), count, _BREAK)

        self._record, self._row = re.compile(record(QUOTED)), re.compile(row)
        self._open = re.compile(rb'(?:%b%b)*+"(?:[^"]++|"")*+\Z' % (cell(QUOTED), mark))
        # These need no closer look, and one match passes over any number of them.
        without_quotes = rb'[^"]*[\r\n]|[^"]*+\Z'
        unlike_two_rows = rb"(?!%b[\r\n]++%b%b)%b" % (row, row, _BREAK, record(QUOTED))
        sound = without_quotes, record(_QUOTED_IN_A_LINE), unlike_two_rows
        self._sound = re.compile(b"(?:%b)*+" % b"|".join(sound))

    def bare_lines(self, body: Body, start: int, end: int) -> Iterator[Span]:
        """The lines in which a quote is bare."""
        while (start := _end_of(self._sound, body, start, end)) < end:
            record = self._record.match(body, start, end)
            if record and not all(map(self._row.fullmatch, filter(None, record[0].splitlines()))):
                start = record.end()
            else:
                line = start, _end_of(_LINE, body, start, end)
                yield line
                start = line[1]

    def end_of_rows(self, body: Body, start: int, end: int) -> int:
        """Where to cut lines that more will follow, so that no quoted cell is cut in two."""
        if body.find(b'"', start, end) < 0:
            return end
        last_line = max(body.rfind(b"\n", start, end - 1) + 1, start)
        if count_byte(body, b'"', start, end) % 2 == 0 and self._row.fullmatch(
            body[last_line:end].rstrip(b"\r\n")
        ):
            return end
        # A quote that is still open after a whole block is taken never to close.
        lines = (line for line, _ in self.bare_lines(body, start, end) if line > start)
        return next((line for line in lines if self._open.match(body, line, end)), end)


def first_backslashed(body: Body, span: Span, separator: str, *, if_split: bool) -> int | None:
    """Where the first row starts that is not valid CSV, and escapes a quote with a backslash.

    With `if_split`, its cell must hold a separator or a line break, which would split it.
    """
    if separator == "\\":
        return None
    mark = re.escape(separator).encode()
    cell = rb'(?:%b|[^"%b\r\n]*+)' % (QUOTED, mark)
    sound_row = b"%b(?:%b%b)*+%b" % (cell, mark, cell, _BREAK)
    letter = rb'(?:[^"\\]|\\[^"])'
    splits = rb'(?=(?:\\"|[^"%b\r\n])*+[%b\r\n])' % (mark, mark) if if_split else b""
    backslashed = rb'"%b%b*+(?:\\"%b*+)++"(?![^%b\r\n])' % (splits, letter, letter, mark)
    other_line = rb"(?!(?:[^\r\n]*?%b)?%b)[^\r\n]*+%b" % (mark, backslashed, _BREAK)
    position = _end_of(re.compile(b"(?:%b|%b)*+" % (sound_row, other_line)), body, *span)
    return position if position < span[1] else None


def _row_with_number(mark: bytes, plain: bytes, width: int, position: int | None) -> bytes:
    """Prose is full of commas, so between them a line is a row only with a number in its place."""
    if position is None:
        return b"(?!)"
    before = b"(?:%b%b){%d}+" % (plain, mark, position)
    after = b"(?:%b%b){%d}+" % (mark, plain, width - position - 1)
    return rb"%b ?-?\.?(?:(?!%b)[-+\d.,eE])++%b" % (before, mark, after)


def _end_of(pattern: re.Pattern[bytes], body: Body, start: int, end: int) -> int:
    match = pattern.match(body, start, end)
    return match.end() if match else start


def escaped(body: Body, start: int, end: int, bare_lines: Iterable[Span]) -> bytearray:
    """Rows of tab-separated cells, with the bare quotes in these lines written as CSV has them."""
    mended = bytearray()
    for line_start, line_end in bare_lines:
        mended += body[start:line_start]
        mended += b"\t".join(map(_escaped_cell, bytes(body[line_start:line_end]).split(b"\t")))
        start = line_end
    mended += body[start:end]
    return mended


def _escaped_cell(cell: bytes) -> bytes:
    is_bare = cell.startswith(b'"') and not _is_quoted(cell)
    return b'"%b"' % cell.replace(b'"', b'""') if is_bare else cell
