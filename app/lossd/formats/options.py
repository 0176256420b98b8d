"""The options that say how to read a file. They go with every operation, and are fields of none."""

from collections.abc import Mapping
from typing import NamedTuple

from lossd.errors import InvalidError
from lossd.formats.document import Selection
from lossd.inputs.roles import Kind, Role


class ReaderOption(NamedTuple):
    role: Role
    description: str


READER_OPTIONS: Mapping[str, ReaderOption] = {
    "separator": ReaderOption(
        Role(Kind.TEXT),
        "What parts a CSV's cells: one character, `tab` or `space`. By default it is detected.",
    ),
    "header": ReaderOption(
        Role(Kind.FLAG), "`false` if a CSV or a sheet has no header. Its columns are then 0, 1, ..."
    ),
    "sheet": ReaderOption(Role(Kind.TEXT), "The sheet of a workbook. The default is the first."),
    "charset": ReaderOption(
        Role(Kind.TEXT), "The encoding of a text file, such as `cp1252`. The default is UTF-8."
    ),
}


class ReaderOptions(NamedTuple):
    separator: str | None = None
    header: bool = True
    sheet: str | None = None
    charset: str | None = None


def reader_options(selection: Selection) -> ReaderOptions:
    given = {name: value for name, value in selection.options.items() if name in READER_OPTIONS}
    for name, value in given.items():
        is_flag = READER_OPTIONS[name].role.kind is Kind.FLAG
        if not isinstance(value, bool if is_flag else str):
            raise InvalidError("should be true or false" if is_flag else "should be text", name)
    return ReaderOptions(**given)
