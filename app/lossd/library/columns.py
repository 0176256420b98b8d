"""The columns among a request's values: the arrays that have a row for each record."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from lossd.inputs.flaws import Flawed, ReadColumn
from lossd.inputs.names import Names
from lossd.inputs.ragged import Ragged
from lossd.inputs.roles import Kind, field_of
from lossd.library.call import keywords_of
from lossd.operations.operation import Operation

COLUMN_TYPES = (np.ndarray, Names, Ragged, Flawed, list)
"""A list holds a model's saved answers."""

_OF_MODELS = (Kind.OBJECT, Kind.SAVED)
_SAVED_ANSWER_BYTES = 1 << 16


class Columns:
    def __init__(self, values: Mapping[str, Any], operation: type[Operation]) -> None:
        fields = keywords_of(operation)
        self.by_field = {
            name: value
            for name, value in values.items()
            if name in fields and (fields[name].is_column or fields[name].kind in _OF_MODELS)
        }
        self._saved = field_of(Kind.SAVED, fields)
        # A lone saved answer is a dict, and the lists inside it are no columns.
        self._all = list(_leaves(self.by_field, 1 if self._saved else 2))

    @property
    def lengths(self) -> set[int]:
        shapes = ((len(each),) if isinstance(each, list) else each.shape for each in self._all)
        return {shape[0] for shape in shapes if shape}

    @property
    def are_even(self) -> bool:
        """Whether they can be cut alike. Shards could hide the fault of a column that is short."""
        saved = self.by_field.get(self._saved or "", {})
        has_lone_answer = isinstance(saved, dict) and not all(
            type(x) is list for x in saved.values()
        )
        return len(self.lengths) == 1 and not has_lone_answer

    @property
    def row_count(self) -> int:
        return max(self.lengths, default=0)

    @property
    def byte_count(self) -> int:
        """About how much memory they take."""
        return max(sum(map(_byte_count, self._all)), self.row_count)


def _byte_count(column: ReadColumn | list[Any]) -> int:
    if isinstance(column, Flawed | Ragged):
        return _byte_count(column.values)
    if isinstance(column, list):
        return _SAVED_ANSWER_BYTES * len(column)
    return column.nbytes if isinstance(column, np.ndarray) else 8 * column.size


def _leaves(values: Mapping[str, Any], depth: int) -> Iterator[ReadColumn | list[Any]]:
    for value in values.values():
        if isinstance(value, COLUMN_TYPES):
            yield value
        elif isinstance(value, dict) and depth:
            yield from _leaves(value, depth - 1)
