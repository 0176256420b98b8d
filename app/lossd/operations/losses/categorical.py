"""The loss of a prediction among K classes."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from lossd.errors import InvalidError
from lossd.inputs.arrays import (
    Classes,
    Integer,
    Labels,
    LogitRows,
    ProbabilityRows,
)
from lossd.inputs.labels import ClassLabels, categorical_labels, labelled_records
from lossd.inputs.records import (
    Shape,
    as_rows,
    check_class_axis,
    check_class_scores,
    counted_records,
    record_weights,
)
from lossd.inputs.shift import predicted_labels, shifted
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.losses import categorical
from lossd.kernel.losses.scoring import Weighting, score
from lossd.kernel.reduction import NATS_PER, exp_or_infinity
from lossd.operations.losses.base import (
    LossAnswer,
    LossRequest,
    UnitField,
)
from lossd.operations.losses.classification import (
    DEFAULT_EPSILON,
    ClassWeightsField,
    Epsilon,
    Smoothing,
    checked_class_weights,
    class_weighting,
)


class _Targets(NamedTuple):
    """What each row of scores is held to."""

    labels: ClassLabels
    """Its `counted` leaves out the skipped records too."""
    weights: Floats | None
    skipped: int


class CategoricalCrossEntropy(LossRequest):
    """**−Σₖ yₖ·log pₖ**, where p = softmax(z) if logits z are sent.

    Scores have the shape `[..., K]`. `total` is the negative log-likelihood of the labels, and
    `perplexity` is e to the cost in nats.
    """

    path = "/v1/losses/categorical-cross-entropy"
    summary = "Categorical cross-entropy"
    example: ClassVar[dict[str, Any]] = {
        "labels": ["cat", "dog"],
        "classes": ["dog", "cat", "fox"],
        "logits": [[0.5, 2.0, -1.0], [1.2, 1.1, 0.3]],
    }
    score_fields = ("logits", "probabilities")
    has_class_axis = True

    labels: Labels
    """A class index for each record, a name with `classes`, or a row of probabilities."""
    logits: LogitRows | None = None
    """The model's raw scores, `[..., K]`. Send these or `probabilities`."""
    probabilities: ProbabilityRows | None = None
    """Rows within 0.05 of summing to 1; each is divided by its sum. Send these or `logits`."""
    classes: Classes | None = None
    """The class of each column, in order. With it, labels are names, even if they are numbers."""
    ignore_index: Integer | None = None
    """A record with this label is left out of every sum, and its per-record values are 0. The
    default is -100."""
    shift: bool = False
    """Score position t against label t + 1, as a causal model's output needs. `weights` go with
    the labels. The answer's arrays go with the scores, and are 0 at the last position."""
    temperature: float = Field(1.0, gt=0)
    """The logits are divided by this. Derivatives are with respect to those that were sent."""
    class_weights: ClassWeightsField = None
    epsilon: Epsilon = DEFAULT_EPSILON
    label_smoothing: Smoothing = 0.0
    unit: UnitField = "nats"

    def _targets(self, scores: Shape, follow_scores: bool = True) -> _Targets:
        records = scores[:-1] or (1,)
        labelled = labelled_records(self.labels, records, self.skip_unlabelled)
        predicted = predicted_labels(records) if self.shift else None
        kept = labelled if predicted is None else counted_records(labels=labelled, shift=predicted)
        labels = categorical_labels(
            self.labels, scores, self.classes, self.ignore_index, self._counted(kept)
        )
        kept = (
            labels.counted
            if kept is None
            else counted_records(labels=labels.counted, kept=kept.ravel())
        )
        values, weights = labels.values, record_weights(self.weights, records, kept)
        if self.shift and follow_scores and kept is not None and weights is not None:
            values, kept, weights = (shifted(x, records) for x in (values, kept, weights))
        skipped = 0
        if labelled is not None:
            skipped = int(
                np.count_nonzero(~labelled if predicted is None else ~labelled & predicted)
            )
        return _Targets(ClassLabels(values, kept, labels.row_sum_error), weights, skipped)

    def counted(self, field: str) -> Array | None:
        scores = self.one_of(*self.score_fields)[1].shape
        weights = self._targets(scores, follow_scores=field in self.score_fields).weights
        return None if weights is None else (weights > 0).reshape(scores[:-1] or (1,))

    def run(self) -> LossAnswer:
        name, scores = self.one_of(*self.score_fields)
        check_class_axis(scores, name)
        if self.temperature != 1 and name != "logits":
            raise InvalidError("divides `logits`, and none were sent", "temperature")
        (labels, kept, label_sum_error), weights, skipped = self._targets(scores.shape)
        sum_error = check_class_scores(scores, None if weights is None else weights > 0, name)
        weighting, class_weights = Weighting(weights), None
        if self.class_weights is not None:
            class_weights = checked_class_weights(self.class_weights, scores.shape[-1])
            weighting = class_weighting(weights, categorical.label_weights(labels, class_weights))
        loss = categorical.cross_entropy(
            name == "logits", self.epsilon, self.label_smoothing, class_weights
        )
        if self.temperature != 1:
            loss = categorical.at_temperature(loss, self.temperature)
        scored = score(loss, (labels, as_rows(scores)), self.include, weighting, self.unit)

        answer = self._summary(scored, kept)
        if self.skip_unlabelled:
            answer["skipped"] = skipped
        if not self.label_smoothing and class_weights is None:
            answer["likelihood"] = exp_or_infinity(-answer["total"] * NATS_PER[self.unit])
            answer["perplexity"] = exp_or_infinity(answer["cost"] * NATS_PER[self.unit])
        if found := [error for error in (label_sum_error, sum_error) if error is not None]:
            answer["max_row_sum_error"] = max(found)
        return self._with_arrays(answer, scored, kept, scores.shape[:-1] or (1,), scores.shape)
