"""Cut a request's columns along their first axis."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lossd.inputs.documents import Continued
from lossd.inputs.flaws import Flawed, ReadColumn
from lossd.inputs.names import Names, taken
from lossd.inputs.ragged import Ragged
from lossd.library.columns import COLUMN_TYPES


def rows_of(values: Mapping[str, Any], start: int, stop: int) -> dict[str, Any]:
    shard = dict(values)
    for name, value in values.items():
        if isinstance(value, COLUMN_TYPES):
            shard[name] = _rows(value, start, stop)
        elif isinstance(value, dict):
            shard[name] = rows_of(value, start, stop)
    return shard


def _rows(column: Any, start: int, stop: int) -> Any:
    if column is None or isinstance(column, np.ndarray | list):
        return column if column is None else column[start:stop]
    flat = _flat_span(column, start, stop)
    if isinstance(column, Names):
        part: Any = taken(column, np.arange(flat.start, flat.stop).reshape(-1, *column.shape[1:]))
        first_text = column.first_text - flat.start
        first_text = first_text if 0 <= first_text < part.size else 0
        return Names(part.texts, part.shape, column.from_file, first_text)
    if isinstance(column, Ragged):
        values = _rows(column.values, flat.start, flat.stop)
        return Ragged(values, column.lengths[start:stop], _rows(column.is_null, start, stop))
    values = _rows(column.values, start, stop)
    if not column.is_flawed[flat].any():
        return values
    return (Continued if start else type(column))(
        values,
        column.is_flawed[flat],
        column.is_missing[flat],
        lambda at: column.describe(at + flat.start),
        _rows(column.is_flawed_row, start, stop),
    )


def _flat_span(column: ReadColumn, start: int, stop: int) -> slice:
    """Where some rows' values lie, when all are laid end to end."""
    values = column.values if isinstance(column, Flawed) else column
    if isinstance(values, Ragged):
        return slice(int(values.lengths[:start].sum()), int(values.lengths[:stop].sum()))
    width = values.size // values.shape[0]
    return slice(start * width, stop * width)
