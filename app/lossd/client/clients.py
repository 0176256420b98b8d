"""The two clients. They differ only in how they wait; `conversation` decides what to send."""

import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from typing import Any, Self

import anyio
import anyio.to_thread
import httpx

from lossd import __version__
from lossd.client.conversation import converse
from lossd.client.exchange import Conversation, Pause, Post
from lossd.client.families import AsyncFamilies, Families
from lossd.errors import Error
from lossd.formats.registry import BUNDLE
from lossd.library.call import Call
from lossd.library.display.answers import Answer
from lossd.operations.operation import Operation

_CONNECT_SECONDS = 10.0


class Client(Families):
    """A lossd service. `client.losses.huber(...)` is `lossd.losses.huber(...)`, answered there.

    `timeout` is the seconds to wait for an answer. A busy service's `Retry-After` is honoured up to
    `retries` times a request. Other options, such as `verify`, go to `httpx.Client`. A refusal is a
    `lossd.Error`, and a failure to connect is httpx's own error.
    """

    def __init__(
        self,
        url: str = "http://localhost:8000",
        *,
        api_key: str | None = None,
        timeout: float | None = 300.0,
        retries: int = 5,
        **options: Any,
    ) -> None:
        self._http = httpx.Client(**_settings(url, api_key, timeout, options))
        self._retries = retries

    def answer(self, call: Call) -> Answer:
        conversation = converse(call, self._retries)
        try:
            step = _resume(conversation, None)
            while isinstance(step, Post | Pause):
                step = _resume(conversation, self._take(step))
            return step
        finally:
            conversation.close()

    def _take(self, step: Post | Pause) -> httpx.Response | None:
        if isinstance(step, Pause):
            time.sleep(step.seconds)
            return None
        return self._http.post(step.path, content=step.pieces(), headers=step.headers)

    def _function(self, operation: type[Operation]) -> Callable[..., Any]:
        def function(table: Any = None, /, **keywords: Any) -> Answer:
            return self.answer(Call.of(operation, table, keywords))

        return function

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(AsyncFamilies):
    """As `Client`, for asyncio or Trio: `await client.losses.huber(...)`."""

    def __init__(
        self,
        url: str = "http://localhost:8000",
        *,
        api_key: str | None = None,
        timeout: float | None = 300.0,
        retries: int = 5,
        **options: Any,
    ) -> None:
        self._http = httpx.AsyncClient(**_settings(url, api_key, timeout, options))
        self._retries = retries

    async def answer(self, call: Call) -> Answer:
        conversation = converse(call, self._retries)

        async def resume(response: httpx.Response | None) -> Post | Pause | Answer:
            if call.table is None:
                return _resume(conversation, response)
            # Reading a table would hold up the event loop.
            return await anyio.to_thread.run_sync(_resume, conversation, response)

        step = await resume(None)
        while isinstance(step, Post | Pause):
            step = await resume(await self._take(step))
        return step

    async def _take(self, step: Post | Pause) -> httpx.Response | None:
        if isinstance(step, Pause):
            await anyio.sleep(step.seconds)
            return None
        return await self._http.post(step.path, content=_each(step.pieces()), headers=step.headers)

    def _function(self, operation: type[Operation]) -> Callable[..., Any]:
        async def function(table: Any = None, /, **keywords: Any) -> Answer:
            return await self.answer(Call.of(operation, table, keywords))

        return function

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _settings(
    url: str, api_key: str | None, timeout: float | None, options: Mapping[str, Any]
) -> dict[str, Any]:
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise Error("The URL should be one such as http://localhost:8000.")
    headers = httpx.Headers({"user-agent": f"lossd/{__version__}"})
    headers.update(options.get("headers"))
    headers.update({"content-type": BUNDLE, "accept": BUNDLE})
    if key := (api_key or "").strip():
        # httpx would refuse it too, but with the key in its message.
        if not key.isprintable():
            raise Error("The API key holds a line break or another control character.")
        headers["authorization"] = f"Bearer {key}"
    waits = httpx.Timeout(timeout, connect=min(timeout or _CONNECT_SECONDS, _CONNECT_SECONDS))
    return {**options, "base_url": address, "headers": headers, "timeout": waits}


def _resume(
    conversation: Conversation[Answer], response: httpx.Response | None
) -> Post | Pause | Answer:
    """The next step, or at the end the answer."""
    try:
        return conversation.send(response)
    except StopIteration as end:
        answer: Answer = end.value
        return answer


async def _each(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    for piece in pieces:
        yield piece
