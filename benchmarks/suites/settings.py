"""What the service's metrics, API key and access log cost, and what a second worker gains."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

from benchmarks import formats, tasks
from benchmarks.plan import Plan
from benchmarks.report import Row, Table, at_most, figure
from benchmarks.servers import LOSSD, running
from benchmarks.timing import medians, over_http


def run(plan: Plan) -> Iterator[Table]:
    yield Table(
        "Overheads",
        "A request of 4 records, over 8 connections. The ratio is its time to that of lossd with "
        "its metrics taken out. The access log is off unless it is asked for, and has no target.",
        list(_overheads(plan)) if plan.begins("overhead") else [],
    )
    yield Table(
        "Two workers against one",
        "Requests a second in JSON, with a core for each worker. On a two-core machine the second "
        "worker shares its core with the client.",
        [
            _workers(plan, records)
            for records in [4, 10_000]
            if plan.begins(f"workers, {records:,} records")
        ],
    )


def _overheads(plan: Plan) -> Iterator[Row]:
    call = formats.as_json(tasks.binary(4))
    call = replace(call, headers={**call.headers, "Authorization": "Bearer key"})
    commands = {
        "no metrics": "python -m benchmarks.peers.unmetered",
        "defaults": LOSSD.command,
        "an API key": "lossd serve --api-key key --port",
        "the access log": "lossd serve --access-log --port",
    }
    with ExitStack() as stack:
        timers = {
            name: over_http(stack.enter_context(running(replace(LOSSD, command=command))), call, 8)
            for name, command in commands.items()
        }
        # The differences are smaller than the machine's noise, so they take many short rounds.
        seconds = medians(replace(plan, seconds=plan.seconds / 5, rounds=plan.rounds * 10), timers)
    bare = seconds.pop("no metrics")
    for name, each in seconds.items():
        judged = at_most(each / bare, 1.1)
        if name == "the access log":
            judged |= {"Target": "", "Met": ""}
        yield {"With": name, "µs": figure(each * 1e6), **judged}


def _workers(plan: Plan, records: int) -> Row:
    call = formats.as_json(tasks.binary(records))
    pair = replace(LOSSD, command="lossd serve --workers 2 --port", cores=2)
    with running(pair) as two, running(LOSSD) as one:
        # Many connections, since each stays with whichever worker accepted it.
        timers = {"One": over_http(one, call, 32), "Two": over_http(two, call, 32)}
        seconds = medians(plan, timers)
    rates = {name: figure(1 / each) for name, each in seconds.items()}
    return {
        "Records": f"{records:,}",
        **rates,
        "Ratio": figure(seconds["One"] / seconds["Two"], "×"),
    }
