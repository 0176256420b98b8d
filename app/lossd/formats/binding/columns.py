"""Read the columns of a choice, each once, and say where a fault lies."""

from typing import cast

import numpy as np

from lossd.errors import InvalidError
from lossd.formats.binding.choice import Choice
from lossd.formats.binding.places import Places
from lossd.formats.source import Budget, Reading, Source
from lossd.inputs.flaws import Flawed, ReadColumn, index_of, rectangular, side_by_side, values_of
from lossd.inputs.names import Column, Names, taken
from lossd.inputs.ragged import Ragged
from lossd.kernel.blocks import Array
lazy from lossd.formats.tables.utf8 import first_unreadable, not_text


class ColumnReader:
    __slots__ = ("_budget", "_matrices", "_read", "places", "source")

    def __init__(self, source: Source, places: Places, budget: Budget) -> None:
        self.source, self.places, self._budget = source, places, budget
        self._read: dict[tuple[int, Reading], ReadColumn] = {}
        self._matrices: dict[tuple[int, ...], Array | None] = {}

    def matrix(self, choice: Choice) -> Array | None:
        """All of the choice's columns, where the source can give them in one step."""
        if (key := tuple(choice.positions)) not in self._matrices:
            self._matrices[key] = self.source.matrix(key)
        return self._matrices[key]

    def read(self, choice: Choice, at: int, reading: Reading | None = None) -> ReadColumn:
        """One of the choice's columns."""
        key = choice.positions[at], reading or choice.reading
        if key not in self._read:
            self._read[key] = self._column(choice, at, key[1])
        return self._read[key]

    def _column(self, choice: Choice, at: int, reading: Reading) -> ReadColumn:
        try:
            return self.source.column(choice.positions[at], reading)
        except InvalidError as error:
            index = (*error.path, at) if choice.is_matrix and error.path else error.path
            place = self.places.place(choice.positions[at], error.path)
            raise InvalidError(f"{place}: {error}", *choice.path, *index) from None

    def value(self, choice: Choice) -> ReadColumn | dict[str, ReadColumn]:
        """All of the choice's columns, as its field takes them."""
        if not choice.is_matrix:
            column = self._take(choice, 0)
            if choice.role.has_class_axis:
                self._check_class_axis(choice, column)
            return column
        if not choice.role.keeps_names and (matrix := self.matrix(choice)) is not None:
            self._budget.spend_numbers(matrix.size)
            return matrix
        columns = [self._take(choice, at) for at in range(len(choice.positions))]
        if choice.role.keeps_names:
            names = [self.source.names[position] for position in choice.positions]
            return dict(zip(names, columns, strict=True))
        try:
            return side_by_side(columns)
        except InvalidError as error:
            raise InvalidError(str(error), *choice.path, *error.path) from None

    def reordered(self, choice: Choice, order: list[int]) -> ReadColumn:
        """A column of rows, with each row's values in another order."""
        column = rectangular(cast(ReadColumn, self.value(choice)))
        positions = np.arange(column.size).reshape(column.shape)[..., order]
        values, flat = taken(cast(Column, values_of(column)), positions), positions.ravel()
        if not isinstance(column, Flawed):
            return values
        flags, describe = (column.is_flawed[flat], column.is_missing[flat]), column.describe
        return Flawed(values, *flags, lambda at: describe(flat.item(at)), column.is_flawed_row)

    def _take(self, choice: Choice, at: int) -> ReadColumn:
        """A column that is used, and is not kept here any longer."""
        position = choice.positions[at]
        column = self._read.pop((position, choice.reading), None) if self._read else None
        if column is None:
            column = self._column(choice, at, choice.reading)
        if self.source.has_bad_bytes:
            self._check_encoding(position, column)
        self._budget.spend_numbers(column.size)
        return column

    def _check_encoding(self, position: int, column: ReadColumn) -> None:
        values = values_of(column)
        names = values.values if isinstance(values, Ragged) else values
        if isinstance(names, Names) and (at := first_unreadable(names.texts)) is not None:
            index = values.index_of(at) if isinstance(values, Ragged) else index_of(at, names.shape)
            raise not_text(f"at {self.places.place(position, index)}")

    def _check_class_axis(self, choice: Choice, column: ReadColumn) -> None:
        """A table's rows are records, so one column must not pass for one record's classes."""
        is_flat = len(column.shape) == 1 and not isinstance(values_of(column), Ragged)
        if self.source.noun == "column" and is_flat and column.size:
            raise InvalidError(
                f"{self.places.place(choice.positions[0])} has one score a row; give each class a "
                "column by a pattern such as `p_*`, or use the binary operation",
                *choice.path,
            )
