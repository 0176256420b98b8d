"""Say which column and row a value came from, and which columns an answer used."""

import pickle
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from lossd.errors import Path, quote
from lossd.formats.binding.choice import Choice
from lossd.formats.binding.header import Header
from lossd.inputs.origin import ColumnsUsed
from lossd.inputs.roles import Fields

_MOST_UNUSED, _LONGEST_UNUSED_NAME = 20, 200
_LONGEST_KEPT = 1 << 13


@dataclass(frozen=True)
class Places:
    """The origin of a table's values. It holds none of them, so it is cheap to keep or to send."""

    header: Header
    choices: Sequence[Choice]
    fields: Fields
    options: Collection[str]
    """The fields that were given outright."""
    numbers: Mapping[str, float]
    """The fields that were given one number in place of a column."""
    first_row: int = 0

    def __reduce__(self) -> tuple[Any, ...]:
        """Small files share their places, and would spend longer sending them than being read."""
        return _unpickled if len(self._pickled) > _LONGEST_KEPT else _kept, (self._pickled,)

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps([getattr(self, name) for name in self.__match_args__])

    def columns_used(self) -> ColumnsUsed:
        return self._used

    @cached_property
    def _used(self) -> ColumnsUsed:
        if not self.choices:
            return {}
        names = self.header.names
        columns: dict[str, Any] = {}
        for choice in self.choices:
            taken = [names[position] for position in choice.positions]
            if choice.is_matrix or choice.role.models_field or choice.role.has_feature_axis:
                columns.setdefault(choice.field, []).extend(taken)
            else:
                columns[choice.field] = taken[0]
        used = {*choice.positions for choice in self.choices}
        unused = (name[:_LONGEST_UNUSED_NAME] for at, name in enumerate(names) if at not in used)
        return {"columns": columns, "unused": [*islice(unused, _MOST_UNUSED)]}

    def locate(self, path: Path) -> str | None:
        for choice in self.choices:
            if path[: len(choice.path)] == choice.path:
                return self._place_in(choice, path[len(choice.path) :])
        listing, fields = self.header.listing(), self.fields
        if path == ():
            return listing
        forms = [
            f"`{name}`"
            for name, role in fields.items()
            if (role.models_field,) == path and not role.skips_model
        ]
        if forms and not any(choice.role.models_field for choice in self.choices):
            return f"{listing}; name one in {' or '.join(forms)}"
        field = str(path[0])
        if field not in fields or not fields[field].is_column or field in self.options:
            return None
        if field in self.numbers:
            return f"read as a number, for no {self.header.noun} has that name ({listing})"
        return f"{listing}; name one in `{field}`"

    def place(self, position: int, index: Path = ()) -> str:
        name = f"{self.header.noun} {quote(self.header.names[position])}"
        return f"{name}, {self._row(index)}" if index else name

    def _place_in(self, choice: Choice, index: Path) -> str:
        names = self.header.names
        if not choice.is_matrix:
            return self.place(choice.positions[0], index)
        if index and isinstance(index[0], str):
            return self.place(names.index(index[0]), index[1:])
        if len(index) > 1:
            return self.place(choice.positions[int(index[-1])], index[:-1])
        first, last = (quote(names[choice.positions[at]]) for at in (0, -1))
        span = f"{self.header.noun}s {first} to {last}"
        return f"{span}, {self._row(index)}" if index else span

    def _row(self, index: Path) -> str:
        """Rows count from 1, without the header or blank lines; anything else, as indices do."""
        first = self.first_row + int(index[0])
        if self.header.noun == "array":
            return f"index {[first, *index[1:]]}"
        row = f"data row {first + 1}"
        return f"{row}, item {list(index[1:])}" if index[1:] else row


def _unpickled(pickled: bytes) -> Places:
    return Places(*pickle.loads(pickled))


@lru_cache(maxsize=128)
def _kept(pickled: bytes) -> Places:
    return _unpickled(pickled)
