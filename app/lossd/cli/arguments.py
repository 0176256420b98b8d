"""The arguments of `lossd evaluate`: each field of the operation is an option."""

import argparse
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from lossd.cli.output import option_of
from lossd.errors import Error, UnsupportedError
from lossd.formats.registry import format_of
from lossd.inputs.roles import Kind
from lossd.library.signatures import Keyword, explanation, keywords
from lossd.operations.evaluations import EVALUATIONS
from lossd.operations.operation import Operation

KINDS = {each.path.rpartition("/")[2]: each for each in EVALUATIONS}

_STATUSES = "Exit status: 0; 1 if the requirement is not shown to hold; 2 for bad input."
_FILES = "a file, a folder or a glob; several are read as one data set"
_LISTS = (Kind.CLASSES, Kind.NUMBER_LIST)
_METAVARS = {Kind.NUMBER: "N", Kind.NUMBER_LIST: "N", Kind.SAVED: "NAME=FILE"}


class Arguments(NamedTuple):
    operation: type[Operation]
    files: list[str]
    fields: list[tuple[str, str]]
    """Each field with its text, in order, as a query would have them."""
    json: bool
    html: str | None
    require: str | None
    url: str | None


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Error(f"{message}; see `{self.prog} --help`")


class _Field(argparse.Action):
    def __call__(self, _: Any, namespace: Any, text: Any, option: str | None = None) -> None:
        if self.nargs == 0:
            text = str(option == self.option_strings[0])
        namespace.fields.append((self.const, text))


def parse(arguments: Sequence[str]) -> Arguments:
    kind = _kind_parser().parse_args(arguments[:1]).kind
    operation = KINDS[kind]
    fields = [each for each in keywords(operation) if _is_option(each)]
    flags = {option_of(each.name) for each in fields if each.role.kind is Kind.FLAG}
    parser = _parser(kind, fields)
    parsed, unknown = parser.parse_known_intermixed_args(
        list(_with_bare_flags(arguments[1:], flags)), argparse.Namespace(fields=[])
    )
    if unknown:
        option = unknown[0].partition("=")[0]
        near = get_close_matches(option, re.findall(r"--[\w-]+", parser.format_help()), n=1)
        parser.error(f"{option} is not an option" + (f" (did you mean {near[0]}?)" if near else ""))
    lists = {option_of(x.name) for x in fields if x.role.is_column or x.role.kind in _LISTS}
    _check_one_value_each(parser, arguments, lists, parsed.files)
    return Arguments(operation, **vars(parsed))


def _check_one_value_each(
    parser: _Parser, arguments: Sequence[str], lists: set[str], files: list[str]
) -> None:
    """In `--probabilities a b`, `b` is read as a file."""
    for option, value, word in zip(arguments, arguments[1:], arguments[2:], strict=False):
        is_no_path = (
            word in files and re.fullmatch(r"[\w -]+|[\d.]+", word) and not Path(word).exists()
        )
        if option in lists and is_no_path:
            parser.error(f"{word} is no file; for a list, write {option} {value} {option} {word}")


def _is_option(keyword: Keyword) -> bool:
    """Models come from the options that name their columns, and states from the files."""
    return keyword.role.kind is not Kind.OBJECT and keyword.name != "states"


def _kind_parser() -> _Parser:
    parser = _Parser(
        prog="lossd evaluate",
        usage="%(prog)s KIND FILE... [options]",
        description="Report on models' predictions. `lossd evaluate KIND --help` has the options.",
        epilog=_STATUSES,
    )
    kinds = parser.add_subparsers(dest="kind", metavar="KIND", title="kinds", required=True)
    for kind, operation in KINDS.items():
        kinds.add_parser(kind, help=operation.summary)
    return parser


def _parser(kind: str, fields: list[Keyword]) -> _Parser:
    parser = _Parser(
        prog=f"lossd evaluate {kind}",
        usage="%(prog)s FILE... [options]",
        description=explanation(KINDS[kind]),
        epilog=_STATUSES,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help=_FILES)
    add("--json", action="store_true", help="print the whole report as JSON")
    add("--html", metavar="PATH", type=_page_path, help="also save the report as a page")
    add("--require", choices=["better", "not-worse"], help="what every comparison must show")
    add("--url", help="score on this service, with the key in LOSSD_API_KEY")
    columns = parser.add_argument_group("columns", "Repeat an option to name several.")
    settings = parser.add_argument_group("settings")
    for field in fields:
        names = [option_of(field.name)]
        is_flag = field.role.kind is Kind.FLAG
        default = f" Default: {field.default}." if field.default else ""
        (columns if field.role.is_column else settings).add_argument(
            *names + [option_of(f"no_{field.name}")] * is_flag,
            action=_Field,
            nargs=0 if is_flag else None,
            const=field.name,
            default=argparse.SUPPRESS,
            metavar=_metavar(field),
            help=f"{field.description}{default}".replace("%", "%%"),
        )
    return parser


def _page_path(path: str) -> str:
    """Taken for a flag, as in `--html *.csv`, the option would write over the first file."""
    with suppress(UnsupportedError):
        format_of(path)
        raise argparse.ArgumentTypeError(f"{path} is named like data; name a page, as report.html")
    if not path:
        raise argparse.ArgumentTypeError("the path is empty")
    return path


def _metavar(field: Keyword) -> str:
    if field.choices:
        return f"{{{','.join(map(str, field.choices))}}}"
    return "COLUMN" if field.role.is_column else _METAVARS.get(field.role.kind, "NAME")


def _with_bare_flags(arguments: Sequence[str], flags: set[str]) -> Iterator[str]:
    """A query writes `header=false`, so `--header false` and `--header=false` are taken too."""
    rest = list(arguments)
    while rest:
        argument = rest.pop(0)
        if argument in flags and rest and rest[0].lower() in ("true", "false"):
            argument += f"={rest.pop(0)}"
        option, _, value = argument.lower().partition("=")
        if option in flags and value in ("true", "false"):
            argument = option if value == "true" else f"--no-{option[2:]}"
        yield argument
