"""Options and columns from a query string, or from any other pairs of texts."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl

import numpy as np

from lossd.errors import InvalidError, quote
from lossd.formats.document import Selection
from lossd.inputs.roles import Fields, Kind, unknown_field

_FLAGS = {"true": True, "false": False}


def read_query(query: bytes, fields: Fields) -> Selection:
    return select(parse_qsl(query.decode(errors="replace"), keep_blank_values=True), fields)


def select(pairs: Iterable[tuple[str, str]], fields: Fields) -> Selection:
    columns, texts = [], defaultdict(list)
    for name, text in pairs:
        if name not in fields:
            raise unknown_field(name, fields)
        if fields[name].is_column:
            columns.append((name, text))
        else:
            texts[name].append(text)
    options = {name: _option(name, fields[name].kind, texts[name]) for name in texts}
    return Selection(options, tuple(columns))


def _option(name: str, kind: Kind, texts: list[str]) -> Any:
    if kind is Kind.KEYWORDS:
        return [] if texts == [""] else ",".join(texts).split(",")
    if kind is Kind.CLASSES:
        return [] if texts == [""] else texts
    if kind is Kind.NUMBER_LIST:
        return np.array([_number(name, text) for text in texts], np.float64)
    if kind is Kind.OBJECT:
        raise InvalidError("cannot be set in the query string", name)
    if len(texts) > 1:
        raise InvalidError("is given more than once, and takes one value", name)
    if kind is Kind.FLAG:
        return _FLAGS.get(texts[0].lower(), texts[0])
    return _number(name, texts[0]) if kind is Kind.NUMBER else texts[0]


def _number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        mend = "; for a list, repeat the name" if "," in text else ""
        raise InvalidError(f"{quote(text)} is not a number{mend}", name) from None
