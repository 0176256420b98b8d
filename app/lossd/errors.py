"""Every reason for which a call is refused."""

from collections.abc import Sequence
from typing import TypedDict

Path = tuple[str | int, ...]

_LONGEST_QUOTE = 40


class FieldError(TypedDict):
    pointer: str
    """A JSON pointer to the value at fault."""
    detail: str
    """What is wrong with it, and the likely mend."""


class Error(ValueError):
    """A call that gets no answer. The message says why."""

    errors: Sequence[FieldError] = ()
    """The values at fault, where the cause is in a value."""


class UnreadableError(Error):
    """The bytes are not in the format that they claim."""


class UnsupportedError(Error):
    """The format or encoding is not one that the operation reads."""


class TooLargeError(Error):
    """The request or its answer passes a limit."""


class UnauthorisedError(Error):
    """The API key is missing or wrong."""


class StalledError(Error):
    """The client stopped sending its body."""


class BusyError(Error):
    """The worker has no room for the request now."""


class InvalidError(Error):
    """A readable value that breaks a rule, and the path to it."""

    def __init__(self, detail: str, *path: str | int) -> None:
        super().__init__(detail)
        self.path: Path = path


class InvalidFieldsError(Error):
    """The values that break a rule, as a caller is told of them."""

    def __init__(self, errors: list[FieldError]) -> None:
        super().__init__(errors)
        self.errors: list[FieldError] = errors

    def __str__(self) -> str:
        return "\n".join(map(describe, self.errors))


def describe(error: FieldError) -> str:
    return f"{error['pointer']}: {error['detail']}".removeprefix(": ")


def quote(text: str) -> str:
    """A caller's text as a message may show it: short, quoted and escaped."""
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")
