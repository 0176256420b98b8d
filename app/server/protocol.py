"""uvicorn's HTTP protocol, dropping the connections of clients that have stopped reading."""

from asyncio import TimerHandle
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class DroppingProtocol(HttpToolsProtocol):
    """uvicorn closes a connection only once it has sent all that was written to it.

    If the client never reads, the socket stays open, and its buffer keeps the answer in memory.
    """

    def __init__(self, *, unread_seconds: float, **options: Any) -> None:
        super().__init__(**options)
        self._unread_seconds = unread_seconds
        self._drop: TimerHandle | None = None

    def pause_writing(self) -> None:
        super().pause_writing()
        self._drop = self.loop.call_later(self._unread_seconds, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._drop:
            self._drop.cancel()
