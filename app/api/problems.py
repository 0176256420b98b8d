"""RFC 9457 problem documents. They are small, and never echo the body."""

import logging
from collections.abc import Callable, Iterator
from http import HTTPStatus
from typing import NamedTuple, NotRequired

import orjson
from pydantic import ValidationError
from typing_extensions import TypedDict

from app import errors
from app.errors import InvalidError, Path, RefusalError
from app.schemas.operation import described

MEDIA_TYPE = "application/problem+json"

STATUSES: dict[type[RefusalError], int] = {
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
    503: {"retry-after": "1"},
}
# Pydantic's own words for these speak of Python.
_REWORDED = {
    "missing": "is required",
    "extra_forbidden": "is not a field here",
    "model_type": "should be an object",
    "dict_type": "should be an object",
    "tuple_type": "should be a list",
    "too_long": "has too many items",
    "too_short": "is empty",
}
_MAX_BYTES = 4_000
_MAX_ERRORS = 10
_LONGEST_STEP = 48
_LONGEST_DETAIL = 1_200

_logger = logging.getLogger("lossd")


@described
class FieldError(TypedDict):
    pointer: str
    """A JSON pointer to the value at fault."""
    detail: str
    """What is wrong with it, and the likely mend."""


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


class InvalidFieldsError(RefusalError):
    """One or more values at fault, each with where it stood in the caller's file."""

    def __init__(
        self, error: InvalidError | ValidationError, locate: Callable[[Path], str | None] | None
    ) -> None:
        self.errors: list[FieldError] = []
        for path, detail in _faults(error):
            place = locate(path) if locate else None
            if place:
                detail = (
                    f"{detail}: {place}" if detail == _REWORDED["missing"] else f"{place}: {detail}"
                )
            text = _shorten(detail, _LONGEST_DETAIL)
            self.errors.append({"pointer": _pointer(path), "detail": text})
        first = self.errors[0]
        super().__init__(f"{first['pointer']}: {first['detail']}".removeprefix(": "))


def _faults(error: InvalidError | ValidationError) -> Iterator[tuple[Path, str]]:
    if isinstance(error, InvalidError):
        yield error.path, str(error)
        return
    for fault in error.errors(include_url=False, include_input=False)[:_MAX_ERRORS]:
        cause = fault.get("ctx", {}).get("error")
        if isinstance(cause, InvalidError):
            yield (*fault["loc"], *cause.path), str(cause)
        else:
            yield fault["loc"], _REWORDED.get(fault["type"], fault["msg"].removeprefix("Input "))


def _shorten(text: str, size: int) -> str:
    """Cut to a size in bytes, as JSON will write it."""
    short = text[:size]
    while len(orjson.dumps(short)) > size:
        short = short[: len(short) * 7 // 8]
    return text if short == text else short + "..."


def _pointer(path: Path) -> str:
    steps = (_shorten(str(step), _LONGEST_STEP) for step in path)
    return "".join("/" + step.replace("~", "~0").replace("/", "~1") for step in steps)


def problem(status: int, detail: str, faults: list[FieldError] | None = None) -> Refusal:
    document: Problem = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": _shorten(detail, _LONGEST_DETAIL),
    }
    if faults is not None:
        document["errors"] = faults
    while len(body := orjson.dumps(document)) > _MAX_BYTES:
        document["errors"].pop()
    return Refusal(status, {"content-type": MEDIA_TYPE, **_HEADERS.get(status, {})}, body)


def refusal(error: Exception) -> Refusal:
    if isinstance(error, InvalidError):
        error = InvalidFieldsError(error, None)
    if isinstance(error, InvalidFieldsError):
        return problem(422, str(error), error.errors)
    if isinstance(error, RefusalError):
        return problem(STATUSES[type(error)], str(error))
    _logger.error("A request failed", exc_info=error)
    return problem(500, "The fault is in lossd, not in the request. It has been logged.")
