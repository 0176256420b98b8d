"""Assemble the application."""

from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from lossd import __version__
from lossd.errors import Error
from lossd.operations.catalogue import OPERATIONS
from lossd.service.http import problems, spec
from lossd.service.http.gateway import Gateway
from lossd.service.http.metrics import MetricsTable
from lossd.service.http.page import page_routes
from lossd.service.http.service import lifespan, service_routes
from lossd.service.settings import Settings

_HTTP_DETAILS = {
    404: "There is nothing at this path. /docs lists the operations.",
    405: "This path does not take that method. The Allow header has those that it does.",
}


def create_metrics(workers: int = 1) -> MetricsTable:
    return MetricsTable([operation.path for operation in OPERATIONS], workers)


def create_app(settings: Settings, metrics: MetricsTable) -> ASGIApp:
    app = Gateway(OPERATIONS, create_site(settings, metrics), settings, metrics.claim_row())
    if not settings.cors_origins:
        return app
    return CORSMiddleware(
        app,
        allow_origins=settings.cors_origins,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["Retry-After"],
    )


def create_site(settings: Settings, metrics: MetricsTable) -> FastAPI:
    """Everything but the operations' own traffic: the spec, the pages and the service routes."""
    site = FastAPIOffline(
        title="lossd",
        version=__version__,
        description=spec.DESCRIPTION,
        license_info={"name": "MIT", "identifier": "MIT"},
        openapi_tags=spec.TAGS,
        docs_url=None,
        redoc_url=None,
        # A redirect would name this server's own address, which is wrong behind a proxy.
        redirect_slashes=False,
        exception_handlers=dict.fromkeys((HTTPException, Error, Exception), _refuse),
        lifespan=lifespan,
    )
    for operation in OPERATIONS:
        # The gateway takes every POST to this path. The route tells other methods so.
        site.add_route(operation.path, _misdirected, methods=["POST"], include_in_schema=False)
    site.include_router(service_routes(settings, metrics))
    site.include_router(page_routes(settings.root_path))
    spec.describe(site, OPERATIONS)
    return site


async def _misdirected(_: Request) -> Response:
    """A route needs an endpoint. Only a spelling that the gateway does not know could reach it."""
    raise HTTPException(404)


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        detail = _HTTP_DETAILS.get(error.status_code, error.detail)
        status, headers, body = problems.problem(error.status_code, detail)
        headers.update(error.headers or {})
    else:
        status, headers, body = problems.refusal(error)
    return Response(body, status, headers)
