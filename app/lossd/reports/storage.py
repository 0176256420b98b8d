"""A structure with arrays in it, as text: `lossd-state-VERSION.CHECKSUM.PAYLOAD`.

The checksum is the payload's CRC-32, and the payload is URL-safe base64 of a line of JSON followed
by the arrays' bytes. In the JSON, each array is its type, its shape and where its bytes start.
Nothing is compressed, so reading a state takes time and memory in proportion to its length.
"""

import base64
import json
import math
import re
import zlib
from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator, SerializationInfo, TypeAdapter, ValidationInfo

from lossd.errors import InvalidError
from lossd.kernel.blocks import Floats
from lossd.kernel.evaluation.hashing import Keys

VERSION = 1

_HEAD = re.compile(r"\s*lossd-state-(\d{1,9})\.(?:([0-9a-f]{8})\.)?")


def _write_array(array: Any, info: SerializationInfo) -> list[Any]:
    arrays: Any = info.context
    start, dtype = len(arrays), array.dtype.newbyteorder("<")
    arrays += array.astype(dtype, copy=False).tobytes()
    return [dtype.str, array.shape, start]


def _stored_as(dtype: str) -> PlainValidator:
    def read_array(value: Any, info: ValidationInfo) -> Any:
        stored_type, shape, start = value
        arrays: Any = info.context
        array = np.frombuffer(arrays, dtype, math.prod(map(int, shape)), start).reshape(shape)
        if stored_type != dtype:
            raise ValueError("it is not an array that a state holds")
        return array.astype(array.dtype.newbyteorder("="))

    return PlainValidator(read_array)


Stored = Annotated[Floats, _stored_as("<f8"), PlainSerializer(_write_array)]
StoredKeys = Annotated[Keys, _stored_as("<u8"), PlainSerializer(_write_array)]


def pack(kind: str, adapter: TypeAdapter[Any], value: object) -> str:
    arrays = bytearray()
    structure = json.dumps(
        [kind, adapter.dump_python(value, context=arrays)], separators=(",", ":")
    )
    payload = structure.encode() + b"\n" + arrays
    text = base64.urlsafe_b64encode(payload).decode()
    return f"lossd-state-{VERSION}.{zlib.crc32(payload):08x}.{text}"


def unpack(state: str) -> tuple[str, Any, memoryview]:
    """The kind, the structure, and its arrays' bytes, which validation takes as its context."""
    head = _HEAD.match(state)
    if head is None:
        raise InvalidError("is not a state; send the `state` of an answer to `partial`, as it is")
    if int(head[1]) != VERSION:
        raise InvalidError(
            f"has format version {head[1]}, and this lossd reads version {VERSION}; "
            "merge it with a newer lossd"
        )
    payload = base64.urlsafe_b64decode(state[head.end() :])
    if f"{zlib.crc32(payload):08x}" != head[2]:
        raise ValueError("it fails its checksum")
    end = payload.index(b"\n")
    kind, structure = json.loads(payload[:end])
    return kind, structure, memoryview(payload)[end + 1 :]
