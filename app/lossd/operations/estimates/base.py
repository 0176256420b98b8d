"""What the estimates' requests and answers share."""

from typing import Annotated

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from lossd.errors import InvalidError
from lossd.inputs.arrays import Level, Number, NumberList
from lossd.inputs.names import Column
from lossd.inputs.records import same_records
from lossd.kernel.blocks import Floats
from lossd.operations.operation import Operation, described

MAX_COUNT = 2**53
"""Past this, float64 cannot tell one count from the next."""
MAX_CONCENTRATION = 1e100
"""A bound on a beta or Dirichlet prior's parameters that keeps their sum finite."""

LevelField = Annotated[Level, Field(description="The share that every interval holds.")]
Interval = tuple[Number, Number]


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
    takes_files = False

    level: LevelField = 0.95


def check_list(values: Column, *path: str) -> None:
    """Refuse anything but a list [n] or a column [n, 1]."""
    if not same_records(values.shape, values.shape[:1]):
        raise InvalidError(f"has shape {list(values.shape)}; send a flat list", *path)


@np.errstate(all="ignore")
def likelihoods(log_likelihoods: Floats) -> Likelihoods:
    return {"log_likelihoods": log_likelihoods, "likelihoods": np.exp(log_likelihoods)}
