"""Rows of unequal length, such as the tokens of several documents."""

from dataclasses import dataclass

import numpy as np

from lossd.errors import InvalidError
from lossd.inputs.names import Column, taken
from lossd.kernel.blocks import Array


@dataclass(frozen=True)
class Ragged:
    """A reader gives one for any list of unequal lists. Only a field of documents accepts it."""

    values: Column
    """The rows end to end, with no padding."""
    lengths: Array
    """How many values each row has, which may be 0."""
    is_null: Array | None = None
    """Flags for the rows that were null instead of a list. Their length is 0."""
    opened_by_null: Array | None = None
    """Flags for the rows that lost an opening null, once those have been dropped."""

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows, and the length of the longest."""
        return self.lengths.size, int(self.lengths.max())

    @property
    def size(self) -> int:
        return self.values.size

    def rows(self) -> Array:
        """The row of each value."""
        return np.repeat(np.arange(self.lengths.size), self.lengths)

    def starts(self) -> Array:
        """The flat position at which each row starts."""
        starts: Array = np.cumsum(self.lengths) - self.lengths
        return starts

    def index_of(self, position: int) -> tuple[int, ...]:
        """The row and item of a flat position, as the caller sent them."""
        row = int(np.searchsorted(np.cumsum(self.lengths), position, "right"))
        dropped = 0 if self.opened_by_null is None else self.opened_by_null[row]
        return row, int(position - self.starts()[row] + dropped)

    def align(self, other: "Column | Ragged", *path: str) -> Column:
        """Another field's value for each of these values, flat.

        It may hold one value a row, or rows as long as these, with or without the opening nulls.
        """
        if not isinstance(other, Ragged):
            if other.shape == self.lengths.shape:
                return taken(other, self.rows())
            other = as_ragged(other)
        if other.lengths.size != self.lengths.size:
            detail = f"has {other.shape[0]} documents, but the scores have {self.shape[0]}"
            raise InvalidError(detail, *path)
        extra = other.lengths - self.lengths
        if not extra.any():
            return other.values
        is_wrong = (extra != 0) & (True if (had := self.opened_by_null) is None else extra != had)
        if is_wrong.any():
            row = int(is_wrong.argmax())
            detail = f"has {other.lengths[row]} items, but the scores have {self.lengths[row]}"
            raise InvalidError(detail, *path, row)
        return taken(other.values, np.arange(self.size) + np.repeat(extra.cumsum(), self.lengths))


def as_ragged(column: Column) -> Ragged:
    """The items of the first axis as rows. A flat list is one row."""
    rows = column.shape[0] if len(column.shape) > 1 else 1
    flat = (
        column.ravel() if isinstance(column, np.ndarray) else taken(column, np.arange(column.size))
    )
    return Ragged(flat, np.full(rows, column.size // rows))
