"""Find a CSV's separator, header and decimal mark from its first lines."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import dropwhile
from typing import NamedTuple

from lossd.errors import InvalidError, UnreadableError
from lossd.formats.document import Body
from lossd.formats.options import ReaderOptions
from lossd.formats.tables.csv.records import SAMPLE_CELLS, Record, first_records
from lossd.formats.tables.text import DECIMAL_COMMA, Notation
from lossd.limits import Limits

_SEARCHED_BYTES = 1 << 16

_SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " "}
_DECLARED = re.compile(rb'"?sep=([^\r\n"\x80-\xff])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
# numpy.savetxt and R part cells by spaces unless told. They begin with a comment mark, with quoted
# names, or with plain names above a fraction.
_SPACED = re.compile(rb'# |"[^"\r\n]*+" "|[^,;|\t\r\n]++\r?\n[^,;|\t\r\n]*?\d\.\d')
_NUMBER = re.compile(r"[-+]?+(\d*+[.,]\d++|\d++)([eE][-+]?\d++)?")
_NUMBER_IN_LINE = re.compile(rb"[,;|\t]-?\d[\d.]*+[,;|\t]")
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

    @property
    def width(self) -> int:
        return len(self.names) + self.spare_columns

    def starts_with_number(self, position: int) -> bool:
        return any(map(_NUMBER.fullmatch, self.first_row[position : position + 1]))


class _Guess(NamedTuple):
    separator: str
    header: Record
    rows: list[Record]
    width: int

    @property
    def is_table(self) -> bool:
        return self.header.extent > 1 and (self.width > 1 or self.separator != " ")

    @property
    def merit(self) -> tuple[bool, int, int, bool, float]:
        agreeing = sum(len(row.cells) == self.width for row in self.rows)
        share = agreeing / len(self.rows) if self.rows else 1.0
        has_fractions = any(
            ("." in cell or "," in cell) and _NUMBER.fullmatch(cell)
            for cell in _cells_of(self.rows)
        )
        return self.is_table, round(2 * share), -self.header.end, has_fractions, self.numeric_share

    @property
    def numeric_share(self) -> float:
        """A wrong separator leaves the numbers stuck to their neighbours."""
        cells = _cells_of(self.rows)
        return sum(map(bool, map(_NUMBER.fullmatch, cells))) / max(len(cells), 1)


def find_layout(body: Body, start: int, options: ReaderOptions, limits: Limits) -> Layout:
    if options.header:
        _check_line_breaks(body)
    separator, header, rows, width = best = _best_guess(body, start, options, limits)
    if _is_data(header.cells):
        raise UnreadableError(
            "The table starts with numbers where its header should be; add a line of column names, "
            "or set `header` to false."
        )
    names = header.cells[: max(header.extent, width)]
    is_spare = all(row.extent <= len(names) for row in rows)
    spare_columns = max(width - len(names), 0) if is_spare else 0
    if not is_spare and _has_row_names(best):
        names = ["", *names]
    notation = Notation(
        True, _has_decimal_comma(rows, separator == ";" and width > 1), header.is_padded
    )
    return Layout(
        separator, names, header.end, spare_columns, notation, rows[0].cells if rows else []
    )


def _best_guess(body: Body, start: int, options: ReaderOptions, limits: Limits) -> _Guess:
    stated, start = _stated_separator(body, start, options.separator)
    guess = _guess if options.header else _guess_without_header

    def tried(marks: Iterable[str]) -> list[_Guess]:
        return [
            guess(x, records) for x in marks if (records := first_records(body, start, x, limits))
        ]

    guesses = tried(stated or _likely_separators(body, start))
    if not stated and not any(each.is_table for each in guesses):
        # One column of decimal commas is read by semicolons, though it has none.
        guesses = tried(";") + guesses
    if not guesses:
        raise UnreadableError("The table is empty; it needs a header and rows of data.")
    if len(guesses) == 1:
        return guesses[0]
    # Comments and prose are full of spaces, which must not win by them.
    most = max(each.numeric_share for each in guesses)
    fair = (each for each in guesses if each.separator != " " or each.numeric_share == most)
    return max(fair, key=lambda each: each.merit)


def _check_line_breaks(body: Body) -> None:
    if b"\n" not in body and b"\r" not in body and _NUMBER_IN_LINE.search(body):
        raise UnreadableError(
            "The CSV is all one line. If curl sent it, use --data-binary: -d strips line breaks."
        )


def _stated_separator(body: Body, start: int, given: str | None) -> tuple[str, int]:
    """The one that the caller or the file names, if any, and where the table then starts."""
    if declared := _DECLARED.match(body, start):
        start = declared.end()
    if given is not None:
        separator = _SEPARATOR_NAMES.get(given.lower(), given)
        if not re.fullmatch(r"[\x01-\x7f]", separator) or separator in '"\r\n':
            raise InvalidError("should be one ASCII character, `tab` or `space`", "separator")
        return separator, start
    return declared[1].decode() if declared else "", start


def _likely_separators(body: Body, start: int) -> list[str]:
    """Of two that fit equally, the earlier wins: cells hold commas far more often than tabs."""
    rare = (
        mark for mark in "\t|;" if body.find(mark.encode(), start, start + _SEARCHED_BYTES) >= 0
    )
    return [*rare, ",", *" " * bool(_SPACED.match(body, start))]


def _usual(counts: Iterable[int]) -> int:
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count))


def _guess(separator: str, records: list[Record]) -> _Guess:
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


def _guess_without_header(separator: str, records: list[Record]) -> _Guess:
    rows = [*dropwhile(lambda record: record.opening == b"# ", records)] or records
    names = [str(position) for position in range(_usual(len(row.cells) for row in rows))]
    header = rows[0]._replace(cells=names, extent=len(names), end=rows[0].start, is_padded=False)
    return _Guess(separator, header, rows, len(names))


def _is_title_over(record: Record, below: Record) -> bool:
    """A comment, or a title such as "Report, May", can be as wide as a narrow table's header."""
    is_header = below.extent > 1 and not any(map(_NUMBER.fullmatch, below.cells))
    is_prose = record.is_padded and not below.is_padded
    return is_header and (is_prose or record.opening == b"# ")


