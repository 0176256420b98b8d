"""What the table formats share, once each has its columns in Arrow."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from lossd.errors import InvalidError
from lossd.formats.source import Budget, Reading, Source
from lossd.formats.tables.buffers import DTYPES, Cells
from lossd.formats.tables.cells import to_column
from lossd.formats.tables.sample import sample_of
from lossd.formats.tables.summary import MOST_COLUMNS, summarise_columns
from lossd.formats.tables.text import Notation
from lossd.formats.tables.vectors import class_names
from lossd.inputs.flaws import ReadColumn
from lossd.kernel.blocks import Array
from lossd.limits import Limits

COLUMN_BYTES = 448
"""What a column is counted as, however few its cells: each takes time and memory of its own."""

Rows = pa.Table | pa.RecordBatch

_FEWEST_TOGETHER = 256


class Table(Source):
    notation = Notation()
    row_count = 0
    """Known once columns are loaded."""

    def __init__(self, names: Sequence[str], limits: Limits) -> None:
        limits.check_bytes(len(names) * COLUMN_BYTES, "A table of so many columns")
        self.names, self.budget = names, Budget(limits)
        self._cells: dict[int, Cells] = {}

    @abstractmethod
    def fetch(self, wanted: Mapping[int, Reading]) -> Sequence[Cells]:
        """The wanted columns, in that order, validated and within the limits."""

    def load(self, wanted: Mapping[int, Reading]) -> None:
        self._cells = dict(zip(wanted, self.fetch(wanted), strict=True))
        self.row_count = max(map(len, self._cells.values()), default=0)

    def loaded(self, position: int) -> Cells:
        return self._cells[position]

    def loaded_together(self, positions: Sequence[int]) -> Rows:
        return pa.Table.from_arrays([*map(self.loaded, positions)], [""] * len(positions))

    def matrix(self, positions: Sequence[int]) -> Array | None:
        if len(positions) < _FEWEST_TOGETHER or not self.row_count:
            return None
        try:
            rows = self.loaded_together(positions)
            batches = rows.to_batches() if isinstance(rows, pa.Table) else [rows]
            parts: list[Array] = [batch.to_tensor().to_numpy() for batch in batches]
        except pa.ArrowException:  # A column has a null, or holds something else.
            return None
        return np.concatenate(parts) if parts[1:] else parts[0]

    def column(self, position: int, reading: Reading) -> ReadColumn:
        cells = self.loaded(position)
        if not len(cells):
            return np.empty(0)
        return to_column(cells, reading, self.notation, self.budget)

    def class_names(self, position: int) -> list[str] | None:
        cells = self.loaded(position)
        if cells.type.id not in DTYPES:
            # Reading the column meets the same fault, and says where it is.
            with suppress(InvalidError):
                return class_names(cells)
        return None

    def summarise(self) -> dict[str, Any]:
        names = self.names[:MOST_COLUMNS]
        columns = self.fetch(dict.fromkeys(range(len(names)), Reading.NAMES)) if names else []
        self.budget.limits.check_numbers(sum(map(len, columns)))
        summaries = summarise_columns(names, columns, self.notation, self.budget)
        samples = [
            sample_of(cells, summary["distinct"], self.notation, self.budget)
            for cells, summary in zip(columns, summaries, strict=True)
        ]
        for summary, sample in zip(summaries, samples, strict=True):
            # Vectors are saved as text and as objects too.
            if sample.numbers is not None and sample.numbers.ndim > 1:
                summary.update(type="list", distinct=0)
                summary.pop("values", None)
        return {
            "count": len(columns[0]) if columns else 0,
            "column_count": len(self.names),
            "columns": summaries,
            "samples": samples,
        }
