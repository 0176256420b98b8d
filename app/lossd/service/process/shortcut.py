"""Answer a small request straight from the connection, with no task and no ASGI messages.

They are a quarter of what a small request costs. Only a success takes this way: any other request
is started as uvicorn would have started it, so every refusal is still made in one place.
"""

from asyncio import TimerHandle
from typing import Any

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, RequestResponseCycle

from lossd.service.http.gateway import Gateway
from lossd.service.process.protocol import MOST_UNREAD_BYTES, Protocol

# Many clients send a body just after its headers, in another packet.
_BODY_WAIT_SECONDS = 0.002
_HEAD = STATUS_LINE[200] + b"%bcontent-type: %b\r\ncontent-length: %d\r\n\r\n"


class ShortcutProtocol(Protocol):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Middleware, such as that for CORS, and the access log must see every request.
        is_bare = isinstance(self.app, Gateway) and not self.access_log
        self._gateway: Gateway | None = self.app if is_bare else None
        self._unstarted: RequestResponseCycle | None = None
        self._body_wait: TimerHandle | None = None

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        """uvicorn calls this as soon as it has the headers."""
        self._unstarted = cycle

    def data_received(self, data: bytes | memoryview) -> None:
        super().data_received(data)
        cycle = self._unstarted
        if cycle is None:
            return
        if not cycle.more_body:
            self._start(cycle, may_answer=True)
        elif len(cycle.body) > MOST_UNREAD_BYTES or cycle.waiting_for_100_continue:
            self._start(cycle)
        elif self._body_wait is None:
            self._body_wait = self.loop.call_later(_BODY_WAIT_SECONDS, self._start, cycle)

    def _start(self, cycle: RequestResponseCycle, may_answer: bool = False) -> None:
        self._unstarted = None
        if self._body_wait:
            self._body_wait.cancel()
            self._body_wait = None
        if not (may_answer and self._answer(cycle)):
            super()._start_asgi_task(cycle, self.app)

    def _answer(self, cycle: RequestResponseCycle) -> bool:
        # While the server drains, no request is kept alive, and uvicorn must say so and close.
        is_open = cycle.keep_alive and not (self.flow.write_paused or self._socket.is_closing())
        answer = is_open and self._gateway and self._gateway.answer_at_once(cycle.scope, cycle.body)
        if not answer:
            return False
        media_type, chunks = answer
        date = b"".join([b"%b: %b\r\n" % header for header in cycle.default_headers])
        head = _HEAD % (date, media_type.encode(), sum(map(len, chunks)))
        self._socket.writelines([head, *chunks])
        cycle.response_started = cycle.response_complete = True
        cycle.body = bytearray()  # The connection keeps its last request.
        self.on_response_complete()
        return True
