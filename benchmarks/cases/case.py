"""A request, and the library call that does the same work."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from benchmarks.calls import Task

Figures = Mapping[str, Any]
"""Some of lossd's answer, in its layout."""


class Case(NamedTuple):
    task: Task
    peer: str
    """Empty where no library does the work, and `theirs` only checks the answer."""
    theirs: Callable[[], Figures]
    tolerance: float = 1e-9
    """How nearly the peer's figures must equal ours, relative to their size."""


Maker = Callable[[int], Case]
"""Makes a case whose main array holds about so many numbers."""
