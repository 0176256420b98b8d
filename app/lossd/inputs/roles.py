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
    """Named numbers, which a query sets one at a time, as in `prior.std=1`."""
    SAVED = auto()
    """JSON in another program's layout, by model. It is handed over as it was decoded."""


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
    sums_to_one: bool = False
    """Whether a row of it is a distribution, which shows what columns belong to it."""
    is_of_labels: bool = False
    """For classes: whether they name the columns of several labels a record, and nothing else."""
    has_feature_axis: bool = False
    """Whether its columns are features: always a list, and never named after classes."""
    has_model_patterns: bool = False
    """Whether a pattern gives a model for each column, unless the columns are merely numbered."""
    links_rows: bool = False
    """Whether this flag pairs each row of a flat list with the next, so that none may be cut."""
    keeps_names: bool = False
    """Whether several columns arrive as a dict by their names, in place of a matrix."""
    skips_model: str = ""
    """If set, its columns add no model. They go in order to the models that there are, passing
    over the one that this option names (by default, the first)."""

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
