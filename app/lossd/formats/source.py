"""What every kind of file offers the binder: named columns or arrays."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import IntEnum, auto
from typing import Any

from lossd.errors import UnsupportedError, quote
from lossd.inputs.flaws import ReadColumn
from lossd.kernel.blocks import Array
from lossd.limits import Limits

_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__")


class Reading(IntEnum):
    """What to make of a column that holds text."""

    NUMBERS = auto()
    """Numbers or booleans. Other text is refused."""
    LABELS = auto()
    """Numbers or booleans if every cell is one, and otherwise names."""
    CLASSES = auto()
    """Names, of which none may be a mark for a missing value."""
    NAMES = auto()
    """Names, whatever they spell."""
    IDS = auto()
    """Names that keep their spaces, as a token must."""


AS_NAMES = (Reading.CLASSES, Reading.NAMES, Reading.IDS)


class Budget:
    """Running totals of what a file unpacks to, each held to its limit before it is allocated."""

    __slots__ = ("_bytes", "_numbers", "limits")

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._bytes = self._numbers = 0

    def spend_bytes(self, count: int) -> None:
        # A negative size is the format's own error to refuse; it must not earn room.
        self._bytes += max(count, 0)
        self.limits.check_bytes(self._bytes, "The unpacked file")

    def spend_numbers(self, count: int) -> None:
        self._numbers += max(count, 0)
        self.limits.check_numbers(self._numbers)


class Source(ABC):
    noun = "column"
    names: Sequence[str]
    first_row = 0
    """How many rows of the same file come before these, where it is read in batches."""
    has_bad_bytes = False
    """Whether bytes that are not text were replaced. They matter only in a column that is used."""

    def load(self, wanted: Mapping[int, Reading]) -> None:  # noqa: B027
        """Get the columns at these positions ready, in one pass over the file."""

    @abstractmethod
    def column(self, position: int, reading: Reading) -> ReadColumn:
        """A loaded column. An `InvalidError` has the index of the value at fault as its path."""

    def matrix(self, positions: Sequence[int]) -> Array | None:
        """Loaded columns side by side, if they are plain numbers and this way is the quicker."""
        return None

    def class_names(self, position: int) -> list[str] | None:
        """The class of each score, where a loaded column's cells name them."""
        return None

    def summarise(self) -> dict[str, Any]:
        """How many rows there are, and what each column holds; and a sample of each."""
        raise UnsupportedError(
            "This is not a table; use CSV, JSON records, Excel, Parquet or Arrow."
        )


def is_unnamed(column: str) -> bool:
    """Whether a column has no name, or only the one that pandas makes up for an index."""
    return column[:1] in "U_" and _UNNAMED.fullmatch(column) is not None


def listed(names: Sequence[str], most: int = 20) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quote, names[:most])) + rest
