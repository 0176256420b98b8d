"""What the estimates' requests and answers share."""

from typing import Annotated

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from lossd.errors import InvalidError
from lossd.inputs.arrays import (
    Finite,
    Level,
    NonNegative,
    Number,
    NumberList,
    Probabilities,
    shown_as,
)
from lossd.inputs.names import Column
from lossd.inputs.records import Shape, record_weights, same_records
from lossd.inputs.roles import Kind, Role
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.estimates.weights import Weights, combine
from lossd.operations.operation import Operation, described

MAX_COUNT = 2**53
"""Past this, float64 cannot tell one count from the next."""
MAX_CONCENTRATION = 1e100
"""A bound on a beta or Dirichlet prior's parameters that keeps their sum finite."""

Interval = tuple[Number, Number]
Intervals = Annotated[Floats, shown_as(list[Interval])]

# Candidates are an option, so beside a table they are listed and name no column.
CandidateRates = Annotated[Probabilities, Role(Kind.NUMBER_LIST)]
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


class WeightedEstimate(Estimate):
    weights: NonNegative | None = None
    """Each record's importance beside the others'. Their scale changes nothing; 0 drops one."""
    frequencies: Annotated[NonNegative, Role(Kind.NUMBERS, takes_own_column=False)] | None = None
    """How many identical records a row stands for, such as a binomial count's trials."""

    def _weights(self, records: Shape, counted: Array | None = None) -> Weights:
        weights = record_weights(self.weights, records, counted)
        if self.frequencies is None:
            return combine(weights, None)
        try:
            counted = None if weights is None else weights > 0
            return combine(weights, record_weights(self.frequencies, records, counted))
        except InvalidError as error:
            raise InvalidError(str(error), "frequencies") from None


def check_list(values: Column, *path: str) -> None:
    """Refuse anything but a list [n] or a column [n, 1]."""
    if not same_records(values.shape, values.shape[:1]):
        raise InvalidError(f"has shape {list(values.shape)}; send a flat list", *path)


@np.errstate(all="ignore")
def likelihoods(log_likelihoods: Floats) -> Likelihoods:
    return {"log_likelihoods": log_likelihoods, "likelihoods": np.exp(log_likelihoods)}
