"""Every reason for which a request is refused."""

Path = tuple[str | int, ...]

_LONGEST_QUOTE = 40


class RefusalError(Exception):
    """A request that gets no answer. The message tells the caller why."""


class UnreadableError(RefusalError):
    """The bytes are not in the format that they claim."""


class UnsupportedError(RefusalError):
    """The format or encoding is not one that the operation reads."""


class TooLargeError(RefusalError):
    """The request or its answer passes a limit."""


class UnauthorisedError(RefusalError):
    """The API key is missing or wrong."""


class StalledError(RefusalError):
    """The client stopped sending its body."""


class BusyError(RefusalError):
    """The worker has no room for the request now."""


class InvalidError(RefusalError, ValueError):
    """A readable value that breaks a rule, and the path to it.

    It is a ValueError so that Pydantic, meeting one in a validator, adds the field's own path.
    """

    def __init__(self, detail: str, *path: str | int) -> None:
        super().__init__(detail)
        self.path: Path = path


def quote(text: str) -> str:
    """A caller's text as a message may show it: short, quoted and escaped."""
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")
