"""Requests for surprise, entropy, cross-entropy and divergences."""

from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, NotRequired, cast

from pydantic import Field

from lossd.errors import InvalidError
from lossd.inputs.arrays import (
    Classes,
    Logits,
    NonNegative,
    NumberArray,
    Probabilities,
    ProbabilityRows,
)
from lossd.inputs.labels import check_class_count
from lossd.inputs.records import (
    Shape,
    as_rows,
    check_logit_rows,
    record_weights,
    refuse_row,
    row_sum_error,
)
from lossd.inputs.roles import Kind, Role
from lossd.kernel import information
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.distribution import row_sums
from lossd.kernel.information import Measure, Rows
from lossd.kernel.reduction import to_unit, weigh
from lossd.operations.information.base import InformationAnswer, InformationRequest
from lossd.operations.operation import described

_P = ("p", "p_logits", "p_counts")
_Q = ("q", "q_logits", "q_counts")
_P_FORM, _Q_FORM = Role(Kind.NUMBERS, form_of="p"), Role(Kind.NUMBERS, form_of="q")


@described
class KlAnswer(InformationAnswer):
    gradients: NotRequired[NumberArray]
    """The gradient of `total` with respect to `q_logits`, in their shape."""


class _Checked(NamedTuple):
    sides: list[Rows]
    shape: Shape
    weights: Floats | None
    sum_errors: list[float]


class Surprise(InformationRequest):
    """**−log p**: the information in an event of probability p."""

    path = "/v1/information/surprise"
    summary = "Surprise"
    example: ClassVar[dict[str, Any]] = {"probabilities": [0.5, 0.1, 1], "unit": "bits"}

    probabilities: Probabilities
    """The probability of each event, in any shape. Each counts as a row."""

    def answer_size(self) -> int:
        return self.probabilities.size * len(self.include)

    def run(self) -> InformationAnswer:
        shape = self.probabilities.shape
        weights = record_weights(self.weights, shape)
        return self._answer(information.surprise(self.probabilities.ravel()), shape, weights)


class _OfDistributions(InformationRequest):
    p: Annotated[ProbabilityRows, replace(_P_FORM, sums_to_one=True)] | None = None
    """The true distribution, `[K]` or `[..., K]`. A row within 0.05 of summing to 1 is divided by
    its sum. Send one of `p`, `p_logits` and `p_counts`."""
    p_logits: Annotated[Logits, _P_FORM] | None = None
    """The true distribution, as logits."""
    p_counts: Annotated[NonNegative, _P_FORM] | None = None
    """The true distribution, as counts."""
    classes: Classes | None = None
    """The name of each class. With a file, a pattern takes only these columns."""
    pseudocount: float = Field(0.0, ge=0, le=1e100)
    """Added to every count."""

    def answer_size(self) -> int:
        return len(as_rows(self.one_of(*_P)[1])) * len(self.include)

    def _measure(self, measure: Measure, *choices: tuple[str, ...]) -> InformationAnswer:
        sides, shape, weights, sum_errors = self._checked(*choices)
        return self._answer(information.measure_rows(measure, *sides), shape, weights, sum_errors)

    def _checked(self, *choices: tuple[str, ...]) -> _Checked:
        """Each choice is the fields that may hold one side."""
        sides = dict([self.one_of(*names) for names in choices])
        (first_name, first), *others = sides.items()
        for name, values in others:
            if values.shape != first.shape:
                detail = (
                    f"has shape {list(values.shape)}, but `{first_name}` has {list(first.shape)}"
                )
                raise InvalidError(f"{detail}; nothing is broadcast", name)
        if self.pseudocount and not any(name.endswith("_counts") for name in sides):
            raise InvalidError("is added to counts, and none were sent", "pseudocount")
        check_class_count(self.classes, first.shape[-1])
        shape = first.shape[:-1] or (1,)
        weights = record_weights(self.weights, shape)
        counted = None if weights is None else weights > 0
        sum_errors = [row_sum_error(sides[name], counted, name) for name in "pq" if name in sides]
        rows = [self._rows(name, values, counted) for name, values in sides.items()]
        return _Checked(rows, shape, weights, sum_errors)

    def _rows(self, name: str, values: Array, counted: Array | None) -> Rows:
        rows = as_rows(values)
        if name.endswith("_logits"):
            check_logit_rows(values, counted, name)
            return Rows(rows, is_logits=True)
        if name.endswith("_counts"):
            if not self.pseudocount:
                is_empty = (row_sums(rows) == 0) & (True if counted is None else counted)
                refuse_row(
                    is_empty, values, "has no counts; a `pseudocount` would give it some", name
                )
            return Rows(rows, pseudocount=self.pseudocount)
        return Rows(rows)


