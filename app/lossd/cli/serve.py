"""`lossd serve` and `lossd openapi`."""

import argparse
from collections.abc import Sequence

from pydantic import ValidationError

from lossd.cli.output import option_of, write
from lossd.service.application import create_metrics, create_site
from lossd.service.http.spec import as_text
from lossd.service.process import run
from lossd.service.settings import Settings


def serve(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="lossd serve",
        epilog="Each option is also a variable: --max-numbers is LOSSD_MAX_NUMBERS.",
        argument_default=argparse.SUPPRESS,
    )
    for name, field in Settings.model_fields.items():
        default = f" Default: {field.default}." if field.default else ""
        parser.add_argument(
            option_of(name),
            help=f"{field.description}{default}",
            action=argparse.BooleanOptionalAction if field.annotation is bool else "store",
        )
    run.serve(_settings(parser, arguments))


def openapi(arguments: Sequence[str]) -> None:
    settings = _settings(argparse.ArgumentParser(prog="lossd openapi"), arguments)
    write(as_text(create_site(settings, create_metrics()).openapi()))


def _settings(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> Settings:
    try:
        return Settings(**vars(parser.parse_args(arguments)))
    except ValidationError as error:
        parser.exit(2, _describe(error))


def _describe(error: ValidationError) -> str:
    """Name each bad setting, but not its value, which may be the key."""
    lines = []
    for fault in error.errors():
        name = str(fault["loc"][0])
        cause = fault["msg"].removeprefix("Value error, ")
        lines.append(f"lossd: LOSSD_{name.upper()} ({option_of(name)}): {cause}\n")
    return "".join(lines)
