"""What a reader must know of a request's fields, without knowing their names or their rules.

A field declares its `Role` in its annotation. Where there are several, the outermost holds.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from enum import IntEnum, auto

from lossd.errors import InvalidError


class Kind(IntEnum):
    NUMBERS = auto()
    """An array of numbers; in a table, a column."""
    LABELS = auto()
    """An array of numbers, booleans or names; in a table, a column."""
    NAMES = auto()
    """An array of names; in a table, a column that stays text."""
    IDS = auto()
    """Names that keep their spaces, as a token must."""
    TABLE = auto()
    """A summary of the whole table."""
    NUMBER = auto()
    NUMBER_LIST = auto()
    TEXT = auto()
    KEYWORDS = auto()
    """A list of fixed words, which a query may join with commas."""
    CLASS = auto()
    """The name of one class. With it, labels are names."""
    CLASSES = auto()
    """The name of every class, in order. With it, labels are names."""
    FLAG = auto()
    OBJECT = auto()


NAME_KINDS = frozenset({Kind.NAMES, Kind.IDS})
COLUMN_KINDS = frozenset({Kind.NUMBERS, Kind.LABELS, *NAME_KINDS})


@dataclass(frozen=True, eq=False, slots=True)
class Role:
    kind: Kind
    form_of: str = ""
    """The model output that this is one form of, as logits and probabilities are of scores.
    Where a caller names a column for one form, the others take none by default."""
    has_class_axis: bool = False
    """Whether a table must give it a row of classes for each record."""
    models_field: str = ""
    """If set, each column that is named adds a model, under that field of the request."""
    takes_own_column: bool = True
    """Whether a column of the field's own name fills it unasked."""

    @property
    def is_column(self) -> bool:
        return self.kind in COLUMN_KINDS


Fields = Mapping[str, Role]


def field_of(kind: Kind, fields: Fields) -> str | None:
    return next((name for name, role in fields.items() if role.kind is kind), None)


def unknown_field(name: str, fields: Fields) -> InvalidError:
    near = get_close_matches(name[:64].lower(), fields, n=1)
    hint = f"did you mean `{near[0]}`? " if near else ""
    return InvalidError(f"is not a field here; {hint}the fields are {', '.join(fields)}", name)
