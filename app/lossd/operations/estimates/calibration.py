"""The request for the scaling that calibrates a classifier."""

from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal, NotRequired

import numpy as np
from pydantic import Field
lazy from scipy.special import expit

from lossd.errors import InvalidError
from lossd.inputs.arrays import (
    SCORES,
    Classes,
    Integer,
    Labels,
    Logits,
    Name,
    Number,
    NumberArray,
    Probabilities,
)
from lossd.inputs.labels import ClassLabels, binary_labels, categorical_labels
from lossd.inputs.records import (
    Shape,
    as_rows,
    check_class_scores,
    check_records,
    counted_records,
    same_records,
)
from lossd.inputs.shift import predicted_labels, shifted
from lossd.kernel.blocks import Array, Floats, blockwise, widen
from lossd.kernel.estimates.fit import NoFitError
from lossd.kernel.estimates.intervals import normal_critical_value, wald_intervals
from lossd.kernel.estimates.platt import fit_platt, logits_of
from lossd.kernel.estimates.temperature import ClassScores, fit_temperature
from lossd.kernel.estimates.weights import Weights
from lossd.kernel.losses import binary, categorical
from lossd.kernel.losses.terms import Loss
from lossd.kernel.reduction import exp_or_infinity, weighted_mean
from lossd.operations.estimates.base import Interval, ModelAnswer, ModelEstimate
from lossd.operations.estimates.obstacles import explain_calibration
from lossd.operations.losses.classification import DEFAULT_EPSILON
from lossd.operations.operation import described


@described
class CalibrationAnswer(ModelAnswer):
    slope: NotRequired[float]
    """For one score a record: what to multiply the logit by. Under 1, it was too confident."""
    slope_standard_error: NotRequired[Number]
    """From the curvature at the fit; with unequal `weights`, the sandwich's."""
    slope_interval: NotRequired[Interval]
    """The normal confidence interval."""
    intercept: NotRequired[float]
    """For one score a record: what to add to the logit then."""
    intercept_standard_error: NotRequired[Number]
    """As for the slope."""
    intercept_interval: NotRequired[Interval]
    """As for the slope."""
    temperature: NotRequired[float]
    """For rows of classes: what to divide the logits by. Over 1, they were too confident."""
    temperature_standard_error: NotRequired[Number]
    """As for the slope."""
    temperature_interval: NotRequired[Interval]
    """The confidence interval, which is normal in log T."""
    cost_before: Number
    """The mean cross-entropy of the scores as they were sent, in nats."""
    cost_after: Number
    """The same, of the scaled scores."""
    clipped: NotRequired[int]
    """With `probabilities`: the records whose label was given less than `epsilon`."""
    probabilities: NotRequired[NumberArray]
    """The calibrated probabilities, in the scores' shape. An ignored record's are 0."""


