"""What the table formats share, once each has its columns in Arrow."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from app.errors import InvalidError, Path, UnreadableError
from app.formats.source import Budget, Reading, Source
from app.formats.tables.buffers import Cells
from app.formats.tables.cells import is_list, plain, to_column
from app.formats.tables.text import MISSING, SPACES, Notation, parsed
from app.limits import Limits
from app.names import Column

COLUMN_BYTES = 256
"""What a column is counted as, however few its cells: each takes time and memory of its own."""


class Table(Source):
    notation = Notation()
    is_untyped = False
    """Whether the format keeps numbers as text."""

    def __init__(self, names: Sequence[str], limits: Limits) -> None:
        limits.check_bytes(len(names) * COLUMN_BYTES, "A table of so many columns")
        self.names, self.budget = names, Budget(limits)
        self._cells: dict[int, Cells] = {}

    @abstractmethod
    def fetch(self, wanted: Mapping[int, Reading]) -> Sequence[Cells]:
        """The wanted columns, in that order, validated and within the limits."""

    def load(self, wanted: Mapping[int, Reading]) -> None:
        self._cells = dict(zip(wanted, self.fetch(wanted), strict=True))

    def column(self, position: int, reading: Reading) -> Column:
        cells = self._cells[position]
        if not len(cells):
            raise InvalidError("has no rows of data")
        return to_column(cells, reading, self.notation, self.budget)

    def place(self, index: Path) -> str:
        row = f"data row {int(index[0]) + 1}"
        return f"{row}, item {list(index[1:])}" if index[1:] else row

    def typed_columns(self) -> list[tuple[str, Cells]]:
        if not self.names:
            return []
        columns = self.fetch(dict.fromkeys(range(len(self.names)), Reading.NAMES))
        self.budget.limits.check_numbers(sum(map(len, columns)))
        return list(zip(self.names, map(self._typed, columns), strict=True))

    def _typed(self, cells: Cells) -> Cells:
        if is_list(cells.type):
            return cells
        try:
            cells = plain(cells, self.budget)
        except InvalidError:
            return pa.nulls(len(cells))
        if not self.is_untyped:
            return cells
        texts = pc.utf8_trim(cells, SPACES)
        values = parsed(_without(texts, f"^$|{MISSING}"), self.notation)
        # A leading zero makes a code, such as 007, of what would be a number.
        if values is None or pc.any(pc.match_substring_regex(pc.unique(texts), r"^0\d")).as_py():
            return _without(texts, "^$")
        return values


def _without(texts: Cells, pattern: str) -> Cells:
    """The cells, with null for each that matches."""
    return pc.if_else(pc.match_substring_regex(texts, pattern), pa.nulls(1)[0], texts)


def corrupt(what: str, cause: object) -> UnreadableError:
    """Arrow's own words are kept short, as they may quote the body."""
    words = str(cause).partition("\n")[0][:100].rstrip(". ")
    return UnreadableError(f"The body is not whole, valid {what}: {words}.")
