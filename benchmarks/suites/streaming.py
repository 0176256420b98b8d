"""`lossd evaluate` on a large Parquet file, beside a Polars script. Each is a fresh process."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from benchmarks import tasks
from benchmarks.calls import BenchmarkError, check_agreement
from benchmarks.peers import polars_report
from benchmarks.plan import Plan
from benchmarks.report import Row, Table, at_least, figure, megabytes
from benchmarks.servers import CORES

GROUPS = 20
LOSSD = [Path(sys.executable).with_name("lossd"), "evaluate", "binary", "--json"]
MODELS = ["--probabilities", "old", "--probabilities", "new"]
# A child's peak starts from its parent's size, so a small process stands between.
MEASURED = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
)


class Run(NamedTuple):
    seconds: float
    peak: int
    answer: Any


def run(plan: Plan) -> Iterator[Table]:
    rows = 2_000_000 if plan.quick else 20_000_000
    yield Table(
        "Streaming a file",
        f"Two models and {GROUPS} groups, on one core, with start-up. The script gives the costs, "
        "errors, Brier, AUC, calibration and groups.",
        list(_rows(plan, rows)) if plan.begins(f"streaming, {rows:,} Parquet rows") else [],
    )


def _rows(plan: Plan, rows: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = _write(Path(folder, "predictions.parquet"), rows)
        yield {"Data": f"{rows:,} rows", **_against_polars(plan, path)}
        copies = [path.with_stem(f"copy-{at}") for at in range(9)]
        for copy in copies:
            copy.hardlink_to(path)
        runs = {
            "on two cores": _run([*LOSSD, path, *MODELS], cores=2),
            "with unique ids": _run([*LOSSD, path, *MODELS, "--ids", "key"]),
            "ten times the rows": _run([*LOSSD, path, *copies, *MODELS]),
        }
    for name, each in runs.items():
        yield {"Data": f"The same, {name}", **_cells("lossd", [each])}


def _write(path: Path, rows: int) -> Path:
    arrays = tasks.predictions(rows, GROUPS).arrays
    pyarrow.parquet.write_table(pa.table({**arrays, "key": np.arange(rows)}), path)
    return path


def _against_polars(plan: Plan, path: Path) -> Row:
    ours, theirs = [], []
    for _ in range(plan.rounds):
        ours.append(_run([*LOSSD, path, *MODELS]))
        theirs.append(_run([sys.executable, polars_report.__file__, path, "old", "new"]))
    _check(theirs[0].answer, ours[0].answer)
    cells = _cells("lossd", ours) | _cells("Polars", theirs)
    return cells | at_least(_median(theirs) / _median(ours), 2)


def _check(theirs: dict[str, Any], ours: dict[str, Any]) -> None:
    """lossd takes a stream's AUC from histograms, so that is held to fewer digits."""
    areas = {name: {"auc": model.pop("auc")} for name, model in theirs["models"].items()}
    check_agreement("Polars", areas, ours["models"], 1e-5)
    check_agreement("Polars", theirs, ours)


def _median(runs: list[Run]) -> float:
    return statistics.median(each.seconds for each in runs)


def _cells(name: str, runs: list[Run]) -> Row:
    return {name: f"{figure(_median(runs), ' s')}, {megabytes(max(each.peak for each in runs))}"}


def _run(command: list[Any], cores: int = 1) -> Run:
    pinned = ["taskset", "-c", ",".join(map(str, CORES[:cores])), *command]
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", MEASURED, *pinned], capture_output=True, text=True
    )
    seconds = time.perf_counter() - start
    if done.returncode:
        raise BenchmarkError(f"{command[0]} failed: {done.stderr}")
    return Run(seconds, 1024 * int(done.stderr.split()[-1]), json.loads(done.stdout))
