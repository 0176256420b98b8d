"""Read the rows of a CSV: quickly if its numbers are clean, and otherwise as text."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from itertools import batched, chain
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lossd.errors import UnreadableError
from lossd.formats.binding.binder import bind
from lossd.formats.document import Body, Document, Selection, count_byte
from lossd.formats.options import reader_options
from lossd.formats.source import Reading
from lossd.formats.tables.buffers import Cells, to_numpy
from lossd.formats.tables.csv.layout import Layout, find_layout
from lossd.formats.tables.csv.quotes import Quoting, escaped, first_backslashed
from lossd.formats.tables.csv.totals import Totals
from lossd.formats.tables.integrity import refusing_faults
from lossd.formats.tables.table import Table
from lossd.formats.tables.text import SPACES, any_match, is_empty
from lossd.formats.tables.utf8 import Text, as_utf8
from lossd.inputs.roles import Fields
from lossd.limits import Limits

_BLOCK_BYTES = 1 << 20
# Arrow makes an array for each column of each block, so a wide file needs long blocks.
_BLOCK_BYTES_PER_COLUMN = 1 << 13
# While it parses, Arrow holds about 4 KB for each column, however short.
_COLUMNS_A_PASS = 1 << 15
_MOST_ODD_BLANK_LINES = 10_000


def read_csv(body: Body, selection: Selection, fields: Fields, limits: Limits) -> Document:
    options = reader_options(selection)
    text = as_utf8(body, options.charset, limits)
    layout = find_layout(text.body, text.start, options, limits)
    table = Csv(text._replace(start=layout.start), layout, Totals(), limits)
    return bind(table, selection, fields, limits)


class Csv(Table):
    """Whole rows of a CSV, which begin at the text's `start`."""

    is_last = True
    """Whether the file is known to end with them."""

    def __init__(self, text: Text, layout: Layout, totals: Totals, limits: Limits) -> None:
        super().__init__(layout.names, limits)
        self.notation, self.has_bad_bytes = layout.notation, text.has_bad_bytes
        self._text, self._layout, self._width = text, layout, layout.width
        self._body, self._start, self._totals = text.body, text.start, totals
        self._end = _end_of_rows(text.body, text.start, layout.separator)
        self._has_quotes = text.body.find(b'"', text.start) >= 0
        self._has_sound_quotes = not self._has_quotes
        # Looking for one byte first is much the quicker.
        self._may_escape = self._has_quotes and b"\\" in text.body and b'\\"' in text.body
        if self._may_escape:
            self._refuse_backslashes(if_split=True)

    @property
    def is_empty(self) -> bool:
        return self._end == self._start

    def fetch(self, wanted: Mapping[int, Reading]) -> Sequence[Cells]:
        if self.is_empty:
            return [pa.chunked_array([], pa.string())] * len(wanted)
        spare = range(len(self.names), self._width)
        texts = dict.fromkeys([*wanted, *spare], pa.string())
        numbers = {at: pa.float64() for at in wanted if self._is_numeric(at, wanted[at])}
        columns = None
        if numbers:
            with suppress(pa.ArrowInvalid):
                columns = self._parse({**texts, **numbers})
        with refusing_faults("CSV"):
            columns = columns or self._without_blank_rows(self._parse(texts))
        if self._may_escape and any(map(_looks_garbled, columns)):
            self._refuse_backslashes(if_split=False)
        for cells in columns[len(wanted) :]:
            if not (is_blank := to_numpy(_is_blank(cells))).all():
                number = self.first_row + int(is_blank.argmin()) + 1
                raise UnreadableError(f"Data row {number} has more cells than the header.")
        self._totals.add(columns, self._body, self._start, self._end)
        if self.is_last:
            self._totals.check()
        return columns[: len(wanted)]

    def _refuse_backslashes(self, *, if_split: bool) -> None:
        """Writers differ on what any other backslash then means, so the cell is not guessed at."""
        body, span = self._text.body, (self._text.start, len(self._text.body))
        row = first_backslashed(body, span, self._layout.separator, if_split=if_split)
        if row is not None:
            raise UnreadableError(
                f"A quote is escaped with a backslash at line {self._text.line_at(row)} of the "
                'CSV. Inside a quoted cell, write a quote as "": in Spark, set `escape` to a '
                'quote, and in R, `qmethod` to "double".'
            )

    def _is_numeric(self, position: int, reading: Reading) -> bool:
        is_number = reading is Reading.NUMBERS or reading is Reading.LABELS
        return is_number and self._layout.starts_with_number(position)

    def _without_blank_rows(self, columns: list[Cells]) -> list[Cells]:
        """A row is blank only if the columns that nothing uses are empty in it too."""
        if len(self.names) == 1 or not pc.any(_is_blank(columns[0])).as_py():
            return columns
        every = columns
        if len(columns) < self._width:
            every = self._parse(dict.fromkeys(range(self._width), pa.string()))
        is_kept = pc.invert(reduce(pc.and_, map(_is_blank, every)))
        return [cells.filter(is_kept) for cells in columns]

    def _parse(self, types: Mapping[int, pa.DataType]) -> list[Cells]:
        if self._end - self._start > self.budget.limits.numbers:
            self.budget.limits.check_numbers(self._count_lines() * len(types))
        parts = batched(types.items(), _COLUMNS_A_PASS, strict=False)
        return [*self._parse_soundly(dict(part)).columns for part in parts]

    def _parse_soundly(self, types: Mapping[int, pa.DataType]) -> pa.Table:
        """Quotes are slow to examine, so that waits for a sign that one of them is bare."""
        try:
            table = self._parse_rows(types)
        except UnreadableError:
            if not self._mend_quotes():
                raise
            return self._parse_rows(types)
        is_suspect = not self._has_sound_quotes and (
            table.num_rows != self._count_lines() or count_byte(self._body, b'"', self._start) % 2
        )
        return self._parse_rows(types) if is_suspect and self._mend_quotes() else table

    def _parse_rows(self, types: Mapping[int, pa.DataType]) -> pa.Table:
        size = self._end - self._start
        block_size = max(_BLOCK_BYTES, self._width * _BLOCK_BYTES_PER_COLUMN)
        try:
            return self._parse_blocks(types, min(block_size, size + 1))
        except pa.ArrowInvalid as error:
            if "straddl" not in str(error):
                raise
        return self._parse_blocks(types, size + 1)

    def _parse_blocks(self, types: Mapping[int, pa.DataType], block_size: int) -> pa.Table:
        layout, odd_rows = self._layout, _OddRows(self._layout.separator, self.first_row)
        rows: Any = pa.py_buffer(self._body)[self._start : self._end]
        names = [str(position) for position in range(self._width)]
        try:
            return pyarrow.csv.read_csv(
                rows,
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=block_size, column_names=names
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=layout.separator,
                    newlines_in_values=self._has_quotes,
                    # In a file of one column, an empty line is an empty cell.
                    ignore_empty_lines=len(self.names) > 1,
                    invalid_row_handler=odd_rows,
                ),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types={names[position]: types[position] for position in types},
                    include_columns=[names[position] for position in types],
                    null_values=[],
                    decimal_point="," if self.notation.has_decimal_comma else ".",
                ),
            )
        except pa.ArrowInvalid:
            if odd_rows.refusal is None:
                raise
        raise odd_rows.refusal

    def _count_lines(self) -> int:
        span = self._start, self._end
        count = count_byte(self._body, b"\n", *span) + 1
        if self._body.find(b"\r", *span) >= 0:
            count += self._body.count(b"\r", *span) - self._body.count(b"\r\n", *span)
        return count

    def _mend_quotes(self) -> bool:
        """Arrow lets a bare quote swallow the rows after it. Say whether there were any."""
        if self._has_sound_quotes:
            return False
        self._has_sound_quotes = True
        bare = quoting_of(self._layout).bare_lines(self._body, self._start, self._end)
        if (first := next(bare, None)) is None:
            return False
        if self._layout.separator != "\t":
            raise UnreadableError(
                f"A quote opens at line {self._text.line_at(first[0])} of the CSV and does not "
                'close at the end of its cell. Inside a quoted cell, write a quote as "", and not '
                "with a backslash."
            )
        self._body = escaped(self._body, self._start, self._end, chain([first], bare))
        self._start, self._end = 0, len(self._body)
        return True


