"""Decide, from the selection and the header alone, which columns may fill which fields."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from lossd.errors import InvalidError
from lossd.formats.binding.choice import Choice, classes_field
from lossd.formats.binding.header import Header
from lossd.formats.binding.models import choose_models
from lossd.formats.binding.patterns import choose, fill_patterns
from lossd.formats.binding.places import Places
from lossd.formats.source import Reading, Source
from lossd.inputs.names import name_of
from lossd.inputs.roles import NAME_KINDS, Fields, Kind, Role, field_of

EVERY_CLASS = ("*",)
"""As the classes: every column that fits a pattern."""

_LONGEST_REMEMBERED = 1 << 10

Columns = Sequence[tuple[str, str]]


class Plan(NamedTuple):
    """Requests share a plan, so nothing may change it."""

    places: Places
    wanted: dict[int, Reading]
    """How to load each column that is used."""
    classes: tuple[str, ...]
    """Those that the caller listed."""
    has_patterns: bool
    """Whether the cells have yet to show which of a pattern's columns are classes."""
    table_field: str | None
    """The field that takes a summary of the whole table, if any does."""


def make_plan(columns: Columns, options: Mapping[str, Any], fields: Fields, source: Source) -> Plan:
    classes: tuple[str, ...] = ()
    given: tuple[tuple[str, str], ...] = ()
    texts = [*source.names]
    if options or columns:
        sent = options.get(field_of(Kind.CLASSES, fields) or "")
        classes = tuple(map(name_of, sent)) if isinstance(sent, list) else ()
        # Beside the classes, only an option of text can bear on a plan, by naming a model.
        given = tuple([(name, x if isinstance(x, str) else "") for name, x in options.items()])
        texts += [*classes, *[text for _, text in (*columns, *given)]]
    plan = _remembered_plan if sum(map(len, texts)) + len(texts) <= _LONGEST_REMEMBERED else _plan
    return plan(columns, given, classes, tuple(fields.items()), tuple(source.names), source.noun)


def _plan(
    columns: Columns,
    given: Sequence[tuple[str, str]],
    classes: tuple[str, ...],
    roles: Sequence[tuple[str, Role]],
    names: Sequence[str],
    noun: str,
) -> Plan:
    fields, options, header = dict(roles), dict(given), Header(names, noun)
    for name in names if noun == "array" else ():
        # A table may well have a column called `unit`, but nobody saves such an array by chance.
        if name in fields and not fields[name].is_column and name not in options:
            raise InvalidError("is an option; send it in the query, not as an array", name)
    choices, numbers = _named(columns, fields, header)
    choices = choose_models(columns, options, fields, header) + choices
    listed = () if classes == EVERY_CLASS else classes
    if listed:
        choices = [_of_classes(choice, listed, header) for choice in choices]
    choices += _defaults(fields, columns, options, choices, header)
    choices = fill_patterns(choices, header)

    has_patterns = any(choice.stems for choice in choices)
    kinds = {fields[name].kind for name in options if name in fields}
    if classes_field(choices, fields) is None:
        kinds.discard(Kind.CLASSES)
    elif has_patterns:
        kinds.add(Kind.CLASSES)
    choices = [choice._replace(reading=_reading(choice, kinds)) for choice in choices]
    places = Places(header, choices, fields, options, numbers)
    return Plan(places, _wanted(choices), classes, has_patterns, field_of(Kind.TABLE, fields))


_remembered_plan = lru_cache(maxsize=128)(_plan)


def _named(
    columns: Columns, fields: Fields, header: Header
) -> tuple[list[Choice], dict[str, float]]:
    """The columns that the caller names for fields other than a model's, and the plain numbers."""
    by_field: dict[str, list[str]] = {}
    for field, text in columns:
        if text and not fields[field].models_field:
            by_field.setdefault(field, []).append(text)
    choices, numbers = [], {}
    for field, texts in by_field.items():
        role = fields[field]
        if len(texts) > 1:
            parts = [choose(field, role, text, (field,), header) for text in texts]
            choices.append(_joined(parts, header))
        elif (number := _number_instead(texts[0], field, role, header)) is not None:
            numbers[field] = number
        else:
            choices.append(choose(field, role, texts[0], (field,), header))
    return choices, numbers


def _joined(parts: list[Choice], header: Header) -> Choice:
    """A field that is named several times, by columns or by patterns, takes them all in order."""
    taken = {*part.positions for part in parts}
    positions: list[int] = []
    for part in parts:
        found = part.positions or [*header.match(part.text, taken, part.field).values()]
        positions += found
        taken.update(found)
    return parts[0]._replace(positions=positions, is_matrix=True)


def _number_instead(text: str, field: str, role: Role, header: Header) -> float | None:
    """Some fields take one number in place of a column, as in `std=2`."""
    if role.kind is not Kind.NUMBERS or header.find(text, field) is not None:
        return None
    try:
        return float(text)
    except ValueError:
        return None


def _of_classes(choice: Choice, classes: Sequence[str], header: Header) -> Choice:
    if choice.positions or choice.role.has_feature_axis or choice.role.keeps_names:
        return choice
    names = [choice.text.replace("*", name) for name in classes]
    if all(header.find(name, choice.field) is None for name in names):
        # Columns numbered from 0, as `predict_proba` gives them, are in the classes' order.
        fits = header.match(choice.text, (), choice.field)
        numbers = [*map(str, range(len(classes)))]
        if fits.keys() == set(numbers):
            return choice._replace(positions=[fits[number] for number in numbers])
    return choice._replace(positions=[header.require(name, choice.field) for name in names])


def _defaults(
    fields: Fields,
    columns: Columns,
    options: Mapping[str, str],
    chosen: list[Choice],
    header: Header,
) -> list[Choice]:
    """The columns of the fields' own names, where the caller has no other use for them."""
    filled = {*options, *(field for field, text in columns if text)} & fields.keys()
    named = filled | {field for field, _ in columns}
    settled = {fields[field].form_of for field in filled} - {""}
    defaults = []
    for field, role in fields.items():
        is_open = field not in named and role.form_of not in settled
        if not (role.is_column and role.takes_own_column and is_open) or role.skips_model:
            continue
        position = header.find(field, field)
        users = {choice.role.kind for choice in chosen if position in choice.positions}
        # Grouping by the labels leaves them the labels.
        is_free = not users or (role.kind is Kind.LABELS and users <= NAME_KINDS)
        if position is not None and is_free:
            path = (role.models_field, field, field) if role.models_field else (field,)
            defaults.append(Choice(field, role, field, path, [position]))
    return defaults


def _reading(choice: Choice, option_kinds: set[Kind]) -> Reading:
    kind = choice.role.kind
    if kind in NAME_KINDS:
        return Reading.IDS if kind is Kind.IDS else Reading.NAMES
    if kind is not Kind.LABELS:
        return Reading.NUMBERS
    if Kind.CLASS in option_kinds:
        return Reading.CLASSES
    if choice.is_matrix:
        return Reading.NUMBERS
    return Reading.NAMES if Kind.CLASSES in option_kinds else Reading.LABELS


def _wanted(choices: list[Choice]) -> dict[int, Reading]:
    wanted: dict[int, Reading] = {}
    for choice in choices:
        for position in choice.positions:
            # A column that two fields share is loaded as text, which can still become numbers.
            is_shared = wanted.get(position, choice.reading) is not choice.reading
            wanted[position] = Reading.NAMES if is_shared else choice.reading
    return wanted
