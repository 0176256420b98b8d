"""Find the columns that fit patterns such as `p_*`, and pair them up by what `*` stands for."""

from collections.abc import Sequence

from lossd.errors import InvalidError, Path, quote
from lossd.formats.binding.choice import Choice
from lossd.formats.binding.header import Header
from lossd.formats.source import listed
from lossd.inputs.names import folded
from lossd.inputs.roles import Role


def choose(field: str, role: Role, text: str, path: Path, header: Header) -> Choice:
    """A pattern's columns are left for later, when it is known which are free."""
    if text.count("*") == 1 and header.find(text, field) is None:
        return Choice(field, role, text, path, [], is_matrix=True)
    return Choice(field, role, text, path, [header.require(text, field)])


def fill_patterns(choices: list[Choice], header: Header) -> list[Choice]:
    """Give each pattern the columns that fit it and that nothing else takes."""
    taken = {*choice.positions for choice in choices}
    matches: dict[str, dict[str, int]] = {}
    # The longer pattern goes first, so that `p_*` leaves `p_new_*` its columns.
    for choice in sorted(choices, key=lambda choice: -len(choice.text)):
        if not choice.positions and choice.text not in matches:
            matches[choice.text] = header.match(choice.text, taken, choice.field)
            taken.update(matches[choice.text].values())
    return [each if each.positions else _filled(each, matches[each.text]) for each in choices]


def _filled(choice: Choice, match: dict[str, int]) -> Choice:
    is_of_classes = not (choice.role.has_feature_axis or choice.role.keeps_names)
    return choice._replace(positions=[*match.values()], stems=[*match] if is_of_classes else ())


def order_like(stems: Sequence[str], wanted: Sequence[str]) -> list[int] | None:
    """The place among the stems of each wanted name, or None if the two differ in more than
    order and spelling."""
    for spell in (str, folded):
        places = {spell(stem): at for at, stem in enumerate(stems)}
        keys = [spell(name) for name in wanted]
        if len(places) == len(stems) == len(keys) and places.keys() == set(keys):
            return [places[key] for key in keys]
    return None


def aligned(choice: Choice, leader: Choice) -> Choice:
    """A pattern's columns in the order of another's."""
    if choice.stems == leader.stems:
        return choice
    if (order := order_like(choice.stems, leader.stems)) is None:
        unpaired = sorted(set(choice.stems) ^ set(leader.stems))
        raise InvalidError(
            f"{quote(choice.text)} and {quote(leader.text)} must match the same names, "
            f"but only one of them has {listed(unpaired, 8)}",
            choice.field,
        )
    return choice.keeping(order)
