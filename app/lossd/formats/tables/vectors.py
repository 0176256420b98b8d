"""A row of scores saved in one cell: as Spark's vector, as text, or as labels with scores."""

from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lossd.errors import InvalidError
from lossd.formats.source import Budget, Reading, listed
from lossd.formats.tables.buffers import Cells, from_numpy, to_numpy
from lossd.formats.tables.text import MISSING, any_match, is_empty
from lossd.inputs.flaws import Flawed, ReadColumn, rectangular
from lossd.kernel.blocks import Array

_VECTOR = r"^\s*(DenseVector\()?[\[{]{1,2}\s*([-+.\d]|null|None|nan|np\.)"
# How Python prints PySpark's vector, a batch of one, and each number in a list of NumPy's.
_WRAPPED = r"^DenseVector\((.*)\)$|^\[(\[[^\[\]]*\])\]$|np\.float\d+\(([^()]*)\)"
_SHARE = r"(1(\.0*)?|0(\.\d*)?|[\d.]+e-\d+)"
_LABEL_VECTOR = rf"^\s*[\[{{]\s*{_SHARE}([,\s]+{_SHARE})+\s*[\]}}]\s*$"
_SPARK_DENSE = 1
_NUMBERS = pa.large_list(pa.float64())


class Malformed(NamedTuple):
    """The cells that make no vector. They are read as null, and matter only if they count."""

    flags: Array
    detail: str

    def explaining(self, column: ReadColumn) -> Flawed:
        if not column.size:
            raise InvalidError(self.detail, int(self.flags.argmax()))
        rows = cast(Flawed, rectangular(column))
        flags = np.repeat(self.flags, rows.shape[-1])
        return replace(
            rows,
            is_missing=rows.is_missing & ~flags,
            describe=lambda at: self.detail if flags[at] else rows.describe(at),
        )


def _has_fields(arrow_type: Cells, *names: str) -> bool:
    return pa.types.is_struct(arrow_type) and set(names) <= {field.name for field in arrow_type}


def lengths_of(lists: Cells) -> Array:
    return to_numpy(pc.list_value_length(lists).fill_null(0)).astype(np.int64)


def _as_lists(
    values: Array, lengths: Array, cells: Cells, malformed: Malformed
) -> tuple[Cells, Malformed | None]:
    offsets = from_numpy(np.append(0, lengths.cumsum()))
    mask: Cells = pa.array(to_numpy(cells.is_null()) | malformed.flags)
    lists = pa.LargeListArray.from_arrays(offsets, from_numpy(values), mask=mask)
    return lists, malformed if malformed.flags.any() else None


def are_text_vectors(texts: Cells, reading: Reading) -> bool:
    """Whether text is like `[0.8,0.2]`, NumPy's `[0.8 0.2]` or PostgreSQL's `{0.8,0.2}`.

    A class may be named `[0,10]`, so labels are vectors only if they all hold probabilities.
    """
    if reading is Reading.NUMBERS:
        return any_match(texts, _VECTOR)
    fits = pc.match_substring_regex(texts, f"{_LABEL_VECTOR}|{MISSING}|^$")
    return any_match(texts, _LABEL_VECTOR) and bool(pc.all(fits).as_py())


def from_text(texts: Cells) -> Cells:
    """Lists of text. A cell with no brackets is left whole, to be refused for what it is."""
    texts = pc.utf8_trim_whitespace(texts)
    if any_match(texts, r"\(|\[\["):
        texts = pc.replace_substring_regex(texts, _WRAPPED, r"\1\2\3")
    is_absent = pc.or_(is_empty(texts), pc.match_substring_regex(texts, MISSING))
    inside = pc.replace_substring(pc.utf8_slice_codeunits(texts, 1, -1), "None", "null")
    is_closed = pc.match_substring_regex(texts, r"(?s)^(\[.*\]|\{.*\})$")
    texts = pc.if_else(is_absent, None, pc.if_else(is_closed, inside, texts))
    if pc.any(pc.match_substring(texts, ",")).as_py():
        return pc.split_pattern(texts, ",")
    return pc.utf8_split_whitespace(pc.utf8_trim_whitespace(texts))


