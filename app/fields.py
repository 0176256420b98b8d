"""What a reader must know of a request's fields, without knowing its rules."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from enum import IntEnum, auto

from app.errors import InvalidError


class Kind(IntEnum):
    NUMBERS = auto()
    """An array of numbers; in a file, a column."""
    LABELS = auto()
    """An array of numbers, booleans or names; in a file, a column."""
    NAMES = auto()
    """An array of names; in a file, a column that stays text."""
    MODELS = auto()
    """Only in files: each column that the query gives adds `models[column][field]`."""
    TABLE = auto()
    """Only in files, and only for a field named `table`: a summary of the whole table."""
    NUMBER = auto()
    NUMBER_LIST = auto()
    TEXT = auto()
    TEXT_LIST = auto()
    OBJECT = auto()


COLUMN_KINDS = frozenset({Kind.NUMBERS, Kind.LABELS, Kind.NAMES, Kind.MODELS})

ALTERNATIVES = (
    frozenset({"logits", "probabilities", "log_probabilities"}),
    frozenset({"p", "p_logits", "p_counts"}),
    frozenset({"q", "q_logits", "q_counts"}),
    frozenset({"rates", "log_rates"}),
)
"""Forms of one quantity. Where a query names one, the others take no column by default."""

Fields = Mapping[str, Kind]

_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__")


def is_unnamed(column: str) -> bool:
    """Whether a column has no name, or only the one that pandas makes up for an index."""
    return _UNNAMED.fullmatch(column) is not None


def unknown_field(name: str, fields: Fields) -> InvalidError:
    near = get_close_matches(name[:64].lower(), fields, n=1)
    hint = f"did you mean `{near[0]}`? " if near else ""
    return InvalidError(f"is not a field here; {hint}the fields are {', '.join(fields)}", name)
