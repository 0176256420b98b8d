"""Read a JSON request: walk its objects, and hand each array to the array reader."""

import re
from typing import Any

import numpy as np

from lossd.errors import InvalidError
from lossd.formats.document import Body, Document, Selection, count_byte
from lossd.formats.json.arrays import read_array
from lossd.formats.json.values import decode, syntax_error
from lossd.inputs.flaws import size_to_allow
from lossd.inputs.roles import NAME_KINDS, Fields, Kind, unknown_field
from lossd.limits import MAX_RANK, Limits

_MAX_MEMBERS = 1_000
_LONGEST_OPTION = 4 << 20

_SPACE = rb"[ \t\r\n]*+"
_TEXT = rb'"(?:[^"\\]++|\\.)*+"'
_START = re.compile(rb"(?:\xef\xbb\xbf)?" + _SPACE)
_SKIP_SPACE = re.compile(_SPACE)
_KEY = re.compile(rb'%b(?:"(\w*+)"|(%b))%b:%b' % (_SPACE, _TEXT, _SPACE, _SPACE))
_AFTER_VALUE = re.compile(rb"%b(?:(,)|\}%b)" % (_SPACE, _SPACE))
_OPTION = re.compile(rb'%b|\[(?:[^][{}"]++|%b)*+\]|[^][{}", \t\r\n]++' % (_TEXT, _TEXT))

_OPEN_ARRAY, _OPEN_OBJECT = b"[", b"{"
_NAME_ARRAYS = {Kind.LABELS, *NAME_KINDS}
_ARRAYS = {Kind.NUMBERS, Kind.NUMBER_LIST, *_NAME_ARRAYS}


def read_json(body: Body, selection: Selection, fields: Fields, limits: Limits) -> Document:
    if len(body) > 2 * limits.numbers:
        limits.check_numbers(count_byte(body, b",") - _MAX_MEMBERS)
    start = 0 if body[:1] == _OPEN_OBJECT else _find_object(body)
    walk = _Walk(body, fields)
    values, end = walk.read_object(start, ())
    if end < len(body):
        raise syntax_error("more text follows the object; send JSON Lines as such", body, end)
    limits.check_numbers(walk.numbers)
    if any(selection):
        _add_options(values, selection)
    return Document(values)


def _skip(pattern: re.Pattern[bytes], body: Body, position: int) -> int:
    match = pattern.match(body, position)
    return match.end() if match else position


def _find_object(body: Body) -> int:
    start = _skip(_START, body, 0)
    if body[start : start + 1] != _OPEN_OBJECT:
        problem = (
            "expecting an object (a file in another format needs its Content-Type, and curl's "
            "--data-binary in place of -d)"
        )
        raise syntax_error(problem, body, start)
    return start


def _add_options(values: dict[str, Any], selection: Selection) -> None:
    options, columns = selection
    for name, _ in columns:
        raise InvalidError("in the query names a column, but the body is JSON", name)
    for name in options.keys() & values.keys():
        raise InvalidError("is given in both the body and the query", name)
    values.update(options)


class _Walk:
    __slots__ = ("_body", "_fields", "_members", "numbers")

    def __init__(self, body: Body, fields: Fields) -> None:
        self._body, self._fields = body, fields
        self._members = self.numbers = 0

    def read_object(self, start: int, path: tuple[str, ...]) -> tuple[dict[str, Any], int]:
        """The object whose brace stands at `start`, less its nulls, and where its spaces end."""
        body, position = self._body, start + 1
        values: dict[str, Any] = {}
        nulls = set()
        while key := _KEY.match(body, position):
            word = key[1]
            name = word.decode() if word is not None else decode(key[2], body, key.start(2))
            if name in values or name in nulls:
                raise InvalidError("is given more than once", *path, name)
            value, position = self._read_value(key.end(), (*path, name))
            if value is None:
                nulls.add(name)
            else:
                values[name] = value
            after = _AFTER_VALUE.match(body, position)
            if after is None:
                raise syntax_error("expecting ',' or '}'", body, _skip(_SKIP_SPACE, body, position))
            position = after.end()
            if after[1] is None:
                return values, position
        after = None if values or nulls else _AFTER_VALUE.match(body, position)
        if after is None or after[1] is not None:
            problem = "expecting a name in double quotes and a colon"
            raise syntax_error(problem, body, _skip(_SKIP_SPACE, body, position))
        return values, after.end()

    def _read_value(self, start: int, path: tuple[str, ...]) -> tuple[Any, int]:
        body, role = self._body, self._fields.get(path[0])
        if role is None:
            raise unknown_field(path[0], self._fields)
        self._members += 1
        if self._members > _MAX_MEMBERS or len(path) > MAX_RANK:
            raise InvalidError("has too many members, or nests too deep", path[0])
        first = body[start : start + 1]
        if first == _OPEN_ARRAY and (role.kind in _ARRAYS or len(path) > 1):
            array, end = read_array(body, start, path, role.kind in _NAME_ARRAYS)
            self.numbers += array.size if type(array) is np.ndarray else size_to_allow(array)
            return array, end
        if first == _OPEN_OBJECT:
            return self.read_object(start, path)
        option = _OPTION.match(body, start, start + _LONGEST_OPTION)
        if option is not None:
            return decode(option[0], body, start), option.end()
        if first == _OPEN_ARRAY and body.find(b"]", start) > 0:
            raise InvalidError("takes a single value, or a flat list of at most 4 MiB", *path)
        raise syntax_error("expecting a whole value", body, start)
