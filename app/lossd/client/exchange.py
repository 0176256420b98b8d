"""One request to the service and its answer, with no I/O: a client takes each step for it."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import httpx

from lossd import errors
from lossd.errors import Error, InvalidFieldsError
from lossd.formats.bundle import unpack, write_bundle
from lossd.formats.document import Chunk
from lossd.formats.registry import BUNDLE

_PIECE_BYTES = 1 << 20
_LONGEST_PAUSE_SECONDS = 60
_ERRORS: dict[int, type[Error]] = {
    400: errors.UnreadableError,
    401: errors.UnauthorisedError,
    408: errors.StalledError,
    413: errors.TooLargeError,
    415: errors.UnsupportedError,
    429: errors.BusyError,
    503: errors.BusyError,
}


class Post(NamedTuple):
    path: str
    chunks: Sequence[Chunk]

    @property
    def size(self) -> int:
        return sum(map(len, self.chunks))

    @property
    def headers(self) -> dict[str, str]:
        return {"content-length": str(self.size)}

    def pieces(self) -> Iterator[bytes]:
        """A small body in one write, and a large one without a copy of the whole."""
        if self.size <= _PIECE_BYTES:
            yield b"".join(self.chunks)
            return
        for chunk in self.chunks:
            for start in range(0, len(chunk), _PIECE_BYTES):
                yield bytes(chunk[start : start + _PIECE_BYTES])


class Pause(NamedTuple):
    seconds: float


type Conversation[Result] = Generator[Post | Pause, Any, Result]
"""Yields each step, is sent the response to a `Post`, and returns a result."""


def ask(path: str, values: Mapping[str, Any], retries: int) -> Conversation[dict[str, Any]]:
    post = Post(path, write_bundle(values))
    response: httpx.Response = yield post
    for _ in range(retries):
        if (seconds := _pause_asked_for(response)) is None:
            break
        yield Pause(seconds)
        response = yield post
    if response.is_success and response.headers.get("content-type") == BUNDLE:
        # Arrays that view a bytearray can be written to, as the library's can.
        return unpack(bytearray(response.content))
    raise _refusal(response)


def _pause_asked_for(response: httpx.Response) -> float | None:
    """`Retry-After` holds seconds or a date. A wait of over a minute is the caller's to choose."""
    if _ERRORS.get(response.status_code) is not errors.BusyError:
        return None
    text = response.headers.get("retry-after", "")
    try:
        if text.isdecimal():
            seconds = float(text)
        else:
            seconds = (parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds()
    except ValueError, TypeError:
        return None
    return max(seconds, 0) if seconds <= _LONGEST_PAUSE_SECONDS else None


def _refusal(response: httpx.Response) -> Error:
    if response.status_code == httpx.codes.NOT_FOUND:
        return Error(f"{response.url.path} is 404 Not Found. Check the URL, and lossd's version.")
    kind = _ERRORS.get(response.status_code, Error)
    if response.headers.get("content-type") == "application/problem+json":
        with suppress(ValueError, TypeError, LookupError):
            problem = response.json()
            faults = problem["errors"] if response.status_code == 422 else None
            return InvalidFieldsError(faults) if faults else kind(problem["detail"])
    status = f"{response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
    return kind(f"The answer, {status.strip()}, is not lossd's. Check the URL, and any proxy.")
