"""Turn each column of scores into a model, and hand out the columns that go with models."""

from collections.abc import Mapping, Sequence

from lossd.errors import InvalidError, quote
from lossd.formats.binding.choice import Choice
from lossd.formats.binding.header import Header
from lossd.formats.binding.patterns import choose
from lossd.formats.source import listed
from lossd.inputs.roles import Fields, Role


def choose_models(
    columns: Sequence[tuple[str, str]], options: Mapping[str, str], fields: Fields, header: Header
) -> list[Choice]:
    models: dict[str, Choice] = {}
    extras: dict[str, list[str]] = {}
    for field, text in columns:
        role = fields[field]
        if role.skips_model:
            extras.setdefault(field, []).append(text)
        elif role.models_field and text:
            for name in _model_names(field, role, text, columns, header):
                if name in models:
                    raise InvalidError(f"{quote(name)} is given as a model twice", field)
                models[name] = choose(field, role, name, (role.models_field, name, field), header)
    choices = list(models.values())
    for field, texts in extras.items():
        if any(texts):
            others = _all_but_one(list(models), options, fields[field])
            choices += _shared_out(field, fields[field], texts, others, header)
    return choices


def _model_names(
    field: str, role: Role, text: str, columns: Sequence[tuple[str, str]], header: Header
) -> list[str]:
    """`lp_*` is two models if it fits `lp_old` and `lp_new`, and one if `lp_0` and `lp_1`."""
    if not role.has_model_patterns or choose(field, role, text, (), header).positions:
        return [text]
    found = (header.find(name, other) for other, name in columns if name)
    named = {position for position in found if position is not None}
    fits = header.match(text, named, field)
    return [text] if all(map(str.isdecimal, fits)) else [header.names[at] for at in fits.values()]


def _all_but_one(models: list[str], options: Mapping[str, str], role: Role) -> list[str]:
    skipped = options.get(role.skips_model)
    # A name that is no model's is left for the operation to refuse.
    return [name for name in models if name != skipped] if skipped in models else models[1:]


def _shared_out(
    field: str, role: Role, texts: list[str], models: list[str], header: Header
) -> list[Choice]:
    if len(texts) != len(models):
        raise InvalidError(
            f"takes a {header.noun} for each model other than the {role.skips_model} "
            f"({listed(models) or 'there is none'}), in that order, but has {len(texts)}",
            field,
        )
    return [
        Choice(field, role, text, (role.models_field, model, field), [header.require(text, field)])
        for text, model in zip(texts, models, strict=True)
        if text
    ]
