"""The formats, by media type."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any

from lossd.formats.document import Reader, Writer
from lossd.formats.json.reader import read_json
from lossd.formats.json.writer import write_json
from lossd.formats.npz.reader import read_npz
from lossd.formats.npz.writer import write_npz

JSON = "application/json"
CSV = "text/csv"
JSON_LINES = "application/x-ndjson"
PARQUET = "application/vnd.apache.parquet"
ARROW = "application/vnd.apache.arrow.stream"
NPZ = "application/x-npz"

_resolve = cache(resolve_name)


def _on_first_use(name: str) -> Callable[..., Any]:
    """A function of `tables`, so that a worker that meets no table never loads pyarrow."""
    target = f"lossd.formats.tables.{name}"
    return lambda *arguments: _resolve(target)(*arguments)


READERS: dict[str, Reader] = {
    JSON: read_json,
    CSV: _on_first_use("csv.reader:read_csv"),
    JSON_LINES: _on_first_use("jsonl.reader:read_jsonl"),
    PARQUET: _on_first_use("parquet.reader:read_parquet"),
    ARROW: _on_first_use("arrow.reader:read_arrow"),
    NPZ: read_npz,
}
WRITERS: dict[str, Writer] = {
    JSON: write_json,
    ARROW: _on_first_use("arrow.writer:write_arrow"),
    NPZ: write_npz,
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
    ".jsonl": JSON_LINES,
    ".ndjson": JSON_LINES,
    ".parquet": PARQUET,
    ".arrow": ARROW,
    ".feather": ARROW,
    ".npz": NPZ,
}
BODY_ALIASES = {"application/vnd.apache.arrow.file": ARROW}
"""Formats that another's reader takes, but that its writer does not write."""
