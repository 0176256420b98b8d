"""The formats, by media type."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePath

from lossd.errors import UnsupportedError
from lossd.formats.batches import Cutting
from lossd.formats.bundle import read_bundle, write_bundle
from lossd.formats.document import Body, Document, Mapped, Reader, Selection, Writer
from lossd.formats.json.reader import read_json
from lossd.formats.json.writer import write_json
from lossd.formats.npz.reader import npz_blocks, read_npz
from lossd.formats.npz.writer import write_npz
from lossd.formats.saved import read_saved
from lossd.formats.source import Source
from lossd.inputs.roles import Fields, Kind, Role, field_of
from lossd.limits import Limits
lazy from lossd.formats import form, safetensors
lazy from lossd.formats.tables import workbook
lazy from lossd.formats.tables.arrow import reader as arrow
lazy from lossd.formats.tables.arrow import writer as arrow_writer
lazy from lossd.formats.tables.csv import reader as csv
lazy from lossd.formats.tables.jsonl import reader as jsonl
lazy from lossd.formats.tables.parquet import reader as parquet

JSON = "application/json"
CSV = "text/csv"
JSON_LINES = "application/x-ndjson"
PARQUET = "application/vnd.apache.parquet"
ARROW = "application/vnd.apache.arrow.stream"
NPZ = "application/x-npz"
SAFETENSORS = "application/x-safetensors"
WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
BUNDLE = "application/vnd.lossd.bundle"
FORM = "multipart/form-data"

opens_array = re.compile(rb"(?:\xef\xbb\xbf)?[ \t\r\n]*+\[").match
"""JSON that does is an array of records, and so a table."""

_OPENS_LINES = re.compile(rb"(?:\xef\xbb\xbf)?\s*+\{[^\n]*\}[ \r]*+\n\s*+\{")
_SINGLE_MEMBER = re.compile(rb'"([^"]*+)"\s*+:\s*+[^\[{]')
_LONE_RECORD_BYTES = 1 << 12

# Each lambda keeps a module, and the library that it needs, unloaded until it is called.
READERS: dict[str, Reader] = {
    JSON: read_json,
    CSV: lambda *arguments: csv.read_csv(*arguments),
    JSON_LINES: lambda *arguments: jsonl.read_jsonl(*arguments),
    PARQUET: lambda *arguments: parquet.read_parquet(*arguments),
    ARROW: lambda *arguments: arrow.read_arrow(*arguments),
    NPZ: read_npz,
    SAFETENSORS: lambda *arguments: safetensors.read_safetensors(*arguments),
    WORKBOOK: lambda *arguments: workbook.read_workbook(*arguments),
    BUNDLE: read_bundle,
    FORM: lambda *arguments: form.read_form(*arguments),
}
_SAVED_READERS: dict[str, Reader] = {JSON: read_saved, JSON_LINES: read_saved, FORM: READERS[FORM]}
MAPPED_BLOCKS: dict[str, Callable[[Mapped, Cutting], Iterator[Source]]] = {
    PARQUET: lambda *arguments: parquet.parquet_blocks(*arguments),
    ARROW: lambda *arguments: arrow.arrow_blocks(*arguments),
    NPZ: npz_blocks,
    SAFETENSORS: lambda *arguments: safetensors.safetensors_blocks(*arguments),
}
"""How to cut a file that is mapped into memory into blocks of rows."""
WRITERS: dict[str, Writer] = {
    JSON: write_json,
    ARROW: lambda *arguments: arrow_writer.write_arrow(*arguments),
    NPZ: write_npz,
    BUNDLE: write_bundle,
}

ALIASES = {
    "": JSON,
    "text/plain": JSON,
    # What `curl -d` sends.
    "application/x-www-form-urlencoded": JSON,
    "application/csv": CSV,
    "text/tab-separated-values": CSV,
    # What a browser calls a .csv file where Excel is installed.
    "application/vnd.ms-excel": CSV,
    "application/jsonl": JSON_LINES,
    "application/jsonlines": JSON_LINES,
    "application/ndjson": JSON_LINES,
    "application/x-jsonlines": JSON_LINES,
    "application/parquet": PARQUET,
    "application/x-parquet": PARQUET,
    "application/npz": NPZ,
}
SUFFIXES = {
    ".csv": CSV,
    ".tsv": CSV,
    ".txt": CSV,
    ".jsonl": JSON_LINES,
    ".ndjson": JSON_LINES,
    ".parquet": PARQUET,
    ".pq": PARQUET,
    ".arrow": ARROW,
    ".arrows": ARROW,
    ".ipc": ARROW,
    ".feather": ARROW,
    ".npz": NPZ,
    ".safetensors": SAFETENSORS,
    ".xlsx": WORKBOOK,
    ".json": JSON,
}
BODY_ALIASES = {"application/vnd.apache.arrow.file": ARROW}
"""Formats that another's reader takes, but that its writer does not write."""


def is_packed_arrow(body: Mapped) -> bool:
    return arrow.is_packed_arrow(body)


def format_of(name: str) -> tuple[str, bool]:
    """The media type that a file's name gives, and whether the file is gzipped."""
    inner = name.lower().removesuffix(".gz")
    if (suffix := PurePath(inner).suffix) not in SUFFIXES:
        raise UnsupportedError(
            f"The file's name should end in one of {', '.join(SUFFIXES)}, and then perhaps .gz."
        )
    return SUFFIXES[suffix], inner != name.lower()


def holds_records(opening: Body, selection: Selection) -> bool:
    """Whether a .json file is a table: an array, or a record a line as Spark and DuckDB save it.

    A lone record differs from a request by having a single value under a column's name.
    """
    if opens_array(opening) or _OPENS_LINES.match(opening):
        return True
    named = {text.encode(errors="replace") for _, text in selection.columns}
    return not named.isdisjoint(_SINGLE_MEMBER.findall(opening, 0, _LONE_RECORD_BYTES))


def readers_for(fields: Fields) -> Mapping[str, Reader]:
    """The readers of an operation that has these fields."""
    return _SAVED_READERS if field_of(Kind.SAVED, fields) else READERS


def read_named(
    media_type: str, body: Body, selection: Selection, fields: Fields, limits: Limits
) -> Document:
    """Read a file that is known only by its name, where JSON is records or else a request."""
    if media_type not in (readers := readers_for(fields)):
        suffixes = [suffix for suffix in SUFFIXES if SUFFIXES[suffix] in readers]
        raise UnsupportedError(f"The file's name should end in one of {', '.join(suffixes)}.")
    if media_type == JSON and (holds_records(body, selection) or field_of(Kind.TABLE, fields)):
        media_type = JSON_LINES
    elif media_type == JSON:
        # A request has an object of models where a table has a column for each.
        models = {x.models_field: Role(Kind.OBJECT) for x in fields.values() if x.models_field}
        fields = {name: role for name, role in fields.items() if not role.models_field} | models
    return readers[media_type](body, selection, fields, limits)
