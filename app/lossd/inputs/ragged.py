"""Rows of unequal length, such as the tokens of several documents."""

from dataclasses import dataclass

import numpy as np

from lossd.errors import InvalidError
from lossd.inputs.names import Column, taken
from lossd.kernel.blocks import Array

# Rows are padded only while that takes about as much memory as they do.
_MOST_PADDING = 4
_FEW_VALUES = 1 << 16
# Null rows may well outnumber the others, but a few bytes of them must not fill the memory.
_MOST_FOR_NULLS = 1 << 24


@dataclass(frozen=True)
class Ragged:
    """A reader gives one for any list of unequal lists. Only a field of documents accepts it."""

    values: Column
    """The rows end to end, with no padding."""
    lengths: Array
    """How many values each row has, which may be 0."""
    is_null: Array | None = None
    """Flags for the rows that were null instead of a list. Their length is 0, or 1 for a
    placeholder."""
    opened_by_null: Array | None = None
    """Flags for the rows that lost an opening null, once those have been dropped."""
    nesting: tuple[int, ...] = ()
    """The shape that the rows are in, where they lie deeper than in one list."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The last axis is as long as the longest row."""
        return (*(self.nesting or self.lengths.shape), int(self.lengths.max()))

    @property
    def size(self) -> int:
        return self.values.size

    @property
    def first_length(self) -> int:
        """Of the first row that has any values."""
        return int(self.lengths[(self.lengths > 0).argmax()])

    @property
    def padded_size(self) -> int:
        """The most values that it can become, in a field whose rows must be of one length."""
        size, width = self.lengths.size * self.first_length, self.first_length
        nulls = 0 if self.is_null is None else np.count_nonzero(self.is_null)
        most = _MOST_PADDING * self.size + _FEW_VALUES + min(nulls * width, _MOST_FOR_NULLS)
        return size if self.size < size <= most else self.size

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
        if self._was_null(row):
            return (row,)
        dropped = 0 if self.opened_by_null is None else self.opened_by_null[row]
        return row, int(position - self.starts()[row] + dropped)

    def _was_null(self, row: int) -> bool:
        return self.is_null is not None and bool(self.is_null[row])

    def align(self, other: Column | Ragged, *path: str) -> Column:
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
            if self._was_null(row) or other._was_null(row):
                detail = "is null in some fields only; a null document must be so in each"
            raise InvalidError(detail, *path, row)
        return taken(other.values, np.arange(self.size) + np.repeat(extra.cumsum(), self.lengths))


def as_ragged(column: Column) -> Ragged:
    """The items of the first axis as rows. A flat list is one row."""
    rows = column.shape[0] if len(column.shape) > 1 else 1
    flat = (
        column.ravel() if isinstance(column, np.ndarray) else taken(column, np.arange(column.size))
    )
    return Ragged(flat, np.full(rows, column.size // rows))
