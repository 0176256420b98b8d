"""Settle, from the cells, which of the columns that fit a pattern are classes, and their order."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from lossd.errors import InvalidError, quote
from lossd.formats.binding import strays
from lossd.formats.binding.choice import Choice, classes_field
from lossd.formats.binding.columns import ColumnReader
from lossd.formats.binding.patterns import aligned
from lossd.formats.source import Reading
from lossd.inputs.flaws import values_of
from lossd.inputs.names import factorize, folded, name_at, name_of
from lossd.inputs.ragged import Ragged
from lossd.inputs.roles import Fields, Kind, field_of

Doubts = dict[str, InvalidError]
"""A refusal for each column that is no class unless a label names it, by its folded class."""

_SPARE_LABELS = 100
_MADE_UP = re.compile(r"LABEL_\d+")
_POSITIVE = {"1", "true", "yes", "pos", "positive"}


def label_names(choices: Sequence[Choice], reader: ColumnReader) -> set[str]:
    """The labels that occur, folded, or the classes that columns of labels are named after."""
    for choice in choices:
        if choice.role.kind is Kind.LABELS:
            if choice.is_matrix:
                return set(map(folded, choice.stems))
            labels = values_of(reader.read(choice, 0, Reading.NAMES))
            if not isinstance(labels, Ragged) and labels.size == labels.shape[0]:
                # Far more labels than columns are refused later, so the first will do.
                most = 4 * sum(len(each.positions) for each in choices) + _SPARE_LABELS
                distinct = factorize(labels)[1]
                return {folded(name_at(distinct, at)) for at in range(min(distinct.size, most))}
    return set()


def without_strays(
    choices: Sequence[Choice], reader: ColumnReader, fields: Fields
) -> tuple[list[Choice], Doubts]:
    """Pass over the columns that fit a pattern of scores but hold none."""
    labels = label_names(choices, reader)
    field, kept = classes_field(choices, fields), list(choices)
    doubts: Doubts = {}
    for place, choice in enumerate(choices):
        stems = choice.stems if choice.role.form_of else ()
        if suspects := {x for x in stems if x not in labels and folded(x) not in labels}:
            is_numeric = reader.matrix(choice) is not None
            scores = choice if is_numeric else _without_text(choice, suspects, reader)
            kept[place], reasons = _examined(scores, suspects, reader, has_labels=bool(labels))
            for at, reason in reasons.items() if field else ():
                doubts[folded(scores.stems[at])] = _refusal(scores, at, reason, field or "", reader)
    return kept, doubts


def _examined(
    choice: Choice, suspects: set[str], reader: ColumnReader, *, has_labels: bool
) -> tuple[Choice, dict[int, str]]:
    """The columns to keep, and a reason against each of those that is in doubt."""
    every = range(len(choice.stems))
    places = [at for at in every if choice.stems[at] in suspects]
    if not places or (rows := strays.sample_rows(choice, reader)) is None:
        return choice, {}
    if choice.role.sums_to_one:
        dropped = strays.spoiling_the_sum(rows, places)
        return choice.keeping([at for at in every if at not in dropped]), {}
    reasons = strays.plainly_no_class(choice.stems, rows, places)
    if choice.text == "*" and has_labels:
        # Nothing in the name of a column that is merely left over says that it holds scores.
        reasons = dict.fromkeys(places, "may be a weight or an id") | reasons
    return choice, reasons


def _without_text(choice: Choice, suspects: set[str], reader: ColumnReader) -> Choice:
    kept = [
        at
        for at, stem in enumerate(choice.stems)
        if stem not in suspects or not strays.is_text(reader.read(choice, at))
    ]
    # With nothing left, reading the text as numbers gives the clearest message.
    return choice.keeping(kept) if kept else choice


def _refusal(
    choice: Choice, at: int, reason: str, field: str, reader: ColumnReader
) -> InvalidError:
    return InvalidError(
        f"{quote(choice.text)} takes the {reader.places.place(choice.positions[at])}, which "
        f"matches no label and {reason}; list the classes in `{field}`, or take every one with "
        f"`{field}=*`",
        field,
    )


def in_one_order(choices: Sequence[Choice]) -> tuple[list[Choice], Sequence[str]]:
    """The choices with every pattern's columns in the same order, and the classes in it."""
    # Gradients come back in the order of the scores, so the scores lead.
    leader = min((each for each in choices if each.stems), key=lambda each: not each.role.form_of)
    return [aligned(each, leader) if each.stems else each for each in choices], leader.stems


def refuse_rival_models(choice: Choice, reader: ColumnReader) -> None:
    """For two columns that are named after no class: one model's would not move together."""
    if not any(map(str.isdecimal, choice.stems)) and strays.move_together(choice, reader):
        first, second = (reader.places.place(position) for position in choice.positions)
        raise InvalidError(
            f"{quote(choice.text)} makes one model's two classes of {first} and {second}, but they "
            f"rise and fall together, as two models do; name each in `{choice.field}`, or name "
            "them after their classes, as with 0 and 1",
            choice.field,
        )


def as_labels_are(names: list[str], labels: set[str]) -> list[str]:
    """Transformers calls a class with no name `LABEL_3`, where the labels have 3."""
    are_made_up = all(map(_MADE_UP.fullmatch, names)) and labels.isdisjoint(map(folded, names))
    return [name.removeprefix("LABEL_") for name in names] if are_made_up else names


def positive_place(
    names: Sequence[str], labels: set[str], options: Mapping[str, Any], fields: Fields
) -> int | None:
    """Which of two classes is the positive one, if their names show it."""
    positive = options.get(field_of(Kind.CLASS, fields) or "")
    spellings = [folded(name) for name in names]
    if positive is None:
        flags = [spelling in _POSITIVE for spelling in spellings]
    elif (wanted := folded(name_of(positive))) in spellings:
        flags = [spelling == wanted for spelling in spellings]
    else:
        flags = [spelling not in labels for spelling in spellings]
    return flags.index(True) if sorted(flags) == [False, True] else None
