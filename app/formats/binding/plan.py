"""Decide, from the query and the header alone, which columns fill which fields."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from app.errors import InvalidError, quote
from app.fields import ALTERNATIVES, COLUMN_KINDS, Fields, Kind
from app.formats.binding.header import Header, folded
from app.formats.query import query_pairs, read_query
from app.formats.source import listed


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

    @property
    def path(self) -> tuple[str, ...]:
        return ("models", self.text, self.field) if self.kind is Kind.MODELS else (self.field,)


class Plan(NamedTuple):
    options: dict[str, Any]
    choices: list[Choice]
    guessed_classes: list[str]
    """The classes, if they are only the columns that a bare `*` found left over."""


def make_plan(query: bytes, fields: Fields, header: Header) -> Plan:
    options, named = read_query(query, fields) if query else ({}, {})
    choices = []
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
    if any(fields[field] is Kind.MODELS for field in named):
        choices += _models(query, fields, header)

    patterns = [choice for choice in choices if not choice.positions]
    if "classes" in options:
        for choice in patterns:
            names = (choice.text.replace("*", name) for name in options["classes"])
            choice.positions = [header.require(name, choice.field) for name in names]
    choices += _defaults(fields, set(named), choices, header)
    if not patterns or options.get("classes"):
        return Plan(options, choices, [])
    stems = _fill_patterns(patterns, choices, header)
    if "classes" not in fields:
        return Plan(options, choices, [])
    options["classes"] = stems
    return Plan(options, choices, stems if all(each.text == "*" for each in patterns) else [])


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
    settled = named.union(*(forms for forms in ALTERNATIVES if forms & named)) if named else named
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
