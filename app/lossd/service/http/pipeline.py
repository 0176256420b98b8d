"""A request's one way through: bytes, format, operation, format, bytes."""

import re
from collections.abc import Sequence

from lossd.errors import UnsupportedError
from lossd.formats.document import Body, Chunk, Selection
from lossd.formats.gzip import gunzip
from lossd.formats.query import read_query
from lossd.formats.registry import ARROW, CSV, JSON, JSON_LINES, NPZ, READERS, WRITERS
from lossd.inputs.roles import Kind, field_of
from lossd.operations.operation import Operation
from lossd.operations.run import run
from lossd.service.http.admission import Allowance
from lossd.service.http.negotiation import Formats

_NO_SELECTION = Selection({})
_OPENS_ARRAY = re.compile(rb"(?:\xef\xbb\xbf)?[ \t\r\n]*+\[").match


class Pipeline:
    def __init__(self, operation: type[Operation]) -> None:
        # A Pydantic class is slow to give its attributes.
        self.path = operation.path
        self.takes_files = operation.takes_files
        self._json_fields = operation.json_fields()
        self._file_fields = operation.file_fields()
        self._reads_every_column = field_of(Kind.TABLE, self._file_fields) is not None
        self._operation = operation
        operation.model_rebuild()  # It is built on first use, and no request should wait for that.

    def reads_at_once(self, body: Body, formats: Formats) -> bool:
        """Whether a body takes no longer to read than its length suggests."""
        if formats.is_gzip or self._reads_every_column:
            return False
        return not _OPENS_ARRAY(body) if formats.body == JSON else formats.body in (ARROW, NPZ)

    def answer(
        self, body: Body, query: bytes, formats: Formats, allowance: Allowance
    ) -> tuple[Sequence[Chunk], int]:
        """The answer's bytes, and the number of records scored."""
        limits, media_type = allowance.limits, formats.body
        if formats.is_gzip:
            body = gunzip(body, limits)
        if media_type == JSON and _OPENS_ARRAY(body):
            media_type = JSON_LINES  # An array of records is a table.
        fields = self._json_fields if media_type == JSON else self._file_fields
        if not fields:
            raise UnsupportedError(
                f"The body here is a file; send its Content-Type, such as {CSV}."
            )
        selection = read_query(query, fields) if query else _NO_SELECTION
        if formats.charset and media_type in (CSV, JSON_LINES):
            selection = selection._replace(
                options={"charset": formats.charset, **selection.options}
            )
        values, origin = READERS[media_type](body, selection, fields, limits)
        admit = allowance.admit_for_json if formats.answer == JSON else allowance.admit
        answer = run(self._operation, values, origin, admit)
        # The inputs make room for the answer's text.
        del body, values, origin
        return WRITERS[formats.answer](answer), answer["count"]
