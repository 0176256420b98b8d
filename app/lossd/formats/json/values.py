"""The general reader: any piece of JSON text as Python values, or where it goes wrong."""

import json
from typing import Any

from lossd.errors import UnreadableError
from lossd.formats.document import Body

_DECODER = json.JSONDecoder()


def syntax_error(problem: str, body: Body, position: int) -> UnreadableError:
    position = max(0, min(position, len(body)))
    line = body.count(b"\n", 0, position) + 1
    column = position - body.rfind(b"\n", 0, position)
    return UnreadableError(
        f"The body is not valid JSON: {problem} at line {line}, column {column} (byte {position})."
    )


def decode(piece: Body, body: Body, position: int) -> Any:
    """Decode a piece that stands at a position of the body."""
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


class RepeatedKeyError(ValueError):
    pass


def _named_members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise RepeatedKeyError
    "".join(members).encode()  # Half a surrogate pair could not be written in an answer.
    return members


decode_named = json.JSONDecoder(object_pairs_hook=_named_members).decode
"""Decode text whose keys name columns or arrays. Any fault but depth is a `ValueError`."""