class Calibration(ModelEstimate):
    """The scaling of a classifier's logits z that makes the labels likeliest.

    One score a record, `[n]`, gets Platt scaling: **σ(slope·z + intercept)**. Rows of classes,
    `[..., K]`, get temperature scaling: **softmax(z/T)**. Fit on records that the model was not
    trained on.
    """

    path = "/v1/estimates/calibration"
    summary = "Platt and temperature scaling"
    example: ClassVar[dict[str, Any]] = {
        "labels": [1, 0, 1, 1, 0, 0],
        "logits": [6, -5, 3, -2, 4, -7],
    }

    labels: Labels
    """As the binary cross-entropy takes them, or for rows of classes, the categorical."""
    logits: Logits | None = None
    """The model's raw scores, `[n]` or `[..., K]`. Send these or `probabilities`."""
    probabilities: Annotated[Probabilities, replace(SCORES, sums_to_one=True)] | None = None
    """Of the positive class, `[n]`, or of every class, `[..., K]`. Send these or `logits`."""
    positive_label: Name | None = None
    """For one score a record: the label that counts as 1."""
    classes: Classes | None = None
    """For rows of classes: the class of each column, in order. With it, labels are names."""
    ignore_index: Integer | None = None
    """For rows of classes: a record with this label is left out. The default is -100."""
    shift: bool = False
    """For rows of classes: fit the scores at t to label t + 1, as a causal model's output needs.
    `weights` go with the labels, and the answer's `probabilities` with the scores."""
    epsilon: float = Field(DEFAULT_EPSILON, ge=0, le=0.5)
    """If any label was given a probability under this, every probability is raised to it."""
    include: tuple[Literal["probabilities"], ...] = Field((), strict=False, max_length=1)
    """`["probabilities"]` adds the calibrated ones."""

    def answer_size(self) -> int:
        size: int = self.one_of("logits", "probabilities")[1].size
        return size * len(self.include)

    def estimated_seconds(self) -> float:
        return 1e-7 * sum(x.size for x in (self.logits, self.probabilities) if x is not None)

    def _shape(self) -> Shape:
        shape: Shape = self.one_of("logits", "probabilities")[1].shape
        return shape

    def _is_binary(self) -> bool:
        return same_records(self._shape(), self._shape()[:1])

    def _records(self) -> Shape:
        return self._shape()[:-1] or self._shape()

    def _predicted(self) -> Array | None:
        return predicted_labels(self._records()) if self.shift else None

    def _class_labels(self) -> ClassLabels:
        """Their `counted` leaves out the records that are skipped, as well as those ignored."""
        counted = super().counted("labels")
        labels = categorical_labels(
            self.labels, self._shape(), self.classes, self.ignore_index, counted
        )
        if (labelled := self._labelled()) is None:
            return labels
        kept = labelled.ravel()
        return labels._replace(counted=kept if labels.counted is None else kept & labels.counted)

    def _at_scores(self, values: Any) -> Any:
        """What goes with each label, moved to the position of the scores that predict it."""
        return shifted(values, self._records()) if self.shift and values is not None else values

    def counted(self, field: str) -> Array | None:
        if self._is_binary() or (kept := self._class_labels().counted) is None:
            return super().counted(field)
        kept = kept.reshape(self._records())
        flags = counted_records(weights=self.weights, frequencies=self.frequencies, labels=kept)
        return self._at_scores(flags) if field in ("logits", "probabilities") else flags

    def run(self) -> CalibrationAnswer:
        name, scores = self.one_of("logits", "probabilities")
        is_binary = self._is_binary()
        for option in ("classes", "ignore_index", "shift") if is_binary else ("positive_label",):
            if getattr(self, option) is not type(self).model_fields[option].default:
                kind = "rows of classes" if is_binary else "one score a record"
                detail = f"goes with {kind}, but `{name}` has shape {list(scores.shape)}"
                raise InvalidError(detail, option)
        try:
            answer = self._platt(name, scores) if is_binary else self._temperature(name, scores)
        except NoFitError as error:
            raise explain_calibration(error, name, self._records()) from None
        self._add_skipped(answer)
        return answer

    def _platt(self, name: str, scores: Array) -> CalibrationAnswer:
        check_records(scores.shape, self.labels.shape, "`labels`", name)
        counted, labelled = self.counted("labels"), self._labelled()
        labels = binary_labels(self.labels, self.positive_label, counted=counted).ravel()
        weights = self._weights(labelled)
        clipped = self._clipped(binary.cross_entropy(False, self.epsilon), labels, weights)
        if name == "logits":
            logits = widen(scores.ravel())
        else:
            logits = logits_of(scores.ravel(), self.epsilon if clipped else 0.0)
        fit = fit_platt(logits, labels, weights)
        assert fit.standard_errors is not None
        intercept, slope = fit.parameters.tolist()
        intervals = wald_intervals(fit.parameters, fit.standard_errors, self.level).tolist()
        losses = blockwise(lambda y, z: binary.cross_entropy_from_logits(y, z, ()), labels, logits)
        before = weighted_mean(losses[0], weights.combined)
        answer: CalibrationAnswer = {
            "count": self._count(labelled),
            "slope": slope,
            "slope_standard_error": fit.standard_errors.item(1),
            "slope_interval": tuple(intervals[1]),
            "intercept": intercept,
            "intercept_standard_error": fit.standard_errors.item(0),
            "intercept_interval": tuple(intervals[0]),
            "cost_before": before.mean,
            "cost_after": -fit.log_likelihood / before.total_weight,
        }
        if clipped is not None:
            answer["clipped"] = clipped
        if self.include:
            answer["probabilities"] = _sigmoid(logits, slope, intercept).reshape(scores.shape)
        return answer

    def _temperature(self, name: str, scores: Array) -> CalibrationAnswer:
        labels = self._class_labels()
        weights = Weights(*map(self._at_scores, self._weights(labels.counted)))
        labels = labels._replace(
            values=self._at_scores(labels.values), counted=self._at_scores(labels.counted)
        )
        check_class_scores(scores, None if weights.combined is None else weights.combined > 0, name)
        loss = categorical.cross_entropy(False, self.epsilon)
        clipped = self._clipped(loss, labels.values, weights)
        floor = None if clipped is None else self.epsilon if clipped else 0.0
        rows = ClassScores(as_rows(scores), floor)
        fit = fit_temperature(rows, labels.values, weights)
        factor = exp_or_infinity(normal_critical_value(self.level) * fit.log_standard_error)
        answer: CalibrationAnswer = {
            "count": self._count(labels.counted),
            "temperature": fit.temperature,
            "temperature_standard_error": fit.temperature * fit.log_standard_error,
            "temperature_interval": (fit.temperature / factor, fit.temperature * factor),
            "cost_before": fit.cost_before,
            "cost_after": fit.cost_after,
        }
        if clipped is not None:
            answer["clipped"] = clipped
        if self.include:
            probabilities = rows.softmax(fit.temperature)
            if labels.counted is not None:
                probabilities[~labels.counted] = 0.0
            answer["probabilities"] = probabilities.reshape(scores.shape)
        return answer

    def _clipped(self, loss: Loss, labels: Array, weights: Weights) -> int | None:
        """How many counted records the cross-entropy would clip. None for logits."""
        if self.probabilities is None:
            return None
        rows: Array = self.probabilities.reshape(len(labels), -1)
        rows = rows[:, 0] if rows.shape[1] == 1 else rows
        is_clipped = blockwise(lambda y, p: [loss(y, p, ()).clipped], labels, rows)[0]
        if weights.combined is not None:
            is_clipped &= weights.combined > 0
        return int(np.count_nonzero(is_clipped))


def _sigmoid(logits: Floats, slope: float, intercept: float) -> Floats:
    probabilities: Floats = blockwise(lambda z: [expit(slope * z + intercept)], logits)[0]
    return probabilities
