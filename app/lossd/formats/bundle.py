"""The format of the Python clients: a request or an answer as JSON, with its arrays left as bytes.

A bundle is the length of its header in 8 bytes, the header, and then each array's bytes, every
part padded to a multiple of 8. The header is `[values, columns]`. `values` has a null wherever an
array belongs, and `columns` lists the path of each such place with the layout of its array.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
lazy import pyarrow as pa
lazy from ml_dtypes import bfloat16

from lossd.errors import Error, InvalidError, Path, UnreadableError
from lossd.formats.document import Body, Chunk, Document, Selection, count_byte
from lossd.inputs.documents import Continued
from lossd.inputs.flaws import Flawed, ReadColumn
from lossd.inputs.names import Names
from lossd.inputs.ragged import Ragged
from lossd.inputs.roles import Fields, Kind, unknown_field
from lossd.kernel.blocks import Array
from lossd.limits import MAX_RANK, UNLIMITED, Limits

FLAW = "is flawed at position {}"
"""What the service can say of a value that its client could not read. The client knows why."""

_ALIGNMENT = 8
_TYPES = {np.dtype(code).name: np.dtype(code).newbyteorder("<") for code in "?bBhHiIqQefd"}
# A list or an object is a byte or two of text, but takes this many numbers' memory once decoded.
_NUMBERS_PER_CONTAINER = 8
_AS_TEXT = json.JSONEncoder(ensure_ascii=False, default=lambda _: None).encode


def write_bundle(values: Mapping[str, Any]) -> list[Chunk]:
    writer = _Writer()
    tree = writer.without_columns(values, ())
    encoder = json.JSONEncoder(separators=(",", ":"), default=partial(_as_json, tree))
    header = encoder.encode([tree, writer.layouts]).encode()
    header += b" " * (-len(header) % _ALIGNMENT)
    return [len(header).to_bytes(_ALIGNMENT, "little"), header, *writer.chunks]


def _as_json(tree: Any, value: Any) -> Any:
    if isinstance(value, np.floating):
        return float(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "model_dump"):  # An answer from a vendor's SDK.
        return value.model_dump()
    path = next(_paths_to(value, tree), ())
    raise InvalidError(f"is of the type {type(value).__name__}, which cannot be sent", *path)


def _paths_to(value: Any, tree: Any) -> Iterator[Path]:
    if tree is value:
        yield ()
    elif isinstance(tree, Mapping | list | tuple):
        for step, item in tree.items() if isinstance(tree, Mapping) else enumerate(tree):
            yield from ((step, *path) for path in _paths_to(value, item))


class _Writer:
    def __init__(self) -> None:
        self.layouts: list[tuple[Path, list[Any]]] = []
        self.chunks: list[Chunk] = []

    def without_columns(self, value: Any, path: Path) -> Any:
        """Lists hold no columns. They are left to `json`, as saved answers have millions."""
        if isinstance(value, np.ndarray | Names | Ragged | Flawed):
            self.layouts.append((path, self._column(value)))
            return None
        if isinstance(value, Mapping):
            return {name: self.without_columns(item, (*path, name)) for name, item in value.items()}
        return value

    def _column(self, column: ReadColumn | None) -> Any:
        """The layout: a word for the kind of column, and then the layouts of its parts."""
        if column is None:
            return None
        if isinstance(column, Flawed):
            parts = column.values, column.is_flawed, column.is_missing, column.is_flawed_row
            kind = "continued" if isinstance(column, Continued) else "flawed"
            return [kind, *map(self._column, parts)]
        if isinstance(column, Ragged):
            return ["ragged", *map(self._column, (column.values, column.lengths, column.is_null))]
        if isinstance(column, Names):
            return self._names(column)
        array = np.ascontiguousarray(column, _TYPES.get(column.dtype.name))
        self.chunks += [array.reshape(-1).view(np.uint8).data, bytes(-array.nbytes % _ALIGNMENT)]
        return ["array", column.dtype.name, column.shape]

    def _names(self, names: Names) -> list[Any]:
        codes, distinct = names.factorized
        texts: Any = distinct.texts
        words = texts.cast("large_string").combine_chunks()
        ends = np.frombuffer(words.buffers()[1], np.int64, len(words) + 1, 8 * words.offset)
        text = np.frombuffer(words.buffers()[2] or b"", np.uint8)[ends[0] : ends[-1]]
        narrow = codes.astype(np.min_scalar_type(len(words))).reshape(names.shape)
        parts = map(self._column, (narrow, ends - ends[0], text))
        return ["names", *parts, names.from_file, names.first_text]


def read_bundle(body: Body, selection: Selection, fields: Fields, limits: Limits) -> Document:
    if any(selection):
        raise UnreadableError("A bundle holds its own options, and takes no query.")
    values = unpack(body, limits)
    for name, value in values.items():
        is_saved = name in fields and fields[name].kind is Kind.SAVED
        _check_unicode([name, list(value) if is_saved and type(value) is dict else value])
        if name not in fields:
            raise unknown_field(name, fields)
    return Document(values)


def _check_unicode(value: Any) -> None:
    """JSON can spell half a surrogate pair, which only another program's saved tokens may hold."""
    try:
        _AS_TEXT(value).encode()
    except UnicodeError, RecursionError:
        raise UnreadableError("The bundle holds text that is not Unicode.") from None


