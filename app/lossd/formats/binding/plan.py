"""Decide, from the selection and the header alone, which columns fill which fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from lossd.errors import InvalidError, quote
from lossd.formats.binding.header import Header
from lossd.formats.document import Selection
from lossd.formats.source import Reading, Source, listed
from lossd.inputs.names import folded, name_of
from lossd.inputs.origin import ColumnsUsed
from lossd.inputs.roles import NAME_KINDS, Fields, Kind, Role, field_of

_LONGEST_REMEMBERED = 1 << 10
_MOST_UNUSED, _LONGEST_UNUSED_NAME = 20, 200


@dataclass(slots=True)
class Choice:
    """The columns that fill one field, or one model's field."""

    field: str
    role: Role
    text: str
    """The name or pattern that chose them."""
    positions: list[int]
    is_matrix: bool = False
    """Whether the columns stand side by side, along a last axis."""
    reading: Reading = Reading.NUMBERS

    @property
    def path(self) -> tuple[str, ...]:
        models = self.role.models_field
        return (models, self.text, self.field) if models else (self.field,)


class Plan(NamedTuple):
    """Requests share a plan, so nothing may change it."""

    header: Header
    options: dict[str, Any]
    """Those that the header adds to the caller's."""
    choices: list[Choice]
    wanted: dict[int, Reading]
    """How to load each column that is used."""
    guessed_classes: list[str]
    """The classes, if they are only the columns that a bare `*` found left over."""
    used: ColumnsUsed


def make_plan(selection: Selection, fields: Fields, source: Source) -> Plan:
    options, columns = selection
    sent_classes = options.get(field_of(Kind.CLASSES, fields) or "") if options else None
    classes = tuple(map(name_of, sent_classes)) if isinstance(sent_classes, list) else ()
    texts = (*source.names, *classes, *(text for _, text in columns))
    plan = _remembered_plan if sum(map(len, texts)) + len(texts) <= _LONGEST_REMEMBERED else _plan
    roles, names = tuple(fields.items()), tuple(source.names)
    return plan(columns, tuple(options), classes, roles, names, source.noun)


def _plan(
    columns: Sequence[tuple[str, str]],
    given: Sequence[str],
    classes: Sequence[str],
    roles: Sequence[tuple[str, Role]],
    names: Sequence[str],
    noun: str,
) -> Plan:
    fields, header = dict(roles), Header(names, noun)
    options: dict[str, Any] = {}
    for name in names if noun == "array" else ():
        # A table may well have a column called `unit`, but nobody saves such an array by chance.
        if name in fields and not fields[name].is_column and name not in given:
            raise InvalidError("is an option; send it in the query, not as an array", name)
    choices = _models(columns, fields, header)
    named = dict.fromkeys(field for field, _ in columns)
    for field in named:
        role, texts = fields[field], [text for name, text in columns if name == field]
        if role.models_field:
            continue
        if len(texts) > 1:
            positions = [header.require(text, field) for text in texts]
            choices.append(Choice(field, role, texts[0], positions, is_matrix=True))
        elif (number := _number_instead(texts[0], field, role.kind, header)) is not None:
            options[field] = number
        else:
            choices.append(_choose(field, role, texts[0], header))

    patterns = [choice for choice in choices if not choice.positions]
    for choice in patterns:
        wanted_names = (choice.text.replace("*", name) for name in classes)
        choice.positions = [header.require(name, choice.field) for name in wanted_names]
    choices += _defaults(fields, {*named, *given}, choices, header)
    guessed = []
    if patterns and not classes:
        stems = _fill_patterns(patterns, choices, header)
        if classes_field := field_of(Kind.CLASSES, fields):
            options[classes_field] = stems
            guessed = stems if all(choice.text == "*" for choice in patterns) else []

    option_kinds = {fields[name].kind for name in (*given, *options) if name in fields}
    wanted: dict[int, Reading] = {}
    for choice in choices:
        choice.reading = _reading(choice, option_kinds)
        for position in choice.positions:
            # A column that two fields share is loaded as text, which can still become numbers.
            is_shared = wanted.get(position, choice.reading) is not choice.reading
            wanted[position] = Reading.NAMES if is_shared else choice.reading
    return Plan(header, options, choices, wanted, guessed, _used(choices, names))


