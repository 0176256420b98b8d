"""A predictions file evaluated by lossd, and by pandas and scikit-learn."""

from collections.abc import Iterator
from functools import partial

from benchmarks import formats, tasks
from benchmarks.calls import check_agreement
from benchmarks.peers import pandas_report
from benchmarks.plan import Plan
from benchmarks.report import Row, Table, at_least, figure, milliseconds
from benchmarks.servers import LOSSD, running
from benchmarks.timing import in_process, latency, medians, over_http

ROWS, GROUPS = 1_000_000, 20
SIZES = [(ROWS // 10, GROUPS), *((ROWS, groups) for groups in [GROUPS, 200, 2_000, ROWS])]


def run(plan: Plan) -> Iterator[Table]:
    case = f"CSV of {ROWS:,} rows, two models, {GROUPS} groups"
    yield Table(
        "Evaluating a file",
        "lossd is timed over HTTP. pandas and scikit-learn compute the same figures in their own "
        "process, from bytes in memory, with their imports done.",
        [{"File": case, **_against_pandas(plan)}] if plan.begins(case) else [],
    )
    yield Table(
        "Evaluating larger files",
        "Two models in CSV. As many groups as rows is what grouping by an id column gives.",
        [
            _growth(plan, rows, groups)
            for rows, groups in SIZES
            if plan.begins(f"growth, {rows:,} rows in {groups:,} groups")
        ],
    )


def _against_pandas(plan: Plan) -> Row:
    task = tasks.predictions(ROWS, GROUPS)
    call = formats.as_csv(task)
    peer = partial(pandas_report.binary_from_csv, call.body, *task.models)
    with running(LOSSD) as server:
        check_agreement("pandas", peer(), formats.read(server.send(call)))
        timers = {"lossd": over_http(server, call), "pandas + scikit-learn": in_process(peer)}
        seconds = medians(plan, timers)
    ours, theirs = seconds.values()
    return {name: milliseconds(each) for name, each in seconds.items()} | at_least(theirs / ours, 3)


def _growth(plan: Plan, rows: int, groups: int) -> Row:
    call = formats.as_csv(tasks.predictions(rows, groups))
    with running(LOSSD) as server:
        reply, seconds = server.send(call), latency(plan, server, call)
    return {
        "Rows": f"{rows:,}",
        "Groups": f"{groups:,}",
        "Time": milliseconds(seconds),
        "ns a row": figure(seconds / rows * 1e9),
        "Answer": figure(len(reply.body) / 1e3, " kB"),
    }
