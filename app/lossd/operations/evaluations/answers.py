"""What the answers of every kind of report share. What is undefined is left out."""

from typing import Literal, NotRequired, TypedDict

from lossd.inputs.arrays import Number
from lossd.inputs.origin import ColumnsUsed
from lossd.kernel.reduction import Unit
from lossd.operations.operation import described


@described
class WorstRecord(TypedDict):
    index: int
    """The record's position, from 0. In a file, its data row less 1."""
    loss: Number
    """Its loss, unweighted."""
    id: NotRequired[str | float | bool]
    """Its entry in `ids`."""
    label: NotRequired[str | float | bool]
    """Its label."""
    prediction: NotRequired[str | float | list[float]]
    """The model's probability of the positive class, its likeliest class, or its value."""
    group: NotRequired[str]
    """Its group."""


@described
class GroupReport(TypedDict):
    count: int
    """The group's records."""
    cost: NotRequired[Number]
    """Their weighted mean loss, unless they have no weight."""
    interval: NotRequired[list[Number]]
    """That cost's interval, if the group has two clusters or more."""
    bias: NotRequired[Number]
    """For binary and regression, the mean prediction less the mean label."""
    perplexity: NotRequired[Number]
    """For tokens, e to that cost in nats."""


@described
class Histogram(TypedDict):
    edges: list[float]
    """Equal steps from 0, or from the least loss if that is negative, to the largest finite one."""
    counts: list[int]
    """The records in each bin, which is [low, high) with the last closed."""
    shares: list[float]
    """Each bin's share of the whole weight."""


@described
class ModelReport(TypedDict):
    cost: Number
    """The weighted mean loss."""
    standard_error: NotRequired[Number]
    """The cost's cluster-robust standard error. Not for an infinite cost or a single cluster."""
    interval: NotRequired[list[Number]]
    """The cost's interval, `[low, high]`. It allows for skew and for uneven clusters."""
    worst: list[WorstRecord]
    """The records of the largest loss, with ties by lowest index."""
    groups: NotRequired[dict[str, GroupReport]]
    """The cost in each of the `max_groups` largest groups."""
    histogram: Histogram
    """The finite losses."""


@described
class GroupComparison(TypedDict):
    verdict: Literal["better", "worse", "same", "undecided"]
    """What the records show of the model. `same` is within `margin`; `undecided` shows nothing."""
    difference: NotRequired[Number]
    """The model's cost less the reference's, so negative is better. Not if both are infinite."""
    interval: NotRequired[list[Number]]
    """The difference's interval, `[low, high]`."""


@described
class Comparison(GroupComparison):
    model: str
    """The model that is compared."""
    reference: str
    """The model that it is compared with."""
    standard_error: NotRequired[Number]
    """The difference's cluster-robust standard error."""
    p_value: NotRequired[float]
    """Of a two-sided paired test. Not where the losses differ only by rounding."""
    adjusted_p_value: NotRequired[float]
    """Holm's, over the report's comparisons. The verdict rests on this."""
    groups: NotRequired[dict[str, GroupComparison]]
    """The same in each group, with the verdicts adjusted over the groups."""


@described
class Report(ColumnsUsed):
    """With `partial` it has `count` and `state`, and none of the figures."""

    count: int
    """The records that were not ignored, zero weights included."""
    state: NotRequired[str]
    """With `partial`, the text to send to `evaluations/merge`."""
    skipped: NotRequired[int]
    """With `skip_unlabelled`, the records that had no label."""
    total_weight: NotRequired[Number]
    """The sum of the records' weights."""
    clusters: NotRequired[int]
    """The number of independent units behind every interval."""
    unit: NotRequired[Unit]
    """The unit of every cost and loss."""
    level: NotRequired[float]
    """The level of every interval and verdict."""
    margin: NotRequired[float]
    """A difference in cost that the verdicts take as too small to matter."""
    groups_omitted: NotRequired[int]
    """With `groups`, how many were left out for being beyond `max_groups`."""
    comparisons: NotRequired[list[Comparison]]
    """Each other model against the reference, record by record."""