def unpack(body: Body, limits: Limits = UNLIMITED) -> dict[str, Any]:
    """The values. Their arrays are views of the body."""
    end = _ALIGNMENT + int.from_bytes(body[:_ALIGNMENT], "little")
    header, reader = body[_ALIGNMENT:end], _Reader(body, end)
    if len(header) * _NUMBERS_PER_CONTAINER > limits.numbers:
        count: Callable[[bytes], int] = partial(count_byte, header)
        limits.check_numbers(count(b",") + _NUMBERS_PER_CONTAINER * (count(b"[") + count(b"{")))
    try:
        tree, layouts = json.loads(header)
        values = dict(tree.items())
        for (*steps, last), layout in layouts:
            parent: Any = values
            for step in steps:
                parent = parent[step]
            _require(parent[last] is None)
            parent[last] = reader.column(layout)
            limits.check_numbers(reader.count(parent[last]))
        _require(reader.position == len(body))
    except Error:
        raise
    except ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError:
        raise UnreadableError(
            "The body is not a whole bundle, as lossd.Client writes it."
        ) from None
    return values


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


class _Reader:
    def __init__(self, body: Body, position: int) -> None:
        self._body, self.position, self._numbers = body, position, 0

    def count(self, column: ReadColumn) -> int:
        """The numbers so far, with this column's."""
        self._numbers += column.size
        return self._numbers

    def column(self, layout: list[Any]) -> Any:
        kind, *parts = layout
        readers: dict[str, Callable[..., ReadColumn]] = {
            "array": self._array,
            "names": self._names,
            "ragged": self._ragged,
            "flawed": partial(self._flawed, Flawed),
            "continued": partial(self._flawed, Continued),
        }
        return readers[kind](*parts)

    def _array(self, type_name: str, shape: list[int]) -> Array:
        _require(len(shape) <= 2 * MAX_RANK and all(type(n) is int and n >= 0 for n in shape))
        if type_name == "bfloat16":
            halves: Array = self._array("uint16", shape).view(bfloat16)
            return halves
        array: Array = np.frombuffer(self._body, _TYPES[type_name], math.prod(shape), self.position)
        self.position += array.nbytes + -array.nbytes % _ALIGNMENT
        return (array.view(np.uint8).astype(bool) if type_name == "bool" else array).reshape(shape)

    def _part(self, layout: list[Any], kinds: str, size: int | None = None) -> Array:
        _require(layout[0] == "array")
        array = self._array(*layout[1:])
        _require(array.dtype.kind in kinds and (size is None or array.shape == (size,)))
        return array

    def _names(self, codes: Any, ends: Any, text: Any, from_file: bool, first_text: int) -> Names:
        codes, ends, text = self._part(codes, "u"), self._part(ends, "i"), self._part(text, "u")
        buffers: Any = [None, pa.py_buffer(ends.astype(np.int64)), pa.py_buffer(text)]
        words = pa.Array.from_buffers(pa.large_string(), max(ends.size - 1, 0), buffers)
        words.validate(full=True)
        _require(not codes.size or codes.max() < len(words))
        _require(type(first_text) is int and 0 <= first_text < max(codes.size, 1))
        chunks = pa.chunked_array([words.cast(pa.string())])
        return Names(
            chunks, codes.shape, bool(from_file), first_text, codes.astype(np.int32).ravel()
        )

    def _ragged(self, values: Any, lengths: Any, is_null: Any) -> Ragged:
        _require(values[0] in ("array", "names"))
        values, lengths = self.column(values), self._part(lengths, "i").astype(np.int64)
        _require(lengths.ndim == 1 and lengths.min() >= 0 and lengths.max() <= values.size)
        _require(values.shape == (lengths.sum(),))
        return Ragged(values, lengths, is_null and self._part(is_null, "b", lengths.size))

    def _flawed(
        self, kind: type[Flawed], values: Any, is_flawed: Any, is_missing: Any, is_flawed_row: Any
    ) -> Flawed:
        _require(values[0] not in ("flawed", "continued"))
        values = self.column(values)
        is_flawed = self._part(is_flawed, "b", values.size)
        is_missing = self._part(is_missing, "b", values.size)
        _require(is_flawed.any() and (is_flawed >= is_missing).all())
        rows = is_flawed_row and self._part(is_flawed_row, "b", values.shape[0])
        return kind(values, is_flawed, is_missing, FLAW.format, rows)
