"""Sort a call's keywords, by their roles, into values and the names of columns."""

from collections.abc import Mapping, Set
from decimal import Decimal
from fractions import Fraction
from numbers import Number
from typing import Any

import numpy as np

from lossd.errors import InvalidError, quote
from lossd.formats.document import Selection
from lossd.formats.source import Reading
from lossd.inputs.roles import Fields, Kind, Role, field_of, unknown_field
from lossd.library.arrays import KERNEL_TYPES, is_array, is_instance, to_column, to_python
lazy from lossd.library.axes import Axes
lazy from lossd.library.paths import is_path, saved_at

_READINGS = {
    Kind.NUMBERS: Reading.NUMBERS,
    Kind.NUMBER_LIST: Reading.NUMBERS,
    Kind.LABELS: Reading.LABELS,
    Kind.NAMES: Reading.NAMES,
    Kind.IDS: Reading.IDS,
}
_SCALARS = frozenset({str, int, float, bool})
_OBJECT, _NUMBERS = Role(Kind.OBJECT), Role(Kind.NUMBER_LIST)


def select(keywords: Mapping[str, Any], fields: Fields, has_table: bool) -> Selection:
    """A keyword that is None is left out, as a null is in JSON."""
    converter = _Converter(keywords, fields)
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
        elif role.skips_model and not isinstance(value, Mapping):
            raise InvalidError("should map each model's name to its array", name)
        elif role.models_field:
            by_model = value if isinstance(value, Mapping) else {name: value}
            models = {model: {name: scores} for model, scores in by_model.items()}
            field = role.models_field
            _add_models(options, field, converter.convert(models, _OBJECT, field))
        elif name in options:
            _add_models(options, name, converter.convert(value, role, name))
        else:
            options[name] = converter.convert(value, role, name)
    return Selection(options, tuple(columns))


def _column_names(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    is_list = isinstance(value, list | tuple) or is_instance(value, "pandas", "Index")
    return list(value) if is_list and all(isinstance(item, str) for item in value) else []


def _add_models(options: dict[str, Any], field: str, models: Any) -> None:
    """Several keywords may add models, or add to one model."""
    known = options.setdefault(field, {})
    for each in (known, models):
        if not (isinstance(each, dict) and all(type(one) is dict for one in each.values())):
            raise InvalidError("should map each model's name to its fields", field)
    for name, members in models.items():
        for member in members.keys() & known.setdefault(name, {}).keys():
            raise InvalidError("is given more than once", field, name, member)
        known[name] |= members


class _Converter:
    __slots__ = ("_axes", "_fields", "_keywords")

    def __init__(self, keywords: Mapping[str, Any], fields: Fields) -> None:
        self._keywords, self._fields = keywords, fields
        self._axes: Axes | None = None

    def convert(self, value: Any, role: Role, *path: str) -> Any:
        kind = role.kind
        if type(value) is np.ndarray and value.dtype in KERNEL_TYPES and value.ndim:
            return value if kind in _READINGS else value.tolist()
        if kind in _READINGS and is_array(value):
            try:
                return to_column(self._checked(value, role), self._reading(kind))
            except InvalidError as error:
                raise InvalidError(str(error), *path, *error.path) from None
        if role.is_column and isinstance(value, str):
            mend = "to name a column, give a table, and the name alone as the keyword's value"
            raise InvalidError(f"should be an array, not the text {quote(value)}; {mend}", *path)
        if kind is Kind.KEYWORDS and isinstance(value, str | Set):
            return [value] if isinstance(value, str) else list(value)
        if role.keeps_names and isinstance(value, Mapping):
            member = Role(kind)
            return {str(key): self.convert(value[key], member, *path, str(key)) for key in value}
        if kind is Kind.SAVED:
            return _saved(value)
        if kind is Kind.OBJECT and isinstance(value, Mapping):
            return self._members(value, *path)
        if role.is_column and not isinstance(value, Number) and not hasattr(value, "__array__"):
            raise InvalidError(f"should be an array, not {type(value).__name__}", *path)
        return _plain(value, *path)

    def _members(self, members: Mapping[Any, Any], *path: str) -> dict[str, Any]:
        """An object, such as a prior or a model. As in JSON, the lists inside it are arrays."""
        converted = {}
        for key, member in members.items():
            if (name := _unicode(str(key), *path)) in converted:
                raise InvalidError("is given more than once", *path, name)
            if member is not None:
                is_object = isinstance(member, Mapping)
                role = _OBJECT if is_object else _NUMBERS
                if len(path) > 1 and not is_object:
                    role = self._fields.get(name, role)
                converted[name] = self.convert(member, role, *path, name)
        return converted

    def _checked(self, array: Any, role: Role) -> Any:
        if not role.is_column or isinstance(array, list):
            return array
        if self._axes is None:
            fields = (field_of(kind, self._fields) or "" for kind in (Kind.CLASSES, Kind.CLASS))
            self._axes = Axes(*map(self._keywords.get, fields))
        return self._axes.checked(array, is_scores=bool(role.form_of))

    def _reading(self, kind: Kind) -> Reading:
        """Where a class is named, labels are names, even if they spell numbers."""
        if kind is Kind.LABELS:
            for name, value in self._keywords.items():
                role = self._fields.get(name)
                if value is not None and role and role.kind in (Kind.CLASS, Kind.CLASSES):
                    return Reading.CLASSES
        return _READINGS[kind]


def _plain(value: Any, *path: str) -> Any:
    """As JSON would give it: lists, and Python's own scalars."""
    if type(value) not in _SCALARS:
        value = float(value) if isinstance(value, Decimal | Fraction) else to_python(value)
    if isinstance(value, list):
        return [_plain(item, *path) for item in value]
    if isinstance(value, str):
        return _unicode(value, *path)
    if isinstance(value, int | float | None):
        return value
    raise InvalidError(f"cannot be of the type {type(value).__name__}", *path)


def _unicode(text: str, *path: str) -> str:
    try:
        return text.encode().decode()
    except UnicodeError:
        raise InvalidError(f"{quote(text)} is not Unicode text", *path) from None


def _saved(models: Any) -> Any:
    """Another program's answers stay as they are, but a model's may be in a file."""
    if not isinstance(models, Mapping):
        return models
    return {
        _unicode(str(name)): saved_at(each) if is_path(each) else each
        for name, each in models.items()
    }
