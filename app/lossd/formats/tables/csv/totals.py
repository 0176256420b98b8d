"""Notice a spreadsheet's row of totals, which would otherwise be scored as one more record."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise
from math import isclose
from typing import Any

import numpy as np
import pyarrow as pa

from lossd.errors import UnreadableError
from lossd.formats.document import Body
from lossd.formats.tables.buffers import Cells, to_numpy

_CAPTION = re.compile(rb"(?i)(grand )?(total|sum|summe|average|mean)s?:?")
_CELL = re.compile(rb'[^,;|\t"\r\n]+')
# Other statistics may follow the totals.
_LAST_ROWS = 4
_LAST_BYTES = 1 << 10
_MOST_COLUMNS = 8
# A spreadsheet may save a total as it shows it, rounded.
_ROUNDED, _EXACT = 0.005, 1e-9
# In a shorter table, a record may well be the mean of the others.
_FEWEST_WITHOUT_CAPTION = 20


class Totals:
    """The sums of a table's first columns of numbers, kept from one block of rows to the next."""

    def __init__(self) -> None:
        self._sums: dict[int, float] = {}
        self._last: dict[int, list[Any]] = {}
        self._captions: set[bytes] = set()
        self._count = self._suspect = 0

    @np.errstate(all="ignore")
    def add(self, columns: Sequence[Cells], body: Body, start: int, end: int) -> None:
        """Take the next rows, and their text. A row is suspect if it holds the sums or means above.

        Under a caption, one column that roughly does is enough. With none, all must, exactly.
        """
        self._count += len(columns[0])
        is_captioned = self._ends_with_caption(body, start, end)
        numeric = (at for at, cells in enumerate(columns) if cells.type == pa.float64())
        tolerance, matches = _ROUNDED if is_captioned else _EXACT, []
        for at in islice(numeric, _MOST_COLUMNS):
            numbers = to_numpy(columns[at])
            self._sums[at] = total = self._sums.get(at, 0.0) + float(numbers.sum())
            last = [*self._last.get(at, [None]), *numbers[-_LAST_ROWS - 1 :].tolist()]
            self._last[at] = last = last[-_LAST_ROWS - 1 :]
            matches.append(_matching_rows(last[::-1], total, self._count, tolerance))
        for row in sorted(set().union(*matches), reverse=True):
            changes = [rows[row] for rows in matches if row in rows]
            is_plain = len(changes) == len(matches) and row > _FEWEST_WITHOUT_CAPTION
            if any(changes) if is_captioned else is_plain and sum(changes) > 1:
                self._suspect = row

    def check(self) -> None:
        """Once the table has ended, refuse it if one of its last rows is suspect."""
        if (row := self._suspect) and row > self._count - _LAST_ROWS:
            raise UnreadableError(f"Data row {row} holds totals of the rows above it; remove it.")

    def _ends_with_caption(self, body: Body, start: int, end: int) -> bool:
        """Whether a cell of the last rows says "Total" or the like. A class so named recurs."""
        lines = bytes(body[max(start, end - _LAST_BYTES) : end]).splitlines()[-_LAST_ROWS:]
        cells = (cell.strip() for cell in _CELL.findall(b"\n".join(lines)))
        captions = set(filter(_CAPTION.fullmatch, cells)) - self._captions
        self._captions |= captions
        return any(body.count(caption, start, end) == 1 for caption in captions)


def _matching_rows(last: list[Any], total: float, count: int, tolerance: float) -> dict[int, bool]:
    """The rows that hold the sum or mean above them, given a column's last numbers, backwards.

    Each has a flag for whether it differs from the row above. In a constant column none does.
    """
    rows = {}
    for row, (number, above) in zip(range(count, 2, -1), pairwise(last), strict=False):
        total -= number
        if isclose(number, total, rel_tol=tolerance) or isclose(
            number * (row - 1), total, rel_tol=tolerance
        ):
            rows[row] = number != above
    return rows
