"""`lossd evaluate` on a large Parquet file, beside a Polars script. Each is a fresh process."""

import json
import os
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
from benchmarks.calls import BenchmarkError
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
    rows, lines = 2_000_000 if plan.quick else 20_000_000, []
    variations = {
        "on two cores": (1, [], 2),
        "with unique ids": (1, ["--ids", "key"], 1),
        "ten times the rows": (10, [], 1),
    }
    if plan.begins(f"streaming, {rows:,} Parquet rows"):
        with tempfile.TemporaryDirectory() as folder:
            path = _write(Path(folder, "predictions.parquet"), rows)
            lines.append({"Data": f"{rows:,} rows", **_against_polars(plan, path)})
            for name, (copies, options, cores) in variations.items():
                names = [Path(folder, f"part-{at}.parquet") for at in range(1, copies)]
                for each in names:
                    os.link(path, each)
                ours = _run([*LOSSD, path, *names, *MODELS, *options], cores)
                lines.append({"Data": f"The same, {name}", **_cells("lossd", [ours])})
    yield Table(
        "Streaming a file",
        f"Two models and {GROUPS} groups, on one core, with start-up. The script gives the costs, "
        "errors, Brier, AUC, calibration and groups.",
        lines,
    )


def _write(path: Path, rows: int) -> Path:
    arrays = tasks.predictions(rows, GROUPS).arrays
    arrays["labels"] = arrays["labels"].astype(np.int64)
    pyarrow.parquet.write_table(pa.table({**arrays, "key": np.arange(rows)}), path)
    return path


def _against_polars(plan: Plan, path: Path) -> Row:
    commands = [*LOSSD, path, *MODELS], [sys.executable, polars_report.__file__, path, "old", "new"]
    ours, theirs = zip(*([*map(_run, commands)] for _ in range(plan.rounds)), strict=True)
    for model in ("old", "new"):
        for name in ("cost", "standard_error", "brier", "auc", "ece"):
            found, expected = ours[0].answer["models"][model][name], theirs[0].answer[model][name]
            if abs(found - expected) > (1e-5 if name == "auc" else 1e-9 * expected):
                raise BenchmarkError(f"Polars disagrees on {name}: {expected} against {found}")
    cells = _cells("lossd", ours) | _cells("Polars", theirs)
    return cells | at_least(_median(theirs) / _median(ours), 2)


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