def quoting_of(layout: Layout) -> Quoting:
    numbers = filter(layout.starts_with_number, range(len(layout.first_row[: layout.width])))
    return Quoting(layout.separator, layout.width, next(numbers, None))


class _OddRows:
    """Arrow calls this for each row of the wrong width. Only a blank one may be passed over."""

    def __init__(self, separator: str, first_row: int) -> None:
        self._blanks, self._first_row, self._skipped = SPACES + separator, first_row, 0
        self.refusal: UnreadableError | None = None

    def __call__(self, row: Any) -> Literal["skip", "error"]:
        if not row.text.strip(self._blanks) and self._skipped < _MOST_ODD_BLANK_LINES:
            self._skipped += 1
            return "skip"
        cause = (
            "a cell that holds the separator, such as a decimal comma, needs quotes."
            if row.actual_columns > row.expected_columns
            else "is it cut short, or a note below the table?"
        )
        number = self._first_row + row.number - self._skipped
        self.refusal = UnreadableError(
            f"Data row {number} has {row.actual_columns} cells, "
            f"where {row.expected_columns} are expected: {cause}"
        )
        return "error"


def _looks_garbled(cells: Cells) -> bool:
    """Arrow lets a quote after a backslash close its cell, and keeps the last quote as text."""
    return cells.type == pa.string() and any_match(cells, r'(?s)\\.*"$')


def _is_blank(texts: Cells) -> Cells:
    return is_empty(pc.utf8_trim(texts, SPACES))


def _end_of_rows(body: Body, start: int, separator: str) -> int:
    """The end of the last line that holds a value."""
    tail = max(start, len(body) - _BLOCK_BYTES)
    last = tail + len(body[tail:].rstrip(b" \r\n\x1a" + separator.encode()))
    ending = re.compile(rb"[\r\n\x1a]").search(body, last)
    return start if last == start else ending.start() if ending else len(body)
