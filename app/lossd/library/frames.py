"""Tables in memory, as the binder reads them. Only the columns that it takes are converted."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from lossd.errors import Path
from lossd.formats.source import Reading, Source
from lossd.inputs.names import Column
from lossd.library.arrays import is_instance, to_arrow, to_column, to_python
from lossd.limits import UNLIMITED


class Frame(Source):
    def __init__(self, names: Sequence[Any], get: Callable[[int], Any]) -> None:
        self.names, self._get = [str(name) for name in names], get

    def column(self, position: int, reading: Reading) -> Column:
        return to_column(self._get(position), reading)

    def place(self, index: Path) -> str:
        from lossd.formats.tables.table import data_row

        return data_row(index)

    def summarise(self) -> dict[str, Any]:
        from lossd.formats.tables.table import Table

        get = self._get

        class InArrow(Table):
            def fetch(self, wanted: Mapping[int, Reading]) -> Sequence[Any]:
                return [to_arrow(to_python(get(position))) for position in wanted]

        return InArrow(self.names, UNLIMITED).summarise()


def as_frame(table: Any) -> Frame | None:
    """None for what is not one table in memory."""
    if isinstance(table, Mapping):
        keys = list(table)
        return Frame(keys, lambda at: table[keys[at]])
    if is_instance(table, "pandas", "DataFrame"):
        # A named index is a column too, as it is once the frame is saved.
        if any(name is not None and name not in table for name in table.index.names):
            table = table.reset_index(allow_duplicates=True)
        return Frame(table.columns, lambda at: table.iloc[:, at])
    if is_instance(table, "polars", "DataFrame"):
        return Frame(table.columns, table.to_series)
    if is_instance(table, "pyarrow", "Table", "RecordBatch"):
        return Frame(table.schema.names, table.column)
    if isinstance(table, np.ndarray) and table.dtype.names:
        return as_frame({name: table[name] for name in table.dtype.names})
    return None
