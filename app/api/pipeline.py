"""A request's one way through: bytes, format, schema, kernel, format, bytes."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import ValidationError

from app.api.negotiation import Formats
from app.api.problems import InvalidFieldsError
from app.errors import InvalidError, UnsupportedError
from app.formats.document import Body
from app.formats.gzip import gunzip
from app.formats.registry import CSV, JSON, READERS, WRITERS
from app.limits import Limits
from app.schemas.operation import Operation


class Result(NamedTuple):
    chunks: Sequence[bytes | memoryview]
    records: int


class Pipeline:
    def __init__(self, operation: type[Operation]) -> None:
        self.operation = operation
        self._json_fields = operation.json_fields()
        self._file_fields = operation.file_fields()
        self._validate = operation.__pydantic_validator__.validate_python

    def answer(self, body: Body, query: bytes, formats: Formats, limits: Limits) -> Result:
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
        return Result(WRITERS[formats.answer](answer), answer["count"])
