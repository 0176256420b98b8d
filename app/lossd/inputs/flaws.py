"""Values that are missing or wrong, carried until it is known whether their records count.

A reader or a field's check gives a `Flawed` column in place of a refusal. A flaw is refused only
in a record that counts: not one of weight 0, nor an ignored one. Valid input never comes this way.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from operator import mul
from typing import Any, cast

import numpy as np
lazy import pyarrow as pa

from lossd.errors import InvalidError
from lossd.inputs.names import Column, Names, taken
from lossd.inputs.ragged import Ragged
from lossd.kernel.blocks import Array

EMPTY = "is empty or null; fill it in or remove the row"
_SKIP = "; `skip_unlabelled` leaves out the records that have no label"


def index_of(position: int, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The index along each axis of a flat position."""
    return tuple(map(int, np.unravel_index(position, shape)))


@dataclass(frozen=True)
class Flawed:
    values: Column | Ragged
    """With a placeholder, which means nothing, for each flaw."""
    is_flawed: Array
    """A flat flag for each value."""
    is_missing: Array
    """Flat flags for those flaws where there is no value at all."""
    describe: Callable[[int], str] = lambda _: EMPTY
    """What is wrong at a flat position."""
    is_flawed_row: Array | None = None
    """Flat flags for the rows, along the last axis, that are wrong as a whole."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def size(self) -> int:
        return self.values.size

    def among(self, counted: Array | None) -> Flawed:
        """Only the flaws of the records that count."""
        if counted is None:
            return self
        return replace(self, is_flawed=self.is_flawed & spread(counted, self.values))

    def first(self) -> InvalidError:
        position = int(self.is_flawed.argmax())
        if isinstance(self.values, Ragged):
            return InvalidError(self.describe(position), *self.values.index_of(position))
        index = index_of(position, self.shape)
        is_row = self.is_flawed_row is not None and self.is_flawed_row[position // self.shape[-1]]
        return InvalidError(self.describe(position), *index[: -1 if is_row else None])


ReadColumn = Column | Ragged | Flawed
"""What a reader gives for an array."""


class FlawError(InvalidError):
    """A field's first flaw, with the column that holds them all."""

    def __init__(self, column: Flawed) -> None:
        first = column.first()
        super().__init__(str(first), *first.path)
        self.column = column


def with_missing(values: Column, is_missing: Array | None) -> Column | Flawed:
    """For a reader: values, of which the flagged ones are placeholders for nulls."""
    if is_missing is None or not is_missing.any():
        return values
    return Flawed(values, is_missing.ravel(), is_missing.ravel())


def with_flaws(
    column: Column | Flawed,
    is_flawed: Array,
    describe: Callable[[int], str],
    is_missing: Array | None = None,
) -> Flawed:
    """Add flaws, by flat flags. Where a value already has one, that is the one to tell of."""
    is_missing = np.zeros_like(is_flawed) if is_missing is None else is_missing
    if not isinstance(column, Flawed):
        return Flawed(column, is_flawed, is_missing, describe)
    return replace(
        column,
        is_flawed=column.is_flawed | is_flawed,
        is_missing=np.where(column.is_flawed, column.is_missing, is_missing),
        describe=lambda at: column.describe(at) if column.is_flawed[at] else describe(at),
    )


def in_rows(
    flat: Column | Flawed, lengths: Array, is_null: Array, shape: tuple[int, ...]
) -> Ragged | Flawed:
    """For a reader: flat values as rows of unequal length, which lie in a shape."""
    rows = Ragged(cast(Column, values_of(flat)), lengths, is_null, nesting=shape[1:] and shape)
    return replace(flat, values=rows) if isinstance(flat, Flawed) else rows


def size_to_allow(column: ReadColumn) -> int:
    """For a reader's limit: how many values the column may come to."""
    values = values_of(column)
    return values.padded_size if isinstance(values, Ragged) else values.size


def values_of(column: ReadColumn) -> Column | Ragged:
    return column.values if isinstance(column, Flawed) else column


def missing_in(column: Column | Flawed) -> Array | None:
    """Flat flags for the values that are null, empty or NaN. None if there are none."""
    flags, values = column.is_missing if isinstance(column, Flawed) else None, values_of(column)
    if isinstance(values, np.ndarray) and values.dtype.kind not in "biu":
        is_nan = np.isnan(values).ravel()
        flags = is_nan if flags is None else np.where(cast(Flawed, column).is_flawed, flags, is_nan)
    return flags if flags is not None and flags.any() else None


