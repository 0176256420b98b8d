"""A call from Python or the command: an operation, what it was told, and perhaps a table."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from lossd.errors import InvalidError
from lossd.formats.document import Selection
from lossd.formats.options import READER_OPTIONS
from lossd.inputs.roles import Fields
from lossd.library.keywords import select
from lossd.operations.operation import Operation
from lossd.operations.refusals import located
lazy from lossd.operations.evaluations.base import Reporting


class Call(NamedTuple):
    operation: type[Operation]
    table: Any
    selection: Selection

    @classmethod
    def of(cls, operation: type[Operation], table: Any, keywords: Mapping[str, Any]) -> Call:
        try:
            selection = select(keywords, keywords_of(operation), table is not None)
        except InvalidError as error:
            raise located(error) from None
        return cls(operation, table, selection)

    @property
    def is_mergeable(self) -> bool:
        """Whether parts of the records can be scored apart, and their states merged."""
        return issubclass(self.operation, Reporting)


@cache
def keywords_of(operation: type[Operation]) -> Fields:
    """The request's fields, with or without a table, and the options for reading a file."""
    fields = {**operation.file_fields(), **operation.json_fields()}
    return fields | {name: option.role for name, option in READER_OPTIONS.items()}
