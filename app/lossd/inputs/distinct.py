"""Labels as names, so that each name is examined once however many records have it."""

from typing import cast

import numpy as np

from lossd.errors import InvalidError
from lossd.inputs.flaws import Flawed, index_of, missing_in, settled, spread, with_flaws
from lossd.inputs.names import Column, Names, factorize, name_at
from lossd.kernel.blocks import Array


class DistinctLabels:
    """The distinct names of the labels that count, in order of first appearance."""

    def __init__(self, labels: Column | Flawed, field: str, counted: Array | None) -> None:
        if (is_missing := missing_in(labels)) is not None:
            labels = with_flaws(labels, is_missing, lambda _: "NaN is not a name", is_missing)
        column = settled(labels, counted, field)
        self._field, self._shape = field, column.shape
        self._codes, self._names = factorize(column)
        self._counted = None if counted is None else spread(counted, column)
        self._used = np.arange(self._names.size)
        if self._counted is not None:
            self._used = cast(Array, factorize(self._codes[self._counted])[1])
        # Only JSON's strings are matched exactly. People type files, and a number has no spelling.
        self.is_loose = not isinstance(column, Names) or column.from_file

    def __len__(self) -> int:
        return self._used.size

    def name(self, at: int) -> str:
        return name_at(self._names, self._used.item(at))

    def refusal(self, at: int, detail: str) -> InvalidError:
        """For the first label that has a name."""
        has_name = self._codes == self._used[at]
        first = (has_name if self._counted is None else has_name & self._counted).argmax()
        return InvalidError(detail, self._field, *index_of(int(first), self._shape))

    def mapped(self, values: Array) -> Array:
        """Each label's value, given each name's."""
        table = np.zeros(self._names.size, values.dtype)
        table[self._used] = values
        return table.take(self._codes).reshape(self._shape)
