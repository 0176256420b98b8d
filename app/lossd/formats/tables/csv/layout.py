"""Find a CSV's separator, header and decimal mark from its first lines."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from lossd.errors import UnreadableError
from lossd.formats.document import Body
from lossd.formats.tables.table import COLUMN_BYTES
from lossd.formats.tables.text import DECIMAL_COMMA, SPACES, Notation
from lossd.limits import Limits

_SEARCHED_BYTES = 1 << 16
_SAMPLE_RECORDS = 32
_SAMPLE_CELLS = 400

_DECLARED = re.compile(rb'"?sep=([^\r\n"\x80-\xff])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
_QUOTED = rb'"(?:[^"]++|"")*+"'
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")
_is_decimal = re.compile(DECIMAL_COMMA).match


class Layout(NamedTuple):
    separator: str
    names: list[str]
    start: int
    """The position of the first byte after the header."""
    spare_columns: int
    """How many separators end each row but not the header."""
    notation: Notation
    first_row: list[str]


class _Record(NamedTuple):
    cells: list[str]
    extent: int
    """How many cells there are up to the last that is not empty."""
    start: int
    end: int
    is_padded: bool
    """Whether a space follows a separator, as it does in prose."""


class _Guess(NamedTuple):
    separator: str
    header: _Record
    rows: list[_Record]
    width: int

    @property
    def merit(self) -> tuple[bool, int, float]:
        agreeing = sum(len(row.cells) == self.width for row in self.rows)
        share = agreeing / len(self.rows) if self.rows else 1.0
        return self.header.extent > 1, round(2 * share), -self.header.end


def find_layout(body: Body, start: int, limits: Limits) -> Layout:
    # Both of the last two are always tried: one column of decimal commas needs the semicolon.
    rare = (mark for mark in "\t|" if body.find(mark.encode(), start, start + _SEARCHED_BYTES) >= 0)
    # Of two that fit equally, the earlier wins: cells hold commas far more often than tabs.
    separators = [*rare, ";", ","]
    if declared := _DECLARED.match(body, start):
        separators, start = [declared[1].decode()], declared.end()
    guesses = [
        _guess(separator, records)
        for separator in separators
        if (records := _sample(body, start, separator, limits))
    ]
    if not guesses:
        raise UnreadableError("The CSV is empty; it needs a header and rows of data.")
    separator, header, rows, width = max(guesses, key=lambda guess: guess.merit)
    if _is_data(header.cells):
        raise UnreadableError(
            "The CSV starts with numbers where its header should be; add a line of column names."
        )
    names = header.cells[: max(header.extent, width)]
    is_spare = all(row.extent <= len(names) for row in rows)
    spare_columns = max(width - len(names), 0) if is_spare else 0
    notation = Notation(
        True, _has_decimal_comma(rows, separator == ";" and width > 1), header.is_padded
    )
    return Layout(
        separator, names, header.end, spare_columns, notation, rows[0].cells if rows else []
    )


def _sample(body: Body, start: int, separator: str, limits: Limits) -> list[_Record]:
    """The first records that are not blank."""
    mark = re.escape(separator).encode()
    cell = rb"(?:%b)?+[^%b\r\n]*+" % (_QUOTED, mark)
    line = re.compile(rb"[ %b\r\n]*[\r\n]|(%b(?:%b%b)*+)(?:\r\n?|\n)?" % (mark, cell, mark, cell))
    records: list[_Record] = []
    cell_count = 0
    for _ in range(_SAMPLE_RECORDS):
        match = line.match(body, start)
        if not match or start == len(body) or (cell_count > _SAMPLE_CELLS and len(records) > 2):
            break
        if text := match[1]:
            limits.check_bytes(text.count(separator.encode()) * COLUMN_BYTES, "So wide a table")
            cells = _split(text, separator, b"%b(%b)" % (mark, cell))
            if extent := len(bytes(map(bool, cells)).rstrip(b"\0")):
                records.append(
                    _Record(cells, extent, *match.span(), b"%b " % separator.encode() in text)
                )
                cell_count += len(cells)
        start = match.end()
    return records


def _split(text: bytes, separator: str, pattern: bytes) -> list[str]:
    if b'"' not in text:
        return [cell.strip(SPACES) for cell in text.decode().split(separator)]
    # The separator in front lets the pattern see a first cell that is empty.
    found = re.findall(pattern, separator.encode() + text)
    return [_unquoted(each.decode().strip(SPACES)) for each in found]


def _unquoted(cell: str) -> str:
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"').strip(SPACES) if is_quoted else cell


def _usual(counts: Iterable[int]) -> int:
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count))


def _guess(separator: str, records: list[_Record]) -> _Guess:
    """The header is the first record as full as the rows are; those before it are titles."""
    while len(records) > 2 and _is_title_over(*records[:2]):
        records = records[1:]
    width = _usual(len(record.cells) for record in records[1:] or records)
    extent = min(_usual(record.extent for record in records), width)
    fitting = (at for at, record in enumerate(records) if extent <= record.extent <= width)
    at = next(fitting, 0)
    # A row of data must never pass for the header because the true one is of another width.
    cells, has_rival = records[at].cells, any(record.extent > 1 for record in records[:at])
    if any(map(_NUMBER.fullmatch, cells)) and (has_rival or not _counts_up(cells)):
        at = 0
    return _Guess(separator, records[at], records[at + 1 :], width)


def _is_title_over(record: _Record, below: _Record) -> bool:
    """A title such as "Report, May" can be as wide as the header of a narrow table."""
    is_header = below.extent > 1 and not (
        below.is_padded or any(map(_NUMBER.fullmatch, below.cells))
    )
    return record.is_padded and is_header


def starts_with_number(layout: Layout, position: int) -> bool:
    return any(map(_NUMBER.fullmatch, layout.first_row[position : position + 1]))


def _counts_up(cells: list[str]) -> bool:
    """Whether the numbers among the cells are those of pandas' unnamed columns: 0, 1, 2..."""
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    first = int(numbers[:1] == ["1"])
    return numbers == [str(number) for number in range(first, first + len(numbers))]


def _is_data(cells: list[str]) -> bool:
    return all(_NUMBER.fullmatch(cell) for cell in cells) and not _counts_up(cells)


def _has_decimal_comma(rows: list[_Record], has_semicolons: bool) -> bool:
    cells = [cell for row in rows for cell in row.cells[:_SAMPLE_CELLS]]
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    points = [cell for cell in numbers if "." in cell and _is_decimal(cell.replace(".", ","))]
    # Semicolons are what spreadsheets use where the comma is the decimal mark.
    commas = [cell for cell in numbers if "," in cell and (has_semicolons or _is_decimal(cell))]
    return len(commas) > len(points)
