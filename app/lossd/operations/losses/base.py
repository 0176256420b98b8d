"""What every loss's request and answer share."""

from typing import Annotated, ClassVar, Literal, NotRequired

import numpy as np
from pydantic import Field

from lossd.errors import InvalidError
from lossd.inputs.arrays import Labels, NonNegative, Number, NumberArray
from lossd.inputs.labels import labelled_records
from lossd.inputs.origin import ColumnsUsed
from lossd.inputs.records import Shape, check_records, counted_records
from lossd.kernel.blocks import Array
from lossd.kernel.losses.scoring import Scored
from lossd.kernel.losses.terms import Output
from lossd.kernel.reduction import Unit, weigh
from lossd.operations.operation import Operation, described

_INCLUDE = Field(
    strict=False,
    max_length=8,
    description="The per-record arrays to compute and return. `[]` gives the summary alone.",
)
IncludeWithoutProbabilities = Annotated[
    tuple[Literal["losses", "gradients", "hessians"], ...], _INCLUDE
]
UnitField = Annotated[
    Unit, Field(description="The unit of every logarithm. It scales derivatives too.")
]


@described
class LossAnswer(ColumnsUsed):
    cost: Number
    """The weighted mean loss: `total` / `total_weight`."""
    total: Number
    """The sum of `losses`. For a cross-entropy, the negative log-likelihood."""
    total_weight: Number
    """To merge shards, add their `total`s and divide by the sum of this."""
    count: int
    """The records that were not ignored, zero weights included."""
    skipped: NotRequired[int]
    """With `skip_unlabelled`: the records that had no label."""
    unit: NotRequired[Unit]
    """The unit of a loss that takes a logarithm."""
    clipped: NotRequired[int]
    """The records whose loss `epsilon` changed."""
    unclipped_cost: NotRequired[Number]
    """The cost with no floor, whenever `clipped` is not 0."""
    likelihood: NotRequired[float]
    """exp(−total), which underflows to 0 on a large batch. Not under smoothing or class weights."""
    perplexity: NotRequired[Number]
    """exp(cost), for categorical cross-entropy. Not under smoothing or class weights."""
    max_row_sum_error: NotRequired[float]
    """The furthest that a row of probabilities was from summing to 1, before it was divided."""
    losses: NotRequired[NumberArray]
    """Each record's loss, already weighted."""
    gradients: NotRequired[NumberArray]
    """The gradient of `total` with respect to the scores that were sent, in their shape."""
    hessians: NotRequired[NumberArray]
    """The diagonal of the Hessian of `total`, in the same shape."""
    probabilities: NotRequired[NumberArray]
    """The sigmoid or softmax of the logits, or the probabilities with each row divided."""


class LossRequest(Operation):
    score_fields: ClassVar[tuple[str, ...]]
    """The fields that may hold the model's output, of which a request sends one."""
    has_class_axis: ClassVar[bool] = False

    labels: Labels
    weights: NonNegative | None = None
    """One for each record, in the shape of `losses` or of its first axis. Not all 0."""
    skip_unlabelled: bool = False
    """Leave out the records whose label is empty, and count them in `skipped`."""
    include: Annotated[tuple[Output, ...], _INCLUDE] = ("losses", "gradients")

    def answer_size(self) -> int:
        scores = self.one_of(*self.score_fields)[1]
        size: int = scores.size * len(set(self.include))
        if self.has_class_axis and "losses" in self.include:
            size -= scores.size - scores.size // scores.shape[-1]
        return size

    def counted(self, field: str) -> Array | None:
        return self._counted(labelled_records(self.labels, self.labels.shape, self.skip_unlabelled))

    def _counted(self, labelled: Array | None) -> Array | None:
        if self.weights is None:
            return labelled
        return counted_records(weights=self.weights, labels=labelled)

    def _summary(self, scored: Scored, kept: Array | None) -> LossAnswer:
        """`kept` flags the records that are neither ignored nor skipped."""
        (cost, total, weight), size = scored.mean, len(scored.terms.losses)
        count = size if kept is None else int(np.count_nonzero(kept)) * (size // kept.size)
        answer: LossAnswer = {"cost": cost, "total": total, "total_weight": weight, "count": count}
        options = self.__dict__
        if self.skip_unlabelled:
            answer["skipped"] = size - count
        if "unit" in options:
            answer["unit"] = options["unit"]
        if "epsilon" in options:
            answer["clipped"] = scored.clipped
        if scored.unclipped_cost is not None:
            answer["unclipped_cost"] = scored.unclipped_cost
        return answer

    def _with_arrays(
        self, answer: LossAnswer, scored: Scored, kept: Array | None, records: Shape, scores: Shape
    ) -> LossAnswer:
        """The arrays go last, so that a reader meets the summary first."""
        losses, gradients, hessians, probabilities, _ = scored.terms
        if "losses" in self.include:
            answer["losses"] = losses.reshape(records)
        if gradients is not None:
            answer["gradients"] = gradients.reshape(scores)
        if hessians is not None:
            answer["hessians"] = hessians.reshape(scores)
        if probabilities is not None:
            shown = probabilities if kept is None else weigh(probabilities, kept.ravel())
            answer["probabilities"] = shown.reshape(scores)
        return answer


def elementwise_records(labels: Shape, scores: Shape, name: str) -> Shape:
    """The shape of the losses, where each number is a record. Of [n] and [n, 1], it is [n]."""
    if labels == scores:
        return scores
    if scores == (*labels, 2) and name in ("logits", "probabilities"):
        detail = "has two scores a record; send the positive class's, or use the categorical loss"
        raise InvalidError(detail, name)
    check_records(scores, labels, "`labels`", name)
    return min(labels, scores, key=len)
