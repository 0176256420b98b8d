"""A task in each body format that lossd takes, and lossd's answers read back."""

import gzip
import io
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.calls import Call, Reply, Task

ARROW = "application/vnd.apache.arrow.stream"
NPZ = "application/x-npz"


def as_json(task: Task) -> Call:
    body = orjson.dumps(task.fields(_json_array), option=orjson.OPT_SERIALIZE_NUMPY)
    return Call(f"/v1/{task.endpoint}", body, {"Content-Type": "application/json"})


def as_csv(task: Task) -> Call:
    columns, patterns = {}, {}
    for name, array in task.arrays.items():
        if array.ndim == 1:
            columns[name] = array
        else:
            patterns[name] = f"{name}_*"
            classes = task.options.get("classes", range(array.shape[1]))
            columns |= {f"{name}_{each}": array[:, k] for k, each in enumerate(classes)}
    sink = io.BytesIO()
    pyarrow.csv.write_csv(pa.table(columns), sink)
    return _file(task, "text/csv", sink.getvalue(), **patterns)


def as_ndjson(task: Task) -> Call:
    lines = [
        orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in _table(task).to_pylist()
    ]
    return _file(task, "application/x-ndjson", b"".join(lines))


def as_parquet(task: Task) -> Call:
    sink = io.BytesIO()
    pyarrow.parquet.write_table(_table(task), sink)
    return _file(task, "application/vnd.apache.parquet", sink.getvalue())


def as_arrow(task: Task) -> Call:
    table, sink = _table(task), io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return _file(task, ARROW, sink.getvalue())


def as_npz(task: Task) -> Call:
    sink = io.BytesIO()
    np.savez(sink, **task.arrays)
    return _file(task, NPZ, sink.getvalue())


FORMATS: dict[str, Callable[[Task], Call]] = {
    "json": as_json,
    "csv": as_csv,
    "ndjson": as_ndjson,
    "parquet": as_parquet,
    "arrow": as_arrow,
    "npz": as_npz,
}


def in_kind(call: Call) -> Call:
    """Ask for a binary body to be answered in its own format."""
    kind = call.headers["Content-Type"]
    binary = kind in (ARROW, NPZ) and not call.path.startswith("/v1/evaluations")
    return replace(call, headers=call.headers | {"Accept": kind}) if binary else call


def gzipped(call: Call) -> Call:
    headers = call.headers | {"Content-Encoding": "gzip"}
    return replace(call, body=gzip.compress(call.body, compresslevel=6), headers=headers)


def read(reply: Reply) -> dict[str, Any]:
    """The fields of a JSON or Arrow answer."""
    if reply.headers.get_content_type() != ARROW:
        return orjson.loads(reply.body)
    table = pa.ipc.open_stream(reply.body).read_all()
    return orjson.loads(table.schema.metadata[b"summary"]) | table.to_pydict()


def _json_array(array: np.ndarray) -> object:
    if array.dtype.kind in "OU":
        return array.tolist()
    if np.isinf(array).any():  # orjson would write null.
        return orjson.Fragment(json.dumps(array.tolist(), separators=(",", ":")))
    # Widened, or a float32 would be written as a shorter decimal with another value.
    return array.astype(float) if array.dtype.kind == "f" else array


def _table(task: Task) -> pa.Table:
    return pa.table({name: _column(array) for name, array in task.arrays.items()})


def _column(array: np.ndarray) -> pa.Array:
    if array.ndim == 1:
        return pa.array(array)
    return pa.FixedSizeListArray.from_arrays(array.ravel(), array.shape[1])


def _file(task: Task, content_type: str, body: bytes, **patterns: str) -> Call:
    """A call whose query holds the options, and says which columns fill which fields."""
    named = [] if task.takes_table else task.arrays
    query = [(task.models.get(name, name), patterns.get(name, name)) for name in named]
    query += [(name, "" if value == [] else value) for name, value in task.options.items()]
    path = f"/v1/{task.endpoint}?{urlencode(query, doseq=True)}"
    return Call(path, body, {"Content-Type": content_type})
