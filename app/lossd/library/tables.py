"""Recognise a table in memory, and fill a request's fields from it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lossd.errors import InvalidError, UnsupportedError
from lossd.formats.binding.binder import bind_batches
from lossd.formats.document import Document, Selection
from lossd.formats.files import Binder
from lossd.formats.saved import bind_saved
from lossd.formats.source import Source
from lossd.inputs.roles import Fields, Kind, field_of
from lossd.library.arrays import is_array, is_instance
from lossd.library.call import keywords_of
from lossd.library.keywords import select
from lossd.operations.operation import Operation
lazy from lossd.library.frames import Arrays, Frame

_LIST_OPTIONS = frozenset({Kind.CLASSES, Kind.KEYWORDS, Kind.NUMBER_LIST})


def is_table(table: Any, operation: type[Operation]) -> bool:
    """Whether it is one table in memory, and not several or one on disk."""
    if field_of(Kind.SAVED, operation.file_fields()):
        first = table[0] if isinstance(table, list) and table else table
        return isinstance(first, Mapping) or hasattr(first, "model_dump")
    return _as_frame(table) is not None


def read_table(
    table: Any, selection: Selection, operation: type[Operation], binder: Binder = bind_batches
) -> Document:
    fields = operation.file_fields()
    if field_of(Kind.SAVED, fields):
        return bind_saved(table, selection, fields)
    if isinstance(table, Mapping):
        table, selection = _without_keywords(table, selection, keywords_of(operation))
    if is_instance(table, "polars", "LazyFrame"):
        table = table.collect()
    if (frame := _as_frame(table)) is None:
        raise UnsupportedError(
            "A table is a pandas, Polars or Arrow frame, a mapping of arrays or a path, not "
            f"{type(table).__name__}. An array goes by keyword, as in `labels=y`, and only an "
            "evaluation reads several tables or a Dask frame."
        )
    (document,) = binder([frame], selection, fields)
    return document


def _without_keywords(
    table: Mapping[Any, Any], selection: Selection, fields: Fields
) -> tuple[Mapping[Any, Any], Selection]:
    """A mapping may be shaped like a request, with models and options among its arrays."""
    keywords = {
        name: table[name]
        for name in table
        if name in fields and (fields[name].kind in _LIST_OPTIONS or not is_array(table[name]))
    }
    if not keywords:
        return table, selection
    options, columns = select(keywords, fields, has_table=True)
    for name in options.keys() & selection.options.keys():
        raise InvalidError("is given both as a keyword and in the mapping", name)
    rest = {name: table[name] for name in table if name not in keywords}
    return rest, Selection({**options, **selection.options}, columns + selection.columns)


def _as_frame(table: Any) -> Source | None:
    if isinstance(table, Mapping):
        return Arrays(table)
    if is_instance(table, "pandas", "DataFrame"):
        # A named index is a column too, as it is once the frame is saved.
        levels = [name for name in table.index.names if name is not None and name not in table]
        columns = table.shape[1]
        return Frame(
            [*table.columns, *levels],
            lambda at: (
                table.iloc[:, at]
                if at < columns
                else table.index.get_level_values(levels[at - columns])
            ),
        )
    if is_instance(table, "polars", "DataFrame"):
        return Frame(table.columns, table.to_series)
    if is_instance(table, "pyarrow", "Table", "RecordBatch"):
        return Frame(table.schema.names, table.column)
    if isinstance(table, np.ndarray) and table.dtype.names:
        return Arrays({name: table[name] for name in table.dtype.names})
    if isinstance(table, list) and table and _is_record(table[0]):
        if not all(isinstance(record, Mapping) for record in table):
            return None
        keys = list(dict.fromkeys(*row for row in table))
        return Frame(keys, lambda at: [record.get(keys[at]) for record in table])
    return None


def _is_record(item: Any) -> bool:
    """Whether it is one row of a table. A batch of rows holds arrays, or else only lists."""
    if not isinstance(item, Mapping):
        return False
    cells = [cell for cell in item.values() if not isinstance(cell, list)]
    return bool(cells) and not any(is_array(cell) or isinstance(cell, Mapping) for cell in cells)
