"""Where in a table a request's values came from."""

from collections.abc import Mapping
from typing import Annotated, NotRequired, Protocol, TypedDict

from pydantic import Field

from lossd.errors import Path


class ColumnsUsed(TypedDict):
    # A TypedDict's docstrings do not pass to its subclasses.
    columns: NotRequired[
        Annotated[
            Mapping[str, str | list[str]],
            Field(description="With a table: the column, or the columns, that each field took."),
        ]
    ]
    unused: NotRequired[
        Annotated[list[str], Field(description="With a table: the first 20 columns left over.")]
    ]


class Origin(Protocol):
    def locate(self, path: Path) -> str | None:
        """The place of the value at a path, such as "column 'p', data row 3"."""

    def columns_used(self) -> ColumnsUsed:
        """What an answer says of the table."""
