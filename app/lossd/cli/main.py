"""The `lossd` command. Each subcommand loads only what it needs."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import MetaPathFinder

from lossd import __version__
from lossd.allocator import keep_freed_memory

_INTERRUPTED = 130
# Each subcommand's module, and what it does.
_COMMANDS = {
    "evaluate": ("evaluate", "report on models' predictions in files, and gate on the verdict"),
    "serve": ("serve", "run the service"),
    "openapi": ("serve", "print the OpenAPI spec"),
}


class _WithoutPandas(MetaPathFinder):
    """pyarrow imports pandas wherever it is installed, which takes longer than a small report."""

    def find_spec(self, fullname: str, *_: object, **__: object) -> None:
        if fullname == "pandas":
            raise ModuleNotFoundError("The command does not use pandas.", name=fullname)


def main(arguments: Sequence[str] | None = None) -> int:
    """With no arguments it reads the command line, and takes the process to be its own."""
    words = sys.argv[1:] if arguments is None else arguments
    command = _parser().parse_args(words[:1]).command
    # lossd shares its work among the cores itself. BLAS reads these when NumPy is first imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if command == "serve":  # pyarrow obeys this one too, and `evaluate` reads on every core.
        os.environ.setdefault("OMP_NUM_THREADS", "1")
    elif arguments is None:
        _tune_for_one_run()
    try:
        run = getattr(import_module(f"lossd.cli.{_COMMANDS[command][0]}"), command)
        return run(words[1:]) or 0
    except KeyboardInterrupt:
        return _INTERRUPTED


def _tune_for_one_run() -> None:
    sys.meta_path.insert(0, _WithoutPandas())
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    keep_freed_memory(128 << 20)
    # Importing makes many objects and little garbage, and the collector would keep walking them.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lossd", description="Exact, fast loss evaluation.")
    parser.add_argument("--version", action="version", version=f"lossd {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (_, summary) in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
