"""Labels in every form that callers send, as the numbers that the kernel takes.

`counted` flags the records that count, as `records.counted_records` gives them. The label of any
other is not checked, and comes back as some valid one.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from lossd.errors import InvalidError, quote
from lossd.inputs.arrays import (
    FINITE,
    PROBABILITY,
    ROW_PROBABILITY,
    Domain,
    refuse_first,
    refuse_text,
    show,
)
from lossd.inputs.distinct import DistinctLabels
from lossd.inputs.flaws import Flawed, index_of, missing_in, settled, spread, values_of, with_flaws
from lossd.inputs.names import (
    Column,
    Names,
    blanks,
    factorize,
    folded,
    name_at,
    name_of,
    names_in,
)
from lossd.inputs.records import Shape, as_rows, row_sum_error, same_records
from lossd.kernel.blocks import Array, is_within

_BINARY = replace(
    PROBABILITY, otherwise="is outside [0, 1]; if it names a class, send `positive_label`"
)
_SOFT = replace(ROW_PROBABILITY, otherwise="is outside [0, 1]; a row of labels holds probabilities")
_NOT_BINARY = "is not a number; send unquoted numbers, booleans, or names with `positive_label`"
_TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def _listed(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(map(quote, names[:most])) + (", ..." if len(names) > most else "")


def labelled_records(
    labels: Column | Flawed, records: Shape, skip_unlabelled: bool
) -> Array | None:
    """Flags, in the records' shape, for those that have a label. None if they all have.

    An empty label is flagged only with `skip_unlabelled`. Otherwise it is left to be refused.
    """
    if not skip_unlabelled or labels.size % math.prod(records):
        return None
    found = [missing_in(labels), blanks(cast(Column, values_of(labels)))]
    if not (flags := [x for x in found if x is not None]):
        return None
    return np.asarray(~np.logical_or.reduce(flags).reshape(*records, -1).all(axis=-1))


def numeric_labels(
    labels: Column | Flawed, counted: Array | None = None, domain: Domain = FINITE
) -> Array:
    """Numbers in a domain, in the labels' shape."""
    return domain.check(labels, "labels", counted=counted)


def binary_labels(
    labels: Column | Flawed,
    positive_label: str | float | None,
    field: str = "labels",
    counted: Array | None = None,
) -> Array:
    """Numbers in [0, 1], in the labels' shape."""
    if positive_label is not None:
        return _is_positive(labels, name_of(positive_label), field, counted)
    if not isinstance(labels, np.ndarray):
        labels = _as_numbers(labels, _NOT_BINARY, field, counted)
    return _BINARY.check(labels, field, counted=counted)


def _as_numbers(
    labels: Column | Flawed, mend: str, field: str, counted: Array | None
) -> Array | Flawed:
    """Text makes names of a whole column, even if it is only in records that do not count."""
    names = values_of(labels)
    if not isinstance(names, Names):
        return cast(Array | Flawed, labels)
    if counted is None or spread(counted, names)[names.first_text]:
        settled(labels, counted, field)
        raise refuse_text(names, mend, field)
    codes, distinct = factorize(names)
    numbers = np.array([_number(name) for name in names_in(distinct)]).take(codes)
    flawed = with_flaws(labels, np.isnan(numbers), lambda at: f"{quote(name_at(names, at))} {mend}")
    return replace(flawed, values=numbers.reshape(names.shape))


def _number(name: str) -> float:
    try:
        return float(_meaning(name))
    except ValueError:
        return math.nan


def check_names(column: Column, field: str) -> None:
    if not isinstance(column, Names) and column.dtype.kind == "f":
        refuse_first(np.isnan(column), lambda _: "NaN is not a name", field)


def _meaning(name: str) -> str:
    return _TRUTHS.get(folded(name), folded(name))


def _is_positive(
    labels: Column | Flawed, positive: str, field: str, counted: Array | None
) -> Array:
    distinct = DistinctLabels(labels, field, counted)
    spell = folded if distinct.is_loose else str
    classes: dict[str, str] = {}
    is_positive = []
    for at in range(len(distinct)):
        name = distinct.name(at)
        classes.setdefault(spell(name), name)
        if len(classes) > 2:
            detail = f"is a third class, and binary labels have two: {_listed([*classes.values()])}"
            raise distinct.refusal(at, detail)
        is_positive.append(spell(name) == spell(positive))
    negatives = [name for spelling, name in classes.items() if spelling != spell(positive)]
    # A batch of one class need not hold the positive label.
    if len(negatives) == 2:
        detail = f"{quote(positive)} is not among the labels, which are {_listed(negatives)}"
        raise InvalidError(detail, "positive_label")
    is_stated = spell is str and any(is_positive)
    if negatives and not is_stated and _meaning(negatives[0]) == _meaning(positive):
        detail = f"the label {_listed(negatives)} looks like {quote(positive)}; spell the two alike"
        raise InvalidError(detail, "positive_label")
    return distinct.mapped(np.array(is_positive, np.bool_))


