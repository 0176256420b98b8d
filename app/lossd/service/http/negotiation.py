"""Choose the formats of a body and its answer from the request's headers."""

from contextlib import suppress
from typing import NamedTuple

from lossd.errors import UnsupportedError, quote
from lossd.formats.registry import ALIASES, BODY_ALIASES, BUNDLE, JSON, WRITERS, readers_for
from lossd.operations.operation import Operation

ANSWER_TYPES = [name for name in WRITERS if name != BUNDLE]
"""Those that are made public. The bundle, read and written too, is for the Python clients alone."""


class Formats(NamedTuple):
    body: str
    charset: str | None
    is_gzip: bool
    answer: str


def body_types(operation: type[Operation]) -> list[str]:
    return [name for name in readers_for(operation.file_fields()) if name != BUNDLE]


def negotiate(
    operation: type[Operation], content_type: bytes, encoding: bytes, accept: bytes
) -> Formats:
    name, parameters = _parse(content_type.decode("latin-1"))
    media_type = JSON if name.endswith("+json") else ALIASES.get(name, name)
    media_type = BODY_ALIASES.get(media_type, media_type)
    readable = body_types(operation)
    if media_type not in (*readable, BUNDLE):
        raise UnsupportedError(
            f"The Content-Type {quote(media_type)} is not read here. Send the data itself as the "
            f"body (with curl, --data-binary), as {', '.join(readable)}."
        )
    coding = encoding.decode("latin-1").strip().lower()
    if coding not in ("", "identity", "gzip", "x-gzip"):
        raise UnsupportedError(f"The Content-Encoding {quote(coding)} is not read here; gzip is.")
    answer = _preferred(accept.decode("latin-1"))
    return Formats(media_type, parameters.get("charset"), coding.endswith("gzip"), answer)


def _parse(header: str) -> tuple[str, dict[str, str]]:
    """A media type or range, and its parameters."""
    name, *parameters = header.lower().split(";")
    pairs = (parameter.partition("=") for parameter in parameters)
    return name.strip(), {key.strip(): value.strip(' \t"') for key, _, value in pairs}


def _preferred(accept: str) -> str:
    """The writable type of the highest quality, as RFC 9110 ranks them. JSON, if none will do."""
    qualities: dict[str, float] = {}
    for name, parameters in map(_parse, accept.split(",")):
        with suppress(ValueError):
            qualities.setdefault(ALIASES.get(name, name), float(parameters.get("q", 1)))
    places = {name: place for place, name in enumerate(qualities)}

    def rank(media_type: str) -> tuple[float, int, int]:
        """The most specific range gives the quality. Ties go to it, then to the first listed."""
        for vagueness, name in enumerate((media_type, f"{media_type.split('/')[0]}/*", "*/*")):
            if name in qualities:
                return qualities[name], -vagueness, -places[name]
        return 0, 0, 0

    return max((each for each in WRITERS if rank(each)[0] > 0), key=rank, default=JSON)
