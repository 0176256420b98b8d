"""A request's one way through: bytes, format, operation, format, bytes."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial

from lossd.errors import TooLargeError, UnsupportedError
from lossd.formats.document import Body, Chunk, Document, Selection
from lossd.formats.gzip import gunzip
from lossd.formats.query import read_query
from lossd.formats.registry import (
    ARROW,
    BUNDLE,
    CSV,
    JSON,
    JSON_LINES,
    NPZ,
    READERS,
    SAFETENSORS,
    WRITERS,
    opens_array,
    readers_for,
)
from lossd.inputs.roles import Kind, field_of
from lossd.operations.operation import Operation
from lossd.operations.run import run
from lossd.service.http.admission import Allowance
from lossd.service.http.negotiation import Formats, negotiate
from lossd.service.unpacking.parent import is_packed, read_in_child

_NO_SELECTION = Selection({})
_OPENS_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*+\{").match
_WHOLE_REQUESTS = frozenset({JSON, BUNDLE})
# Text tables are not among them: many columns in few bytes are slow to read.
_READ_AT_ONCE = frozenset({*_WHOLE_REQUESTS, ARROW, NPZ, SAFETENSORS})


class Pipeline:
    def __init__(self, operation: type[Operation]) -> None:
        operation.model_rebuild()  # It is built on first use, and no request should wait for that.
        self._operation = operation
        # A Pydantic class is slow to give its attributes.
        self.path = operation.path
        self._json_fields = operation.json_fields()
        self._file_fields = operation.file_fields()
        self._readers = {**READERS, **readers_for(self._file_fields)}
        self._takes_saved = field_of(Kind.SAVED, self._file_fields)
        summarises = field_of(Kind.TABLE, self._file_fields)
        self._read_at_once = frozenset() if summarises else _READ_AT_ONCE
        self.negotiate = lru_cache(32)(partial(negotiate, operation))

    def answer(
        self, body: Body, query: bytes, formats: Formats, allowance: Allowance
    ) -> tuple[Sequence[Chunk], int]:
        """The answer's bytes, and the number of records scored."""
        values, origin = self._read(body, query, formats, allowance)
        admit = allowance.admit_for_json if formats.answer == JSON else allowance.admit
        answer = run(self._operation, values, origin, admit)
        del values, origin  # The inputs make room for the answer's text.
        return WRITERS[formats.answer](answer), answer["count"]

    def _read(self, body: Body, query: bytes, formats: Formats, allowance: Allowance) -> Document:
        media_type, charset, is_gzip, _ = formats
        limits = allowance.limits
        if is_gzip:
            body = gunzip(body, limits)
        if media_type == JSON and opens_array(body):
            media_type = JSON_LINES  # An array of records is a table.
        in_child = is_packed(media_type, body)
        if allowance.is_on_loop and (in_child or media_type not in self._read_at_once):
            raise TooLargeError("The body would take too long to read for its lane.")
        fields = self._json_fields if media_type in _WHOLE_REQUESTS else self._file_fields
        if not fields:
            raise UnsupportedError(
                f"The body here is a file. Send it as it is (with curl, --data-binary), and with "
                f"its Content-Type, such as {CSV}."
            )
        # A file that came with no Content-Type must be told so, not that its query is wrong.
        has_query = query and (media_type != JSON or _OPENS_OBJECT(body))
        selection = read_query(query, fields) if has_query else _NO_SELECTION
        if charset and media_type in (CSV, JSON_LINES) and not self._takes_saved:
            selection = selection._replace(options={"charset": charset, **selection.options})
        if in_child:
            return read_in_child(media_type, body, selection, fields, limits)
        return self._readers[media_type](body, selection, fields, limits)
