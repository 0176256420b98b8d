"""Arrays of text: class names, groups and ids."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from lossd.kernel.blocks import extent

# Plain integers are not respelled, so 007 stays apart from 7. Nor is 1,000, which is ambiguous.
_FRACTION = re.compile(r"[-+]?\d{1,15}(\.\d*|,(?!\d{3}$)\d+)(e[-+]?\d{1,2})?", re.ASCII)

_NUMERAL = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?")
# R writes a dot, and SQL an underscore, where a column's name had a space.
_WORD_BREAK = re.compile("[ .-]")

BLANK = "(blank)"
"""The group of the records that have none."""

Codes = NDArray[np.int32]
# A dataclass evaluates its annotations, which would load pyarrow. An alias puts that off.
type _Strings = pa.ChunkedArray[Any]
_SMALL_RANGE = 1 << 16


@dataclass(frozen=True)
class Names:
    """Text held by Arrow, so that a million names are not a million Python objects."""

    words: _Strings
    """Strings with no nulls: one for each value, or those that `codes` choose among."""
    shape: tuple[int, ...]
    from_file: bool = False
    """People type files, so their labels may differ from a class in case or spacing."""
    first_text: int = 0
    """Among numbers and text, the flat index of the first value that is not a number."""
    codes: NDArray[np.integer] | None = None
    """Each value's position in `words`, flat. A word may be repeated, or unused."""

    @classmethod
    def coded(cls, codes: NDArray[np.integer], words: Sequence[str]) -> Names:
        """Names from each value's position in a list of words, in the shape of the codes."""
        return cls(pa.chunked_array([words], pa.string()), codes.shape, codes=codes.ravel())

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def texts(self) -> _Strings:
        """One string for each value. For coded names that is a copy, which `factorize` avoids."""
        return self.words if self.codes is None else self.words.take(self.codes)

    @cached_property
    def factorized(self) -> tuple[Codes, Names]:
        encoded: Any = self.words.dictionary_encode().combine_chunks()
        codes, words = cast(Codes, np.from_dlpack(encoded.indices)), encoded.dictionary
        if self.codes is not None:
            has_repeats = len(words) < len(codes)
            codes, used = _by_first_appearance(
                codes.take(self.codes) if has_repeats else self.codes, len(words)
            )
            words = words.take(used)
        return codes, Names(pa.chunked_array([words]), (len(words),), self.from_file)


Column = Names | NDArray[Any]


def name_of(value: str | float) -> str:
    """The text by which a value is matched, so that 1, 1.0 and "1" are one name."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else str(value).replace("inf", "Infinity")
    return str(value)


def folded(name: str) -> str:
    """A name less what typing it again or a spreadsheet changes: case, spacing, 1.00 for 1."""
    if name.isascii() and (name.isidentifier() or name.isdigit()):
        return name.lower()
    name = unicodedata.normalize("NFC", name).strip().casefold()
    if _FRACTION.fullmatch(name):
        return name_of(float(name.replace(",", ".")))
    return name if _NUMERAL.fullmatch(name) else _WORD_BREAK.sub("_", name)


def name_at(column: Column, index: int) -> str:
    """The name at a flat index."""
    if not isinstance(column, Names):
        return name_of(column.item(index))
    return str(column.words[index if column.codes is None else column.codes.item(index)].as_py())


def names_in(column: Column) -> list[str]:
    """Every name, flat. This makes a Python object of each, so it is for distinct values."""
    values: Any = column.texts.to_pylist() if isinstance(column, Names) else column.ravel().tolist()
    return list(map(name_of, values))


def taken(column: Column, positions: NDArray[np.integer]) -> Column:
    """The values at some flat positions, in the shape of the positions. No text is copied."""
    if not isinstance(column, Names):
        values: Column = column.take(positions)
        return values
    codes = positions if column.codes is None else column.codes.take(positions)
    first_text = int((positions == column.first_text).argmax()) if positions.size else 0
    return Names(column.words, positions.shape, column.from_file, first_text, codes.ravel())


def blanks(column: Column) -> NDArray[np.bool_] | None:
    """Flat flags for the names that are empty, as a missing id is. None if there are none."""
    if not isinstance(column, Names):
        return None
    lengths: Any = pc.binary_length(column.words)
    is_blank: NDArray[np.bool_] = np.from_dlpack(lengths.combine_chunks()) == 0
    if column.codes is not None and is_blank.any():
        words = np.flatnonzero(is_blank).tolist()
        is_blank = is_blank.take(column.codes) if words[1:] else column.codes == words[0]
    return is_blank if is_blank.any() else None


def renamed(column: Column, where: NDArray[np.bool_], name: str) -> Names:
    """The column as names, with one name in place of the values that flat flags pick."""
    if not isinstance(column, Names):
        codes, distinct = factorize(column)
        column = Names.coded(codes.reshape(column.shape), names_in(distinct))
    words = pa.chunked_array([*column.words.chunks, pa.array([name])])
    positions = np.arange(column.size) if column.codes is None else column.codes
    return replace(column, words=words, codes=np.where(where, np.intp(len(words) - 1), positions))


def factorize(column: Column) -> tuple[Codes, Column]:
    """A flat code for each value, and the distinct values in order of first appearance."""
    if isinstance(column, Names):
        return column.factorized
    values = column.ravel()
    if indices := _as_indices(values):
        codes, used = _by_first_appearance(*indices)
        return codes, used.astype(values.dtype)
    distinct, ranks = np.unique(values, return_inverse=True)
    codes, used = _by_first_appearance(ranks, distinct.size)
    return codes, distinct.take(used)


def value_counts(column: Column) -> tuple[Column, NDArray[np.intp]]:
    """The distinct values, in no stated order, and how often each stands."""
    if isinstance(column, Names):
        codes, names = column.factorized
        return names, np.bincount(codes)
    if not (indices := _as_indices(column.ravel())):
        return np.unique(column, return_counts=True)
    present = (counts := np.bincount(indices[0])).nonzero()[0]
    return present.astype(column.dtype), counts[present]


def _as_indices(values: NDArray[Any]) -> tuple[NDArray[np.integer], int] | None:
    """The values as integers, if they can index a table about as long as they are; and its size."""
    least, greatest = extent(values) if values.size else (-1, -1)
    if not 0 <= least <= greatest < _SMALL_RANGE + values.size:
        return None
    whole = values if values.dtype.kind == "i" else values.astype(np.intp)
    return (whole, int(greatest) + 1) if whole is values or (whole == values).all() else None


def _by_first_appearance(codes: NDArray[np.integer], count: int) -> tuple[Codes, NDArray[np.intp]]:
    """Codes below a count, renumbered in order of first appearance; and the old code of each."""
    firsts, is_unseen = np.full(count, codes.size), np.ones(count, np.bool_)
    start = 0
    # Most columns show all their values early, so the blocks start small.
    while start < codes.size and is_unseen.any():
        block = codes[start : 2 * start + 1024]
        is_new = is_unseen.take(block)
        is_new[1:] &= block[1:] != block[:-1]  # Sorted codes would otherwise all be new.
        new = np.flatnonzero(is_new)
        np.minimum.at(firsts, block[new], new + start)
        is_unseen[block[new]] = False
        start += block.size
    used = np.flatnonzero(~is_unseen)
    used = used[firsts[used].argsort()]
    if (used == np.arange(used.size)).all():
        return codes.astype(np.int32, copy=False), used
    renumbered = np.zeros(count, np.int32)
    renumbered[used] = np.arange(used.size)
    return renumbered.take(codes), used
