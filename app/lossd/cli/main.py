"""The `lossd` command."""

import argparse
import json
import os
from collections.abc import Sequence

from pydantic import ValidationError

from lossd import __version__
from lossd.service.settings import Settings


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _parser()
    options = vars(parser.parse_args(arguments))
    command = options.pop("command")
    try:
        settings = Settings(**options)
    except ValidationError as error:
        parser.exit(2, _describe(error))

    # A worker is one core. BLAS reads these when NumPy is first imported, which is below.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    from lossd.service.application import create_metrics, create_site
    from lossd.service.process.run import serve

    if command == "serve":
        serve(settings)
    else:
        print(json.dumps(create_site(settings, create_metrics()).openapi(), indent=1))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lossd", description="Loss evaluation over HTTP.")
    parser.add_argument("--version", action="version", version=f"lossd {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("openapi", help="print the OpenAPI spec")
    serve = commands.add_parser(
        "serve",
        help="run the service",
        epilog="Each option is also a variable: --max-numbers is LOSSD_MAX_NUMBERS.",
        argument_default=argparse.SUPPRESS,
    )
    for name, field in Settings.model_fields.items():
        default = f" Default: {field.default}." if field.default else ""
        serve.add_argument(
            _flag(name),
            help=f"{field.description}{default}",
            action=argparse.BooleanOptionalAction if field.annotation is bool else "store",
        )
    return parser


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _describe(error: ValidationError) -> str:
    """Name each bad setting, but not its value, which may be the key."""
    lines = []
    for fault in error.errors():
        name = str(fault["loc"][0])
        cause = fault["msg"].removeprefix("Value error, ")
        lines.append(f"lossd: LOSSD_{name.upper()} ({_flag(name)}): {cause}\n")
    return "".join(lines)
