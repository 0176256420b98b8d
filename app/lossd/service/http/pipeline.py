"""A request's one way through: bytes, format, operation, format, bytes."""

from collections.abc import Sequence

from lossd.errors import UnsupportedError
from lossd.formats.document import Body, Chunk, Selection
from lossd.formats.gzip import gunzip
from lossd.formats.query import read_query
from lossd.formats.registry import CSV, JSON, READERS, WRITERS
from lossd.limits import Limits
from lossd.operations.operation import Operation
from lossd.operations.run import run
from lossd.service.http.negotiation import Formats

_NO_SELECTION = Selection({})


class Pipeline:
    def __init__(self, operation: type[Operation]) -> None:
        # A Pydantic class is slow to give its attributes.
        self.path = operation.path
        self.takes_files = operation.takes_files
        self.is_costly = operation.is_costly
        self._json_fields = operation.json_fields()
        self._file_fields = operation.file_fields()
        self._operation = operation

    def answer(
        self, body: Body, query: bytes, formats: Formats, limits: Limits
    ) -> tuple[Sequence[Chunk], int]:
        """The answer's bytes, and the number of records scored."""
        if formats.is_gzip:
            body = gunzip(body, limits)
        fields = self._json_fields if formats.body == JSON else self._file_fields
        if not fields:
            raise UnsupportedError(
                f"The body here is a file; send its Content-Type, such as {CSV}."
            )
        selection = read_query(query, fields) if query else _NO_SELECTION
        values, origin = READERS[formats.body](body, selection, fields, limits)
        check_size = (
            (lambda request: limits.check_json_answer(request.answer_size()))
            if formats.answer == JSON
            else None
        )
        answer = run(self._operation, values, origin, check_size)
        # The inputs make room for the answer's text.
        del body, values, origin
        return WRITERS[formats.answer](answer), answer["count"]
