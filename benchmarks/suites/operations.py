"""Every operation through every door, beside the call that a user would otherwise make."""

import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import orjson
import torch

import lossd
from benchmarks import formats
from benchmarks.calls import BenchmarkError, Task, check_agreement
from benchmarks.cases import estimates, information, losses, reports
from benchmarks.cases.case import Case
from benchmarks.plan import Plan
from benchmarks.report import Row, Table, figure, milliseconds
from benchmarks.servers import HOST, LOSSD, Server, running
from benchmarks.timing import in_process, medians, over_http
from lossd.operations.catalogue import OPERATIONS

CASES = losses.CASES | information.CASES | estimates.CASES | reports.CASES
SMALL, LARGE = 100, 250_000


def run(plan: Plan) -> Iterator[Table]:
    torch.set_num_threads(1)
    _check_every_operation_is_timed()
    # There are over a hundred rows, and a round of any length is a median of several calls.
    plan = replace(plan, seconds=plan.seconds / 30)
    for size in (SMALL, LARGE):
        with running(LOSSD) as server, lossd.Client(f"http://{HOST}:{server.port}") as client:
            rows = [
                {"Work": name, **_cells(plan, make(size), server, client)}
                for name, make in CASES.items()
                if plan.begins(f"{name}, {size:,} numbers")
            ]
        yield Table(
            f"Every operation, on {size:,} numbers",
            "One call at a time, on one thread and in float64, to answers that agree. The ratio is "
            "the peer's time over lossd's, both in process. lossd's includes checking every value, "
            "which most peers do not. HTTP sends JSON, and the command reads Parquet in a new "
            "process.",
            rows,
        )


def _check_every_operation_is_timed() -> None:
    timed = {f"/v1/{make(SMALL).task.endpoint}" for make in CASES.values()}
    if missing := {operation.path for operation in OPERATIONS} - timed:
        raise BenchmarkError(f"no case times {', '.join(sorted(missing))}")


def _cells(plan: Plan, case: Case, server: Server, client: lossd.Client) -> Row:
    task = case.task
    check = partial(check_agreement, case.peer, case.theirs(), tolerance=case.tolerance)
    call = formats.as_parquet(task) if task.takes_table else formats.as_json(task)
    doors = {"Python": task.bound(), "Client": task.bound(client)}
    for door in doors.values():
        check(door())
    check(formats.read(server.send(call)))
    timers = {"Peer": in_process(case.theirs)} if case.peer else {}
    timers |= {name: in_process(door) for name, door in doors.items()}
    seconds = medians(plan, timers | {"HTTP": over_http(server, call)})
    if task.models:
        answer, seconds["Command"] = _by_command(task)
        check(answer)
    cells = {name: milliseconds(each) for name, each in seconds.items()}
    ratio = figure(seconds["Peer"] / seconds["Python"], "×") if case.peer else ""
    return {"Against": case.peer, "Ratio": ratio, **cells}


def _by_command(task: Task) -> tuple[dict, float]:
    options = [f"--{task.models.get(name, name).replace('_', '-')}={name}" for name in task.arrays]
    with tempfile.NamedTemporaryFile(suffix=".parquet") as file:
        Path(file.name).write_bytes(formats.as_parquet(task).body)
        command = [LOSSD.folder / "bin/lossd", "evaluate", task.name, file.name, "--json", *options]
        evaluate = partial(subprocess.check_output, command)
        return orjson.loads(evaluate()), in_process(evaluate)(0)
