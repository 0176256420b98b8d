"""What the requests and answers of the measures share."""

from collections.abc import Sequence
from typing import Literal, NotRequired

from pydantic import Field

from lossd.inputs.arrays import NonNegative, Number, NumberArray
from lossd.inputs.origin import ColumnsUsed
from lossd.inputs.records import Shape
from lossd.kernel.blocks import Floats
from lossd.kernel.reduction import Unit, to_unit, weighted_mean
from lossd.operations.operation import Operation, described


@described
class InformationAnswer(ColumnsUsed):
    mean: Number
    """The weighted mean of `values`."""
    total: Number
    """The weighted sum of `values`."""
    total_weight: Number
    """To merge shards, add their `total`s and divide by the sum of this."""
    count: int
    """The number of rows, zero weights included."""
    unit: Unit
    """The unit of `mean`, `total` and `values`."""
    max_row_sum_error: NotRequired[float]
    """The furthest that a row of probabilities was from summing to 1, before it was divided."""
    values: NotRequired[NumberArray]
    """One unweighted value a row, in the leading shape; a list of one for one distribution."""


class InformationRequest(Operation):
    weights: NonNegative | None = None
    """One for each row, in the leading shape. 0 drops a row, so an attention mask fits."""
    unit: Unit = "nats"
    """The unit of every logarithm."""
    include: tuple[Literal["values"], ...] = Field(("values",), strict=False, max_length=1)
    """`[]` leaves `values` out."""

    def _answer(
        self, nats: Floats, shape: Shape, weights: Floats | None, sum_errors: Sequence[float] = ()
    ) -> InformationAnswer:
        values = to_unit(nats, self.unit)
        mean, total, total_weight = weighted_mean(values, weights)
        answer: InformationAnswer = {
            "mean": mean,
            "total": total,
            "total_weight": total_weight,
            "count": values.size,
            "unit": self.unit,
        }
        if sum_errors:
            answer["max_row_sum_error"] = max(sum_errors)
        if "values" in self.include:
            answer["values"] = values.reshape(shape)
        return answer
