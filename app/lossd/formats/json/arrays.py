"""Read one JSON array into NumPy, or into `Names` where it holds text."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
lazy import pyarrow as pa

from lossd.errors import Error, InvalidError, Path
from lossd.formats.document import Body
from lossd.formats.json import lists, scalars
from lossd.formats.json import outline as outlines
from lossd.formats.json.lists import ListReader
from lossd.formats.json.outline import BRACE, COMMA, QUOTE
from lossd.formats.json.scalars import EMPTY_LIST, EXACT_INTEGERS, MISSING
from lossd.formats.json.values import decode, syntax_error
from lossd.inputs.flaws import Flawed, ReadColumn, in_rows
from lossd.inputs.names import Column, Names, name_of, taken
from lossd.kernel.blocks import Array, extent
from lossd.limits import MAX_RANK

BLOCK_BYTES = 1 << 18

_LONGEST_TEXT = 1 << 20


def read_array(body: Body, start: int, path: Path, may_name: bool) -> tuple[ReadColumn, int]:
    """The array whose bracket stands at `start`, and the position after it."""
    end = body.find(b"]", start)
    if end > 0 and body.find(b"[", start + 1, end) < 0:
        read = _exact_numbers if may_name else lists.numbers
        column: Column | None = read(body[start : end + 1]) if end - start <= BLOCK_BYTES else None
        if column is None:
            column = _read_flat(body, start, end, read)
        if column is not None and column.size:
            return column, end + 1
        if not body[start + 1 : end].strip(b" \t\r\n"):
            return np.empty(0), end + 1
    if not may_name:
        # Among numbers, text is nearly always "-Infinity", and passing over quotes is quicker.
        with suppress(Error):
            return _ArrayReader(body, start, path, may_name, minds_quotes=False).read()
    return _ArrayReader(body, start, path, may_name, minds_quotes=True).read()


def _read_flat(body: Body, start: int, end: int, read: ListReader) -> Column | None:
    """The common case, a flat list of one kind of value, needs no outline.

    A cut that falls inside a string leaves text that does not parse, so it cannot go unnoticed.
    """
    if read is _exact_numbers:
        read = _NAME_READERS.get(body[start + 1 : start + 17].lstrip().ljust(1)[0], read)
    parts = []
    while start < end:
        cut = body.find(b",", start + 1 + BLOCK_BYTES, end)
        if cut < 0:
            cut = end
        part = read(b"".join((b"[", memoryview(body)[start + 1 : cut], b"]")))
        if part is None or not len(part):
            return None
        parts.append(part)
        start = cut
    if read is lists.texts:
        return _as_names(parts, (sum(map(len, parts)),), 0)
    column: Array = parts[0] if len(parts) == 1 else np.concatenate(parts)
    return column


def _exact_numbers(text: Body) -> Array | None:
    """Numbers that may be names, unless float64 cannot tell them from their neighbours."""
    values = lists.numbers(text)
    if values is None or not values.size:
        return None
    least, greatest = extent(values)
    return values if least > -EXACT_INTEGERS and greatest < EXACT_INTEGERS else None


_NAME_READERS: dict[int, ListReader] = {
    QUOTE: lists.texts,
    **dict.fromkeys(b"tf", lists.booleans),
}


def _as_names(parts: list[Any], shape: tuple[int, ...], first_text: int) -> Names:
    return Names(pa.chunked_array(parts), shape, first_text=first_text)


class _Block(NamedTuple):
    text: Body
    """A part of the array, made valid JSON by brackets and a 0 at each end that was cut."""
    position: int
    """Where in the body that text would start."""
    values: slice
    """Which of the text's values belong to the array."""


def _opening(depth: int) -> bytes:
    """What makes JSON of text that was cut after a comma, with so many lists open."""
    return b"[" * depth + b"0," if depth else b""


