"""One request's traffic: receive its body and send its answer, holding a place meanwhile."""

import asyncio
from collections.abc import Iterator, Sequence
from time import monotonic

from starlette.types import Message, Receive, Send

from lossd.errors import StalledError
from lossd.formats.document import Body, Chunk
from lossd.limits import Limits
from lossd.service.http.admission import INSTANT, Admission
from lossd.service.http.pool import ClientGoneError, Pool, busy
from lossd.service.settings import MIB

# A transfer earns time at this rate, so a trickle cannot hold its place for ever.
_SLOWEST_BYTES_PER_SECOND = 32 * 1024
# One read of a connection gives as much, whether or not it was asked for.
_UNCOUNTED_BYTES = 250_000
_OVERDUE = "The transfer is overdue"
_PIECE_BYTES = MIB
_UNDECLARED_BYTES = 16 * MIB

Headers = list[tuple[bytes, bytes]]
_Task = asyncio.Task[object] | None


class Watchdog:
    """Cancels the transfers that are overdue. One timer for all is far cheaper than one each."""

    def __init__(self, stall_seconds: float) -> None:
        self.stall_seconds = stall_seconds
        self._deadlines: dict[_Task, float] = {}
        self._is_timing = False

    def watch(self) -> _Task:
        task = asyncio.current_task()
        self._deadlines[task] = monotonic() + self.stall_seconds
        if not self._is_timing:
            self._sweep()
        return task

    def extend(self, task: _Task, transferred: int) -> None:
        earned = self._deadlines[task] + transferred / _SLOWEST_BYTES_PER_SECOND
        self._deadlines[task] = min(earned, monotonic() + self.stall_seconds)

    def forget(self, task: _Task) -> None:
        self._deadlines.pop(task, None)

    def _sweep(self) -> None:
        now = monotonic()
        for task, deadline in list(self._deadlines.items()):
            if task is not None and deadline < now:
                del self._deadlines[task]
                task.cancel(_OVERDUE)
        self._is_timing = bool(self._deadlines)
        if self._is_timing:
            asyncio.get_running_loop().call_later(self.stall_seconds / 10, self._sweep)


class Exchange:
    """A small request that arrives in one piece, and has a small answer, holds no place at all."""

    __slots__ = ("_admission", "_held", "_pool", "_receive", "_send", "_watchdog")

    def __init__(
        self, receive: Receive, send: Send, admission: Admission, watchdog: Watchdog
    ) -> None:
        self._receive, self._send = receive, send
        self._admission, self._watchdog = admission, watchdog
        self._pool, self._held = admission.instant.bodies, 0

    def release(self) -> None:
        if self._held:
            self._pool.give_back(self._held)
            self._held = 0

    def _hold(self, pool: Pool, amount: int) -> None:
        """Count memory that exists already, in place of what was held."""
        pool.add(amount)
        self.release()
        self._pool, self._held = pool, amount

    async def _reserve(self, amount: int) -> None:
        """Wait for room. That is not the client's delay, so the watchdog looks away."""
        pool = self._admission.lane_for(amount).bodies
        self._watchdog.forget(asyncio.current_task())
        await pool.take(amount)
        self._watchdog.watch()
        self.release()
        self._pool, self._held = pool, amount

    async def receive_body(self, declared: int | None, limits: Limits) -> Body:
        limits.check_bytes(declared or 0)
        task = self._watchdog.watch()
        try:
            if declared is None or declared > _UNCOUNTED_BYTES:
                await self._reserve(declared or INSTANT.body_bytes)
            message = await self._receive()
            if declared is not None and not message.get("more_body", True):
                whole: bytes = message["body"]
                return whole
            return await self._receive_rest(message, task, declared or 0, limits)
        except asyncio.CancelledError as error:
            if _OVERDUE in error.args:
                raise StalledError("The body stopped arriving, or arrived too slowly.") from None
            raise
        finally:
            self._watchdog.forget(task)

    async def _receive_rest(
        self, message: Message, task: _Task, declared: int, limits: Limits
    ) -> Body:
        body = bytearray()
        while message["type"] == "http.request":
            piece = message.get("body", b"")
            self._watchdog.extend(task, len(piece))
            size = len(body) + len(piece)
            if size > max(declared, self._held):
                limits.check_bytes(size)
                await self._grow(size)
            body += piece
            if not message.get("more_body"):
                self._hold(self._pool, size)
                return body
            message = await self._receive()
        raise ClientGoneError

    async def _grow(self, size: int) -> None:
        """Make room for a chunked body. It waits once a lane: half-read bodies could deadlock."""
        lane = self._admission.lane_for(size)
        if lane.bodies is not self._pool:
            await self._reserve(min(max(size, _UNDECLARED_BYTES), lane.body_bytes))
        elif self._pool.has_room(size, in_place_of=self._held):
            self._hold(self._pool, size)
        else:
            raise busy()

    async def hangup(self) -> None:
        """Once the body has been received, wait until the client has gone."""
        while (await self._receive())["type"] != "http.disconnect":
            pass

    async def send(
        self, status: int, headers: Headers, chunks: Sequence[Chunk], pool: Pool
    ) -> None:
        size = sum(map(len, chunks))
        headers.append((b"content-length", b"%d" % size))
        start = {"type": "http.response.start", "status": status, "headers": headers}
        if size <= _PIECE_BYTES:  # The connection buffers this much without making us wait.
            await self._send(start)
            await self._send({"type": "http.response.body", "body": b"".join(chunks)})
            return
        self._hold(pool, size)
        task = self._watchdog.watch()
        try:
            await self._send(start)
            for piece in _pieces(chunks):
                size -= len(piece)
                await self._send(
                    {"type": "http.response.body", "body": piece, "more_body": size > 0}
                )
                self._watchdog.extend(task, len(piece))
        except asyncio.CancelledError as error:
            if _OVERDUE in error.args:
                raise ClientGoneError from None
            raise
        finally:
            self._watchdog.forget(task)


def _pieces(chunks: Sequence[Chunk]) -> Iterator[memoryview]:
    for chunk in chunks:
        for offset in range(0, len(chunk), _PIECE_BYTES):
            yield memoryview(chunk)[offset : offset + _PIECE_BYTES]
