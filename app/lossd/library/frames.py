"""Tables in memory, as the binder reads them. Only the columns that it takes are converted."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from lossd.formats.source import Reading
from lossd.formats.tables.buffers import Cells
from lossd.formats.tables.table import Table
from lossd.inputs.flaws import ReadColumn
from lossd.library.arrays import to_arrow, to_column
from lossd.limits import UNLIMITED


class Frame(Table):
    """Its columns are read just as they would be from a Parquet file."""

    def __init__(self, names: Iterable[Any], get: Callable[[int], Any]) -> None:
        super().__init__([str(name) for name in names], UNLIMITED)
        self._get = get

    def fetch(self, wanted: Mapping[int, Reading]) -> Sequence[Cells]:
        return [to_arrow(self._get(position)) for position in wanted]


class Arrays(Frame):
    """A mapping's arrays, which are read as keywords are. Arrow could not hold them all."""

    def __init__(self, arrays: Mapping[Any, Any]) -> None:
        keys = list(arrays)
        super().__init__(keys, lambda at: arrays[keys[at]])

    def load(self, wanted: Mapping[int, Reading]) -> None:
        pass

    def column(self, position: int, reading: Reading) -> ReadColumn:
        return to_column(self._get(position), reading)

    def class_names(self, position: int) -> None:
        return None
