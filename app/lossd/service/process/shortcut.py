"""Answer a small request straight from the connection, before uvicorn has made a request of it.

Its objects, its task and the ASGI messages are a third of what a small request costs. Only a
success takes this way. Any other request is handed over to uvicorn as it came, so every refusal is
still made in one place.
"""

import re
from asyncio import TimerHandle
from time import monotonic
from typing import Any

from uvicorn.protocols.http.httptools_impl import STATUS_LINE

from lossd.service.http.gateway import Gateway
from lossd.service.process.protocol import MOST_UNREAD_BYTES, Protocol

# Many clients send a body just after its headers, in another packet.
_BODY_WAIT_SECONDS = 0.002
# Nothing in it needs decoding, and uvicorn would find nothing to refuse.
_PLAIN_URL = re.compile(rb"/[-\w/]{,200}(?:\?[!$-~]{,2000})?").fullmatch
_HEAD = STATUS_LINE[200] + b"%bcontent-type: %b\r\ncontent-length: %d\r\n\r\n"


class ShortcutProtocol(Protocol):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Middleware, such as that for CORS, and the access log must see every request.
        is_bare = isinstance(self.app, Gateway) and not self.access_log
        self._gateway: Gateway | None = self.app if is_bare else None
        self._held: list[bytes] | None = None
        """The body so far of a request that uvicorn has not been told of."""
        self._body_wait: TimerHandle | None = None
        self._may_hold = False

    def data_received(self, data: bytes | memoryview) -> None:
        self._may_hold = self._gateway is not None
        self._parse(data)
        if self._held is None:
            return
        if sum(map(len, self._held)) > MOST_UNREAD_BYTES:
            self._hand_over()
        elif self._body_wait is None:
            self._body_wait = self.loop.call_later(_BODY_WAIT_SECONDS, self._hand_over)

    def on_headers_complete(self) -> None:
        if self._may_hold and self._is_ordinary():
            # Once a read: many requests in one packet would keep the loop from other clients.
            self._held, self._may_hold = [], False
        else:
            super().on_headers_complete()

    def _is_ordinary(self) -> bool:
        """Whether uvicorn would start the request at once, and keep the connection afterwards."""
        parser = self.parser
        return (
            parser.get_method() == b"POST"
            and parser.get_http_version() == "1.1"
            and parser.should_keep_alive()
            and not (parser.should_upgrade() or self.expect_100_continue)
            and [name for name, _ in self.headers].count(b"host") == 1
            and (self.cycle is None or self.cycle.response_complete)
            and _PLAIN_URL(self.url) is not None
        )

    def on_body(self, body: bytes) -> None:
        if self._held is None:
            super().on_body(body)
        else:
            self._held.append(body)

    def on_message_complete(self) -> None:
        if self._held is not None and self._answer(b"".join(self._held)):
            self._let_go()
        else:
            self._hand_over()
            super().on_message_complete()

    def _answer(self, body: bytes) -> bool:
        # While the server drains, uvicorn must say that the connection closes, and close it.
        if self.flow.write_paused or self._socket.is_closing() or monotonic() >= self.deadline:
            return False
        path, _, query = self.url.partition(b"?")
        gateway = self._gateway
        answer = gateway and gateway.answer_at_once(path.decode(), query, self.headers, body)
        if not answer:
            return False
        media_type, chunks = answer
        date = b"".join([b"%b: %b\r\n" % header for header in self.server_state.default_headers])
        head = _HEAD % (date, media_type.encode(), sum(map(len, chunks)))
        self._socket.writelines([head, *chunks])
        return True

    def _hand_over(self) -> None:
        if (held := self._held) is not None:
            self._let_go()
            super().on_headers_complete()
            for piece in held:
                super().on_body(piece)

    def _let_go(self) -> None:
        self._held = None
        if self._body_wait:
            self._body_wait.cancel()
            self._body_wait = None

    def connection_lost(self, exc: Exception | None) -> None:
        self._hand_over()
        super().connection_lost(exc)

    def shutdown(self) -> None:
        self._hand_over()
        super().shutdown()
