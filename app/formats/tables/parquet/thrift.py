"""Just enough of Thrift's compact protocol to read the integers of a Parquet page header."""

from typing import Any

from app.formats.document import Body

_TRUE, _FALSE, _I16, _I32, _I64, _BINARY, _STRUCT = 1, 2, 4, 5, 6, 8, 12
_MOST_FIELDS = 16
_DEEPEST = 3


def read_struct(body: Body, position: int, depth: int = 0) -> tuple[dict[int, Any], int]:
    """A struct's integers and inner structs by field number, and the position after it."""
    fields: dict[int, Any] = {}
    number = 0
    for _ in range(_MOST_FIELDS):
        step, kind = divmod(body[position], 16)
        position += 1
        if not step and not kind:
            return fields, position
        if not step:
            break
        number += step
        if kind in (_I16, _I32, _I64):
            value, position = _varint(body, position)
            fields[number] = (value >> 1) ^ -(value & 1)
        elif kind == _BINARY:
            length, position = _varint(body, position)
            position += length
        elif kind == _STRUCT and depth < _DEEPEST:
            fields[number], position = read_struct(body, position, depth + 1)
        elif kind not in (_TRUE, _FALSE):
            break
    raise ValueError("a page header is malformed")


def _varint(body: Body, position: int) -> tuple[int, int]:
    value = 0
    for count in range(10):
        byte = body[position + count]
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, position + count + 1
    raise ValueError("a page header is malformed")