def class_indices(
    labels: Column | Flawed,
    classes: Sequence[str],
    field: str = "labels",
    ignored: str | None = None,
    counted: Array | None = None,
) -> Array:
    """The position in `classes` of each label, or −1 for the ignored name, in the labels' shape."""
    distinct = DistinctLabels(labels, field, counted)
    positions = {name: at for at, name in enumerate(classes)}
    if ignored is not None:
        positions[ignored] = -1
    typed: dict[str, int | None] = {}
    if distinct.is_loose:
        for name, at in positions.items():
            typed[folded(name)] = None if folded(name) in typed else at
    indices = []
    for at in range(len(distinct)):
        name = distinct.name(at)
        index = positions[name] if name in positions else typed.get(folded(name))
        if index is None:
            detail = f"{quote(name)} is not one of the classes, which are {_listed(classes)}"
            raise distinct.refusal(at, detail)
        indices.append(index)
    return distinct.mapped(np.array(indices, np.intp))


def check_class_count(classes: Sequence[str | float] | None, count: int) -> None:
    if classes is not None and len(classes) != count:
        raise InvalidError(f"lists {len(classes)} classes, but the rows have {count}", "classes")


class ClassLabels(NamedTuple):
    values: Array
    """A flat class index for each record, or a row of probabilities for each."""
    counted: Array | None = None
    """Flat flags for the records that are not ignored; None if none is. All may be."""
    row_sum_error: float | None = None


def categorical_labels(
    labels: Column | Flawed,
    scores: Shape,
    classes: Sequence[str | float] | None,
    ignore_index: int | None,
    counted: Array | None = None,
) -> ClassLabels:
    """Labels for scores of shape [..., K]. `ignore_index` is None where it was not sent."""
    records, class_count = scores[:-1] or (1,), scores[-1]
    check_class_count(classes, class_count)
    if labels.shape == scores:
        return _soft_labels(labels, ignore_index, counted)
    if not same_records(labels.shape, records):
        raise InvalidError(
            f"has shape {list(labels.shape)}; for scores of shape {list(scores)}, send a class "
            f"for each record, {list(records)}, or a row of probabilities for each. Classes go on "
            "the scores' last axis, and nothing is shifted",
            "labels",
        )
    ignored = -100 if ignore_index is None else ignore_index
    if classes is None:
        mend = "is not a class index; if it is a name, send `classes`"
        numbers = _as_numbers(labels, mend, "labels", counted)
        return _checked_indices(numbers, class_count, ignored, counted)
    names = list(map(name_of, classes))
    is_class = ignore_index is None and str(ignored) in names
    indices = class_indices(labels, names, "labels", None if is_class else str(ignored), counted)
    is_kept = indices.ravel() >= 0
    return ClassLabels(indices.ravel() * is_kept, None if is_kept.all() else is_kept)


def _soft_labels(
    labels: Column | Flawed, ignore_index: int | None, counted: Array | None
) -> ClassLabels:
    numbers = _as_numbers(
        labels, "is not a probability; send one class a record", "labels", counted
    )
    if ignore_index not in (None, -100):
        detail = "needs a class for each record; with rows of probabilities, use a weight of 0"
        raise InvalidError(detail, "ignore_index")
    rows = _SOFT.check(numbers, "labels", counted=counted)
    sum_error = row_sum_error(rows, counted, "labels")
    if counted is not None and not counted.all():
        # A padded row is all zeros, and cannot be divided by its sum.
        rows = np.where(spread(counted, rows).reshape(rows.shape), rows, np.ones((), rows.dtype))
    return ClassLabels(as_rows(rows), None, sum_error)


def _checked_indices(
    labels: Array | Flawed, class_count: int, ignored: int, counted: Array | None
) -> ClassLabels:
    values = cast(Array, values_of(labels))
    if values.dtype.kind == "b":
        detail = "is a boolean, not a class index; if it is a name, send `classes`"
        raise InvalidError(detail, "labels", *index_of(0, labels.shape))
    numbers = np.asarray(values, np.float64).ravel()
    is_whole = values.dtype.kind in "iu" or not np.count_nonzero(numbers != np.floor(numbers))
    is_in_range = is_whole and is_within(numbers, 0, class_count - 1)
    if is_in_range and not isinstance(labels, Flawed) and not 0 <= ignored < class_count:
        return ClassLabels(numbers)
    is_class = (numbers >= 0) & (numbers < class_count) & (numbers == np.floor(numbers))
    is_kept = numbers != ignored
    if isinstance(labels, Flawed):
        is_kept |= labels.is_flawed

    def describe(at: int) -> str:
        return (
            f"{show(numbers.item(at))} is not a class index from 0 to {class_count - 1}; if it is "
            "a name, send `classes`, and if it is padding, `ignore_index`"
        )

    settled(with_flaws(labels, is_kept & ~is_class, describe, np.isnan(numbers)), counted, "labels")
    return ClassLabels(
        np.where(is_class & is_kept, numbers, 0.0), None if is_kept.all() else is_kept
    )
