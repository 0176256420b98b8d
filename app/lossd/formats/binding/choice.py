"""The columns that fill one field."""

from collections.abc import Sequence
from typing import NamedTuple

from lossd.errors import Path
from lossd.formats.source import Reading
from lossd.inputs.roles import Fields, Kind, Role, field_of


class Choice(NamedTuple):
    field: str
    role: Role
    text: str
    """The name or pattern that chose the columns."""
    path: Path
    """Where the request holds their values."""
    positions: Sequence[int]
    is_matrix: bool = False
    """Whether the columns stand side by side, along a last axis."""
    stems: Sequence[str] = ()
    """For a pattern of classes, what `*` stands for in each column's name."""
    reading: Reading = Reading.NUMBERS

    def keeping(self, places: Sequence[int]) -> Choice:
        """A pattern's choice with only the columns at these places in it, in this order."""
        return self._replace(
            positions=[self.positions[at] for at in places], stems=[self.stems[at] for at in places]
        )


def classes_field(choices: Sequence[Choice], fields: Fields) -> str | None:
    """The field that takes what `*` stands for in the patterns, if any does."""
    field = field_of(Kind.CLASSES, fields)
    return None if field and fields[field].is_of_labels and has_one_label(choices) else field


def has_one_label(choices: Sequence[Choice]) -> bool:
    return any(choice.role.kind is Kind.LABELS and not choice.is_matrix for choice in choices)
