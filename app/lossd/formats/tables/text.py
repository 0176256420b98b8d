"""Read cells of text as numbers, booleans or names, as people and spreadsheets write them."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lossd.errors import InvalidError, quote
from lossd.formats.source import AS_NAMES, Reading
from lossd.formats.tables.buffers import BLOCK_CELLS, Cells, chunks_of, from_numpy, to_numpy
from lossd.inputs.flaws import EMPTY, Flawed, with_missing
from lossd.inputs.names import Column, Names, blanks, name_at, taken
from lossd.kernel.blocks import Array

Shape = tuple[int, ...]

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


def read_text(
    texts: Cells, shape: Shape, reading: Reading, notation: Notation, codes: Array | None = None
) -> Column | Flawed:
    """Read a text for each cell or, with `codes`, the texts that the cells choose among."""
    if texts.null_count:
        texts = texts.fill_null("")
    if notation.is_padded if reading is Reading.IDS else notation.is_all_text:
        texts = pc.utf8_trim(texts, SPACES)
    if codes is None and reading not in AS_NAMES:
        may_be_names = reading is Reading.LABELS and not any_match(texts.slice(0, 1), _NUMBER)
        if not may_be_names and (values := parsed(texts, notation)) is not None:
            return to_numpy(values).reshape(shape)
    names = Names(pa.chunked_array(chunks_of(texts), pa.string()), shape, True, codes=codes)
    if reading in (Reading.NUMBERS, Reading.LABELS, Reading.CLASSES):
        return _read_distinct(names, reading, notation)
    return with_missing(names, blanks(names))


def _read_distinct(names: Names, reading: Reading, notation: Notation) -> Column | Flawed:
    """Read each distinct text once, and give every cell its text's value or flaw."""
    codes, distinct = names.factorized
    words: Cells = distinct.words
    is_missing = to_numpy(pc.or_(is_empty(words), pc.match_substring_regex(words, MISSING)))
    is_flawed, column = is_missing.copy(), cast(Column, distinct)
    if reading is not Reading.CLASSES:
        present = np.flatnonzero(~is_missing)
        values, is_misfit = _parsed_where_possible(words.take(from_numpy(present)), notation)
        if reading is Reading.LABELS and is_misfit.any():
            # The schema's message points at the first label that is not a number.
            column = replace(distinct, first_text=int(present[is_misfit.argmax()]))
        else:
            is_flawed[present[is_misfit]] = True
            column = np.zeros(len(words), values.dtype)
            column[~is_flawed] = values
    column = taken(column, codes.reshape(names.shape))
    if not is_flawed.any():
        return column
    flags = is_flawed.take(codes), is_missing.take(codes)
    return Flawed(column, *flags, lambda at: _cause(name_at(names, at)))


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


def _parsed_where_possible(texts: Cells, notation: Notation) -> tuple[Array, Array]:
    """The cells of the first one's sort, boolean or else number; and flags for the others."""
    if (values := parsed(texts, notation)) is not None:
        return to_numpy(values), np.zeros(len(texts), np.bool_)
    if any_match(texts.slice(0, 1), _BOOLEAN):
        fits = pc.match_substring_regex(texts, _BOOLEAN)
    else:
        texts = _respelled(texts, notation)
        fits = pc.match_substring_regex(texts, _NUMBER)
    return to_numpy(parsed(texts.filter(fits), Notation())), ~to_numpy(fits)


def _cause(text: str) -> str:
    causes = (cause for pattern, cause in _CAUSES.items() if re.match(pattern, text[:64]))
    return f"{quote(text)} {next(causes, 'is not a number')}" if text else EMPTY


def read_numpy_text(array: Array, reading: Reading) -> Column | Flawed:
    """Read NumPy's fixed-width text, or its booleans as names."""
    try:
        texts = pa.array(array.ravel()).cast(pa.string())
    except pa.ArrowException, UnicodeError:
        raise InvalidError("holds text that is not Unicode") from None
    return read_text(texts, array.shape, reading, Notation())
