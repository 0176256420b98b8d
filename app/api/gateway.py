"""Serve the operations as bare ASGI, and pass every other request to FastAPI.

FastAPI's middleware, routing and dependencies cost more than a small request's whole work.
"""

from asyncio import CancelledError
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from time import perf_counter

from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.admission import SMALL_BODY_BYTES, Admission, Pool, busy
from app.api.auth import ApiKey
from app.api.exchange import ClientGoneError, Exchange, Watchdog
from app.api.metrics import CLIENT_GONE, Meter
from app.api.negotiation import Formats, negotiate
from app.api.pipeline import Pipeline, Result
from app.api.problems import refusal
from app.errors import TooLargeError
from app.formats.document import Body
from app.limits import Limits
from app.schemas.operation import Operation
from app.settings import Settings

_SMALL_NUMBERS = 100_000


class Gateway:
    def __init__(
        self, operations: Iterable[type[Operation]], site: ASGIApp, settings: Settings, meter: Meter
    ) -> None:
        self._site, self._meter = site, meter
        self._prefix = settings.root_path
        self._key = ApiKey(settings.api_key) if settings.api_key else None
        self._admission = Admission(settings)
        self._watchdog = Watchdog(settings.stall_seconds)
        self._limits = limits = settings.limits
        self._loop_limits = Limits(
            min(limits.body_bytes, SMALL_BODY_BYTES),
            min(limits.numbers, _SMALL_NUMBERS),
            min(limits.json_answer_numbers, _SMALL_NUMBERS),
        )
        # A proxy may strip the prefix or leave it.
        self._pipelines = {
            prefix + pipeline.operation.path: pipeline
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
        status, records = CLIENT_GONE, 0
        try:
            status, records = await self._serve(pipeline, scope, exchange)
        except ClientGoneError:
            pass
        finally:
            exchange.release()
            self._meter.set_held_bytes(self._admission.held_bytes)
            self._meter.end(pipeline.operation.path, status, perf_counter() - started, records)

    def _under_prefix(self, scope: Scope) -> Scope:
        if self._prefix and scope["type"] == "http":
            scope["root_path"] = self._prefix
            if not f"{scope['path']}/".startswith(f"{self._prefix}/"):
                scope["path"] = self._prefix + scope["path"]
        return scope

    async def _serve(self, pipeline: Pipeline, scope: Scope, exchange: Exchange) -> tuple[int, int]:
        """Answer or refuse. Gives the status and the records scored."""
        headers = dict(scope["headers"])
        try:
            if self._key:
                self._key.check(headers.get(b"authorization", b""))
            formats = negotiate(
                headers.get(b"content-type", b""),
                headers.get(b"content-encoding", b""),
                headers.get(b"accept", b""),
                pipeline.operation.takes_files,
            )
            length = headers.get(b"content-length")
            body = await exchange.receive_body(
                None if length is None else int(length), self._limits
            )
            (chunks, records), pool = await self._compute(
                pipeline, body, scope["query_string"], formats
            )
            status, head = 200, [(b"content-type", formats.answer.encode())]
        except ClientGoneError:
            raise
        except (Exception, CancelledError) as error:
            # uvicorn cancels the requests that outlast a shutdown.
            status, fields, text = refusal(error if isinstance(error, Exception) else busy())
            head = [(name.encode(), value.encode()) for name, value in fields.items()]
            chunks, records, pool = [text], 0, self._admission.small
        body = b""  # A slow download must not keep the upload in memory.
        await exchange.send(status, head, chunks, pool)
        return status, records

    async def _compute(
        self, pipeline: Pipeline, body: Body, query: bytes, formats: Formats
    ) -> tuple[Result, Pool]:
        """The answer, and the pool that holds it while it is sent."""
        if len(body) <= SMALL_BODY_BYTES and not pipeline.operation.is_costly:
            # A small body can unpack to a large one; tight limits find that out cheaply.
            with suppress(TooLargeError):
                return pipeline.answer(
                    body, query, formats, self._loop_limits
                ), self._admission.small
        self._meter.set_held_bytes(self._admission.held_bytes)
        work = partial(pipeline.answer, body, query, formats, self._limits)
        return await self._admission.compute(work), self._admission.answers
