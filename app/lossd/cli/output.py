"""The command's two streams, and how it spells a field."""

import io
import os
import sys


def option_of(field: str) -> str:
    return "--" + field.replace("_", "-")


def write(text: str) -> None:
    """To stdout. A reader that has seen enough, such as `head`, is no fault."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        print(text, flush=True)
    except OSError as error:
        # Python flushes once more as it exits, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise


def complain(message: str) -> None:
    print(f"lossd: {message}", file=sys.stderr)
