"""Unpack a gzip body, no further than the limit."""

import io

from isal import igzip, isal_zlib

from lossd.errors import UnreadableError
from lossd.formats.document import Body
from lossd.limits import Limits

_STEP_BYTES = 1 << 18


def gunzip(body: Body, limits: Limits) -> bytearray:
    unpacked = bytearray()
    try:
        with igzip.IGzipFile(fileobj=io.BytesIO(body)) as stream:
            while piece := stream.read(_STEP_BYTES):
                limits.check_bytes(len(unpacked) + len(piece), "The unpacked body")
                unpacked += piece
    except (OSError, EOFError, isal_zlib.error):  # type: ignore[misc]
        raise UnreadableError(
            f"The body is not whole, valid gzip: it fails after {len(unpacked):,} unpacked bytes."
        ) from None
    return unpacked
