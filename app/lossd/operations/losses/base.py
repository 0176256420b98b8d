"""What every loss's request and answer share."""

from typing import Annotated, ClassVar, NotRequired

from pydantic import Field

from lossd.errors import InvalidError
from lossd.inputs.arrays import NonNegative, Number, NumberArray
from lossd.inputs.origin import ColumnsUsed
from lossd.inputs.records import Shape, check_records
from lossd.kernel.losses.terms import Output, Terms
from lossd.kernel.reduction import Mean, Unit
from lossd.operations.operation import Operation, described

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

    weights: NonNegative | None = None
    """One for each record, in the shape of `losses` or of its first axis. Not all 0."""
    include: tuple[Output, ...] = Field(("losses", "gradients"), strict=False, max_length=8)
    """The per-record arrays to compute and return. `[]` gives the summary alone."""

    def answer_size(self) -> int:
        scores = self.one_of(*self.score_fields)[1]
        size: int = scores.size * len(set(self.include))
        if self.has_class_axis and "losses" in self.include:
            size -= scores.size - scores.size // scores.shape[-1]
        return size

    def _with_arrays(
        self, answer: LossAnswer, terms: Terms, records: Shape, scores: Shape
    ) -> LossAnswer:
        """The arrays go last, so that a reader meets the summary first."""
        if "losses" in self.include:
            answer["losses"] = terms.losses.reshape(records)
        if terms.gradients is not None:
            answer["gradients"] = terms.gradients.reshape(scores)
        if terms.hessians is not None:
            answer["hessians"] = terms.hessians.reshape(scores)
        if terms.probabilities is not None:
            answer["probabilities"] = terms.probabilities.reshape(scores)
        return answer


def summarise(mean: Mean, count: int) -> LossAnswer:
    cost, total, total_weight = mean
    return {"cost": cost, "total": total, "total_weight": total_weight, "count": count}


def elementwise_records(labels: Shape, scores: Shape, name: str) -> Shape:
    """The shape of the losses, where each number is a record. A list beside a column wins."""
    if labels == scores:
        return scores
    if scores == (*labels, 2) and name in ("logits", "probabilities"):
        detail = "has two scores a record; send the positive class's, or use the categorical loss"
        raise InvalidError(detail, name)
    check_records(scores, labels, "`labels`", name)
    return min(labels, scores, key=len)
