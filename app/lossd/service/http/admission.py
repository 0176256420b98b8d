"""Bound a worker's memory: by the bytes that it holds, and one large computation at a time.

A worker is one core, so a second computation at once would add memory and no speed. Its peak is
therefore the bodies that wait, the answers being sent, and the largest single request.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from lossd.errors import BusyError
from lossd.service.settings import MIB, Settings

SMALL_BODY_BYTES = MIB // 2
"""A body up to this size is a few milliseconds' work, and is answered on the event loop."""

_SMALL_POOL_BYTES = 64 * MIB

T = TypeVar("T")


def busy() -> BusyError:
    return BusyError("The service has no room for this request now. Try again shortly.")


class Pool:
    """An amount that requests take from and give back, first come first served."""

    def __init__(
        self, capacity: int, wait_seconds: float, on_change: Callable[[int], None] | None = None
    ) -> None:
        self._held = 0
        self._on_change = on_change
        self._capacity = capacity
        self._wait_seconds = wait_seconds
        self._waiting: deque[tuple[int, asyncio.Future[None]]] = deque()

    def has_room(self, amount: int, beside: int = 0) -> bool:
        """A request that is alone, apart from what it holds already, always has room."""
        return self._held + amount <= self._capacity or self._held == beside

    def add(self, amount: int) -> None:
        """Count an amount, whether or not there is room for it."""
        self._held += amount
        if self._on_change:
            self._on_change(amount)

    async def take(self, amount: int) -> None:
        if not self._waiting and self.has_room(amount):
            self.add(amount)
            return
        granted = asyncio.get_running_loop().create_future()
        self._waiting.append((amount, granted))
        try:
            await asyncio.wait([granted], timeout=self._wait_seconds)
        finally:
            if not granted.done():
                self._waiting.remove((amount, granted))
                self.give_back(0)
        if not granted.done():
            raise busy()

    def give_back(self, amount: int) -> None:
        self.add(-amount)
        while self._waiting and self.has_room(self._waiting[0][0]):
            wanted, granted = self._waiting.popleft()
            self.add(wanted)
            granted.set_result(None)


class Admission:
    def __init__(self, settings: Settings, count_bytes: Callable[[int], None]) -> None:
        wait = settings.queue_seconds
        # Small requests have a pool of their own, so that they never queue behind large ones.
        self.small = Pool(_SMALL_POOL_BYTES, wait, count_bytes)
        self.bodies = Pool(settings.queue_bytes, wait, count_bytes)
        self.answers = Pool(settings.queue_bytes // 2, wait, count_bytes)
        self._turn = Pool(1, wait)
        self._thread = ThreadPoolExecutor(1, "compute")

    async def compute(self, work: Callable[[], T]) -> T:
        """Run large work off the event loop, once it is its turn and its answer has room."""
        await self._turn.take(1)
        try:
            await self.answers.take(0)
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        finally:
            self._turn.give_back(1)