class Entropy(_OfDistributions):
    """**H(p) = −Σ p·log p**: the mean surprise of a draw from p."""

    path = "/v1/information/entropy"
    summary = "Entropy"
    example: ClassVar[dict[str, Any]] = {"p": [[0.5, 0.5], [0.9, 0.1], [1, 0]], "unit": "bits"}

    def run(self) -> InformationAnswer:
        return self._measure(information.entropy, _P)


class _OfPairs(_OfDistributions):
    example: ClassVar[dict[str, Any]] = {"p": [0.9, 0.1], "q": [0.8, 0.2], "unit": "bits"}

    q: Annotated[ProbabilityRows, replace(_Q_FORM, sums_to_one=True)] | None = None
    """The model's distribution, in the shape of p. Send one of `q`, `q_logits` and `q_counts`."""
    q_logits: Annotated[Logits, _Q_FORM] | None = None
    """The model's distribution, as logits."""
    q_counts: Annotated[NonNegative, _Q_FORM] | None = None
    """The model's distribution, as counts."""


class CrossEntropy(_OfPairs):
    """**H(p, q) = −Σ p·log q**: the mean surprise of a model q at draws from p.

    Nothing is clipped: q = 0 where p > 0 gives `"Infinity"`.
    """

    path = "/v1/information/cross-entropy"
    summary = "Cross-entropy"

    def run(self) -> InformationAnswer:
        return self._measure(information.cross_entropy, _P, _Q)


class KlDivergence(_OfPairs):
    """**KL(p‖q) = Σ p·log(p/q)** = H(p, q) − H(p): what it costs to use q when p is true.

    It is never negative, and keeps its digits for nearly equal distributions. For distillation,
    send the teacher as p and the student as `q_logits`: the gradient is **(q − p)/T**.
    """

    path = "/v1/information/kl-divergence"
    summary = "Kullback-Leibler divergence"

    temperature: float = Field(1.0, ge=1e-6, le=1e6)
    """T, which divides both sides' logits, or log-probabilities. Nothing is multiplied by T²."""
    include: tuple[Literal["values", "gradients"], ...] = Field(  # type: ignore[assignment]
        ("values",), strict=False, max_length=2
    )
    """The arrays to return. `gradients` needs `q_logits`."""

    def answer_size(self) -> int:
        rows = as_rows(self.one_of(*_P)[1])
        return len(rows) * ("values" in self.include) + rows.size * ("gradients" in self.include)

    def run(self) -> KlAnswer:
        sides, shape, weights, sum_errors = self._checked(_P, _Q)
        measures = [information.kl_divergence]
        if "gradients" in self.include:
            if self.q_logits is None:
                raise InvalidError(
                    "`gradients` are with respect to `q_logits`; send those", "include"
                )
            measures.append(information.kl_gradients)
        tempered = [side._replace(temperature=self.temperature) for side in sides]
        values, *slopes = information.several_measures(measures, *tempered)
        answer = cast(KlAnswer, self._answer(values, shape, weights, sum_errors))
        if slopes and self.q_logits is not None:
            gradients = to_unit(slopes[0], self.unit)
            gradients /= self.temperature
            if weights is not None:
                weigh(gradients, weights, out=gradients)
            answer["gradients"] = gradients.reshape(self.q_logits.shape)
        return answer


class JsDivergence(_OfPairs):
    """**½·KL(p‖m) + ½·KL(q‖m)**, where m = (p + q)/2.

    It is symmetric and at most log 2. This is the divergence; SciPy's `jensenshannon` is its root.
    """

    path = "/v1/information/js-divergence"
    summary = "Jensen-Shannon divergence"

    def run(self) -> InformationAnswer:
        return self._measure(information.js_divergence, _P, _Q)
