"""lossd alone, in every format and with every option, to find the slowest paths."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

from benchmarks import formats
from benchmarks.calls import Call, Task, check_agreement
from benchmarks.cases.options import BINARY, ENDPOINTS, OPTIONS, Option
from benchmarks.plan import Plan
from benchmarks.report import Row, Table, at_most, figure
from benchmarks.servers import LOSSD, Server, running
from benchmarks.timing import latency

SMALL, LARGE = 100, 200_000


@dataclass(frozen=True)
class Speed:
    small: float
    per_number: float
    per_byte: float

    def cells(self) -> Row:
        return {
            "Small, µs": figure(self.small * 1e6),
            "ns a number": figure(self.per_number * 1e9),
            "ns a byte": figure(self.per_byte * 1e9),
        }


def run(plan: Plan) -> Iterator[Table]:
    # There are about 200 cases, and a round of any length is a median of several calls.
    speed = cache(partial(_speed, replace(plan, seconds=plan.seconds / 12)))

    def begins(name: str, kind: str) -> bool:
        return (kind == "json" or not plan.quick) and plan.begins(f"{name}, {kind}")

    plain = [
        (endpoint, kind, speed(endpoint, kind), speed(BINARY, kind))
        for endpoint in ENDPOINTS
        for kind in (["json"] if endpoint.startswith("estimates") else formats.FORMATS)
        if begins(f"{endpoint}, plain", kind)
    ]
    plain.sort(key=lambda case: -case[2].per_number)
    yield Table(
        "Every endpoint in every format",
        f"One call at a time, slowest first. A small request has {SMALL} numbers in its main "
        f"array and a large one {LARGE:,}. The large one's time is divided by the numbers sent, "
        "and by the bytes sent and received. Arrow and npz are answered in kind. The ratio is per "
        "byte, to binary cross-entropy in the same format.",
        [
            {"Endpoint": endpoint, "Format": kind}
            | this.cells()
            | {"Ratio": figure(this.per_byte / base.per_byte, "×")}
            for endpoint, kind, this, base in plain
        ],
    )

    varied = [
        (option, kind, speed(option.endpoint, kind, option), speed(option.endpoint, kind))
        for option in OPTIONS
        for kind in option.formats
        if begins(f"{option.endpoint}, {option.name}", kind)
    ]
    varied.sort(key=lambda case: -case[2].per_byte / case[3].per_byte)
    yield Table(
        "Every option",
        "The ratio is per byte sent and received, to the same endpoint and format without the "
        "option; worst first. Bytes are counted before gzip.",
        [
            {"Endpoint": option.endpoint, "Option": option.name, "Format": kind}
            | this.cells()
            | at_most(this.per_byte / base.per_byte, 2)
            for option, kind, this, base in varied
        ],
    )


def _speed(plan: Plan, endpoint: str, kind: str, option: Option | None = None) -> Speed:
    def prepare(size: int) -> tuple[Task, Call, Call]:
        task = option.change(ENDPOINTS[endpoint](size)) if option else ENDPOINTS[endpoint](size)
        call = formats.FORMATS[kind](task)
        return (
            task,
            call,
            formats.in_kind(formats.gzipped(call) if option and option.gzip else call),
        )

    with running(LOSSD) as server:
        # The small one goes first: memory left over from a large one would flatter it.
        task, call, sent = prepare(SMALL)
        small = latency(plan, server, sent)
        if kind != "json":
            _check_against_json(server, task, call)
        task, call, sent = prepare(LARGE)
        moved = len(call.body) + len(server.send(sent).body)
        large = latency(plan, server, sent)
    return Speed(small, large / task.numbers, large / moved)


def _check_against_json(server: Server, task: Task, call: Call) -> None:
    def headline(call: Call) -> dict[str, list[float]]:
        answer = formats.read(server.send(call))
        parts = answer.get("models", {"": answer}).values()
        return {"cost": [float(part.get("cost", part.get("mean"))) for part in parts]}

    check_agreement(call.path, headline(call), headline(formats.as_json(task)))
