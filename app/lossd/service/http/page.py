"""The report page and /docs: static files that call the public API, as any client would."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from lossd.service.saved import blank_report

_POLICY = (
    "default-src 'self'",
    # Plotly writes its styles into the document, and Swagger UI's styles hold its icons.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'self'",
)
_HEADERS = {
    "content-security-policy": "; ".join(_POLICY),
    "x-content-type-options": "nosniff",
    # The names carry no version, so a browser must ask, or an upgrade would mix old with new.
    "cache-control": "no-cache",
}
_METHODS = ["GET", "HEAD"]


def page_routes(prefix: str) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    own_files = StaticFiles(directory=Path(__file__).parent.parent / "web")
    docs_files = StaticFiles(directory=Path(__file__).parent.parent / "docs")
    # This locates the package without importing it.
    plotly_files = StaticFiles(packages=[("plotly", "package_data")])

    @router.api_route("/", methods=_METHODS)
    async def page(request: Request) -> Response:
        return await _serve(own_files, "index.html", request)

    @router.api_route("/web/plotly.min.js", methods=_METHODS)
    async def plotly(request: Request) -> Response:
        return await _serve(plotly_files, "plotly.min.js", request)

    @router.api_route("/web/saved/blank.html", methods=_METHODS)
    def blank() -> Response:
        return HTMLResponse(blank_report(), headers=_HEADERS)

    @router.api_route("/web/{path:path}", methods=_METHODS)
    async def asset(request: Request, path: str) -> Response:
        return await _serve(own_files, path, request)

    @router.api_route("/docs", methods=_METHODS)
    async def docs(request: Request) -> Response:
        return await _serve(docs_files, "index.html", request)

    @router.api_route("/docs/{path}", methods=_METHODS)
    async def docs_asset(request: Request, path: str) -> Response:
        return await _serve(docs_files, path, request)

    if prefix:
        # The page's links are relative, so its own address must end in a slash.
        router.add_api_route(prefix, lambda: RedirectResponse(f"{prefix}/"))
    return router


async def _serve(files: StaticFiles, path: str, request: Request) -> Response:
    response = await files.get_response(path, request.scope)
    response.headers.update(_HEADERS)
    return response
