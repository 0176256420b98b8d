"""Options and columns from a query string, or from any other pairs of texts."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl

import numpy as np

from lossd.errors import InvalidError, quote
from lossd.formats.document import Selection
from lossd.formats.options import READER_OPTIONS
from lossd.inputs.roles import COLUMN_KINDS, Fields, Kind, unknown_field

_FLAGS = {"true": True, "false": False}
# With no value these are empty lists. Any other option with no value is left out.
_MAY_BE_EMPTY = (Kind.KEYWORDS, Kind.CLASSES)


def read_query(query: bytes, fields: Fields) -> Selection:
    return select(parse_qsl(query.decode(errors="replace"), keep_blank_values=True), fields)


def select(pairs: Iterable[tuple[str, str]], fields: Fields) -> Selection:
    columns, texts = [], defaultdict(list)
    for name, text in pairs:
        kind = _kind_of(name, fields)
        if kind in COLUMN_KINDS:
            columns.append((name, text))
        elif text or kind in _MAY_BE_EMPTY:
            texts[name, kind].append(text)
    options: dict[str, Any] = {}
    for (name, kind), given in texts.items():
        if kind is Kind.OBJECT:
            field, _, member = name.partition(".")
            options.setdefault(field, {})[member] = _member(field, member, given)
        else:
            options[name] = _option(name, kind, given)
    return Selection(options, tuple(columns))


def _kind_of(name: str, fields: Fields) -> Kind:
    if name in fields:
        return fields[name].kind
    if name in READER_OPTIONS:
        return READER_OPTIONS[name].role.kind
    parent = fields.get(name.partition(".")[0])
    if parent is None or parent.kind is not Kind.OBJECT:
        raise unknown_field(name, fields)
    return Kind.OBJECT


def _member(field: str, member: str, texts: list[str]) -> Any:
    if not member:
        raise InvalidError(f"is set a member at a time, as in `{field}.NAME=1`", field)
    numbers = [_number(text, field, member) for text in texts]
    return numbers[0] if len(numbers) == 1 else np.array(numbers)


def _option(name: str, kind: Kind, texts: list[str]) -> Any:
    if kind is Kind.KEYWORDS:
        return [] if texts == [""] else ",".join(texts).split(",")
    if kind is Kind.CLASSES:
        return [] if texts == [""] else texts
    if kind is Kind.NUMBER_LIST:
        return np.array([_number(text, name) for text in texts], np.float64)
    if len(texts) > 1:
        raise InvalidError("is given more than once, and takes one value", name)
    if kind is Kind.FLAG:
        return _FLAGS.get(texts[0].lower(), texts[0])
    return _number(texts[0], name) if kind is Kind.NUMBER else texts[0]


def _number(text: str, *path: str) -> float:
    try:
        return float(text)
    except ValueError:
        mend = "; for a list, repeat the name" if "," in text else ""
        raise InvalidError(f"{quote(text)} is not a number{mend}", *path) from None
