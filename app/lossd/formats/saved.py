"""Read JSON in another program's layout: one value, JSON Lines of them, or a request of them.

The operation knows the layout. Here it is only decoded, and put under a model's name.
"""

import codecs
import io
import json
from collections.abc import Iterable, Iterator
from itertools import batched
from typing import Any, NamedTuple

import orjson

from lossd.errors import InvalidError, Path, UnreadableError
from lossd.formats.document import Body, Document, Selection, count_byte
from lossd.inputs.origin import ColumnsUsed
from lossd.inputs.roles import Fields, Kind, field_of
from lossd.limits import Limits

DEFAULT_MODEL = "default"

# An empty list or object is two bytes of text, but takes this many numbers' memory once decoded.
_NUMBERS_PER_CONTAINER = 8
_LINES_PER_BATCH = 64


def read_saved(body: Body, selection: Selection, fields: Fields, limits: Limits) -> Document:
    containers = count_byte(body, b"[") + count_byte(body, b"{")
    limits.check_numbers(count_byte(body, b",") + _NUMBERS_PER_CONTAINER * containers)
    return bind_saved(decode_saved(body), selection, fields)


def saved_batches(
    lines: Iterable[bytes], selection: Selection, fields: Fields
) -> Iterator[Document]:
    """JSON Lines, a few at a time."""
    for batch in map(dict, batched(_numbered(lines), _LINES_PER_BATCH, strict=False)):
        saved = [_decoded(line, number) for number, line in batch.items()]
        yield bind_saved(saved, selection, fields)._replace(origin=_Lines([*batch]))


class _Lines(NamedTuple):
    numbers: list[int]
    """The line of each value in a batch."""

    def locate(self, path: Path) -> str | None:
        at = path[2] if len(path) > 2 else None
        return f"line {self.numbers[at]}" if isinstance(at, int) else None

    def columns_used(self) -> ColumnsUsed:
        return {}


def bind_saved(saved: Any, selection: Selection, fields: Fields) -> Document:
    """`saved` is a whole request if it has the field for saved JSON, and else one model's."""
    field = str(field_of(Kind.SAVED, fields))
    is_request = isinstance(saved, dict) and field in saved
    given = saved if is_request else {field: {DEFAULT_MODEL: saved}}
    values = {name: value for name, value in given.items() if value is not None}
    for name in selection.options.keys() & values.keys():
        raise InvalidError("is given more than once", name)
    return Document({**values, **selection.options})


def decode_saved(body: Body) -> Any:
    """One JSON value, or a list of the values on its lines if the first is whole and not alone."""
    lines = filter(bytes.strip, io.BytesIO(body))
    if next(lines, b"").rstrip().endswith(b"}") and next(lines, b"").startswith(b"{"):
        return [_decoded(line, number) for number, line in _numbered(io.BytesIO(body))]
    return _decoded(body, 1)


def _numbered(lines: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def _decoded(text: Body, first_line: int) -> Any:
    try:
        return orjson.loads(text.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError:
        pass
    # Python's json writes -Infinity, and half a surrogate pair for part of a character. Only it
    # reads them back.
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").lower()
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
    except ValueError, RecursionError:
        problem = "bytes that are not UTF-8, too long a number or too deep a nesting"
        place = f"line {first_line} or after"
    raise UnreadableError(f"The text is not valid JSON: {problem} at {place}.")
