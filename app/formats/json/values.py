"""Decode one piece of JSON text: generally, or quickly where it holds only numbers."""

import json
import threading
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from app.errors import UnreadableError
from app.formats.document import Body

try:
    import simdjson
except ImportError:  # It has no wheel for Python 3.14.
    simdjson = None  # type: ignore[assignment]

_DECODER = json.JSONDecoder()


def syntax_error(problem: str, body: Body, position: int) -> UnreadableError:
    position = max(0, min(position, len(body)))
    line = body.count(b"\n", 0, position) + 1
    column = position - body.rfind(b"\n", 0, position)
    return UnreadableError(
        f"The body is not valid JSON: {problem} at line {line}, column {column} (byte {position})."
    )


def decode(piece: Body, body: Body, position: int) -> Any:
    """The general reader, for a piece that stands at a position of the body."""
    try:
        text = piece.decode()
        value = _DECODER.decode(text)
        if "\\u" in text:
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").lower()
        raise syntax_error(problem, body, position + len(text[: error.pos].encode())) from None
    except UnicodeDecodeError as error:
        raise syntax_error("bytes that are not UTF-8", body, position + error.start) from None
    except UnicodeEncodeError:
        raise syntax_error("half a surrogate pair in the value", body, position) from None
    except ValueError:
        raise syntax_error("an integer too long to read in the value", body, position) from None
    return value


class _PerThread(threading.local):
    def __init__(self) -> None:
        # A parser keeps its buffers between calls, and serves one document at a time.
        self.parser: Any = simdjson and simdjson.Parser()


_per_thread = _PerThread()


def _numbers_by_simdjson(piece: Body) -> NDArray[np.float64] | None:
    try:
        return np.frombuffer(_per_thread.parser.parse(piece).as_buffer(of_type="d"))
    except (ValueError, TypeError, RuntimeError):
        return None


def _numbers_by_orjson(piece: Body) -> NDArray[np.float64] | None:
    # Every JSON value but a number or a list holds one of these bytes.
    if any(byte in piece for byte in b'"{ul'):
        return None
    try:
        values = orjson.loads(piece)
        if piece.find(b"[", 1) > 0:
            values = orjson.loads(b"[" + piece.translate(None, b"[]") + b"]")
    except orjson.JSONDecodeError:
        return None
    return np.fromiter(values, np.float64, len(values))


decode_numbers = _numbers_by_simdjson if simdjson else _numbers_by_orjson
"""The fast reader: the numbers of a list, flattened, or None if it is anything else."""
