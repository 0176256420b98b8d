"""Share a worker fairly, and bound its memory, by sorting requests into lanes by their cost.

Each lane has its own room for bodies and answers, and its own threads, so a request waits only
behind others of its own size. A body's length does not tell its cost: it may unpack to much more,
or ask for a long fit. So a request starts in the first lane that its body fits, and moves to the
next if it meets one of that lane's limits, all of which are checked before the work is done.
"""

import asyncio
import math
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

from lossd.errors import TooLargeError
from lossd.limits import Limits
from lossd.operations.operation import Operation
from lossd.service.http.pool import Hangup, Pool
from lossd.service.settings import MIB, Settings


class Size(NamedTuple):
    """The largest request that a lane takes."""

    body_bytes: int
    unpacked_bytes: int
    numbers: int
    json_answer_numbers: int
    seconds: float


INSTANT = Size(MIB // 2, MIB // 2, 250_000, 100_000, 0.02)
QUICK = Size(4 * MIB, 32 * MIB, 2_000_000, 2_000_000, 0.25)
LONG = Size(sys.maxsize, sys.maxsize, sys.maxsize, sys.maxsize, math.inf)

_INSTANT_POOL_BYTES = 64 * MIB
# More than one, so that a request that proves slower than it looked does not stop the lane.
_QUICK_THREADS = 2


@dataclass(frozen=True, slots=True)
class Allowance:
    """What one request may use in a lane."""

    limits: Limits
    seconds: float
    is_on_loop: bool

    def admit(self, request: Operation) -> None:
        if request.estimated_seconds() > self.seconds:
            raise TooLargeError("The request would take too long for its lane.")

    def admit_for_json(self, request: Operation) -> None:
        self.limits.check_json_answer(request.answer_size())
        self.admit(request)


class Lane:
    def __init__(self, size: Size, limits: Limits, bodies: Pool, answers: Pool) -> None:
        self.body_bytes, self.bodies, self.answers = size.body_bytes, bodies, answers
        tighter = replace(
            limits,
            body_bytes=min(limits.body_bytes, size.unpacked_bytes),
            numbers=min(limits.numbers, size.numbers),
            json_answer_numbers=min(limits.json_answer_numbers, size.json_answer_numbers),
        )
        self.allowance = Allowance(tighter, size.seconds, is_on_loop=size is INSTANT)


class ThreadLane(Lane):
    def __init__(
        self,
        size: Size,
        settings: Settings,
        count_bytes: Callable[[int], None],
        *,
        threads: int,
        queue_bytes: int,
    ) -> None:
        wait = settings.queue_seconds
        bodies, answers = (Pool(n, wait, count_bytes) for n in (queue_bytes, queue_bytes // 2))
        super().__init__(size, settings.limits, bodies, answers)
        self._turns = Pool(threads, wait)
        self._threads = ThreadPoolExecutor(threads, "compute")

    async def compute[T](self, work: Callable[[Allowance], T], hangup: Hangup) -> T:
        """Do the work off the event loop, once it is its turn and earlier answers leave room."""
        await self._turns.take(1, hangup)
        try:
            await self.answers.take(0, hangup)
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._threads, work, self.allowance)
        finally:
            self._turns.give_back(1)


class Admission:
    def __init__(self, settings: Settings, count_bytes: Callable[[int], None]) -> None:
        room = settings.queue_bytes
        pool = Pool(_INSTANT_POOL_BYTES, settings.queue_seconds, count_bytes)
        self.instant = Lane(INSTANT, settings.limits, pool, pool)
        """Its work is done on the event loop, since a thread would cost more than the work."""
        self._quick = ThreadLane(
            QUICK, settings, count_bytes, threads=_QUICK_THREADS, queue_bytes=room // 4
        )
        # A worker is one core, so two long computations at once would add memory and no speed.
        self._long = ThreadLane(LONG, settings, count_bytes, threads=1, queue_bytes=room)

    def lane_for(self, body_bytes: int) -> Lane:
        if body_bytes <= INSTANT.body_bytes:
            return self.instant
        return self._quick if body_bytes <= QUICK.body_bytes else self._long

    async def compute[T](
        self, work: Callable[[Allowance], T], body_bytes: int, hangup: Hangup
    ) -> tuple[T, Lane]:
        """The result of work that is too much for the event loop, and the lane that did it."""
        if body_bytes <= self._quick.body_bytes:
            try:
                return await self._quick.compute(work, hangup), self._quick
            except TooLargeError:
                pass
        return await self._long.compute(work, hangup), self._long
