"""A request's one way through: bytes, format, schema, kernel, format, bytes."""

from collections.abc import Sequence

from pydantic import ValidationError

from app.api.negotiation import Formats
from app.api.problems import InvalidFieldsError
from app.errors import InvalidError, UnsupportedError
from app.formats.document import Body, Chunk
from app.formats.gzip import gunzip
from app.formats.registry import CSV, JSON, READERS, WRITERS
from app.limits import Limits
from app.schemas.operation import Operation


class Pipeline:
    def __init__(self, operation: type[Operation]) -> None:
        # A Pydantic class is slow to give its attributes.
        self.path = operation.path
        self.takes_files = operation.takes_files
        self.is_costly = operation.is_costly
        self._json_fields = operation.json_fields()
        self._file_fields = operation.file_fields()
        self._validate = operation.__pydantic_validator__.validate_python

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
        values, locate = READERS[formats.body](body, query, fields, limits)
        try:
            request: Operation = self._validate(values)
            if formats.answer == JSON:
                limits.check_json_answer(request.answer_size())
            answer = request.run()
        except (InvalidError, ValidationError) as error:
            raise InvalidFieldsError(error, locate) from None
        # The inputs make room for the answer's text.
        del body, values, locate, request
        return WRITERS[formats.answer](answer), answer["count"]
