"""How long lesser requests take while one client keeps the only worker busy."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from threading import Event

from benchmarks import formats, tasks
from benchmarks.calls import BenchmarkError, Call, Task
from benchmarks.plan import Plan
from benchmarks.report import Row, Table, milliseconds, verdict
from benchmarks.servers import HOST, LOSSD, PATIENCE, Server, running

Load = Callable[[Server, Call], AbstractContextManager[None]]
"""Keeps a server busy with a call until its block ends."""


def run(plan: Plan) -> Iterator[Table]:
    records = 1_000_000 if plan.quick else 5_000_000
    loads = {
        "a slow download": (_downloading, lambda: formats.as_json(tasks.binary(records))),
        "long reports": (_repeating, lambda: formats.as_parquet(tasks.predictions(records, 1_000))),
        "`describe` of 2,000 columns": (_repeating, _wide_description),
    }
    yield Table(
        "Fairness",
        "The longest that each request took on one worker, while another client downloaded the "
        f"answer to {records:,} records at 2 MB/s, or sent one request after another: reports on "
        "as many records, or descriptions of a wide CSV.",
        [
            _row(plan, name, load, call())
            for name, (load, call) in loads.items()
            if plan.begins(f"fair, {name}")
        ],
    )


def _row(plan: Plan, name: str, load: Load, heavy: Call) -> Row:
    calls = {
        "`/healthz`": Call("/healthz"),
        "A four-point fit": formats.as_json(tasks.fit(4, 1, "linear-regression")),
        "1 MB of JSON": formats.as_json(tasks.binary(47_000)),
    }
    with running(LOSSD) as server:
        for call in calls.values():
            server.send(call)  # What a first request imports is not the load's doing.
        longest = dict.fromkeys(calls, 0.0)
        with load(server, heavy):
            deadline = time.monotonic() + 10 * plan.seconds
            while time.monotonic() < deadline:
                for label, call in calls.items():
                    longest[label] = max(longest[label], server.send(call).seconds)
                    time.sleep(0.02)
    cells = {label: milliseconds(seconds) for label, seconds in longest.items()}
    return {"During": name, **cells, **verdict("< 1 s", max(longest.values()) < 1)}


def _wide_description() -> Call:
    columns = {f"c{at}": tasks.logits(10, stream=at) for at in range(2_000)}
    return formats.as_csv(Task("files/describe", columns))


@contextmanager
def _meanwhile(step: Callable[[], object]) -> Iterator[None]:
    """Take a step again and again, until the block ends."""
    ended = Event()

    def repeat() -> None:
        while not ended.is_set():
            step()

    with ThreadPoolExecutor(1) as thread:
        repeating = thread.submit(repeat)
        try:
            yield
        finally:
            ended.set()
        repeating.result()


def _repeating(server: Server, call: Call) -> AbstractContextManager[None]:
    return _meanwhile(partial(server.send, call))


@contextmanager
def _downloading(server: Server, call: Call) -> Iterator[None]:
    with closing(HTTPConnection(HOST, server.port, timeout=PATIENCE)) as connection:
        connection.request("POST", call.path, call.body, call.headers)
        response = connection.getresponse()
        if response.status != call.status:
            raise BenchmarkError(f"the download was answered with {response.status}")
        with _meanwhile(lambda: (response.read(100_000), time.sleep(0.05))):
            yield
