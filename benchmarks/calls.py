"""What is asked (a task), its bytes on the wire (a call) and what comes back (a reply)."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from email.message import Message
from typing import Any, Self

import numpy as np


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


def agree(first: Any, second: Any) -> bool:
    """Whether two figures, or arrays of them, are the same to nine digits."""
    first, second = np.ravel(first), np.ravel(second)
    return first.shape == second.shape and np.allclose(first, second, rtol=1e-9, atol=1e-12)


def check_agreement(who: str, answer: Mapping[str, Any], reference: Mapping[str, Any]) -> None:
    """Fail unless the reference has every figure in the answer."""
    if not answer:
        raise BenchmarkError(f"{who} gave no figures")
    for name, value in answer.items():
        if name not in reference or not agree(value, reference[name]):
            ours, theirs = np.ravel(reference.get(name)), np.ravel(value)
            raise BenchmarkError(f"{who} disagrees on {name}: {theirs} against {ours}")
