"""What lossd takes in memory and time when requests are large, bad, endless or too many."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

import numpy as np

from benchmarks import formats, tasks
from benchmarks.calls import BenchmarkError, Call, Task
from benchmarks.plan import Plan
from benchmarks.report import Row, Table, at_most, figure, megabytes, milliseconds, verdict
from benchmarks.servers import LOSSD, Server, running
from benchmarks.timing import latency

MILLION = 1_000_000
CLIENTS = 48
BAD_VALUES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "out of range": lambda good: good + 2,
    "null": lambda good: np.full(good.shape, None),
    "quoted": lambda good: good.astype(str),
    "only the last null": lambda good: np.append(good[:-1], None),
}


def run(plan: Plan) -> Iterator[Table]:
    yield Table(
        "Memory of one request",
        "How far the request lifts the peak resident memory of a server that has answered a "
        "small one.",
        list(_memory(plan)),
    )
    yield Table(
        "Refusing bad values",
        "A million probabilities in JSON. The ratio is the larger of time and memory, each over "
        "that of scoring good ones.",
        list(_refusals(plan)) if plan.begins("refusals") else [],
    )
    yield Table(
        "Growth with the number of records",
        "Binary cross-entropy in JSON, with losses and gradients.",
        [
            _growth(plan, records)
            for records in [100_000, 300_000, MILLION, 5 * MILLION]
            if plan.begins(f"growth, {records:,} records")
        ],
    )
    yield Table(
        "Soak",
        "Resident memory under a loop of small, large, binary and refused requests. The ratio is "
        "the last period's peak over the first's.",
        [_soak(plan)] if plan.begins("soak") else [],
    )
    yield Table(
        "Overload",
        f"{CLIENTS} clients at once each send a million records in JSON to one worker, and send "
        "again when answered. Each health check opens a new connection, as a probe does.",
        [_overload(plan)] if plan.begins("overload") else [],
    )


def _added(server: Server, call: Call, primer: Call) -> int:
    server.send(primer)  # What the first request imports is not this one's doing.
    before = server.memory()
    server.send(call)
    return server.memory(peak=True) - before


def _cost(plan: Plan, call: Call) -> tuple[float, int]:
    """The seconds and the added bytes of a JSON call to a fresh server."""
    with running(LOSSD) as server:
        added = _added(server, call, formats.as_json(tasks.binary(4)))
        return latency(plan, server, call), added


def _memory(plan: Plan) -> Iterator[Row]:
    def row(case: str, kind: str, task: Callable[[int], Task], size: int) -> tuple[Row, int, int]:
        call, primer = (formats.in_kind(formats.FORMATS[kind](task(n))) for n in (size, 1))
        with running(LOSSD) as server:
            added, body = _added(server, call, primer), len(call.body)
        return {"Request": case, "Body": megabytes(body), "Added": megabytes(added)}, added, body

    for kind in ["json", "arrow"]:
        if plan.begins(f"memory, {(case := f'a million records, {kind}')}"):
            cells, added, _ = row(case, kind, tasks.binary, MILLION)
            yield cells | verdict("≤ 250 MB", added <= 250e6)
    for kind in ["npz", "arrow"]:
        if plan.begins(f"memory, {(case := f'512 × 50,257 float32, cost only, {kind}')}"):
            cells, added, body = row(case, kind, tasks.language_model, 512)
            yield cells | verdict("< 2.5× the body", added < 2.5 * body)


def _spoiled(records: int, spoil: Callable[[np.ndarray], np.ndarray]) -> Call:
    task = tasks.from_probabilities(tasks.binary(records))
    task = task.with_arrays(probabilities=spoil(task.arrays["probabilities"]))
    return replace(formats.as_json(task), status=422)


def _refusals(plan: Plan) -> Iterator[Row]:
    def row(values: str, seconds: float, added: int) -> Row:
        return {"Values": values, "Time": milliseconds(seconds), "Memory added": megabytes(added)}

    good = _cost(plan, formats.as_json(tasks.from_probabilities(tasks.binary(MILLION))))
    yield row("good", *good)
    for values, spoil in BAD_VALUES.items():
        bad = _cost(plan, _spoiled(MILLION, spoil))
        yield row(values, *bad) | at_most(np.divide(bad, good).max(), 1)


def _growth(plan: Plan, records: int) -> Row:
    seconds, added = _cost(plan, formats.as_json(tasks.binary(records)))
    return {
        "Records": f"{records:,}",
        "Time": milliseconds(seconds),
        "ns a record": figure(seconds / records * 1e9),
        "Memory added": megabytes(added),
        "Bytes a record": figure(added / records),
    }


def _soak(plan: Plan) -> Row:
    calls = [
        *[formats.as_json(tasks.binary(4))] * 50,
        formats.as_json(tasks.binary(10_000)),
        formats.as_json(tasks.categorical(10_000, 10)),
        formats.in_kind(formats.as_arrow(tasks.binary(100_000))),
        formats.as_csv(tasks.predictions(10_000, 20)),
        _spoiled(10_000, BAD_VALUES["null"]),
    ]
    period, peaks, sent = 5 * plan.seconds, {}, 0
    with running(LOSSD) as server:
        for step in range(1, 5):
            deadline, readings = time.monotonic() + period, []
            while time.monotonic() < deadline:
                sent += len([server.send(call) for call in calls])
                readings.append(server.memory())
            peaks[f"To {step * period:g} s"] = max(readings)
    first, *_, last = peaks.values()
    cells = {name: megabytes(peak) for name, peak in peaks.items()}
    return {"Requests": f"{sent:,}", **cells, **at_most(last / first, 1.1)}


def _overload(plan: Plan) -> Row:
    call = formats.as_json(tasks.binary(MILLION))
    with running(LOSSD) as server, ThreadPoolExecutor(CLIENTS) as pool:
        deadline = time.monotonic() + 10 * plan.seconds

        def client() -> list[int]:
            statuses: list[int] = []
            while not statuses or time.monotonic() < deadline:
                statuses.append(server.attempt(call).status)
            return statuses

        clients, worst = [pool.submit(client) for _ in range(CLIENTS)], 0.0
        while wait(clients, timeout=0.02).not_done:
            worst = max(worst, server.send(Call("/healthz")).seconds)
        statuses = Counter(status for each in clients for status in each.result())
        peak = server.memory(peak=True)
    if not statuses[200] or statuses.keys() - {200, 503}:
        raise BenchmarkError(f"under overload lossd answered {dict(statuses)}")
    return {
        "200": str(statuses[200]),
        "503": str(statuses[503]),
        "Longest `/healthz`": milliseconds(worst),
        "Peak memory": megabytes(peak),
        **verdict("< 500 ms, < 1 GB", worst < 0.5 and peak < 1e9),
    }
