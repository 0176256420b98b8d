"""lossd beside other servers, on the same numbers."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from benchmarks import formats, tasks
from benchmarks.calls import Call, Reply, Task, check_agreement
from benchmarks.peers import inference_protocol
from benchmarks.plan import Plan
from benchmarks.report import Row, Table, at_least, figure
from benchmarks.servers import LOSSD, Service, running
from benchmarks.timing import medians, over_http

CONNECTIONS = 8
LARGE = 100_000  # numbers

MODEL_READY = "/v2/models/categorical-cross-entropy/ready"
PEER = "python -m benchmarks.peers"
FASTAPI = Service("FastAPI", "bench", f"{PEER}.fastapi_service")
MLSERVER = Service("MLServer", "mlserver", f"{PEER}.mlserver_service", MODEL_READY)
# Triton frees its shared memory only on a clean exit.
TRITON = Service("Triton", "triton", f"{PEER}.triton_service", MODEL_READY, grace=10)


@dataclass(frozen=True)
class Entrant:
    service: Service
    write: Callable[[Task], Call] = formats.as_json
    read: Callable[[Reply], dict[str, Any]] = formats.read


# lossd comes first in each field.
JSON = (
    Entrant(LOSSD),
    Entrant(FASTAPI),
    Entrant(MLSERVER, inference_protocol.as_json, inference_protocol.read),
    Entrant(TRITON, inference_protocol.as_json, inference_protocol.read),
)
BINARY = (
    Entrant(LOSSD, lambda task: formats.in_kind(formats.as_arrow(task))),
    Entrant(TRITON, inference_protocol.as_binary, inference_protocol.read),
)
SCIPY = JSON[:2]


@dataclass(frozen=True)
class Race:
    name: str
    task: Callable[[], Task]
    entrants: tuple[Entrant, ...]
    target: float


RACES = [
    *(
        Race(f"binary cross-entropy, {kind}, {n:,}", partial(tasks.binary, n), entrants, target)
        for kind, entrants, targets in [
            ("JSON", JSON, {4: 1.5, 100: 1.5, 10_000: 3.2, 1_000_000: 4}),
            ("Arrow", BINARY, {10_000: 2, 1_000_000: 2.5}),
        ]
        for n, target in targets.items()
    ),
    *(
        Race(
            f"categorical cross-entropy, JSON, {n:,} × {k:,}",
            partial(tasks.categorical, n, k),
            JSON,
            2,
        )
        for n, k in [(100_000, 10), (1_000, 1_000)]
    ),
    *(
        Race(f"{name}, JSON, {n:,} × {k:,}", partial(tasks.information, n, k, name), SCIPY, 2)
        for name in ["entropy", "kl-divergence"]
        for n, k in [(100_000, 10), (32, tasks.VOCABULARY)]
    ),
]


def run(plan: Plan) -> Iterator[Table]:
    yield Table(
        "Against other servers",
        f"Requests a second on one core: over {CONNECTIONS} connections, or one at a time from "
        f"{LARGE:,} numbers up. Losses come with their gradients. Triton answers the Arrow rows in "
        "its own binary tensors, and FastAPI takes entropy and KL from SciPy. The ratio is lossd's "
        "to the fastest peer.",
        [_row(plan, race) for race in RACES if plan.begins(race.name)],
    )


def _row(plan: Plan, race: Race) -> Row:
    task = race.task()
    connections = CONNECTIONS if task.numbers < LARGE else 1
    timers, answers = {}, {}
    with ExitStack() as stack:
        for entrant in race.entrants:
            if entrant.service.installed:
                server, call = stack.enter_context(running(entrant.service)), entrant.write(task)
                answers[server.name] = entrant.read(server.send(call))
                timers[server.name] = over_http(server, call, connections)
        ours = answers.pop(LOSSD.name)
        for name, answer in answers.items():
            check_agreement(name, answer, ours)
        seconds = medians(plan, timers)

    names = [entrant.service.name for entrant in race.entrants]
    rates = {name: figure(1 / seconds[name]) if name in seconds else "absent" for name in names}
    row = {"Request": race.name, **{entrant.service.name: "" for entrant in JSON}, **rates}
    if not answers:
        return row
    return row | at_least(min(seconds[name] for name in answers) / seconds[LOSSD.name], race.target)
