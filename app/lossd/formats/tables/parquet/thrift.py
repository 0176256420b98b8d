"""Just enough of Thrift's compact protocol to read the sizes that a Parquet file declares."""

from typing import Any

from lossd.formats.document import Body
from lossd.formats.source import Budget

I32, I64, LIST, STRUCT = 5, 6, 9, 12

Struct = dict[tuple[int, int], Any]
"""Values by field number and type. Thrift passes over a field of the wrong type, as this does."""

_INTEGERS, _BINARY = (4, I32, I64), 8
_FIXED_BYTES = {1: 1, 2: 1, 3: 1, 7: 8}
_LONG_LIST = 15
_DEEPEST = 12
# What a value costs to hold, here and then in pyarrow, however few bytes it is written in.
_STRUCT_BYTES, _FIELD_BYTES = 64, 16


class ThriftReader:
    __slots__ = ("_body", "_budget", "position")

    def __init__(self, body: Body, position: int, budget: Budget) -> None:
        if not 0 <= position < len(body):
            raise ValueError("a part of it lies outside the file")
        self._body, self.position, self._budget = body, position, budget

    def read_struct(self, depth: int = 0) -> Struct:
        fields: Struct = {}
        number = 0
        while byte := self._byte():
            step, kind = byte >> 4 or self._integer() - number, byte & 15
            number += step
            if step <= 0 or number > 255:
                raise ValueError("its metadata is malformed")
            # A boolean field has its value in its type.
            if kind > 2:
                fields[number, kind] = self._value(kind, depth)
        self._budget.spend_bytes(_STRUCT_BYTES + number * _FIELD_BYTES)
        return fields

    def _value(self, kind: int, depth: int) -> Any:
        if kind in _INTEGERS:
            return self._integer()
        if kind == STRUCT and depth < _DEEPEST:
            return self.read_struct(depth + 1)
        if kind == LIST and depth < _DEEPEST:
            count, kind = divmod(self._byte(), 16)
            count = self._varint() if count == _LONG_LIST else count
            self._budget.spend_bytes(count * _FIELD_BYTES)
            return [self._value(kind, depth + 1) for _ in range(count)]
        length = self._varint() if kind == _BINARY else _FIXED_BYTES[kind]
        self.position += length
        return None

    def _byte(self) -> int:
        self.position += 1
        return self._body[self.position - 1]

    def _integer(self) -> int:
        value = self._varint()
        return (value >> 1) ^ -(value & 1)

    def _varint(self) -> int:
        value = shift = 0
        while (byte := self._byte()) >= 0x80 and shift < 63:
            value |= (byte & 0x7F) << shift
            shift += 7
        return value | byte << shift
