"""RFC 9457 problem documents. They are small, and never echo the body."""

import logging
from http import HTTPStatus
from typing import NamedTuple, NotRequired, TypedDict

import orjson

from lossd import errors
from lossd.errors import Error, FieldError, InvalidError, InvalidFieldsError, describe
from lossd.operations.operation import described
from lossd.operations.refusals import LONGEST_DETAIL, located, shorten

MEDIA_TYPE = "application/problem+json"

STATUSES: dict[type[Error], int] = {
    errors.UnreadableError: 400,
    errors.UnauthorisedError: 401,
    errors.StalledError: 408,
    errors.TooLargeError: 413,
    errors.UnsupportedError: 415,
    errors.InvalidError: 422,
    errors.BusyError: 503,
}
_HEADERS = {
    401: {"www-authenticate": "Bearer"},
    408: {"connection": "close"},
    413: {"connection": "close"},
    503: {"retry-after": "1"},
}
_MAX_BYTES = 4_000

_logger = logging.getLogger("lossd")


@described
class Problem(TypedDict):
    """A refusal, as RFC 9457 describes it."""

    type: str
    """Always `about:blank`: the status is the kind of problem."""
    title: str
    """The name of the status."""
    status: int
    """The HTTP status."""
    detail: str
    """The cause, and the likely mend."""
    errors: NotRequired[list[FieldError]]
    """In a 422, up to 10 values at fault."""


class Refusal(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


def problem(status: int, detail: str, faults: list[FieldError] | None = None) -> Refusal:
    document: Problem = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": shorten(detail, LONGEST_DETAIL),
    }
    if faults is not None:
        document["errors"] = faults
    while len(body := orjson.dumps(document)) > _MAX_BYTES:
        document["errors"].pop()
    return Refusal(status, {"content-type": MEDIA_TYPE, **_HEADERS.get(status, {})}, body)


def refusal(error: Exception) -> Refusal:
    if isinstance(error, InvalidError):
        error = located(error)
    if isinstance(error, InvalidFieldsError):
        return problem(422, describe(error.errors[0]), error.errors)
    if isinstance(error, Error):
        return problem(STATUSES[type(error)], str(error))
    _logger.error("A request failed", exc_info=error)
    return problem(500, "The fault is in lossd, not in the request. It has been logged.")
