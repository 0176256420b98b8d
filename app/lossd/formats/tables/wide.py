"""A table that may have a column for each of many thousand classes."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from lossd.formats.source import Reading
from lossd.formats.tables.buffers import Cells
from lossd.formats.tables.table import Table
from lossd.inputs.flaws import ReadColumn
from lossd.kernel.blocks import Array

Rows = pa.Table | pa.RecordBatch

_FEWEST_TOGETHER = 256


class WideTable(Table):
    """Many columns of floats become arrays in one call, which is far quicker than one for each."""

    _floats: Mapping[int, Array] = {}

    @abstractmethod
    def rows(self, positions: list[int]) -> Rows:
        """The columns at these positions, which are in ascending order."""

    def fetch(self, wanted: Mapping[int, Reading]) -> Sequence[Cells]:
        positions = sorted(wanted)
        columns = dict(zip(positions, self.rows(positions).columns, strict=True))
        return [columns[position] for position in wanted]

    def load(self, wanted: Mapping[int, Reading]) -> None:
        rows = self.rows(positions := sorted(wanted))
        floats = _float_columns(rows)
        self._floats = {positions[at]: array for at, array in floats.items()}
        self._cells = {x: rows.column(at) for at, x in enumerate(positions) if at not in floats}
        self.row_count = rows.num_rows

    def column(self, position: int, reading: Reading) -> ReadColumn:
        is_ready = position in self._floats
        return self._floats[position] if is_ready else super().column(position, reading)

    def class_names(self, position: int) -> list[str] | None:
        return None if position in self._floats else super().class_names(position)


def _float_columns(rows: Rows) -> dict[int, Array]:
    """The columns of the commonest type, if they are many floats with no nulls."""
    if rows.num_columns < _FEWEST_TOGETHER:
        return {}
    ids = np.array([each.id for each in rows.schema.types])
    places = np.flatnonzero(ids == np.bincount(ids).argmax()).tolist()
    if not pa.types.is_floating(rows.schema.field(places[0]).type):
        return {}
    chosen = rows.select(places)
    batches = chosen.to_batches() if isinstance(chosen, pa.Table) else [chosen]
    try:
        parts = [batch.to_tensor(row_major=False).to_numpy().T for batch in batches]
    except pa.ArrowTypeError:  # It has a null.
        return {}
    return dict(zip(places, np.concatenate(parts, axis=1) if parts[1:] else parts[0], strict=True))
