"""Serve the operations as bare ASGI, and pass every other request to FastAPI.

FastAPI's middleware, routing and dependencies cost more than a small request's whole work.
"""

from asyncio import CancelledError
from collections.abc import Iterable, Sequence
from functools import partial
from time import perf_counter

from starlette.types import ASGIApp, Receive, Scope, Send

from lossd.errors import TooLargeError
from lossd.formats.document import Body, Chunk
from lossd.operations.operation import Operation
from lossd.service.http.admission import Admission
from lossd.service.http.auth import ApiKey
from lossd.service.http.exchange import Exchange, Headers, Watchdog
from lossd.service.http.metrics import CLIENT_GONE, Meter
from lossd.service.http.negotiation import Formats
from lossd.service.http.pipeline import Pipeline
from lossd.service.http.pool import ClientGoneError, Pool, busy
from lossd.service.http.problems import refusal
from lossd.service.settings import Settings

_Answer = tuple[int, Headers, Sequence[Chunk], int, Pool]
"""The status, headers and body, the records scored, and the pool that holds it while it is sent."""


class Gateway:
    def __init__(
        self, operations: Iterable[type[Operation]], site: ASGIApp, settings: Settings, meter: Meter
    ) -> None:
        self._site, self._meter = site, meter
        self._prefix = settings.root_path
        self._key = ApiKey(settings.api_key) if settings.api_key else None
        self._admission = Admission(settings, meter.add_held_bytes)
        self._watchdog = Watchdog(settings.stall_seconds)
        self._limits = settings.limits
        # A proxy may strip the prefix or leave it.
        self._pipelines = {
            prefix + pipeline.path: pipeline
            for pipeline in map(Pipeline, operations)
            for prefix in ("", self._prefix)
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        pipeline = self._pipelines.get(scope["path"]) if scope.get("method") == "POST" else None
        if pipeline is None:
            await self._site(self._under_prefix(scope), receive, send)
            return
        started = perf_counter()
        self._meter.begin()
        exchange = Exchange(receive, send, self._admission, self._watchdog)
        outcome = CLIENT_GONE, 0
        try:
            try:
                status, head, chunks, records, pool = await self._answer(pipeline, scope, exchange)
            except ClientGoneError:
                raise
            except (Exception, CancelledError) as error:
                status, head, chunks, records, pool = self._refusal(error)
            await exchange.send(status, head, chunks, pool)
            outcome = status, records
        except ClientGoneError:
            pass
        finally:
            exchange.release()
            self._meter.end(pipeline.path, *outcome, perf_counter() - started)

    def _under_prefix(self, scope: Scope) -> Scope:
        if self._prefix and scope["type"] == "http":
            scope["root_path"] = self._prefix
            if not scope["path"].startswith(f"{self._prefix}/"):
                scope["path"] = self._prefix + scope["path"]
        return scope

    def answer_at_once(
        self, path: str, query: bytes, headers: Headers, body: Body
    ) -> tuple[str, Sequence[Chunk]] | None:
        """The type and bytes of the answer to a whole POST, if it is an instant success."""
        if (pipeline := self._pipelines.get(path)) is None:
            return None
        started, allowance = perf_counter(), self._admission.instant.allowance
        try:
            formats = self._formats(pipeline, dict(headers))
            allowance.limits.check_bytes(len(body))
            chunks, records = pipeline.answer(body, query, formats, allowance)
        except Exception:
            return None  # It is served again in the ordinary way, which refuses or queues it.
        self._meter.begin()
        self._meter.end(pipeline.path, 200, records, perf_counter() - started)
        return formats.answer, chunks

    def _formats(self, pipeline: Pipeline, headers: dict[bytes, bytes]) -> Formats:
        """What the headers ask for, if they have the key."""
        if self._key:
            self._key.check(headers.get(b"authorization", b""))
        return pipeline.negotiate(
            headers.get(b"content-type", b""),
            headers.get(b"content-encoding", b""),
            headers.get(b"accept", b""),
        )

    async def _answer(self, pipeline: Pipeline, scope: Scope, exchange: Exchange) -> _Answer:
        headers = dict(scope["headers"])
        formats = self._formats(pipeline, headers)
        length, query = headers.get(b"content-length"), scope["query_string"]
        body = await exchange.receive_body(length and int(length), self._limits)
        head = [(b"content-type", formats.answer.encode())]
        lane = self._admission.instant
        if len(body) <= lane.body_bytes:
            try:
                chunks, records = pipeline.answer(body, query, formats, lane.allowance)
                return 200, head, chunks, records, lane.answers
            except TooLargeError:
                pass
        work = partial(pipeline.answer, body, query, formats)
        (chunks, records), lane = await self._admission.compute(work, len(body), exchange.hangup)
        return 200, head, chunks, records, lane.answers

    def _refusal(self, error: BaseException) -> _Answer:
        # uvicorn cancels the requests that outlast a shutdown.
        status, headers, text = refusal(error if isinstance(error, Exception) else busy())
        head = [(name.encode(), value.encode()) for name, value in headers.items()]
        return status, head, [text], 0, self._admission.instant.answers
