"""Room that requests wait for: bytes of memory, or turns at a thread."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any

from lossd.errors import BusyError

Hangup = Callable[[], Coroutine[Any, Any, None]]
"""Returns when a request's client has gone."""


class ClientGoneError(Exception):
    """The client hung up, or stopped reading, so there is nobody to answer."""


def busy() -> BusyError:
    return BusyError("The service has no room for this request now. Try again shortly.")


class Pool:
    """An amount that requests take from and give back, first come first served.

    No request counts for more than the capacity. So one that is alone always has room, and
    one alone cannot make the pool overflow, which would hold up even those who ask for 0.
    """

    def __init__(
        self, capacity: int, wait_seconds: float, on_change: Callable[[int], None] = lambda _: None
    ) -> None:
        self._held = 0
        self._on_change = on_change
        self._capacity = max(capacity, 1)
        self._wait_seconds = wait_seconds
        self._waiting: deque[tuple[int, asyncio.Future[None]]] = deque()

    def _counted(self, amount: int) -> int:
        return min(amount, self._capacity)

    def has_room(self, amount: int, in_place_of: int = 0) -> bool:
        return self._held - self._counted(in_place_of) + self._counted(amount) <= self._capacity

    def add(self, amount: int) -> None:
        """Count an amount, whether or not there is room for it."""
        self._held += self._counted(amount)
        self._on_change(amount)

    async def take(self, amount: int, hangup: Hangup | None = None) -> None:
        """Wait for room, but not for too long, nor for a client that has gone."""
        if not self._waiting and self.has_room(amount):
            self.add(amount)
            return
        granted = asyncio.get_running_loop().create_future()
        events = [granted, asyncio.create_task(hangup())] if hangup else [granted]
        self._waiting.append((amount, granted))
        try:
            happened, _ = await asyncio.wait(
                events, timeout=self._wait_seconds, return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            if not granted.done():
                self._waiting.remove((amount, granted))
                self.give_back(0)
            for event in events:
                event.cancel()
        if granted.cancelled():
            raise ClientGoneError if happened else busy()

    def give_back(self, amount: int) -> None:
        self._held -= self._counted(amount)
        self._on_change(-amount)
        while self._waiting and self.has_room(self._waiting[0][0]):
            wanted, granted = self._waiting.popleft()
            self.add(wanted)
            granted.set_result(None)
