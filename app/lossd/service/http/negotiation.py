"""Choose the formats of a body and its answer from the request's headers."""

from functools import lru_cache
from typing import NamedTuple

from lossd.errors import UnsupportedError, quote
from lossd.formats.registry import ALIASES, BODY_ALIASES, JSON, READERS, WRITERS


class Formats(NamedTuple):
    body: str
    is_gzip: bool
    answer: str


@lru_cache(maxsize=128)
def negotiate(content_type: bytes, encoding: bytes, accept: bytes, takes_files: bool) -> Formats:
    media_type = _media_type(content_type.decode("latin-1"))
    media_type = BODY_ALIASES.get(media_type, media_type)
    readable = list(READERS) if takes_files else [JSON]
    if media_type not in readable:
        raise UnsupportedError(
            f"The Content-Type {quote(media_type)} is not read here. Send the data itself as the "
            f"body (with curl, --data-binary), as {', '.join(readable)}."
        )
    coding = encoding.decode("latin-1").strip().lower()
    if coding not in ("", "identity", "gzip", "x-gzip"):
        raise UnsupportedError(f"The Content-Encoding {quote(coding)} is not read here; gzip is.")
    answer = _preferred(accept.decode("latin-1")) if takes_files else JSON
    return Formats(media_type, coding.endswith("gzip"), answer)


def _media_type(header: str) -> str:
    name = header.partition(";")[0].strip().lower()
    return JSON if name.endswith("+json") else ALIASES.get(name, name)


def _preferred(accept: str) -> str:
    """The writable type of the highest quality. JSON, if the header names none."""
    qualities = {}
    for item in accept.split(","):
        try:
            quality = float(item.replace(" ", "").lower().partition(";q=")[2] or 1)
        except ValueError:
            continue
        if quality > 0 and (media_type := _media_type(item)) in WRITERS:
            qualities[media_type] = quality
    return max(qualities, key=qualities.__getitem__, default=JSON)
