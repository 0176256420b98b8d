"""What the estimates' requests and answers share."""

import math
from dataclasses import replace
from typing import Annotated, NotRequired, TypedDict

import numpy as np
from pydantic import Field

from lossd.errors import InvalidError
from lossd.inputs.arrays import (
    PROBABILITY,
    Finite,
    Labels,
    Level,
    NonNegative,
    Number,
    NumberList,
    nested,
    numbers_in,
    shown_as,
)
from lossd.inputs.flaws import Flawed
from lossd.inputs.labels import labelled_records
from lossd.inputs.names import Column
from lossd.inputs.origin import ColumnsUsed
from lossd.inputs.records import Shape, counted_records, per_record, record_weights, same_records
from lossd.inputs.roles import Kind, Role
from lossd.kernel.blocks import Array, Floats, widen
from lossd.kernel.estimates.weights import Weights, combine
from lossd.operations.operation import Operation, described

MAX_COUNT = 2**53
"""Past this, float64 cannot tell one count from the next."""
MAX_CONCENTRATION = 1e100
"""A bound on a beta or Dirichlet prior's parameters that keeps their sum finite."""

Interval = tuple[Number, Number]
Intervals = Annotated[Floats, shown_as(list[Interval])]

# Candidates are an option, so beside a table they are listed and name no column.
CandidateRates = Annotated[
    Array,
    Role(Kind.NUMBER_LIST),
    numbers_in(
        replace(PROBABILITY, otherwise="is outside [0, 1]"),
        nested(Annotated[float, Field(ge=0, le=1)]),
    ),
]
CandidateMeans = Annotated[Finite, Role(Kind.NUMBER_LIST)]


@described
class Likelihoods(TypedDict):
    # A TypedDict's docstrings do not pass to its subclasses.
    log_likelihoods: Annotated[
        NumberList,
        Field(description="The log-likelihood of the observations under each candidate, in nats."),
    ]
    likelihoods: Annotated[
        NumberList, Field(description="Their exponentials, which underflow to 0 on a large sample.")
    ]


class Estimate(Operation):
    level: Level = 0.95
    """The share that every interval holds."""


class ModelAnswer(ColumnsUsed):
    count: Annotated[
        int, Field(description="The rows that were not skipped or ignored, zero weights included.")
    ]
    skipped: NotRequired[
        Annotated[int, Field(description="With `skip_unlabelled`: the rows that had no label.")]
    ]


class ModelEstimate(Estimate):
    """A fit to labelled records."""

    labels: Labels
    weights: NonNegative | None = None
    """Each record's importance beside the others'. Their scale changes nothing; 0 drops one."""
    frequencies: Annotated[NonNegative, Role(Kind.NUMBERS, takes_own_column=False)] | None = None
    """How many identical records a row stands for, such as a binomial count's trials."""
    skip_unlabelled: bool = False
    """`true` leaves out the records whose label is empty."""

    def _records(self) -> Shape:
        raise NotImplementedError

    def _predicted(self) -> Array | None:
        """Flags for the records that the model predicts. None for all of them."""
        return None

    def _labelled(self) -> Array | None:
        """Flags for those of them that have a label."""
        labelled = labelled_records(self.labels, self._records(), self.skip_unlabelled)
        return counted_records(labels=labelled, shift=self._predicted())

    def counted(self, field: str) -> Array | None:
        labelled = self._labelled()
        return counted_records(weights=self.weights, frequencies=self.frequencies, labels=labelled)

    def _weights(self, kept: Array | None) -> Weights:
        """`kept` flags the records that are neither skipped nor ignored."""
        weights = record_weights(self.weights, self._records(), kept)
        if self.frequencies is None:
            return combine(weights, None)
        frequencies = widen(per_record(self.frequencies, "frequencies", self._records()))
        if not (frequencies if weights is None else frequencies[weights > 0]).any():
            raise InvalidError("are 0 for every record that has weight", "frequencies")
        return combine(weights, frequencies)

    def _count(self, kept: Array | None) -> int:
        return math.prod(self._records()) if kept is None else int(np.count_nonzero(kept))

    def _add_skipped(self, answer: ModelAnswer) -> None:
        if self.skip_unlabelled:
            answer["skipped"] = self._count(self._predicted()) - self._count(self._labelled())


def check_list(values: Column | Flawed, *path: str) -> None:
    """Refuse anything but a list [n] or a column [n, 1]."""
    if not same_records(values.shape, values.shape[:1]):
        raise InvalidError(f"has shape {list(values.shape)}; send a flat list", *path)


@np.errstate(all="ignore")
def likelihoods(log_likelihoods: Floats) -> Likelihoods:
    return {"log_likelihoods": log_likelihoods, "likelihoods": np.exp(log_likelihoods)}
