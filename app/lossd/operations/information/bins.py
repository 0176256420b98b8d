"""The bins in which drift counts a column: ranges of numbers, or categories."""

import re
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np

from lossd.errors import InvalidError, quote
from lossd.inputs.arrays import show
from lossd.inputs.flaws import Flawed, index_of, missing_in, settled
from lossd.inputs.names import Column, Names, factorize, names_in
from lossd.kernel.blocks import Array, Floats, widen
from lossd.kernel.drift.bins import bin_indices, cross_tabulate, quantile_edges

MAX_CATEGORIES = 100_000
MAX_COUNTS = 2_000_000
"""Samples times bins."""
MISSING = "(missing)"

# With more distinct numerals than this, a column of text may well be measurements.
_FEW_NUMERALS = 20
_NUMERAL = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)


class Bins(NamedTuple):
    indices: Array
    """Each value's bin, flat. A missing value's is the one after those that have names."""
    names: list[str]
    edges: Floats | None = None


def find_bins(column: Column | Flawed, is_reference: Array, most: int, categorical: bool) -> Bins:
    """`most` bounds the ranges of numbers. Categories are never pooled."""
    is_missing = missing_in(column)
    values = settled(column, None if is_missing is None else ~is_missing, "values")
    if isinstance(values, Names) and not categorical:
        values = _as_numbers(values)
    if categorical or isinstance(values, Names) or values.dtype.kind == "b":
        bins = _categories(values, is_missing)
        if not categorical:
            _check_not_measurements(bins, values.shape)
        return bins
    numbers = widen(values.ravel())
    if isinstance(column, Flawed):
        numbers = np.where(cast(Array, is_missing), np.nan, numbers)
    edges = quantile_edges(numbers[np.flatnonzero(is_reference)], numbers, most)
    ends = ["-Infinity", *map(show, edges.tolist())]
    names = [f"({low}, {high}]" for low, high in pairwise(ends)]
    return Bins(bin_indices(numbers, edges), [*names, f"({ends[-1]}, Infinity)"], edges)


def count_by_bin(samples: Array, sample_count: int, bins: Bins) -> Array:
    """A row of counts for each sample. The last column is the missing values', if there are any."""
    width = len(bins.names) + 1
    if sample_count * width > MAX_COUNTS:
        detail = f"have {width - 1:,} bins in each of {sample_count:,} samples"
        raise InvalidError(f"{detail}, and the limit is {MAX_COUNTS:,} counts in all", "values")
    table = cross_tabulate(samples, bins.indices, (sample_count, width))
    return table if table[:, -1].any() else table[:, :-1]


def _categories(values: Column, is_missing: Array | None) -> Bins:
    """A bin for each distinct value. They are sorted, so the records' order changes nothing."""
    codes, distinct = factorize(values)
    if distinct.size > MAX_CATEGORIES:
        detail = f"hold {distinct.size:,} distinct names, and the limit is {MAX_CATEGORIES:,}"
        raise InvalidError(f"{detail}; are these ids, or numbers with text among them?", "values")
    names = names_in(distinct)
    used = np.flatnonzero(np.bincount(codes if is_missing is None else codes[~is_missing])).tolist()
    key = names.__getitem__ if isinstance(distinct, Names) else distinct.item
    order = sorted((code for code in used if names[code]), key=key)
    ranks = np.full(distinct.size, len(order))
    ranks[order] = np.arange(len(order))
    indices = ranks.take(codes)
    if is_missing is not None:
        indices[is_missing] = len(order)
    return Bins(indices, [names[code] for code in order])


def _as_numbers(column: Names) -> Column:
    """Numbers that arrived as text, as they do beside "Infinity". Whole numerals stay names."""
    codes, distinct = factorize(column)
    names = names_in(distinct)
    try:
        numbers = np.array([float(name or "nan") for name in names])
    except ValueError:
        return column
    # Python reads 1_2 as 12, but in data it is a code.
    are_codes = all(name.replace("_", "").isdigit() for name in names if name)
    return column if are_codes else numbers.take(codes).reshape(column.shape)


def _check_not_measurements(bins: Bins, shape: tuple[int, ...]) -> None:
    """One mistyped number would make a category of every other, and so hide any drift."""
    texts = [at for at, name in enumerate(bins.names) if not _NUMERAL.fullmatch(name)]
    if texts and len(bins.names) - len(texts) > max(_FEW_NUMERALS, len(texts)):
        position = int(np.isin(bins.indices, texts).argmax())
        raise InvalidError(
            f"{quote(bins.names[bins.indices[position]])} is not a number, but most of the values "
            "are; mend it, or set `categorical` if they are all names",
            "values",
            *index_of(position, shape),
        )