def _has_row_names(guess: _Guess) -> bool:
    """Whether each row starts with a name of its own that the header omits, as R writes them."""
    separator, header, rows, width = guess
    is_one_short = all(len(row.cells) == width == len(header.cells) + 1 for row in rows)
    # A decimal comma between commas also gives each row one cell too many.
    has_points = any("." in cell and _NUMBER.fullmatch(cell) for cell in _cells_of(rows))
    is_quoted = all(row.opening.startswith(b'"') and row.cells[0].isdigit() for row in rows)
    may_be_split = separator == "," and not (has_points or is_quoted)
    return is_one_short and not may_be_split and len({row.cells[0] for row in rows}) == len(rows)


def _cells_of(rows: list[Record]) -> list[str]:
    return [*row.cells[:SAMPLE_CELLS] for row in rows]


def _counts_up(cells: list[str]) -> bool:
    """Whether the numbers among the cells are those of pandas' unnamed columns: 0, 1, 2..."""
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    first = int(numbers[:1] == ["1"])
    return numbers == [str(number) for number in range(first, first + len(numbers))]


def _is_data(cells: list[str]) -> bool:
    return all(_NUMBER.fullmatch(cell) for cell in cells) and not _counts_up(cells)


def _has_decimal_comma(rows: list[Record], has_semicolons: bool) -> bool:
    if "," not in "".join(cells := _cells_of(rows)):
        return False
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    points = [cell for cell in numbers if "." in cell and _is_decimal(cell.replace(".", ","))]
    # Semicolons are what spreadsheets use where the comma is the decimal mark.
    commas = [cell for cell in numbers if "," in cell and (has_semicolons or _is_decimal(cell))]
    return len(commas) > len(points)
