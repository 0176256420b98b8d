"""Seconds per call: over HTTP by wrk, or of a function in this process."""

import json
import signal
import statistics
import subprocess
import tempfile
import time
import timeit
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.calls import BenchmarkError, Call
from benchmarks.plan import Plan
from benchmarks.servers import HOST, PATIENCE, Server

Timer = Callable[[float], float]
"""Runs for about so many seconds, and gives the seconds that one call takes."""

SCRIPT = Path(__file__).with_name("post.lua")


def medians(plan: Plan, timers: Mapping[str, Timer]) -> dict[str, float]:
    """The median round of each. They take turns, so that a noisy spell falls on all alike."""
    rounds = [
        {name: timer(plan.seconds) for name, timer in timers.items()} for _ in range(plan.rounds)
    ]
    return {name: statistics.median(each[name] for each in rounds) for name in timers}


def latency(plan: Plan, server: Server, call: Call) -> float:
    """The median seconds of a call that has the server to itself."""
    return medians(plan, {server.name: over_http(server, call)})[server.name]


def in_process(function: Callable[[], object]) -> Timer:
    @threadpool_limits.wrap(1)
    def timer(seconds: float) -> float:
        deadline, times = time.monotonic() + seconds, []
        while not times or time.monotonic() < deadline:
            times.append(timeit.timeit(function, number=1))
        return statistics.median(times)

    return timer


def over_http(server: Server, call: Call, connections: int = 1) -> Timer:
    """Time by wrk: the median reply on one connection, or the time between replies on many.

    A round holds too few large replies for their count to be precise, so give those one.
    """
    return partial(_round, server, call, connections, server.send(call).seconds)


def _round(server: Server, call: Call, connections: int, once: float, seconds: float) -> float:
    seconds = max(seconds, 2.5 * once)
    while not (summary := _wrk(server, call, connections, seconds))["replies"]:
        if summary["broken"] or seconds > PATIENCE:
            raise BenchmarkError(f"{server.name} gave no reply to {call.path}: {summary}")
        seconds *= 2
    refusals = summary["replies"] if call.status >= 400 else 0
    if summary["broken"] or summary["refused"] != refusals:
        raise BenchmarkError(f"{server.name} failed under load on {call.path}: {summary}")
    time.sleep(once * connections)  # wrk leaves calls in flight, which would slow the next round.
    if connections == 1:
        return summary["median_us"] / 1e6
    return summary["duration_us"] / 1e6 / summary["replies"]


def _wrk(server: Server, call: Call, connections: int, seconds: float) -> dict[str, int]:
    with tempfile.NamedTemporaryFile() as body:
        Path(body.name).write_bytes(call.body)
        command = [
            *("stdbuf", "--output=L", "wrk"),
            "--threads=1",
            f"--connections={connections}",
            "--duration=1h",
            # wrk keeps a counter for each microsecond of this, and walks them all at the end.
            f"--timeout={round(2 * seconds) + 2}",
            f"--script={SCRIPT}",
            *(f"--header={name}: {value}" for name, value in call.headers.items()),
            f"http://{HOST}:{server.port}{call.path}",
            "--",
            body.name,
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
            try:
                # Its first line comes once it has loaded the body and will heed the signal.
                wrk.stdout.readline()
                time.sleep(seconds)
            finally:
                wrk.send_signal(signal.SIGINT)  # Its own --duration counts whole seconds only.
            output = wrk.stdout.read()
    if wrk.returncode:
        raise BenchmarkError(f"wrk exited with {wrk.returncode}: {output}")
    return json.loads(output.splitlines()[-1])
