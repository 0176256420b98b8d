"""What Parquet and Arrow share: typed columns that come in batches, read whole or in stretches."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from lossd.formats.batches import Cutting, batch_rows, is_whole
from lossd.formats.source import Budget, Reading, Source
from lossd.formats.tables.abridged import abridged
from lossd.formats.tables.buffers import DTYPES, Cells
from lossd.formats.tables.integrity import refusing_faults, validate
from lossd.formats.tables.readable import is_extension, readable
from lossd.formats.tables.table import Rows, Table
from lossd.limits import UNLIMITED, Limits

# A summary keeps little of a long text, so the bytes that it passes through limit only its time.
_SUMMARY_ROOM = 16


class Scan(ABC):
    format_name: str
    schema: pa.Schema
    share_read = 0.0
    """How far `batches` has come, from 0 to 1."""

    @abstractmethod
    def batches(self, positions: list[int], limits: Limits) -> Iterator[pa.RecordBatch]:
        """The columns at these positions, which are in ascending order."""

    @abstractmethod
    def has_rows(self) -> bool: ...


class _TypedTable(Table):
    """Its columns stay in one table, as a Python object for each of many thousand is slow."""

    @abstractmethod
    def rows(self, positions: list[int]) -> Rows:
        """The columns at these positions, which are in ascending order."""

    def fetch(self, wanted: Mapping[int, Reading]) -> Sequence[Cells]:
        self.load(wanted)
        return [*map(self.loaded, wanted)]

    def load(self, wanted: Mapping[int, Reading]) -> None:
        self._rows = self.rows(positions := sorted(wanted))
        self._places = {position: at for at, position in enumerate(positions)}
        self.row_count = self._rows.num_rows

    def loaded(self, position: int) -> Cells:
        return self._rows.column(self._places[position])

    def loaded_together(self, positions: Sequence[int]) -> Rows:
        return self._rows.select([self._places[position] for position in positions])


class Whole(_TypedTable):
    """All of a file's rows."""

    def __init__(self, scan: Scan, limits: Limits) -> None:
        with refusing_faults(scan.format_name):
            super().__init__(scan.schema.names, limits)
        self._scan, self._is_for_summary = scan, False

    def summarise(self) -> dict[str, Any]:
        self._is_for_summary = True
        return super().summarise()

    def rows(self, positions: list[int]) -> Rows:
        limits = self.budget.limits
        if self._is_for_summary:
            limits = replace(limits, body_bytes=limits.body_bytes * _SUMMARY_ROOM)
        batches = _checked(self._scan, positions, limits, is_for_summary=self._is_for_summary)
        return _joined([*batches], positions)


class _Opening(Whole):
    """A file's first stretch of rows. The columns that it is asked for are those of the rest."""

    positions: Sequence[int] = ()
    rest: Iterator[tuple[pa.Table, float]] = iter(())

    def rows(self, positions: list[int]) -> Rows:
        self.rest = _stretches(self._scan, positions)
        table, _ = next(self.rest, None) or (_joined([], positions), 0)
        self.positions = positions
        return table


class _Stretch(_TypedTable):
    def __init__(self, opening: _Opening, table: pa.Table, first_row: int) -> None:
        super().__init__(opening.names, UNLIMITED)
        self._held, self._table, self.first_row = opening.positions, table, first_row

    def rows(self, positions: list[int]) -> Rows:
        places = {position: at for at, position in enumerate(self._held)}
        return self._table.select([places[position] for position in positions])


def scan_blocks(scan: Scan, cutting: Cutting) -> Iterator[Source]:
    """Each source must be bound before the next is asked for."""
    if not scan.has_rows():
        return
    opening = _Opening(scan, UNLIMITED)
    yield opening
    row = opening.row_count
    for table, share in opening.rest:
        cutting.reached(share)
        yield _Stretch(opening, table, row)
        row += table.num_rows


def _checked(
    scan: Scan, positions: list[int], limits: Limits, *, is_for_summary: bool = False
) -> Iterator[pa.RecordBatch]:
    budget = Budget(limits)
    with refusing_faults(scan.format_name):
        # Plain numbers cannot be malformed, and a wide file has no time to spare for each.
        types = scan.schema.types
        fields = [
            (at, scan.schema.field(position))
            for at, position in enumerate(positions)
            if not pa.types.is_floating(types[position])
        ]
        others = [(at, x) for at, x in fields if x.type.id not in DTYPES or is_extension(x)]
        for batch in scan.batches(positions, limits):
            batch.validate()
            budget.spend_numbers(batch.num_rows * (len(positions) - len(others)))
            changed = {}
            for at, field in others:
                validate(stored := batch.column(at), budget)
                array = readable(abridged(stored) if is_for_summary else stored, field)
                if array is not stored:
                    changed[at] = array
            if batch.num_rows:
                yield _with_columns(batch, changed) if changed else batch


def _with_columns(batch: pa.RecordBatch, changed: dict[int, Cells]) -> pa.RecordBatch:
    columns = [changed.get(at, array) for at, array in enumerate(batch.columns)]
    return pa.RecordBatch.from_arrays(columns, batch.schema.names)


def _stretches(scan: Scan, positions: list[int]) -> Iterator[tuple[pa.Table, float]]:
    """The rows in stretches of a good size to score, each with the share of the file before it."""
    pending: list[pa.RecordBatch] = []
    rows = size = 0
    share, is_large = 0.0, False
    for batch in _checked(scan, positions, UNLIMITED):
        pending.append(batch)
        rows, size = rows + batch.num_rows, size + _own_bytes(batch)
        is_large = is_large or not is_whole(rows, size)
        if is_large and (count := rows // batch_rows(rows, size)):
            table, step = pa.Table.from_batches(pending), -(-rows // count)
            for start in range(0, rows, step):
                yield table.slice(start, step), share + (scan.share_read - share) * start / rows
            pending, rows, size, share = [], 0, 0, scan.share_read
    if pending:
        yield pa.Table.from_batches(pending), share


def _own_bytes(batch: pa.RecordBatch) -> int:
    """Its size, less that of the dictionaries that it may share with other batches."""
    types = enumerate(batch.schema.types)
    coded: list[Cells] = [batch.column(at) for at, x in types if isinstance(x, pa.DictionaryType)]
    return batch.nbytes - sum(int(array.dictionary.nbytes) for array in coded)


def _joined(batches: list[pa.RecordBatch], positions: list[int]) -> Rows:
    if batches:
        return pa.Table.from_batches(batches) if batches[1:] else batches[0]
    return pa.Table.from_arrays([pa.nulls(0)] * len(positions), [""] * len(positions))
