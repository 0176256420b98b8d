"""What lossd needs of an HTTP connection that uvicorn's own protocol does not do.

This leans on uvicorn's internals, which is why pyproject.toml holds it to one minor version.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

MOST_UNREAD_BYTES = 200_000
"""A connection stops reading while it holds more of a body than this."""

_OK = STATUS_LINE[200]
_LONGEST_URL = 65_535  # httptools parses none longer.
# The gateway's watchdog must end a stalled download, and count it, before its connection goes.
_UNREAD_OVER_STALL = 1.25
_LINGER_OVER_STALL = 3


class _Transport:
    """A transport that sends an answer's head with its body, and lets the protocol close it.

    uvicorn writes head and body apart, and the second packet is a tenth of a small request's cost.
    """

    def __init__(self, transport: asyncio.Transport, close: Callable[[], None]) -> None:
        self._transport = transport
        self.head: bytes | None = None
        self.is_closing = transport.is_closing
        self.close = close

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


class Protocol(HttpToolsProtocol):
    def __init__(self, *, stall_seconds: float, **options: Any) -> None:
        super().__init__(**options)
        self._stall_seconds = stall_seconds
        self._drop: asyncio.TimerHandle | None = None
        self._is_lingering = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._socket = transport
        self.transport = self._holder = _Transport(transport, self._close)  # type: ignore[assignment]
        self._check_idle(last_headers=object())

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._closing_timer.cancel()

    def data_received(self, data: bytes | memoryview) -> None:
        self._parse(data)

    def _parse(self, data: bytes | memoryview) -> None:
        while not self._is_lingering:
            try:
                self.parser.feed_data(data)
            except HttpParserUpgrade as upgrade:
                if self._should_upgrade():
                    self._decline_upgrade()
                    data = memoryview(data)[upgrade.args[0] :]
                    continue
            except HttpParserError:
                self._refuse_head()
            return

    def _should_upgrade(self) -> bool:
        """If so, uvicorn starts no request from these headers."""
        return any(name == b"upgrade" for name, _ in self.headers)

    def _decline_upgrade(self) -> None:
        """Parse the head again without its offer, such as the `Upgrade: h2c` that Java sends.

        httptools takes all that follows an offer, the body included, for the other protocol, so
        uvicorn would serve the request with no body.
        """
        version = self.parser.get_http_version().encode()
        lines = [b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, version)]
        lines += [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser = HttpRequestParser(self)
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # As uvicorn does.
        self._parse(b"\r\n".join([*lines, b"", b""]))

    def _refuse_head(self) -> None:
        message = "Invalid HTTP request received."
        if len(getattr(self, "url", b"")) > _LONGEST_URL:
            message = "The URL is over 64 KiB. Name the columns by a pattern, such as logit_*."
        self.logger.warning(message)
        self.send_400_response(message)

    def on_body(self, body: bytes) -> None:
        """Hand a piece over as it is, unless the one before it is still unread.

        uvicorn copies each piece twice, and stops and starts reading at only 64 KiB.
        """
        cycle = self.cycle
        if cycle.response_complete:
            return
        if not cycle.body:
            cycle.body = body  # type: ignore[assignment]
        else:
            if not isinstance(cycle.body, bytearray):
                cycle.body = bytearray(cycle.body)
            cycle.body += body
        if len(cycle.body) > MOST_UNREAD_BYTES:
            self.flow.pause_reading()
        cycle.message_event.set()

    def on_response_complete(self) -> None:
        if self._holder.head is not None:  # The answer to HEAD has no body to go with.
            self._holder.write(b"")
        if not self._socket.is_closing():
            self.flow.resume_reading()
            if self.pipeline:
                self._start_asgi_task(*self.pipeline.pop())

    def _check_idle(self, last_headers: object) -> None:
        """Close a connection that has been idle since the last check.

        uvicorn sets and cancels a timer for every request, and sets none before the first. Each
        request has its own list of headers, which shows whether another has begun.
        """
        is_idle = self.cycle is None or self.cycle.response_complete
        if is_idle and self.headers is last_headers:
            self._socket.close()
        else:
            seen = self.headers if is_idle else object()
            wait = self.timeout_keep_alive
            self._closing_timer = self.loop.call_later(wait, self._check_idle, seen)

    def shutdown(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self._socket.close()  # An exit does not wait for a refused body.
        else:
            super().shutdown()

    def _close(self) -> None:
        """Close, but first discard the rest of a refused body, for a bounded time.

        A client that reads only once it has sent everything, as urllib does, would otherwise
        get a broken pipe in place of the refusal.
        """
        if self._is_lingering or self._socket.is_closing():
            return
        if self._holder.head is not None:
            self._holder.write(b"")
        if self.cycle and self.cycle.response_complete and self.cycle.more_body:
            self._is_lingering = True
            self._socket.write_eof()
            self._closing_timer.cancel()
            wait = self._stall_seconds * _LINGER_OVER_STALL
            self._closing_timer = self.loop.call_later(wait, self._socket.close)
        else:
            self._socket.close()

    def pause_writing(self) -> None:
        # uvicorn closes a connection only once it has sent all that was written to it. If the
        # client never reads, the socket stays open, and its buffer keeps the answer in memory.
        super().pause_writing()
        wait = self._stall_seconds * _UNREAD_OVER_STALL
        self._drop = self.loop.call_later(wait, self._socket.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._drop:
            self._drop.cancel()
