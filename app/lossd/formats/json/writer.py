"""Write an answer as JSON, with infinities as the strings "Infinity" and "-Infinity"."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import orjson

from lossd.formats.document import Chunk
from lossd.kernel.blocks import Array

try:
    import ssrjson
except ImportError:  # It writes floats sooner than orjson, but has wheels for fewer systems.
    ssrjson = None  # type: ignore[assignment]
else:
    ssrjson.setup_numpy_types(np)

BLOCK_NUMBERS = 16_384


def write_json(answer: Mapping[str, Any]) -> list[Chunk]:
    few = BLOCK_NUMBERS // 8
    large = [name for name, x in answer.items() if type(x) is np.ndarray and x.size > few]
    if not large:
        return [dumps(answer)]
    chunks: list[Chunk] = [dumps({name: answer[name] for name in answer if name not in large})[:-1]]
    for name in large:
        chunks.append(b',"%b":' % name.encode())
        chunks.extend(_array_chunks(answer[name]))
    chunks.append(b"}")
    return chunks


def dumps(value: Any) -> bytes:
    text = _orjson_dumps(value)
    # orjson writes what is not finite as null. Looking for one byte first is much the quicker.
    if text.find(b"null", 0, max(text.rfind(b"u"), 0) + 3) < 0:
        return text
    return _orjson_dumps(_spelled_out(value))


def _orjson_dumps(value: Any) -> bytes:
    return orjson.dumps(value, np.ascontiguousarray, orjson.OPT_SERIALIZE_NUMPY)


def _array_chunks(array: Array) -> Iterator[Chunk]:
    rows = BLOCK_NUMBERS * len(array) // array.size
    for start in range(0, len(array), rows or 1):
        yield b"," if start else b"["
        if rows:
            yield memoryview(_array_text(array[start : start + rows]))[1:-1]
        else:
            yield from _array_chunks(array[start])
    yield b"]"


def _array_text(array: Array) -> bytes:
    if ssrjson is not None and array.dtype == np.float64:
        text = ssrjson.dumps_to_bytes(np.ascontiguousarray(array))
        if b"N" in text:
            raise ArithmeticError("An answer holds NaN")
        if b"I" not in text:
            return text
        return text.replace(b"Infinity", b'"Infinity"').replace(b'-"', b'"-')
    text = _orjson_dumps(array)
    if b"u" not in text:  # Of null, which is how orjson writes what is not finite.
        return text
    infinities = array[~np.isfinite(array)]
    if (infinities == infinities[0]).all():
        return text.replace(b"null", orjson.dumps(_spelled_out(infinities[0])))
    return text.replace(b"null", b'"%b"') % tuple(_spelled_out(x).encode() for x in infinities)


def _spelled_out(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _spelled_out(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_spelled_out(item) for item in value]
    if isinstance(value, np.ndarray):
        return orjson.Fragment(_array_text(value))
    if value is None or value != value:
        raise ArithmeticError("An answer holds NaN or None")
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return value