class _ArrayReader:
    """Reads any array: nested, infinite, boolean, text or wrong."""

    def __init__(
        self, body: Body, start: int, path: Path, may_name: bool, minds_quotes: bool
    ) -> None:
        self._body, self._position, self._path, self._may_name = body, start, path, may_name
        self._minds_quotes = minds_quotes
        self._outline = bytearray()
        self._count = 0
        self._first_text = sys.maxsize
        self._flawed: dict[int, tuple[_Block, Array]] = {}
        """The blocks that have flaws, by their first value's position, with each value's state."""

    def read(self) -> tuple[ReadColumn, int]:
        parts: list[Any] = []
        for block in self._blocks():
            part = (_exact_numbers if self._may_name else lists.numbers)(block.text)
            # An empty list would leave the count short.
            if part is None or part.size != block.values.stop + (self._outline[-1] == COMMA):
                part = self._read_generally(block)
            else:
                part = part[block.values]
            parts.append(part)
            self._count += len(part)
        return self._assemble(parts), self._position

    def _assemble(self, parts: list[Any]) -> ReadColumn:
        states = np.zeros(self._count if self._flawed else 1, np.int8)
        for start, (_, block_states) in self._flawed.items():
            states[start : start + block_states.size] = block_states
        try:
            if self._flawed and (is_empty := states == EMPTY_LIST).any():
                index = outlines.index_of_value(self._outline, int(is_empty.argmax()))
                raise InvalidError("is empty", *self._path, *index[:-1])
            shape = outlines.shape_of(self._outline, self._path)
        except InvalidError:
            if (ragged := self._as_ragged(parts, np.broadcast_to(states, self._count))) is None:
                raise
            return ragged
        values = self._join(parts, shape)
        return _with_states(values, states, self._describe) if self._flawed else values

    def _as_ragged(self, parts: list[Any], states: Array) -> ReadColumn | None:
        """Lists of unequal length, and nulls in place of lists. None for any other shape."""
        if (layout := outlines.rows_of(self._outline, self._path)) is None:
            return None
        rows, is_bare, shape = layout
        if (states[is_bare] != MISSING).any():
            return None
        kept = np.flatnonzero(~is_bare & (states != EMPTY_LIST))
        values = taken(self._join(parts, (self._count,)), kept)
        flat = _with_states(values, states[kept], lambda at: self._describe(kept.item(at)))
        lengths = np.bincount(rows[kept], minlength=rows[-1] + 1)
        return in_rows(flat, lengths, np.bincount(rows[is_bare], minlength=lengths.size) > 0, shape)

    def _blocks(self) -> Iterator[_Block]:
        depth = 0
        while True:
            start = self._position
            positions, marks, levels = self._marks_of_next_block(depth)
            self._outline += marks.tobytes()
            self._position = start + int(positions[-1]) + 1
            opening = _opening(depth)
            first, depth = int(depth > 0), int(levels[-1])
            closing = b"0" + b"]" * depth if depth else b""
            count = int(np.count_nonzero(marks == COMMA)) + (depth == 0)
            text = opening + self._body[start : self._position] + closing
            yield _Block(text, start - len(opening), slice(first, first + count))
            if not depth:
                return

    def _marks_of_next_block(self, depth: int) -> tuple[Array, Array, Array]:
        """The positions, bytes and depths of the marks up to a comma or the array's end."""
        body, start, size = self._body, self._position, BLOCK_BYTES
        while True:
            stop = min(start + size, len(body))
            positions, marks = outlines.marks_in(body[start:stop], self._minds_quotes)
            levels = outlines.depths(marks) + np.int8(depth)
            ends = np.flatnonzero((levels == 0) | (levels > MAX_RANK) | (marks == BRACE))[:1]
            if not ends.size and stop < len(body):
                ends = np.flatnonzero(marks == COMMA)[-1:]
            if ends.size:
                break
            if stop == len(body):
                # The array does not end, and decoding it says where it goes wrong.
                decode(_opening(depth) + body[start:], body, start - len(_opening(depth)))
            if size > _LONGEST_TEXT:
                raise syntax_error("a value of over 1 MiB starts", body, start)
            size = 2 * size + 1
        last = int(ends[0])
        if levels[last] > MAX_RANK:
            raise InvalidError(f"nests more than {MAX_RANK} deep", *self._path)
        if marks[last] == BRACE:
            index = outlines.index_after(self._outline + marks[:last].tobytes())
            raise InvalidError("is an object, where a value belongs", *self._path, *index)
        return positions[: last + 1], marks[: last + 1], levels[: last + 1]

    def _values_of(self, block: _Block) -> list[Any]:
        values: list[Any] = decode(block.text, self._body, block.position)
        if not values or block.text.find(b"[", 1) > 0:
            values = list(scalars.flatten([values]))
        return values[block.values]

    def _read_generally(self, block: _Block) -> Any:
        """A block's values as float64, as booleans, or as Arrow text; all absent, as int8."""
        if not self._minds_quotes and b'"' in block.text:
            raise InvalidError("holds text, whose commas and brackets were taken for the array's")
        part, states = scalars.read(self._values_of(block), self._may_name)
        if states.any():
            self._flawed[self._count] = block, states
        return self._as_text(part, states, self._count) if isinstance(part, list) else part

    def _as_text(self, values: list[Any], states: Array, start: int) -> Any:
        texts = (
            at for at, x in enumerate(values) if not (states[at] or scalars.is_exact_number(x))
        )
        if (first := next(texts, None)) is not None:
            self._first_text = min(self._first_text, start + first)
        are_texts = set(map(type, values)) == {str}
        return pa.array(values if are_texts else list(map(name_of, values)), pa.string())

    def _describe(self, position: int) -> str:
        start = max(start for start in self._flawed if start <= position)
        value = self._values_of(self._flawed[start][0])[position - start]
        return scalars.describe(value, self._may_name)

    def _join(self, parts: list[Any], shape: tuple[int, ...]) -> Column:
        if len(parts) == 1 and not self._flawed and isinstance(parts[0], np.ndarray):
            return parts[0].reshape(shape)
        types = {getattr(part, "dtype", None) for part in parts} - {np.dtype(np.int8)}
        if not self._may_name or (None not in types and len(types) < 2):
            dtype = np.bool_ if types == {np.dtype(np.bool_)} else np.float64
            joined: Array = np.concatenate(parts, dtype=dtype, casting="unsafe")
            return joined.reshape(shape)
        start = 0
        for at, part in enumerate(parts):
            if isinstance(part, np.ndarray):
                states = self._flawed[start][1] if start in self._flawed else np.zeros(part.size)
                parts[at] = self._as_text(part.tolist(), states, start)
            start += len(part)
        return _as_names(parts, shape, self._first_text)


def _with_states(values: Column, states: Array, describe: Callable[[int], str]) -> Column | Flawed:
    return Flawed(values, states != 0, states == MISSING, describe) if states.any() else values
