"""Read JSON Lines: an object for each row.

The columns' types come from the first lines, and Arrow is held to them. Left to itself, it would
read dates out of ids, and fill a column for every key that it met.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.json

from app.errors import UnreadableError, quote
from app.fields import COLUMN_KINDS, Fields
from app.formats.binding.binder import bind
from app.formats.document import Body, Document
from app.formats.source import Reading
from app.formats.tables.buffers import Cells
from app.formats.tables.table import Table
from app.formats.tables.utf8 import line_at, text_start
from app.limits import MAX_RANK, Limits

_SAMPLE_BYTES = 1 << 14
_BLOCK_BYTES = 1 << 20
_BLOCK_BYTES_PER_COLUMN = 1 << 11
# As Python objects, a line's values take up to this many times its bytes.
_LINE_GROWTH = 16

_LINE = re.compile(rb"\S[^\n]*+")
_QUOTED_INFINITY = re.compile(rb'"(-?Infinity)"(?!\s*:)')
_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
_OBJECT = pa.struct([])


def read_jsonl(body: Body, query: bytes, fields: Fields, limits: Limits) -> Document:
    return bind(_JsonLines(body, fields, limits), query, fields, limits)


class _JsonLines(Table):
    def __init__(self, body: Body, fields: Fields, limits: Limits) -> None:
        self._body, self._start, self._limits = body, text_start(body), limits
        self._types: dict[str, pa.DataType] = {}
        self._learn_types(self._start, self._end_of_line(self._start + _SAMPLE_BYTES))
        # Weights that only later lines have must be refused as gaps, and not passed over.
        for field, kind in fields.items():
            is_unseen = kind in COLUMN_KINDS and field not in self._types
            if is_unseen and (at := body.find(b'"%b"' % field.encode())) >= 0:
                self._learn_types(max(body.rfind(b"\n", 0, at), self._start), self._end_of_line(at))
        super().__init__(list(self._types), limits)

    def fetch(self, wanted: Mapping[int, Reading]) -> Sequence[Cells]:
        numbers = [self.names[at] for at in wanted if wanted[at] is Reading.NUMBERS]
        self._types |= {name: _merged(self._types[name], pa.float64()) for name in numbers}
        names = [self.names[position] for position in wanted]
        block_bytes = max(_BLOCK_BYTES, len(names) * _BLOCK_BYTES_PER_COLUMN)
        tables, start = [], self._start
        while line := _LINE.search(self._body, start):
            start, end = line.start(), self._end_of_line(line.start() + block_bytes)
            self._limits.check_bytes(
                (end - start - block_bytes) * _LINE_GROWTH, "A line, once read,"
            )
            self._limits.check_numbers(self._body.count(b"{", start, end) * len(names))
            tables.append(self._read_block(start, end, names))
            self.budget.spend_numbers(sum(map(_count_values, tables[-1].columns)))
            start = end
        try:
            return pa.concat_tables(tables, promote_options="permissive").columns
        except pa.ArrowException:
            raise UnreadableError("A key of the JSON Lines changes its type part way.") from None

    def _read_block(self, start: int, end: int, names: list[str]) -> pa.Table:
        block = self._body[start:end]
        try:
            return self._parse(block, names)
        except pa.ArrowException:
            self._learn_types(start, end)
        try:
            return self._parse(_QUOTED_INFINITY.sub(rb"\1", block), names)
        except pa.ArrowException as error:
            raise self._explain(start, end, names, error) from None

    def _parse(self, block: Body, names: list[str]) -> pa.Table:
        schema = pa.schema([(name, self._types[name]) for name in names])
        table = pyarrow.json.read_json(
            pa.py_buffer(block),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
        table.validate(full=True)
        return table

    def _end_of_line(self, position: int) -> int:
        return self._body.find(b"\n", position) + 1 or len(self._body)

    def _learn_types(self, start: int, end: int) -> None:
        for _, row in self._rows(start, end):
            for name, value in row.items():
                self._types[name] = _merged(self._types.get(name, pa.null()), _type_of(value))

    def _rows(self, start: int, end: int) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each line's position and object, by the slow reader that can say what is wrong."""
        for line in _LINE.finditer(self._body, start, end):
            self._limits.check_bytes(len(line[0]) * _LINE_GROWTH, "A line, once read,")
            try:
                row = json.loads(line[0].decode())
                "".join(row if isinstance(row, dict) else ()).encode()
            except json.JSONDecodeError as error:
                problem = f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
                raise self._refusal(line.start(), f"is not one JSON object: {problem}") from None
            except (ValueError, RecursionError):
                raise self._refusal(line.start(), "has a value that cannot be read") from None
            if not isinstance(row, dict):
                raise self._refusal(line.start(), "is not an object; each line is one row")
            yield line.start(), row

    def _explain(self, start: int, end: int, names: list[str], error: Exception) -> UnreadableError:
        wanted = set(names)
        for position, row in self._rows(start, end):
            for name in wanted.intersection(row):
                usual, found = self._types[name], _type_of(row[name])
                if _merged(found, usual) != usual:
                    problem = f"has {_words(found)} under {quote(name)}, not {_words(usual)}"
                    return self._refusal(position, f"{problem} as in earlier lines")
        return self._refusal(start, f"or a later one cannot be read: {str(error)[:100]}")

    def _refusal(self, position: int, problem: str) -> UnreadableError:
        return UnreadableError(f"Line {line_at(self._body, position)} of the JSON Lines {problem}.")


def _type_of(value: Any, depth: int = 0) -> pa.DataType:
    if isinstance(value, list) and depth < MAX_RANK:
        item: pa.DataType = pa.null()
        for example in {type(each): each for each in value}.values():
            item = _merged(item, _type_of(example, depth + 1))
        return pa.list_(item)
    if value in ("Infinity", "-Infinity") or (type(value) is int and abs(value) >= 2**63):
        return pa.float64()
    return pa.null() if value is None else _TYPES.get(type(value), _OBJECT)


def _merged(first: Any, second: Any) -> Any:
    """The type that holds both, or the first if none does."""
    if isinstance(first, pa.ListType):
        inner = second.value_type if isinstance(second, pa.ListType) else second
        return pa.list_(_merged(first.value_type, inner))
    return second if first == pa.null() or (first, second) == (pa.int64(), pa.float64()) else first


def _words(arrow_type: Any) -> str:
    if isinstance(arrow_type, pa.ListType):
        return f"a list that holds {_words(arrow_type.value_type)}"
    words = {pa.bool_(): "a boolean", pa.string(): "text", _OBJECT: "an object"}
    return words.get(arrow_type, "a number")


def _count_values(cells: Cells) -> int:
    count = 0
    for chunk in cells.chunks:
        while isinstance(chunk, pa.ListArray):
            count, chunk = max(count, len(chunk)), chunk.values
        count = max(count, len(chunk))
    return count
