"""Sort a call's keywords, by their roles, into values and the names of columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lossd.errors import InvalidError, quote
from lossd.formats.document import Selection
from lossd.formats.source import Reading
from lossd.inputs.roles import Fields, Kind, Role, unknown_field
from lossd.library.arrays import is_array, is_instance, to_column, to_python

_READINGS = {
    Kind.NUMBERS: Reading.NUMBERS,
    Kind.NUMBER_LIST: Reading.NUMBERS,
    Kind.LABELS: Reading.LABELS,
    Kind.NAMES: Reading.NAMES,
    Kind.IDS: Reading.IDS,
}
_SCALARS = frozenset({str, int, float, bool})


def select(keywords: Mapping[str, Any], fields: Fields, has_table: bool) -> Selection:
    """A keyword that is None is left out, as a null is in JSON."""
    options: dict[str, Any] = {}
    columns: list[tuple[str, str]] = []
    for name, value in keywords.items():
        role = fields.get(name)
        if role is None:
            raise unknown_field(name, fields)
        if value is None:
            continue
        if has_table and role.is_column and (texts := _column_names(value)):
            columns += [(name, text) for text in texts]
        elif role.models_field:
            by_model = value if isinstance(value, Mapping) else {name: value}
            models = {model: {name: scores} for model, scores in by_model.items()}
            _add_models(options, role.models_field, _members(models, fields, role.models_field))
        elif role.kind is Kind.OBJECT and isinstance(options.get(name), dict):
            _add_models(options, name, _members(value, fields, name))
        else:
            options[name] = _converted(value, role, fields, name)
    return Selection(options, tuple(columns))


def _column_names(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    is_list = isinstance(value, list | tuple) or is_instance(value, "pandas", "Index")
    return list(value) if is_list and all(isinstance(item, str) for item in value) else []


def _add_models(options: dict[str, Any], field: str, models: Any) -> None:
    known = options.setdefault(field, {})
    if not isinstance(known, dict) or not isinstance(models, dict):
        raise InvalidError("should be a mapping from each model's name to its scores", field)
    for name, scores in models.items():
        if name not in known:
            known[name] = scores
        elif isinstance(known[name], dict) and known[name].keys().isdisjoint(scores):
            known[name] |= scores
        else:
            raise InvalidError("is given more than once", field, name)


def _converted(value: Any, role: Role, fields: Fields, *path: str) -> Any:
    reading = _READINGS.get(role.kind)
    if reading is not None and ((type(value) is np.ndarray and value.ndim) or is_array(value)):
        try:
            return to_column(value, reading)
        except InvalidError as error:
            raise InvalidError(str(error), *path, *error.path) from None
    if role.is_column and isinstance(value, str):
        mend = "should be an array; to name a column, pass its table first"
        raise InvalidError(f"is the text {quote(value)}, and {mend}", *path)
    if role.kind is Kind.KEYWORDS and isinstance(value, str | set | frozenset):
        return [value] if isinstance(value, str) else list(value)
    if role.kind is Kind.OBJECT:
        return _members(value, fields, *path)
    return value if type(value) in _SCALARS else _plain(value)


def _members(value: Any, fields: Fields, *path: str) -> Any:
    """An object, such as a prior or a model. As in JSON, the lists inside it are arrays."""
    if not isinstance(value, Mapping):
        return _plain(value)
    members = {}
    for name, member in value.items():
        if member is not None:
            role = _MEMBER if isinstance(member, Mapping) else fields.get(name, _NUMBERS)
            members[str(name)] = _converted(member, role, fields, *path, str(name))
    return members


_MEMBER, _NUMBERS = Role(Kind.OBJECT), Role(Kind.NUMBER_LIST)


def _plain(value: Any) -> Any:
    """As JSON would give it: dicts, lists and Python's own scalars."""
    if type(value) in _SCALARS:
        return value
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    value = to_python(value)
    return [_plain(item) for item in value] if isinstance(value, list) else value
