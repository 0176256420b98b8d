"""Decide, from the query and the header alone, which columns fill which fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from app.errors import InvalidError, quote
from app.fields import ALTERNATIVES, COLUMN_KINDS, Fields, Kind
from app.formats.binding.header import Header
from app.formats.query import query_pairs, read_query
from app.formats.source import Reading, Source, listed
from app.names import folded

_LONGEST_REMEMBERED = 1 << 10


@dataclass(slots=True)
class Choice:
    """The columns that fill one field, or one model's field."""

    field: str
    kind: Kind
    text: str
    """The name or pattern that chose them."""
    positions: list[int]
    is_matrix: bool = False
    """Whether the columns stand side by side, along a last axis."""
    reading: Reading = Reading.NUMBERS

    @property
    def path(self) -> tuple[str, ...]:
        return ("models", self.text, self.field) if self.kind is Kind.MODELS else (self.field,)


class Plan(NamedTuple):
    """Requests share a plan, so nothing may change it."""

    header: Header
    options: dict[str, Any]
    choices: list[Choice]
    wanted: dict[int, Reading]
    """How to load each column that is used."""
    guessed_classes: list[str]
    """The classes, if they are only the columns that a bare `*` found left over."""


def make_plan(query: bytes, fields: Fields, source: Source) -> Plan:
    is_short = len(query) + sum(map(len, source.names)) + len(source.names) <= _LONGEST_REMEMBERED
    plan = _remembered_plan if is_short else _plan
    return plan(query, tuple(fields.items()), tuple(source.names), source.noun)


def _plan(query: bytes, kinds: Sequence[tuple[str, Kind]], names: Sequence[str], noun: str) -> Plan:
    fields, header = dict(kinds), Header(names, noun)
    options, named = read_query(query, fields)
    for name in names if noun == "array" else ():
        # A table may well have a column called `unit`, but nobody saves such an array by chance.
        if name in fields and fields[name] not in COLUMN_KINDS and name not in options:
            raise InvalidError("is an option; send it in the query, not as an array", name)
    choices = _models(query, fields, header)
    for field, texts in named.items():
        if fields[field] is Kind.MODELS:
            continue
        if len(texts) > 1:
            positions = [header.require(text, field) for text in texts]
            choices.append(Choice(field, fields[field], texts[0], positions, is_matrix=True))
        elif (number := _number_instead(texts[0], field, fields[field], header)) is not None:
            options[field] = number
        else:
            choices.append(_choose(field, fields[field], texts[0], header))

    patterns = [choice for choice in choices if not choice.positions]
    for choice in patterns:
        columns = (choice.text.replace("*", name) for name in options.get("classes", ()))
        choice.positions = [header.require(column, choice.field) for column in columns]
    choices += _defaults(fields, set(named), choices, header)
    guessed = []
    if patterns and not options.get("classes"):
        stems = _fill_patterns(patterns, choices, header)
        if "classes" in fields:
            options["classes"] = stems
            guessed = stems if all(choice.text == "*" for choice in patterns) else []

    wanted: dict[int, Reading] = {}
    for choice in choices:
        choice.reading = _reading(choice, options)
        for position in choice.positions:
            # A column that two fields share is loaded as text, which can still become numbers.
            is_shared = wanted.get(position, choice.reading) is not choice.reading
            wanted[position] = Reading.NAMES if is_shared else choice.reading
    return Plan(header, options, choices, wanted, guessed)


_remembered_plan = lru_cache(maxsize=128)(_plan)


def _reading(choice: Choice, options: dict[str, Any]) -> Reading:
    if choice.kind is Kind.NAMES:
        return Reading.IDS if choice.field == "ids" else Reading.NAMES
    if choice.kind is not Kind.LABELS:
        return Reading.NUMBERS
    if "positive_label" in options:
        return Reading.CLASSES
    if choice.is_matrix:
        return Reading.NUMBERS
    return Reading.NAMES if "classes" in options else Reading.LABELS


def _number_instead(text: str, field: str, kind: Kind, header: Header) -> float | None:
    """Some fields take one number in place of a column, as in `std=2`."""
    if kind is not Kind.NUMBERS or header.find(text, field) is not None:
        return None
    try:
        return float(text)
    except ValueError:
        return None


def _choose(field: str, kind: Kind, text: str, header: Header) -> Choice:
    """A pattern's columns are left for later, when it is known which are free."""
    if text.count("*") == 1 and header.find(text, field) is None:
        return Choice(field, kind, text, [], is_matrix=True)
    return Choice(field, kind, text, [header.require(text, field)])


def _models(query: bytes, fields: Fields, header: Header) -> list[Choice]:
    models: dict[str, Choice] = {}
    for field, text in query_pairs(query):
        if fields[field] is Kind.MODELS:
            if text in models:
                raise InvalidError(f"{quote(text)} is given as a model twice", field)
            models[text] = _choose(field, Kind.MODELS, text, header)
    return list(models.values())


def _defaults(
    fields: Fields, named: set[str], chosen: list[Choice], header: Header
) -> list[Choice]:
    """The columns of the fields' own names, where the query has no other use for them."""
    settled = named.union(*(forms for forms in ALTERNATIVES if forms & named))
    defaults = []
    for field, kind in fields.items():
        if kind not in COLUMN_KINDS or field in settled:
            continue
        position = header.find(field, field)
        users = [choice.kind for choice in chosen if position in choice.positions]
        # Grouping by the labels leaves them the labels.
        is_free = not users or (kind is Kind.LABELS and set(users) == {Kind.NAMES})
        if position is not None and is_free:
            defaults.append(Choice(field, kind, field, [position]))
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
    leader = min(patterns, key=lambda choice: choice.field in ("labels", "weights", "std"))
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
