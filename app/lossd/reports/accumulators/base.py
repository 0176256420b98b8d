"""What every summary can do, and the plain ones: sums, maxima and averages."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from lossd.kernel.blocks import Floats
from lossd.kernel.evaluation.partition import Partition
from lossd.kernel.reduction import weighted_mean
from lossd.reports.storage import Stored


@dataclass
class Accumulator:
    """A summary of some records. It owns its memory, and its fields are what a state stores.

    One that is made of others, alone or in dicts, merges by merging them. Its other fields are
    settings, which are the same on both sides.
    """

    def merge(self, later: Self, scopes: Partition) -> None:
        """Take in the summary of the records that come next. `later` is of no use afterwards.

        A scope is a set of records with figures of its own: the first is all of them, and the rest
        are groups. `scopes` says what each becomes, for this summary's and then for `later`'s.
        """
        for part, later_part in zip(self._parts(), later._parts(), strict=True):
            part.merge(later_part, scopes)

    def compact(self) -> None:
        """Shrink to a bounded size. Until then, the summary of one batch is exact."""
        for part in self._parts():
            part.compact()

    def _parts(self) -> Iterator[Accumulator]:
        return _accumulators_in({field.name: getattr(self, field.name) for field in fields(self)})


def _accumulators_in(value: Any) -> Iterator[Accumulator]:
    if isinstance(value, Accumulator):
        yield value
    elif isinstance(value, dict):
        for key in sorted(value):
            yield from _accumulators_in(value[key])


@dataclass
class Sums(Accumulator):
    values: Stored

    def merge(self, later: Self, scopes: Partition) -> None:
        self.values = self.values + later.values


@dataclass
class ScopeSums(Accumulator):
    values: Stored
    """The last axis is the scopes."""

    def merge(self, later: Self, scopes: Partition) -> None:
        self.values = scopes.sums(np.concatenate([self.values, later.values], axis=-1))


@dataclass
class ScopeMaxima(Accumulator):
    values: Stored
    """None is negative. The last axis is the scopes."""

    def merge(self, later: Self, scopes: Partition) -> None:
        self.values = scopes.maxima(np.concatenate([self.values, later.values], axis=-1))


@dataclass
class Maximum(Accumulator):
    value: float

    def merge(self, later: Self, scopes: Partition) -> None:
        self.value = max(self.value, later.value)


@dataclass
class Average(Accumulator):
    """A weighted mean that needs no error."""

    mean: float
    weight: float

    @classmethod
    def of(cls, values: Floats, weights: Floats | None) -> Self:
        if not values.size:
            return cls(0.0, 0.0)
        mean, _, weight = weighted_mean(values, weights)
        return cls(mean, weight)

    def merge(self, later: Self, scopes: Partition) -> None:
        if later.weight:
            both = self.of(np.array([self.mean, later.mean]), np.array([self.weight, later.weight]))
            self.mean, self.weight = both.mean, both.weight
