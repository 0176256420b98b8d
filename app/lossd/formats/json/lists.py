"""The fast readers. Each takes a JSON list of one kind of value, and gives None for any other."""

import math
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import orjson
import simdjson
lazy import pyarrow as pa

from lossd.formats.document import Body
from lossd.kernel.blocks import Array, Floats

ListReader = Callable[[Body], Any]

# JSON has no infinity, so a number of the same length stands in for it while the text is parsed.
# No digit can join either end of this one without making it overflow, which is an error.
_STAND_IN = b"9.99e307"
_LONG_LIST_BYTES = 4096


class _PerThread(threading.local):
    def __init__(self) -> None:
        # A parser keeps its buffers between calls, and serves one document at a time.
        self.parser: Any = simdjson.Parser()


_per_thread = _PerThread()


def _finite(text: Body) -> Floats | None:
    try:
        return np.frombuffer(_per_thread.parser.parse(text).as_buffer(of_type="d"))
    except ValueError, TypeError, RuntimeError:
        return None


def _loads(text: Body) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return None


def numbers(text: Body) -> Floats | None:
    """Numbers and infinities, flattened whatever the nesting."""
    if len(text) > _LONG_LIST_BYTES and (digits := _single_digits(text)) is not None:
        return digits
    return _with_infinities(text) if b"I" in text else _finite(text)


def _single_digits(text: Body) -> Floats | None:
    """Hard labels stand at even steps, so they need no parser."""
    start = 2 if text[1:2] == b" " else 1
    if text[start + 1 : start + 2] != b",":
        return None
    separator = b", " if text[start + 2 : start + 3] == b" " else b","
    codes, step = np.frombuffer(text, np.uint8)[start:-1], len(separator) + 1
    digits = codes[::step] - np.uint8(ord("0"))
    if codes.size % step != 1 or digits.max() > 9:
        return None
    if any((codes[1 + at :: step] != byte).any() for at, byte in enumerate(separator)):
        return None
    return digits.astype(np.float64)


def _with_infinities(text: Body) -> Floats | None:
    edited = bytearray(text)
    codes = np.frombuffer(edited, np.uint8)
    starts = np.flatnonzero(codes == ord("I"))
    if starts[-1] + 8 >= codes.size:
        return None
    # Eight bytes from each position, so that a word is checked and replaced in one step.
    words = np.ndarray(codes.size - 7, np.uint64, edited, strides=(1,))
    if (words[starts] != np.frombuffer(b"Infinity", np.uint64)).any():
        return None
    words[starts] = np.frombuffer(_STAND_IN, np.uint64)
    before, after = starts - 1 - (codes.take(starts - 1) == ord("-")), starts + 8
    is_quoted = (codes.take(before) == ord('"')) & (codes.take(after) == ord('"'))
    codes[before[is_quoted]] = codes[after[is_quoted]] = ord(" ")
    if (values := _finite(edited)) is None:
        return None
    positions = np.flatnonzero(np.abs(values) == float(_STAND_IN))
    values[positions] *= math.inf
    return values if positions.size == starts.size else None


def booleans(text: Body) -> Array | None:
    values = _loads(text)
    # Without a digit, a quote, a brace or null, there is nothing else that a value could be.
    if values is None or any(byte in text for byte in b'0123456789"{n'):
        return None
    return np.frombuffer(bytes(values), np.bool_)


def texts(text: Body) -> Any:
    """As Arrow strings."""
    try:
        strings = pa.array(_loads(text), pa.string(), from_pandas=False)
    except TypeError:
        return None
    return None if strings.null_count else strings
