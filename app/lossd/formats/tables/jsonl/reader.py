"""Read JSON Lines a block at a time: by Arrow, or by Python where Arrow cannot.

Arrow is held to the types of the lines seen so far; left to itself, it would read dates out of
ids, and fill a column for every key. It refuses infinities, mixed types and lines over 1 MB.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.json

from lossd.errors import UnreadableError
from lossd.formats.binding.binder import bind
from lossd.formats.document import Body, Document, Selection
from lossd.formats.json.values import RepeatedKeyError, decode_named
from lossd.formats.options import reader_options
from lossd.formats.source import Reading
from lossd.formats.tables.buffers import Cells
from lossd.formats.tables.integrity import refusing_faults
from lossd.formats.tables.jsonl.records import ArrayOfRecords, opens_array
from lossd.formats.tables.jsonl.types import OBJECT, conformed, merged, type_of
from lossd.formats.tables.table import Table
from lossd.formats.tables.utf8 import Text, as_utf8
from lossd.inputs.roles import Fields
from lossd.limits import Limits

_SAMPLE_BYTES = 1 << 12
_MOST_SOUGHT = 32
_BLOCK_BYTES = 1 << 19
# Arrow makes an array for each column of each block, so a wide file needs long blocks.
_BLOCK_BYTES_PER_COLUMN = 1 << 9
# As Python objects, a line's values take about this many times its bytes.
_LINE_GROWTH = 16

_LINE = re.compile(rb"\S[^\r\n]*+")


def read_jsonl(body: Body, selection: Selection, fields: Fields, limits: Limits) -> Document:
    """JSON Lines, or a JSON array of records."""
    text = as_utf8(body, reader_options(selection).charset, limits)
    if is_array := opens_array(text):
        text = ArrayOfRecords().lines(text, is_last=True)
    source = JsonLines(text, sought_keys(selection, fields), limits, is_array=is_array)
    return bind(source, selection, fields, limits)


def sought_keys(selection: Selection, fields: Fields) -> list[str]:
    """The keys that count as columns even if the first lines lack them.

    Weights that only later lines have must be refused as gaps, and not passed over.
    """
    own = (name for name, role in fields.items() if role.is_column)
    named = [text for _, text in selection.columns[:_MOST_SOUGHT] if text and "*" not in text]
    return [*named, *(spell(name) for name in own for spell in (str, str.title, str.upper))]


class JsonLines(Table):
    def __init__(
        self,
        text: Text,
        sought: Sequence[str],
        limits: Limits,
        *,
        is_array: bool,
        known: Sequence[str] = (),
    ) -> None:
        """`known` has the columns of the lines before these, where a file is read in blocks."""
        body, self._text, self._is_array = text.body, text, is_array
        self._body, self._start, self._limits = body, text.start, limits
        self.has_bad_bytes = text.has_bad_bytes
        first = _LINE.search(body, self._start)
        if first is None:
            raise UnreadableError("There are no records; each should be a JSON object.")
        sample = self._rows(self._start, self._end_of_line(first.start() + _SAMPLE_BYTES))
        present = {name.lower() for name in sample[0]}
        for key in (key for key in sought if key.lower() not in present):
            if (at := body.find(b'"%b"' % key.encode(errors="replace"))) >= 0:
                start = max(body.rfind(b"\n", 0, at), self._start)
                sample += self._rows(start, self._end_of_line(at))
        columns: dict[str, list[Any]] = defaultdict(list, {name: [] for name in known})
        for row in sample:
            for name, value in row.items():
                columns[name].append(value)
        super().__init__(list(columns), limits)
        self._types = {name: type_of(values) for name, values in columns.items()}

    def fetch(self, wanted: Mapping[int, Reading]) -> Sequence[Cells]:
        names = [self.names[position] for position in wanted]
        block_bytes = max(_BLOCK_BYTES, len(names) * _BLOCK_BYTES_PER_COLUMN)
        blocks, end = [], self._start
        with refusing_faults("JSON Lines"):
            while line := _LINE.search(self._body, end):
                start, end = line.start(), self._end_of_line(line.start() + block_bytes)
                self._check_line(end - start - block_bytes)
                # A key that a line lacks still takes a cell.
                self._limits.check_numbers(self._body.count(b"{", start, end) * len(names))
                try:
                    blocks.append(self._read_by_arrow(start, end, names))
                except pa.ArrowException:
                    blocks.append(self._read_by_python(start, end, names))
                self.budget.spend_numbers(sum(map(_count_values, blocks[-1])))
            return [
                _joined(parts, self._types[name])
                for name, *parts in zip(names, *blocks, strict=True)
            ]

    def _read_by_arrow(self, start: int, end: int, names: list[str]) -> list[Cells]:
        schema = pa.schema([(name, self._types[name]) for name in names])
        block: Any = pa.py_buffer(self._body)[start:end]
        table = pyarrow.json.read_json(
            block,
            pyarrow.json.ReadOptions(use_threads=False, block_size=end - start + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
        return [cells.combine_chunks() for cells in table.columns]

    def _read_by_python(self, start: int, end: int, names: list[str]) -> list[Cells]:
        rows, columns = self._rows(start, end), []
        for name in names:
            values = [row.get(name) for row in rows]
            self._types[name] = arrow_type = merged(self._types[name], type_of(values))
            columns.append(pa.array(conformed(values, arrow_type), arrow_type))
        return columns

    def _rows(self, start: int, end: int) -> list[dict[str, Any]]:
        return [self._row(line) for line in _LINE.finditer(self._body, start, end)]

    def _row(self, line: re.Match[bytes]) -> dict[str, Any]:
        self._check_line(line.end() - line.start())
        try:
            row = decode_named(line[0].decode())
        except json.JSONDecodeError as error:
            problem = f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
        except RepeatedKeyError:
            problem = "it repeats a key"
        except ValueError, RecursionError:
            problem = "a value nests too deep, is too long or is not Unicode"
        else:
            if isinstance(row, dict):
                return row
            problem = "it is a list or a single value"
        number = self._text.line_at(line.start())
        record = "Record {} of the JSON array" if self._is_array else "Line {} of the JSON Lines"
        raise UnreadableError(f"{record.format(number)} is not one object: {problem}.")

    def _check_line(self, size: int) -> None:
        self._limits.check_bytes(size * _LINE_GROWTH, "A line, once read,")

    def _end_of_line(self, position: int) -> int:
        return self._body.find(b"\n", position) + 1 or len(self._body)


def _count_values(cells: Cells) -> int:
    if isinstance(cells, pa.StructArray):
        return max([len(cells), *map(_count_values, cells.flatten())])
    is_list = isinstance(cells, pa.ListArray)
    return max(len(cells), _count_values(cells.values)) if is_list else len(cells)


def _joined(parts: list[Cells], arrow_type: Any) -> Cells:
    """A column's blocks, the earlier of which may be of a narrower type."""
    item = arrow_type
    while isinstance(item, pa.ListType):
        item = item.value_type
    if item == OBJECT:
        no_nulls: Any = [None]
        return pa.Array.from_buffers(OBJECT, sum(map(len, parts)), no_nulls)
    return pa.chunked_array([part.cast(arrow_type, safe=False) for part in parts], arrow_type)
