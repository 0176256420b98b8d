"""How large a request and its answer may be."""

import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from lossd.errors import TooLargeError

MAX_RANK = 4


@dataclass(frozen=True, slots=True)
class Limits:
    """Each check is made before the allocation that it guards."""

    body_bytes: int
    numbers: int
    json_answer_numbers: int

    def check_bytes(self, count: int, what: str = "The body") -> None:
        if count > self.body_bytes:
            raise TooLargeError(
                f"{what} is over the limit of {self.body_bytes:,} bytes. Send it in shards."
            )

    def unpacking(self) -> AbstractContextManager[object]:
        """Surrounds a library's unpacking of one piece, whose size cannot be checked beforehand.

        A process that can cap its own memory overrides this, to stop a piece at `body_bytes`.
        """
        return nullcontext()

    def check_numbers(self, count: int) -> None:
        if count > self.numbers:
            raise TooLargeError(
                f"The body holds more than the limit of {self.numbers:,} numbers. "
                "Send it in shards."
            )

    def check_json_answer(self, count: int) -> None:
        if count > self.json_answer_numbers:
            raise TooLargeError(
                f"The answer would hold {count:,} numbers, and the limit in JSON is "
                f"{self.json_answer_numbers:,}. Ask for less with `include`, or for Arrow or npz "
                "with the `Accept` header."
            )


UNLIMITED = Limits(sys.maxsize, sys.maxsize, sys.maxsize)
"""In process, the caller's own memory is the only limit."""
