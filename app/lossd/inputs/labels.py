"""Labels in every form that callers send, as the numbers that the kernel takes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lossd.errors import InvalidError, quote
from lossd.inputs.arrays import (
    ROW_PROBABILITY,
    Domain,
    index_of,
    refuse_first,
    refuse_text,
    show,
)
from lossd.inputs.names import Column, Names, factorize, folded, name_at, name_of
from lossd.inputs.records import Shape, as_rows, row_sum_error, same_records
from lossd.kernel.blocks import Array

_BINARY = Domain(0.0, 1.0, "is outside [0, 1]; if it names a class, send `positive_label`")
_SOFT = replace(ROW_PROBABILITY, otherwise="is outside [0, 1]; a row of labels holds probabilities")
_NOT_BINARY = "is not a number; send unquoted numbers, booleans, or names with `positive_label`"
_TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def _listed(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(map(quote, names[:most])) + (", ..." if len(names) > most else "")


def binary_labels(
    labels: Column, positive_label: str | float | None, field: str = "labels"
) -> Array:
    """Numbers in [0, 1], in the labels' shape."""
    if positive_label is not None:
        return _is_positive(labels, name_of(positive_label), field)
    if isinstance(labels, Names):
        raise refuse_text(labels, _NOT_BINARY, field)
    _BINARY.check(labels, field)
    return labels


def check_names(column: Column, field: str) -> None:
    if not isinstance(column, Names) and column.dtype.kind == "f":
        refuse_first(np.isnan(column), lambda _: "NaN is not a name", field)


def _distinct_names(labels: Column, field: str) -> tuple[Array, Column]:
    check_names(labels, field)
    codes, distinct = factorize(labels)
    return codes.reshape(labels.shape), distinct


def _is_loose(labels: Column) -> bool:
    """Only JSON's strings are matched exactly. A file's are typed, and a number has no spelling."""
    return not isinstance(labels, Names) or labels.from_file


def _meaning(name: str) -> str:
    return _TRUTHS.get(folded(name), folded(name))


def _is_positive(labels: Column, positive: str, field: str) -> Array:
    codes, distinct = _distinct_names(labels, field)
    spell = folded if _is_loose(labels) else str
    classes: dict[str, str] = {}
    is_positive = []
    for code in range(distinct.size):
        name = name_at(distinct, code)
        classes.setdefault(spell(name), name)
        if len(classes) > 2:
            detail = f"is a third class, and binary labels have two: {_listed([*classes.values()])}"
            raise InvalidError(detail, field, *index_of(int((codes == code).argmax()), codes.shape))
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
    flags: Array = np.array(is_positive).take(codes)
    return flags


def class_indices(
    labels: Column, classes: Sequence[str], field: str = "labels", ignored: str | None = None
) -> Array:
    """The position in `classes` of each label, or −1 for the ignored name, in the labels' shape."""
    codes, distinct = _distinct_names(labels, field)
    positions = {name: at for at, name in enumerate(classes)}
    if ignored is not None:
        positions[ignored] = -1
    typed: dict[str, int | None] = {}
    if _is_loose(labels):
        for name, at in positions.items():
            typed[folded(name)] = None if folded(name) in typed else at
    indices = []
    for code in range(distinct.size):
        name = name_at(distinct, code)
        index = positions[name] if name in positions else typed.get(folded(name))
        if index is None:
            detail = f"{quote(name)} is not one of the classes, which are {_listed(classes)}"
            raise InvalidError(detail, field, *index_of(int((codes == code).argmax()), codes.shape))
        indices.append(index)
    found: Array = np.array(indices).take(codes)
    return found


def check_class_count(classes: Sequence[str | float] | None, count: int) -> None:
    if classes is not None and len(classes) != count:
        raise InvalidError(f"lists {len(classes)} classes, but the rows have {count}", "classes")


class ClassLabels(NamedTuple):
    values: Array
    """A flat class index for each record, or a row of probabilities for each."""
    counted: Array | None = None
    """Flat flags for the records that are not ignored; None if none is."""
    row_sum_error: float | None = None


def categorical_labels(
    labels: Column,
    scores: Shape,
    classes: Sequence[str | float] | None,
    ignore_index: int | None,
) -> ClassLabels:
    """Labels for scores of shape [..., K]. `ignore_index` is None where it was not sent."""
    records, class_count = scores[:-1] or (1,), scores[-1]
    check_class_count(classes, class_count)
    if labels.shape != scores and not same_records(labels.shape, records):
        raise InvalidError(
            f"has shape {list(labels.shape)}; for scores of shape {list(scores)}, send a class "
            f"for each record, {list(records)}, or a row of probabilities for each. Classes go on "
            "the scores' last axis, and nothing is shifted",
            "labels",
        )
    ignored = -100 if ignore_index is None else ignore_index
    if classes is not None and labels.shape != scores:
        names = list(map(name_of, classes))
        is_class = ignore_index is None and str(ignored) in names
        labels = class_indices(labels, names, ignored=None if is_class else str(ignored))
        ignored = -1
    if isinstance(labels, Names):
        if labels.shape == scores:
            raise refuse_text(labels, "is not a probability; send one class a record", "labels")
        raise refuse_text(labels, "is not a class index; if it is a name, send `classes`", "labels")
    if labels.shape == scores:
        if ignore_index not in (None, -100):
            detail = "needs a class for each record; with rows of probabilities, use a weight of 0"
            raise InvalidError(detail, "ignore_index")
        _SOFT.check(labels, "labels")
        return ClassLabels(as_rows(labels), None, row_sum_error(labels, None, "labels"))
    return _checked_indices(labels, class_count, ignored)


def _checked_indices(labels: Array, class_count: int, ignored: int) -> ClassLabels:
    if labels.dtype.kind == "b":
        detail = "is a boolean, not a class index; if it is a name, send `classes`"
        raise InvalidError(detail, "labels", *index_of(0, labels.shape))
    numbers = np.asarray(labels, np.float64)
    counted = numbers != ignored
    is_class = (numbers >= 0) & (numbers < class_count) & (numbers == np.floor(numbers))
    refuse_first(
        counted & ~is_class,
        lambda at: (
            f"{show(numbers.item(at))} is not a class "
            f"index from 0 to {class_count - 1}; if it is a name, send `classes`, and if it is "
            "padding, `ignore_index`"
        ),
        "labels",
    )
    if counted.all():
        return ClassLabels(numbers.ravel())
    if not counted.any():
        raise InvalidError("are all ignored, so there is nothing to average", "labels")
    return ClassLabels((numbers * counted).ravel(), counted.ravel())
