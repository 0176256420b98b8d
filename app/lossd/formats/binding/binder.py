"""Read the columns that a plan chose, and remember where each value came from."""

from typing import Any

import numpy as np

from lossd.errors import InvalidError, Path, quote
from lossd.formats.binding.plan import Choice, make_plan
from lossd.formats.document import Document, Selection
from lossd.formats.source import Budget, Reading, Source
from lossd.inputs.names import Column, Names, factorize, folded, name_at
from lossd.inputs.origin import ColumnsUsed
from lossd.inputs.roles import Fields, Kind, field_of
from lossd.limits import Limits


def bind(source: Source, selection: Selection, fields: Fields, limits: Limits) -> Document:
    binding = _Binding(source, selection, fields)
    return Document(binding.values(Budget(limits)), binding)


class _Binding:
    __slots__ = ("_fields", "_options", "_plan", "_source")

    def __init__(self, source: Source, selection: Selection, fields: Fields) -> None:
        self._source, self._options, self._fields = source, selection.options, fields
        self._plan = make_plan(selection, fields, source)

    def values(self, budget: Budget) -> dict[str, Any]:
        plan, values = self._plan, {**self._options, **self._plan.options}
        if table_field := field_of(Kind.TABLE, self._fields):
            return values | {table_field: self._source.summarise()}
        if plan.wanted:
            self._source.load(plan.wanted)
        # This goes first: a column that is no class is better named so than as bad numbers.
        if plan.guessed_classes:
            self._check_guessed_classes()
        for choice in plan.choices:
            columns = []
            for at in range(len(choice.positions)):
                columns.append(self._read_one(choice, at, choice.reading))
                budget.spend_numbers(columns[-1].size)
            column = _side_by_side(columns, choice) if choice.is_matrix else columns[0]
            self._check_class_axis(choice, column)
            if choice.role.models_field:
                values.setdefault(choice.role.models_field, {})[choice.text] = {
                    choice.field: column
                }
            else:
                values[choice.field] = column
        return values

    def _read_one(self, choice: Choice, at: int, reading: Reading) -> Column:
        try:
            return self._source.column(choice.positions[at], reading)
        except InvalidError as error:
            index = (*error.path, at) if choice.is_matrix and error.path else error.path
            place = self._place(choice.positions[at], error.path)
            raise InvalidError(f"{place}: {error}", *choice.path, *index) from None

    def _check_class_axis(self, choice: Choice, column: Column) -> None:
        """A table's rows are records, so one column must not pass for one record's classes."""
        if choice.role.has_class_axis and self._source.noun == "column" and len(column.shape) == 1:
            raise InvalidError(
                f"{self._place(choice.positions[0], ())} has one score a row; give each class a "
                "column by a pattern such as `p_*`, or use the binary operation",
                *choice.path,
            )

    def _check_guessed_classes(self) -> None:
        """A left-over column that no label names is as likely a weight or an id as a class."""
        for choice in self._plan.choices:
            if choice.role.kind is not Kind.LABELS or choice.is_matrix:
                continue
            labels = self._read_one(choice, 0, Reading.NAMES)
            classes, distinct = self._plan.guessed_classes, factorize(labels)[1]
            # With more labels than classes, the schema names one that has no column.
            if len(labels.shape) > 1 or distinct.size > 4 * len(classes):
                return
            seen = {folded(name_at(distinct, at)) for at in range(distinct.size)}
            for name in classes:
                if folded(name) not in seen:
                    raise InvalidError(
                        f"`*` takes the {self._source.noun} {quote(name)}, which matches no label; "
                        "if it is a weight, name it in `weights`, or else list the `classes`",
                        field_of(Kind.CLASSES, self._fields) or choice.field,
                    )

    def columns_used(self) -> ColumnsUsed:
        return self._plan.used

    def locate(self, path: Path) -> str | None:
        for choice in self._plan.choices:
            if path[: len(choice.path)] == choice.path:
                return self._place_in(choice, path[len(choice.path) :])
        listing = self._plan.header.listing()
        if path == ():
            return listing
        forms = [f"`{name}`" for name, role in self._fields.items() if (role.models_field,) == path]
        if forms and not any(choice.role.models_field for choice in self._plan.choices):
            return f"{listing}; name one in {' or '.join(forms)}"
        field = str(path[0])
        if field not in self._fields or not self._fields[field].is_column or field in self._options:
            return None
        if field in self._plan.options:
            return f"read as a number, for no {self._source.noun} has that name ({listing})"
        return f"{listing}; name the one for `{field}` in the query"

    def _place_in(self, choice: Choice, index: Path) -> str:
        if not choice.is_matrix:
            return self._place(choice.positions[0], index)
        if len(index) > 1:
            return self._place(choice.positions[int(index[-1])], index[:-1])
        first, last = (quote(self._source.names[choice.positions[at]]) for at in (0, -1))
        span = f"{self._source.noun}s {first} to {last}"
        return f"{span}, {self._source.place(index)}" if index else span

    def _place(self, position: int, index: Path) -> str:
        name = f"{self._source.noun} {quote(self._source.names[position])}"
        return f"{name}, {self._source.place(index)}" if index else name


def _side_by_side(columns: list[Column], choice: Choice) -> Column:
    if len({(type(column), column.shape) for column in columns}) > 1:
        raise InvalidError("takes columns that differ in shape or in type", *choice.path)
    arrays = [column for column in columns if not isinstance(column, Names)]
    if arrays:
        return np.stack(arrays, axis=-1)
    from lossd.formats.tables.text import interleaved

    return interleaved([column for column in columns if isinstance(column, Names)])
