"""What is asked (a task), its bytes on the wire (a call) and what comes back (a reply)."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from email.message import Message
from functools import partial
from typing import Any, Self

import numpy as np

import lossd


class BenchmarkError(Exception):
    """Something that would make a figure meaningless."""


@dataclass(frozen=True)
class Task:
    endpoint: str
    arrays: dict[str, np.ndarray]
    options: dict[str, Any] = field(default_factory=dict)
    models: dict[str, str] = field(default_factory=dict)
    """For an evaluation, the arrays that are models, each with the field that it fills."""

    @property
    def name(self) -> str:
        return self.endpoint.partition("/")[2]

    @property
    def numbers(self) -> int:
        return sum(array.size for array in self.arrays.values())

    @property
    def takes_table(self) -> bool:
        return self.endpoint.startswith("files/")

    def fields(self, write: Callable[[np.ndarray], object] = np.asarray) -> dict[str, Any]:
        """The request, as JSON and Python's keywords lay it out."""
        fields: dict[str, Any] = {name: write(array) for name, array in self.arrays.items()}
        if self.models:
            fields["models"] = {
                name: {kind: fields.pop(name)} for name, kind in self.models.items()
            }
        return fields | self.options

    def bound(self, door: object = lossd) -> Callable[[], Mapping[str, Any]]:
        """The call in Python, of the library or of a client."""
        family, name = self.endpoint.replace("-", "_").split("/")
        function = getattr(getattr(door, family), name)
        if self.takes_table:
            return partial(function, self.arrays)
        return partial(function, **self.fields())

    def with_arrays(self, **arrays: np.ndarray | None) -> Self:
        """Add or replace arrays; None removes one."""
        merged = self.arrays | arrays
        return replace(self, arrays={name: a for name, a in merged.items() if a is not None})

    def with_options(self, **options: Any) -> Self:
        return replace(self, options=self.options | options)


@dataclass(frozen=True)
class Call:
    path: str
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    status: int = 200
    """The status that every reply must have."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Message
    body: bytes
    seconds: float


def check_agreement(
    who: str, answer: Mapping[str, Any], reference: Mapping[str, Any], tolerance: float = 1e-9
) -> None:
    """Fail unless the reference has every figure in the answer, to nine digits by default."""
    theirs, ours = dict(_leaves(answer)), dict(_leaves(reference))
    if not theirs:
        raise BenchmarkError(f"{who} gave no figures")
    for pointer, value in theirs.items():
        found, expected = np.ravel(value), np.ravel(ours.get(pointer, []))
        if found.shape != expected.shape or not np.allclose(found, expected, tolerance, 1e-12):
            raise BenchmarkError(f"{who} disagrees on {pointer}: {found} against {expected}")


def _leaves(node: Any, pointer: str = "") -> Iterator[tuple[str, Any]]:
    """Every figure, or array of figures, in a nested answer, with its JSON pointer."""
    if isinstance(node, list) and node and isinstance(node[0], Mapping):
        node = dict(enumerate(node))
    if isinstance(node, Mapping):
        for key, child in node.items():
            yield from _leaves(child, f"{pointer}/{key}")
    else:
        yield pointer, node