_remembered_plan = lru_cache(maxsize=128)(_plan)


def _used(choices: list[Choice], names: Sequence[str]) -> ColumnsUsed:
    if not choices:
        return {}
    columns: dict[str, Any] = {}
    for choice in choices:
        taken = [names[position] for position in choice.positions]
        if choice.is_matrix or choice.role.models_field:
            columns.setdefault(choice.field, []).extend(taken)
        else:
            columns[choice.field] = taken[0]
    positions = {position for choice in choices for position in choice.positions}
    unused = (name[:_LONGEST_UNUSED_NAME] for at, name in enumerate(names) if at not in positions)
    return {"columns": columns, "unused": [*islice(unused, _MOST_UNUSED)]}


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


def _number_instead(text: str, field: str, kind: Kind, header: Header) -> float | None:
    """Some fields take one number in place of a column, as in `std=2`."""
    if kind is not Kind.NUMBERS or header.find(text, field) is not None:
        return None
    try:
        return float(text)
    except ValueError:
        return None


def _choose(field: str, role: Role, text: str, header: Header) -> Choice:
    """A pattern's columns are left for later, when it is known which are free."""
    if text.count("*") == 1 and header.find(text, field) is None:
        return Choice(field, role, text, [], is_matrix=True)
    return Choice(field, role, text, [header.require(text, field)])


def _models(columns: Sequence[tuple[str, str]], fields: Fields, header: Header) -> list[Choice]:
    models: dict[str, Choice] = {}
    for field, text in columns:
        if fields[field].models_field:
            if text in models:
                raise InvalidError(f"{quote(text)} is given as a model twice", field)
            models[text] = _choose(field, fields[field], text, header)
    return list(models.values())


def _defaults(
    fields: Fields, named: set[str], chosen: list[Choice], header: Header
) -> list[Choice]:
    """The columns of the fields' own names, where the caller has no other use for them."""
    settled = {fields[field].form_of for field in named & fields.keys()} - {""}
    defaults = []
    for field, role in fields.items():
        is_open = field not in named and role.form_of not in settled
        if not (role.is_column and role.takes_own_column and is_open):
            continue
        position = header.find(field, field)
        users = {choice.role.kind for choice in chosen if position in choice.positions}
        # Grouping by the labels leaves them the labels.
        is_free = not users or (role.kind is Kind.LABELS and users <= NAME_KINDS)
        if position is not None and is_free:
            defaults.append(Choice(field, role, field, [position]))
    return defaults


def _fill_patterns(patterns: list[Choice], choices: list[Choice], header: Header) -> list[str]:
    """Give each pattern its columns, all in one order, and return what `*` stands for in it."""
    taken = {position for choice in choices for position in choice.positions}
    matches: dict[str, dict[str, int]] = {}
    # The longer pattern goes first, so that `p_*` leaves `p_new_*` its columns.
    for choice in sorted(patterns, key=lambda choice: -len(choice.text)):
        if choice.text not in matches:
            matches[choice.text] = header.match(choice.text, taken, choice.field)
            taken.update(matches[choice.text].values())
    # Gradients come back in the order of the scores, so the scores lead.
    leader = min(patterns, key=lambda choice: not choice.role.form_of)
    stems = list(matches[leader.text])
    for choice in patterns:
        choice.positions = _aligned(matches[choice.text], stems, choice, leader)
    return stems


def _aligned(match: dict[str, int], stems: list[str], choice: Choice, leader: Choice) -> list[int]:
    if match.keys() == set(stems):
        return [match[stem] for stem in stems]
    loose = {folded(stem): position for stem, position in match.items()}
    wanted = [folded(stem) for stem in stems]
    if len(loose) == len(match) and sorted(loose) == sorted(wanted):
        return [loose[stem] for stem in wanted]
    unpaired = sorted(match.keys() ^ set(stems))
    raise InvalidError(
        f"{quote(choice.text)} and {quote(leader.text)} must match the same names, "
        f"but only one of them has {listed(unpaired, 8)}",
        choice.field,
    )
