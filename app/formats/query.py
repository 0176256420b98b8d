"""Options from the query string."""

from collections import defaultdict
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

import numpy as np

from app.errors import InvalidError, quote
from app.fields import COLUMN_KINDS, Fields, Kind, unknown_field


class Query(NamedTuple):
    options: dict[str, Any]
    columns: dict[str, list[str]]
    """For each array field that the query names, the columns or arrays that it points to."""


def query_pairs(query: bytes) -> list[tuple[str, str]]:
    return parse_qsl(query.decode(errors="replace"), keep_blank_values=True)


def read_query(query: bytes, fields: Fields) -> Query:
    texts: dict[str, list[str]] = defaultdict(list)
    for name, text in query_pairs(query):
        texts[name].append(text)
    parsed = Query({}, {})
    for name, values in texts.items():
        kind = fields.get(name)
        if kind is None:
            raise unknown_field(name, fields)
        if kind in COLUMN_KINDS:
            parsed.columns[name] = values
        else:
            parsed.options[name] = _option(name, kind, values)
    return parsed


def _option(name: str, kind: Kind, texts: list[str]) -> Any:
    if kind is Kind.TEXT_LIST:
        # A class's name may hold a comma, but an output's cannot.
        return [] if texts == [""] else ",".join(texts).split(",") if name == "include" else texts
    if kind is Kind.NUMBER_LIST:
        return np.array([read_number(name, text) for text in texts], np.float64)
    if kind is Kind.OBJECT:
        raise InvalidError("cannot be set in the query string", name)
    if len(texts) > 1:
        raise InvalidError("is given more than once, and takes one value", name)
    return read_number(name, texts[0]) if kind is Kind.NUMBER else texts[0]


def read_number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        mend = "; for a list, repeat the name" if "," in text else ""
        raise InvalidError(f"{quote(text)} is not a number{mend}", name) from None
