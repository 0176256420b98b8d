"""The shape of a report. What is undefined is left out."""

from typing import NotRequired

from typing_extensions import TypedDict

from lossd.inputs.arrays import Number
from lossd.inputs.origin import ColumnsUsed
from lossd.kernel.reduction import Unit
from lossd.operations.operation import described


@described
class WorstRecord(TypedDict):
    index: int
    """The record's position, from 0. In a file, its data row less 1."""
    id: NotRequired[str | float]
    """Its entry in `ids`."""
    loss: Number
    """Its loss, unweighted."""


@described
class GroupReport(TypedDict):
    count: int
    """The group's records."""
    cost: NotRequired[Number]
    """Their weighted mean loss, unless they have no weight."""
    perplexity: NotRequired[Number]
    """For tokens, e to that cost in nats."""


@described
class Histogram(TypedDict):
    edges: list[float]
    """Equal steps from 0 to the largest finite loss."""
    counts: list[int]
    """The records in each bin, which is [low, high) with the last closed."""
    shares: list[float]
    """Each bin's share of the whole weight."""


@described
class CalibrationBin(TypedDict):
    low: float
    """The bin's lower edge, which it includes."""
    high: float
    """The bin's upper edge, which only the last bin includes."""
    count: int
    """The bin's records."""
    predicted: float
    """Their mean probability: of the positive class, or of the top label."""
    observed: float
    """How often that class was the label."""


@described
class ModelReport(TypedDict):
    cost: Number
    """The weighted mean cross-entropy."""
    standard_error: NotRequired[Number]
    """√(n/(n − 1)·Σ w²·(loss − cost)²) / Σ w. Not for an infinite cost or a single record."""
    interval: NotRequired[list[Number]]
    """The cost's t interval, `[low, high]`."""
    clipped: int
    """The records whose loss `epsilon` changed."""
    unclipped_cost: NotRequired[Number]
    """The cost with no floor, whenever `clipped` is not 0."""
    max_row_sum_error: NotRequired[float]
    """The furthest that a row of probabilities was from summing to 1, before it was divided."""
    brier: NotRequired[float]
    """The mean squared error of the probabilities; for categorical, summed over classes."""
    accuracy: NotRequired[float]
    """How often the likeliest class was the label. Ties go to the first class."""
    auc: NotRequired[float]
    """For binary, the area under the ROC curve. Not with one class."""
    ece: NotRequired[float]
    """The expected calibration error: the mean gap between `predicted` and `observed`."""
    perplexity: NotRequired[Number]
    """For tokens, e to the cost in nats: the corpus's, not a mean of its documents'."""
    bits_per_byte: NotRequired[Number]
    """For tokens with `bytes`, the total loss in bits over the total length."""
    calibration: NotRequired[list[CalibrationBin]]
    """The reliability diagram's bins that are not empty."""
    worst: list[WorstRecord]
    """The records of the largest loss, with ties by lowest index."""
    groups: NotRequired[dict[str, GroupReport]]
    """The cost in each of the `max_groups` largest groups."""
    histogram: Histogram
    """The finite losses."""


@described
class Comparison(TypedDict):
    model: str
    """The model that is compared."""
    reference: str
    """The model that it is compared with."""
    difference: NotRequired[Number]
    """The model's cost less the reference's, so negative is better. Not if both are infinite."""
    standard_error: NotRequired[Number]
    """The standard error of the per-record differences."""
    interval: NotRequired[list[Number]]
    """The difference's t interval, `[low, high]`."""
    p_value: NotRequired[float]
    """From the two-sided paired t test. Not for models whose losses are identical."""


@described
class Report(ColumnsUsed):
    count: int
    """The records that were not ignored, zero weights included."""
    unit: Unit
    """The unit of every cost and loss."""
    level: float
    """The level of every interval."""
    baseline_cost: NotRequired[float]
    """The cost of always predicting the labels' frequencies. Not for tokens."""
    groups_omitted: NotRequired[int]
    """With `groups`, how many were left out for being beyond `max_groups`."""
    models: dict[str, ModelReport]
    """Each model's figures, by name."""
    comparisons: list[Comparison]
    """Each other model against the reference, record by record."""
