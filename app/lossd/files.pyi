# Written by `make stubs`.
# ruff: noqa
# fmt: off
"""What a table holds."""

from typing import Any

def describe(
    table: Any = None, /, *, separator: str | None = None, header: bool | None = None,
    sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """The columns of a table, as the other operations read it, and the evaluation they suggest.

    Use it to choose the columns for a query. The body is the file itself.
    """
