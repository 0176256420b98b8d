"""Read cells of text as numbers, booleans or names, as people and spreadsheets write them."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lossd.errors import InvalidError, quote
from lossd.formats.source import Reading
from lossd.formats.tables.buffers import BLOCK_CELLS, Cells, chunks_of, from_numpy, to_numpy
from lossd.inputs.names import Column, Names
from lossd.kernel.blocks import Array

Shape = tuple[int, ...]

EMPTY = "is empty or null; fill it in or remove the row"
SPACES = " \t\N{NO-BREAK SPACE}"
MISSING = r"^(NA|#?N/A|n/a|<NA>|-?NaN|-?nan|NaT|NULL|null|#[A-Z/0]+[!?])$"
"""What R, pandas, SQL and Excel write where there is no value."""
DECIMAL_COMMA = r"^[-+]?(\d*,(\d{1,2}|\d{4,})|(0?|\d{4,}),\d+|\d*,\d+[eE][-+]?\d+)$"
"""A number whose comma cannot be a thousands separator."""

_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)$"
_TRUE, _BOOLEAN = r"(?i)^(true|yes)$", r"(?i)^(true|yes|false|no)$"
_SPELLINGS = {"\N{MINUS SIGN}": "-", "\N{INFINITY}": "inf"}
_CAUSES = {
    MISSING: "marks a missing value; fill it in or remove the row",
    r"^[-+]?[\d.,]+\s?%$": "is a percentage; save the column as plain numbers",
    r"^[-+]?\d+([.,'’_\s]\d+)+$": (
        "has a thousands separator, or a decimal mark unlike the file's other numbers; "
        "save the column as plain numbers"
    ),
}


class Notation(NamedTuple):
    """How a file writes its cells."""

    is_all_text: bool = False
    """Whether it keeps numbers as text too, so that spaces round a cell are only layout."""
    has_decimal_comma: bool = False
    is_padded: bool = False
    """Whether even its header has spaces round the cells."""


def read_text(texts: Cells, shape: Shape, reading: Reading, notation: Notation) -> Column:
    if notation.is_padded if reading is Reading.IDS else notation.is_all_text:
        texts = pc.utf8_trim(texts, SPACES)
    refuse_flagged(is_empty(texts), shape, lambda _: EMPTY)
    if reading in (Reading.NUMBERS, Reading.LABELS):
        if (values := parsed(texts, notation)) is not None:
            return to_numpy(values).reshape(shape)
        if reading is Reading.NUMBERS:
            raise _first_misfit(texts, shape, notation)
    names = Names(pa.chunked_array(chunks_of(texts), pa.string()), shape, from_file=True)
    is_label = reading in (Reading.LABELS, Reading.CLASSES)
    if is_label and any_match(names.factorized[1].texts, MISSING):
        is_missing = pc.match_substring_regex(texts, MISSING)
        refuse_flagged(is_missing, shape, lambda at: _cause(texts[at].as_py()))
    if reading is Reading.LABELS:
        # The schema's message points at the first label that is not a number.
        first = to_numpy(_is_misfit(texts, notation)).argmax()
        return Names(names.texts, shape, from_file=True, first_text=int(first))
    return names


def is_empty(texts: Cells) -> Cells:
    lengths: Cells = pc.binary_length(texts)
    return pc.invert(lengths.cast(pa.bool_()))


def parsed(texts: Cells, notation: Notation) -> Cells | None:
    """The cells as numbers or as booleans, if they all are."""
    if not notation.has_decimal_comma and (numbers := _numbers(texts)) is not None:
        return numbers
    if not any_match(texts.slice(0, 1), _BOOLEAN):
        return _numbers(_respelled(texts, notation))
    # Booleans have few spellings, so each is examined once.
    words = texts.unique()
    if not pc.all(pc.match_substring_regex(words, _BOOLEAN)).as_py():
        return None
    return pc.is_in(texts, words.filter(pc.match_substring_regex(words, _TRUE)))


def _numbers(texts: Cells) -> Cells | None:
    # A cast goes on after it fails, and slowly, so it is given a little at a time.
    parts, start = [], 0
    with suppress(pa.ArrowInvalid):
        while start < len(texts):
            size = min(start + 64, BLOCK_CELLS)
            parts += chunks_of(texts.slice(start, size).cast(pa.float64()))
            start += size
        return pa.chunked_array(parts, pa.float64())
    return None


def _respelled(texts: Cells, notation: Notation) -> Cells:
    """Numbers as Arrow reads them. What is not a number stays so."""
    for spelling, meaning in _SPELLINGS.items():
        texts = pc.replace_substring(texts, spelling, meaning)
    if notation.has_decimal_comma or (
        not any_match(texts, r"\.") and any_match(texts, DECIMAL_COMMA)
    ):
        # Among decimal commas a point may part thousands, so it must not be read as a decimal.
        texts = pc.replace_substring(pc.replace_substring(texts, ".", "_"), ",", ".")
    return texts


def any_match(texts: Cells, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())


def _is_misfit(texts: Cells, notation: Notation) -> Cells:
    """Flags for the cells that are not of the first cell's sort: boolean, or else number."""
    if any_match(texts.slice(0, 1), _BOOLEAN):
        return pc.invert(pc.match_substring_regex(texts, _BOOLEAN))
    return pc.invert(pc.match_substring_regex(_respelled(texts, notation), _NUMBER))


def _first_misfit(texts: Cells, shape: Shape, notation: Notation) -> InvalidError:
    at = int(to_numpy(_is_misfit(texts, notation)).argmax())
    return _error_at(at, shape, _cause(texts[at].as_py()))


def _cause(text: str) -> str:
    causes = (cause for pattern, cause in _CAUSES.items() if re.match(pattern, text[:64]))
    return f"{quote(text)} {next(causes, 'is not a number')}"


def refuse_flagged(flags: Cells, shape: Shape, describe: Callable[[int], str]) -> None:
    if pc.any(flags).as_py():
        at = int(to_numpy(flags).argmax())
        raise _error_at(at, shape, describe(at))


def _error_at(position: int, shape: Shape, detail: str) -> InvalidError:
    return InvalidError(detail, *map(int, np.unravel_index(position, shape)))


def interleaved(columns: list[Names]) -> Names:
    """Columns of one shape, side by side along a new last axis."""
    texts = pa.chunked_array([chunk for column in columns for chunk in column.texts.chunks])
    order = np.arange(len(texts), dtype=np.int32).reshape(len(columns), -1).T
    return Names(texts.take(from_numpy(order)), (*columns[0].shape, len(columns)), from_file=True)


def read_numpy_text(array: Array, reading: Reading) -> Column:
    """Read NumPy's fixed-width text, or its booleans as names."""
    flat = array.ravel()
    # Arrow takes four bytes for a character, and trusts them.
    if flat.dtype.kind == "U" and flat.view(np.uint32).max(initial=0) > sys.maxunicode:
        raise InvalidError("holds text that is not Unicode")
    try:
        texts = pa.array(flat).cast(pa.string())
    except (pa.ArrowException, UnicodeError):
        raise InvalidError("holds text that is not Unicode") from None
    return read_text(texts, array.shape, reading, Notation())
