"""uvicorn's HTTP protocol, with fewer copies and system calls, and limits on silent clients.

This leans on uvicorn's internals, which is why pyproject.toml holds it to one minor version.
"""

from asyncio import TimerHandle, Transport
from typing import Any

from uvicorn.protocols.http.flow_control import HIGH_WATER_LIMIT
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

_OK = STATUS_LINE[200]


class _HeadHolder:
    """A transport that sends an answer's head with its body.

    uvicorn writes them apart, and the second packet is a tenth of a small request's cost.
    """

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self.head: bytes | None = None
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if self.head is not None:
            head, self.head = self.head, None
            self._transport.writelines((head, data))
        elif data[: len(_OK)] == _OK:
            self.head = data
        else:
            self._transport.write(data)

    def close(self) -> None:
        if self.head is not None:
            self.write(b"")
        self._transport.close()


class Protocol(HttpToolsProtocol):
    def __init__(self, *, unread_seconds: float, **options: Any) -> None:
        super().__init__(**options)
        self._unread_seconds = unread_seconds
        self._drop: TimerHandle | None = None

    def connection_made(self, transport: Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = self._holder = _HeadHolder(transport)  # type: ignore[assignment]
        self._check_idle(last_cycle=object())

    def connection_lost(self, exc: Exception | None) -> None:
        self._idle_check.cancel()
        super().connection_lost(exc)

    def _check_idle(self, last_cycle: object) -> None:
        """Close a connection that has been idle since the last check.

        uvicorn sets and cancels a timer for every request, and sets none before the first.
        """
        is_idle = self.cycle is None or self.cycle.response_complete
        if is_idle and self.cycle is last_cycle:
            self.transport.close()
        else:
            seen = self.cycle if is_idle else object()
            self._idle_check = self.loop.call_later(self.timeout_keep_alive, self._check_idle, seen)

    def on_response_complete(self) -> None:
        if self._holder.head is not None:  # The answer to HEAD has no body to go with.
            self._holder.write(b"")
        if self.pipeline:
            super().on_response_complete()
        elif not self.transport.is_closing():
            self.flow.resume_reading()

    def on_body(self, body: bytes) -> None:
        # uvicorn copies each piece into a bytearray and out again. From b"" it copies nothing.
        if len(body) > HIGH_WATER_LIMIT and not self.cycle.body:
            self.cycle.body = b""  # type: ignore[assignment]
        super().on_body(body)

    def pause_writing(self) -> None:
        # uvicorn closes a connection only once it has sent all that was written to it. If the
        # client never reads, the socket stays open, and its buffer keeps the answer in memory.
        super().pause_writing()
        self._drop = self.loop.call_later(self._unread_seconds, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._drop:
            self._drop.cancel()