def spread(counted: Array, values: Column | Ragged) -> Array:
    """A flat flag for each value, from flags in the shape of the records or of their first axis.

    A value that several records share counts if any does. Where the shapes disagree, all count.
    """
    if isinstance(values, Ragged):
        if counted.size != values.size and counted.shape == values.lengths.shape:
            return np.repeat(counted, values.lengths)
        values = values.values
    if counted.size in accumulate(values.shape, mul, initial=1):
        return np.repeat(counted, values.size // counted.size)
    if len(counted) == values.size:
        return np.asarray(counted.reshape(values.size, -1).any(axis=1))
    return np.ones(values.size, np.bool_)


def settled(column: Column | Flawed, counted: Array | None, *path: str) -> Column:
    """The values, placeholders and all, unless a record that counts has a flaw."""
    if not isinstance(column, Flawed):
        return column
    if (remaining := column.among(counted)).is_flawed.any():
        first = remaining.first()
        is_unlabelled = path == ("labels",) and column.is_missing[remaining.is_flawed.argmax()]
        raise InvalidError(str(first) + _SKIP * bool(is_unlabelled), *path, *first.path)
    return cast(Column, column.values)


def rectangular(column: ReadColumn) -> Column | Flawed:
    """The column, in which any row that is null, or not as long as the first, is a flaw."""
    ragged = values_of(column)
    if not isinstance(ragged, Ragged):
        return cast(Column | Flawed, column)
    lengths, rows, width = (
        ragged.lengths,
        ragged.nesting or ragged.lengths.shape,
        ragged.first_length,
    )
    if not ragged.size:
        raise InvalidError("is empty")
    is_uneven = lengths != width
    is_null = np.zeros_like(is_uneven) if ragged.is_null is None else ragged.is_null

    def describe_row(row: int) -> str:
        if not lengths[row]:
            return EMPTY if is_null[row] else "is empty"
        return (
            f"has {lengths[row]} items, so is {'shorter' if lengths[row] < width else 'longer'} "
            f"than the first row, which has {width}; arrays must be rectangular"
        )

    if lengths.size * width > ragged.padded_size:
        row = int(is_uneven.argmax())
        raise InvalidError(
            f"{describe_row(row)} (too many are like it to pad)", *index_of(row, rows)
        )
    positions = np.where(is_uneven, 0, ragged.starts())[:, None] + np.arange(width)
    padded = Flawed(
        taken(ragged.values, positions.reshape(*rows, width)),
        np.repeat(is_uneven, width),
        np.repeat(is_null, width),
        lambda at: describe_row(at // width),
        is_uneven,
    )
    if not isinstance(column, Flawed):
        return padded
    flat = positions.ravel()
    return with_flaws(
        padded,
        column.is_flawed[flat],
        lambda at: column.describe(flat[at]),
        column.is_missing[flat],
    )


def side_by_side(columns: Sequence[ReadColumn]) -> Column | Flawed:
    """Columns of one shape along a new last axis."""
    parts = [rectangular(column) for column in columns]
    values: list[Any] = [values_of(part) for part in parts]
    if len({(type(column), column.shape) for column in values}) > 1:
        raise InvalidError("takes columns that differ in shape or in type")
    joined = _interleaved(values) if isinstance(values[0], Names) else np.stack(values, axis=-1)
    flawed = {at: part for at, part in enumerate(parts) if isinstance(part, Flawed)}
    if not flawed:
        return joined
    count = len(parts)
    is_flawed, is_missing = np.zeros((2, joined.size), np.bool_)
    for at, part in flawed.items():
        is_flawed[at::count], is_missing[at::count] = part.is_flawed, part.is_missing
    return Flawed(
        joined, is_flawed, is_missing, lambda at: flawed[at % count].describe(at // count)
    )


def _interleaved(columns: list[Names]) -> Names:
    chunks, codes, start = [], [], 0
    for column in columns:
        positions = np.arange(math.prod(column.shape)) if column.codes is None else column.codes
        codes.append(positions + np.intp(start))
        chunks += column.words.chunks
        start += len(column.words)
    shape = (*columns[0].shape, len(columns))
    return Names(pa.chunked_array(chunks), shape, from_file=True, codes=np.stack(codes, -1).ravel())
