"""The routes that operators use: liveness, readiness and metrics."""

import signal
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from types import FrameType
from typing import Literal, TypedDict

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from lossd.errors import BusyError
from lossd.operations.operation import described
from lossd.service.http.auth import ApiKey
from lossd.service.http.metrics import MetricsTable
from lossd.service.http.spec import SECURITY, problem_responses
from lossd.service.settings import Settings


@described
class Health(TypedDict):
    status: Literal["ok"]
    """Always `ok`."""


@asynccontextmanager
async def lifespan(site: FastAPI) -> AsyncIterator[None]:
    """Fail /readyz from the moment of SIGTERM. uvicorn tells the app only when it has drained."""
    stop = signal.getsignal(signal.SIGTERM)
    if callable(stop) and threading.current_thread() is threading.main_thread():

        def drain(number: int, frame: FrameType | None) -> None:
            site.state.is_draining = True
            stop(number, frame)

        signal.signal(signal.SIGTERM, drain)
    yield


def service_routes(settings: Settings, table: MetricsTable) -> APIRouter:
    router = APIRouter(tags=["service"])
    key = ApiKey(settings.api_key) if settings.api_key else None

    @router.get("/healthz", operation_id="health", summary="Liveness")
    async def health() -> Health:
        """Answers for as long as the worker is alive."""
        return {"status": "ok"}

    @router.get(
        "/readyz", operation_id="ready", summary="Readiness", responses=problem_responses(503)
    )
    async def ready(request: Request) -> Health:
        """Answers while the service takes work, and fails once it is told to stop."""
        if getattr(request.app.state, "is_draining", False):
            raise BusyError("The service is shutting down.")
        return {"status": "ok"}

    @router.get(
        "/metrics",
        operation_id="metrics",
        summary="Prometheus metrics",
        response_class=PlainTextResponse,
        responses=problem_responses(401),
        openapi_extra={"security": SECURITY},
    )
    async def metrics(request: Request) -> Response:
        """Requests, latency, records, refusals and work in flight, summed over the workers."""
        if key:
            key.check(request.headers.get("authorization", "").encode("latin-1"))
        return Response(generate_latest(table), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return router
