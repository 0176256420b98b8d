"""The columns among a request's values: the arrays that have a row for each record."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from lossd.inputs.flaws import Flawed, ReadColumn, values_of
from lossd.inputs.names import Names
from lossd.inputs.ragged import Ragged
from lossd.inputs.roles import Kind
from lossd.library.call import keywords_of
from lossd.operations.operation import Operation

COLUMN_TYPES = (np.ndarray, Names, Ragged, Flawed)


class Columns:
    def __init__(self, values: Mapping[str, Any], operation: type[Operation]) -> None:
        fields = keywords_of(operation)
        self.by_field = {
            name: value
            for name, value in values.items()
            if name in fields and (fields[name].is_column or fields[name].kind is Kind.OBJECT)
        }
        self._all = list(_leaves(self.by_field))

    @property
    def lengths(self) -> set[int]:
        return {column.shape[0] for column in self._all if column.shape}

    @property
    def row_count(self) -> int:
        return max(self.lengths, default=0)

    @property
    def byte_count(self) -> int:
        """About how much memory they take."""
        total = 0
        for column in map(values_of, self._all):
            flat = column.values if isinstance(column, Ragged) else column
            total += flat.nbytes if isinstance(flat, np.ndarray) else 8 * flat.size
        return total


def _leaves(values: Mapping[str, Any]) -> Iterator[ReadColumn]:
    for value in values.values():
        if isinstance(value, COLUMN_TYPES):
            yield value
        elif isinstance(value, dict):
            yield from _leaves(value)