def from_objects(cells: Cells, budget: Budget) -> tuple[Cells, Malformed | None]:
    """Lists of numbers, if the cells are vectors held in objects; or else the cells."""
    try:
        if _has_fields(cells.type, "type", "values"):
            return _from_spark(cells, budget)
        if (classes := class_names(cells)) is not None:
            return _from_labelled_scores(cells, classes)
    except pa.ArrowException:
        raise InvalidError("holds objects whose scores are not numbers") from None
    return cells, None


def _field(objects: Cells, name: str, kind: pa.DataType) -> Cells:
    return pc.struct_field(objects, name).cast(kind)


def _items(lists: Cells) -> Cells:
    return pc.list_flatten(lists)


def _rows_and_places(lengths: Array) -> tuple[Array, Array]:
    """For the items of lists so long, end to end: each one's list, and its place in that list."""
    rows = np.repeat(np.arange(len(lengths)), lengths)
    return rows, np.arange(len(rows)) - (lengths.cumsum() - lengths)[rows]


def _from_spark(vectors: Cells, budget: Budget) -> tuple[Cells, Malformed | None]:
    values = _field(vectors, "values", _NUMBERS)
    types = _field(vectors, "type", pa.int64()).fill_null(_SPARK_DENSE)
    is_sparse = to_numpy(types) != _SPARK_DENSE
    if not is_sparse.any():
        return values, None
    counts, numbers = lengths_of(values), _items(values).fill_null(np.nan)
    sizes = to_numpy(_field(vectors, "size", pa.int32()).fill_null(0))
    sizes = np.where(is_sparse, sizes.clip(0), counts)
    indices = _field(vectors, "indices", pa.large_list(pa.int64()))
    is_wrong = (index_counts := lengths_of(indices)) != counts * is_sparse
    rows, places = _rows_and_places(counts)
    stated = to_numpy(_items(indices).fill_null(-1))
    places[(is_sparse & ~is_wrong)[rows]] = stated[np.repeat(~is_wrong, index_counts)]
    is_wrong[rows[(places < 0) | (places >= sizes[rows])]] = True
    sizes[is_wrong], is_kept = 0, ~is_wrong[rows]
    budget.limits.check_numbers(int(sizes.sum()))
    dense = np.zeros(sizes.sum())
    dense[((sizes.cumsum() - sizes)[rows] + places)[is_kept]] = to_numpy(numbers)[is_kept]
    detail = "is a vector with an index past its size, or its indices do not match its values"
    return _as_lists(dense, sizes, vectors, Malformed(is_wrong, detail))


def class_names(cells: Cells) -> list[str] | None:
    """For lists of {label, score}: the fullest one's labels, in whose order scores are read."""
    is_list = pa.types.is_list(cells.type) or pa.types.is_large_list(cells.type)
    if not (len(cells) and is_list and _has_fields(cells.type.value_type, "label", "score")):
        return None
    first = _items(cells.slice(int(lengths_of(cells).argmax()), 1))
    labels: list[str] = _labels(first).to_pylist()
    return labels


def _labels(items: Cells) -> Cells:
    try:
        return _field(items, "label", pa.string()).fill_null("")
    except pa.ArrowException:
        raise InvalidError("holds objects whose labels are not names") from None


def _from_labelled_scores(lists: Cells, classes: list[str]) -> tuple[Cells, Malformed | None]:
    lengths = lengths_of(lists)
    items, (rows, places) = _items(lists), _rows_and_places(lengths)
    found: Cells = pc.index_in(_labels(items), pa.array(classes, pa.string()))
    columns = to_numpy(found.fill_null(-1))
    order = np.lexsort((columns, rows))
    is_wrong = (lengths != len(classes)) & (lengths > 0)
    is_wrong[rows[columns[order] != places]] = True
    scores = to_numpy(_field(items, "score", pa.float64()).fill_null(np.nan))
    detail = f"should score each of {listed(classes, 8)} once; save every class, not the top few"
    kept = order[~is_wrong[rows]]
    return _as_lists(scores[kept], lengths * ~is_wrong, lists, Malformed(is_wrong, detail))
