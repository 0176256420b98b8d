"""Parquet read by lossd and by pyarrow alone, and packed files over HTTP."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.calls import BenchmarkError, Call
from benchmarks.plan import Plan
from benchmarks.report import Row, Table, at_most, megabytes, milliseconds
from benchmarks.servers import LOSSD, running
from benchmarks.tasks import VOCABULARY
from benchmarks.timing import in_process, latency, medians
from lossd.formats.document import Selection
from lossd.formats.registry import ARROW, PARQUET, READERS
from lossd.limits import UNLIMITED
from lossd.operations.catalogue import OPERATIONS

BINARY = "/v1/losses/binary-cross-entropy"


def run(plan: Plan) -> Iterator[Table]:
    yield Table(
        "Reading Parquet",
        "Both read the same bytes on one thread, in process. pyarrow stops at its table; lossd "
        "also chooses the columns, checks them and makes the arrays that it scores.",
        [{"File": name, **case(plan)} for name, case in READS.items() if plan.begins(name)],
    )
    yield Table(
        "Packed files over HTTP",
        "These bodies are unpacked in a child process, under a cap on its memory.",
        [
            {"Body": name, **_over_http(plan, make())}
            for name, make in CALLS.items()
            if plan.begins(name)
        ],
    )


def _records(count: int) -> dict[str, Any]:
    random = np.random.default_rng(0)
    return {"labels": random.integers(0, 2, count), "logits": random.normal(size=count)}


def _parquet(columns: dict[str, Any], **options: Any) -> bytes:
    pq.write_table(pa.table(columns), sink := io.BytesIO(), **options)
    return sink.getvalue()


def _zstd_arrow(columns: dict[str, Any]) -> bytes:
    table, sink = pa.table(columns), io.BytesIO()
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return sink.getvalue()


def _row_groups(plan: Plan) -> Row:
    sites = np.strings.add("site ", (np.arange(500_000) % 20).astype(str))
    body = _parquet(_records(500_000) | {"groups": sites}, row_group_size=100)
    return _against_pyarrow(plan, body, "/v1/evaluations/binary", "logits")


def _wide(plan: Plan) -> Row:
    random = np.random.default_rng(0)
    logits = {f"z_{at}": random.random(64, np.float32) for at in range(VOCABULARY)}
    body = _parquet({"labels": random.integers(0, VOCABULARY, 64), **logits})
    return _against_pyarrow(plan, body, "/v1/losses/categorical-cross-entropy", "z_*")


def _against_pyarrow(plan: Plan, body: bytes, path: str, logits: str) -> Row:
    fields = next(each for each in OPERATIONS if each.path == path).file_fields()
    ours = partial(READERS[PARQUET], body, Selection({}, (("logits", logits),)), fields, UNLIMITED)

    def theirs() -> pa.Table:
        return pq.ParquetFile(pa.BufferReader(body)).read(use_threads=False)

    if ours().origin.columns_used()["unused"]:
        raise BenchmarkError("lossd reads fewer columns than pyarrow does")
    seconds = medians(plan, {"lossd": in_process(ours), "pyarrow": in_process(theirs)})
    times = {name: milliseconds(each) for name, each in seconds.items()}
    return times | at_most(seconds["lossd"] / seconds["pyarrow"], 1.5)


def _call(media_type: str, body: bytes, status: int = 200) -> Call:
    return Call(BINARY, body, {"Content-Type": media_type, "Accept": ARROW}, status)


def _over_http(plan: Plan, call: Call) -> Row:
    with running(LOSSD) as server:
        seconds = latency(plan, server, call)
    return {
        "Size": megabytes(len(call.body)),
        "Status": str(call.status),
        "Time": milliseconds(seconds),
    }


def _zeros() -> dict[str, Any]:
    return dict.fromkeys(["labels", "logits"], np.zeros(30_000_000))


READS = {"Parquet of 5,000 row groups": _row_groups, f"Parquet of {VOCABULARY:,} columns": _wide}
CALLS = {
    "Parquet, 4 records": lambda: _call(PARQUET, _parquet(_records(4))),
    "Parquet, 1,000,000 records": lambda: _call(PARQUET, _parquet(_records(1_000_000))),
    "Parquet that unpacks to 480 MB": lambda: _call(PARQUET, _parquet(_zeros()), 413),
    "Arrow that unpacks to 480 MB": lambda: _call(ARROW, _zstd_arrow(_zeros()), 413),
}
