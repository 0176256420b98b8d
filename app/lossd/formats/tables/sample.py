"""Read a few rows of a column, as an operation would read them."""

from contextlib import suppress

import numpy as np
import pyarrow as pa

from lossd.errors import InvalidError
from lossd.formats.source import Budget, Reading
from lossd.formats.tables.buffers import Cells, chunks_of
from lossd.formats.tables.cells import is_list, to_column
from lossd.formats.tables.text import Notation
from lossd.formats.tables.vectors import class_names
from lossd.inputs.flaws import Flawed, ReadColumn, values_of
from lossd.inputs.names import factorize, name_at
from lossd.inputs.ragged import Ragged
from lossd.inputs.samples import ColumnSample
from lossd.kernel.blocks import Floats

_RUNS, _RUN_ROWS, _LIST_RUN_ROWS = 8, 64, 4
_MOST_CLASSES = 2_000
_LONGEST_NAME = 80


def sample_of(cells: Cells, distinct: int, notation: Notation, budget: Budget) -> ColumnSample:
    rows = _some_rows(
        cells,
        _LIST_RUN_ROWS if pa.types.is_nested(cells.type) or is_list(cells.type) else _RUN_ROWS,
    )
    sample = ColumnSample()
    with suppress(InvalidError):
        if 0 < distinct <= _MOST_CLASSES:
            sample = ColumnSample(names=_names(to_column(rows, Reading.NAMES, notation, budget)))
        numbers = _numbers(to_column(rows, Reading.NUMBERS, notation, budget))
        sample = sample._replace(numbers=numbers, classes=class_names(rows) or ())
    return sample


def _some_rows(cells: Cells, run_rows: int) -> Cells:
    """Runs of rows from all over the column, which may be sorted."""
    step = max(len(cells) // _RUNS, run_rows)
    runs = (cells.slice(start, run_rows) for start in range(0, len(cells), step))
    return pa.chunked_array([*chunks_of(run) for run in runs], cells.type)


def _names(column: ReadColumn) -> list[str]:
    if isinstance(values := values_of(column), Ragged):
        return []
    codes, distinct = factorize(values)
    words = [name_at(distinct, at)[:_LONGEST_NAME] for at in range(distinct.size)]
    names = np.array(words, object)[codes]
    if isinstance(column, Flawed):
        names[column.is_flawed] = ""
    return list(names)


def _numbers(column: ReadColumn) -> Floats | None:
    values = values_of(column)
    flat = values.values if isinstance(values, Ragged) else values
    if not isinstance(flat, np.ndarray) or not flat.size:
        return None
    numbers = flat.astype(np.float64, order="C")
    bad = 0
    if isinstance(column, Flawed):
        numbers.flat[column.is_flawed] = np.nan
        bad = int(np.count_nonzero(column.is_flawed & ~column.is_missing))
    if np.count_nonzero(~np.isnan(numbers)) < max(bad, 1):
        return None
    # Lists of unequal length have no rows in common, and are given as one.
    return numbers[None] if isinstance(values, Ragged) else numbers
