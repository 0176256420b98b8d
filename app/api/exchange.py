"""One request's traffic: receive its body and send its answer, holding a place meanwhile."""

import asyncio
from collections.abc import Sequence
from time import monotonic

from starlette.types import Message, Receive, Send

from app.api.admission import SMALL_BODY_BYTES, Admission, Pool, busy
from app.errors import StalledError
from app.formats.document import Body
from app.limits import Limits
from app.settings import MIB

# A transfer earns time at this rate, so a trickle cannot hold its place for ever.
_SLOWEST_BYTES_PER_SECOND = 32 * 1024
_PIECE_BYTES = MIB
_UNDECLARED_BYTES = 16 * MIB

Headers = list[tuple[bytes, bytes]]


class ClientGoneError(Exception):
    """The client hung up, or stopped reading, so there is nobody to answer."""


class Watchdog:
    """Cancels the transfers that are overdue. One timer for all is far cheaper than one each."""

    def __init__(self, stall_seconds: float) -> None:
        self.stall_seconds = stall_seconds
        self._deadlines: dict[asyncio.Task[object] | None, float] = {}
        self._is_timing = False

    def watch(self) -> "asyncio.Task[object] | None":
        task = asyncio.current_task()
        self._deadlines[task] = monotonic() + self.stall_seconds
        if not self._is_timing:
            self._sweep()
        return task

    def extend(self, task: "asyncio.Task[object] | None", transferred: int) -> None:
        earned = self._deadlines[task] + transferred / _SLOWEST_BYTES_PER_SECOND
        self._deadlines[task] = min(earned, monotonic() + self.stall_seconds)

    def has_cancelled(self, task: "asyncio.Task[object] | None") -> bool:
        return task is not None and task not in self._deadlines and task.uncancel() == 0

    def forget(self, task: "asyncio.Task[object] | None") -> None:
        self._deadlines.pop(task, None)

    def _sweep(self) -> None:
        now = monotonic()
        for task, deadline in list(self._deadlines.items()):
            if task is not None and deadline < now:
                del self._deadlines[task]
                task.cancel()
        self._is_timing = bool(self._deadlines)
        if self._is_timing:
            asyncio.get_running_loop().call_later(self.stall_seconds / 10, self._sweep)


class Exchange:
    __slots__ = ("_admission", "_held", "_pool", "_receive", "_send", "_watchdog")

    def __init__(
        self, receive: Receive, send: Send, admission: Admission, watchdog: Watchdog
    ) -> None:
        self._receive, self._send = receive, send
        self._admission, self._watchdog = admission, watchdog
        self._pool, self._held = admission.small, 0

    def release(self) -> None:
        self._pool.give_back(self._held)
        self._held = 0

    def hold(self, pool: Pool, amount: int) -> None:
        """Count memory that exists already, in place of what was held."""
        pool.held += amount
        self.release()
        self._pool, self._held = pool, amount

    async def _reserve(self, amount: int) -> None:
        pool = self._admission.small if amount <= SMALL_BODY_BYTES else self._admission.bodies
        await pool.take(amount)
        self.release()
        self._pool, self._held = pool, amount

    async def receive_body(self, declared: int | None, limits: Limits) -> Body:
        limits.check_bytes(declared or 0)
        await self._reserve(SMALL_BODY_BYTES if declared is None else declared)
        task = self._watchdog.watch()
        try:
            message = await self._receive()
            if not message.get("more_body", True) and declared is not None:
                whole: bytes = message["body"]
                return whole
            return await self._receive_rest(message, task, limits)
        except asyncio.CancelledError:
            if self._watchdog.has_cancelled(task):
                raise StalledError("The body stopped arriving, or arrived too slowly.") from None
            raise
        finally:
            self._watchdog.forget(task)

    async def _receive_rest(
        self, message: Message, task: "asyncio.Task[object] | None", limits: Limits
    ) -> Body:
        body = bytearray()
        while message["type"] == "http.request":
            piece = message.get("body", b"")
            self._watchdog.extend(task, len(piece))
            if (size := len(body) + len(piece)) > self._held:
                limits.check_bytes(size)
                await self._grow(size, task)
            body += piece
            if not message.get("more_body"):
                self.hold(self._pool, len(body))
                return body
            message = await self._receive()
        raise ClientGoneError

    async def _grow(self, size: int, task: "asyncio.Task[object] | None") -> None:
        """Make room for a chunked body. It waits only once: half-read bodies could deadlock."""
        if self._pool is self._admission.small:
            self._watchdog.forget(task)
            await self._reserve(max(size, _UNDECLARED_BYTES))
            self._watchdog.watch()
        elif self._pool.has_room(size - self._held, beside=self._held):
            self.hold(self._pool, size)
        else:
            raise busy()

    async def send(
        self, status: int, headers: Headers, chunks: Sequence[bytes | memoryview], pool: Pool
    ) -> None:
        size = sum(map(len, chunks))
        headers = [*headers, (b"content-length", b"%d" % size)]
        start = {"type": "http.response.start", "status": status, "headers": headers}
        self.hold(pool, size)
        task = self._watchdog.watch()
        try:
            await self._send(start)
            if size <= _PIECE_BYTES:
                await self._send({"type": "http.response.body", "body": b"".join(chunks)})
                return
            for chunk in chunks:
                for offset in range(0, len(chunk), _PIECE_BYTES):
                    piece = memoryview(chunk)[offset : offset + _PIECE_BYTES]
                    await self._send(
                        {"type": "http.response.body", "body": piece, "more_body": True}
                    )
                    self._watchdog.extend(task, len(piece))
            await self._send({"type": "http.response.body"})
        except asyncio.CancelledError:
            if self._watchdog.has_cancelled(task):
                raise ClientGoneError from None
            raise
        finally:
            self._watchdog.forget(task)
