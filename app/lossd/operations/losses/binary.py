"""The losses of a yes-or-no prediction."""

from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from lossd.inputs.arrays import (
    Labels,
    Logits,
    Name,
    Probabilities,
)
from lossd.inputs.labels import binary_labels, labelled_records
from lossd.inputs.records import (
    record_weights,
)
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.distribution import nonnegative_product
from lossd.kernel.losses import binary, focal
from lossd.kernel.losses.scoring import Scored, Weighting, score
from lossd.kernel.losses.terms import Loss, Terms, Wanted
from lossd.kernel.reduction import NATS_PER, exp_or_infinity
from lossd.operations.losses.base import (
    IncludeWithoutProbabilities,
    LossAnswer,
    LossRequest,
    UnitField,
    elementwise_records,
)
from lossd.operations.losses.classification import (
    DEFAULT_EPSILON,
    ClassWeightsField,
    Epsilon,
    Smoothing,
    checked_class_weights,
    class_weighting,
)

_Logits = Annotated[
    Logits | None, Field(description="The model's raw scores. Send these or `probabilities`.")
]
_Probabilities = Annotated[
    Probabilities | None,
    Field(description="The probability of the positive class. Send these or `logits`."),
]


class BinaryLoss(LossRequest):
    """A subclass declares its scores and options, and gives its `terms`."""

    score_fields: ClassVar[tuple[str, ...]] = ("logits", "probabilities")

    labels: Labels
    """Numbers in [0, 1], booleans, or any two values with `positive_label`. `[n]`, or `[n, k]`
    for multi-label."""
    positive_label: Name | None = None
    """The label that counts as 1. With it, labels are names, even if they are numbers."""
    class_weights: ClassWeightsField = None

    def terms(self, labels: Floats, scores: Floats, /, wanted: Wanted) -> Terms:
        """The formula, for a block of records."""
        raise NotImplementedError

    def _class_weighted(self, class_weights: Floats) -> Loss:
        return binary.times_label_weights(self.terms, class_weights)

    def run(self) -> LossAnswer:
        name, scores = self.one_of(*self.score_fields)
        records = elementwise_records(self.labels.shape, scores.shape, name)
        kept = labelled_records(self.labels, records, self.skip_unlabelled)
        weights = record_weights(self.weights, records, kept)
        labels = binary_labels(
            self.labels, self.positive_label, counted=self._counted(kept)
        ).ravel()
        loss: Loss = self.terms
        weighting = Weighting(weights)
        if self.class_weights is not None:
            class_weights = checked_class_weights(self.class_weights, 2)
            weighting = class_weighting(weights, binary.label_weights(labels, class_weights))
            loss = self._class_weighted(class_weights)
        unit = self.__dict__.get("unit", "nats")
        scored = score(loss, (labels, scores.ravel()), self.include, weighting, unit)
        return self._with_arrays(self._summary(scored, kept), scored, kept, records, scores.shape)


class BinaryCrossEntropy(BinaryLoss):
    """**−y·log p − (1 − y)·log(1 − p)**, where p = σ(z) if logits z are sent.

    Also called log loss. `total` is the negative log-likelihood of the labels.
    """

    path = "/v1/losses/binary-cross-entropy"
    summary = "Binary cross-entropy"
    example: ClassVar[dict[str, Any]] = {"labels": [1, 0, 1, 1], "logits": [2.2, -1.4, 0, -3]}

    logits: _Logits = None
    probabilities: _Probabilities = None
    epsilon: Epsilon = DEFAULT_EPSILON
    label_smoothing: Smoothing = 0.0
    unit: UnitField = "nats"

    def terms(self, labels: Floats, scores: Floats, /, wanted: Wanted) -> Terms:
        if self.logits is None:
            return binary.cross_entropy_from_probabilities(
                labels, scores, wanted, self.epsilon, self.label_smoothing
            )
        return binary.cross_entropy_from_logits(labels, scores, wanted, self.label_smoothing)

    def _class_weighted(self, class_weights: Floats) -> Loss:
        """Each class's weight goes with its own term, which matters for a soft label."""
        from_logits = self.logits is not None
        return binary.cross_entropy(from_logits, self.epsilon, self.label_smoothing, class_weights)

    def _summary(self, scored: Scored, kept: Array | None) -> LossAnswer:
        answer = super()._summary(scored, kept)
        if not self.label_smoothing and self.class_weights is None:
            answer["likelihood"] = exp_or_infinity(-answer["total"] * NATS_PER[self.unit])
        return answer


class Brier(BinaryLoss):
    """**(p − y)²**, where p = σ(z) if logits z are sent."""

    path = "/v1/losses/brier"
    summary = "Brier score"
    example: ClassVar[dict[str, Any]] = {"labels": [1, 0, 1], "probabilities": [0.9, 0.2, 0.4]}

    logits: _Logits = None
    probabilities: _Probabilities = None

    def terms(self, labels: Floats, scores: Floats, /, wanted: Wanted) -> Terms:
        if self.logits is None:
            return binary.brier_from_probabilities(labels, scores, wanted)
        return binary.brier_from_logits(labels, scores, wanted)


class Focal(BinaryLoss):
    """**(1 − pₜ)^γ** times the cross-entropy, where pₜ = y·p + (1 − y)·(1 − p).

    It is cross-entropy with the easy records turned down. For the paper's α, send
    `class_weights` of `[1 − α, α]`.
    """

    path = "/v1/losses/focal"
    summary = "Focal loss"
    example: ClassVar[dict[str, Any]] = {"labels": [1, 0, 1], "logits": [2.2, -1.4, -3], "gamma": 2}

    logits: _Logits = None
    probabilities: _Probabilities = None
    gamma: float = Field(2.0, ge=0, le=100)
    """How fast easy records fade. 0 gives cross-entropy."""
    epsilon: Epsilon = DEFAULT_EPSILON
    unit: UnitField = "nats"

    def terms(self, labels: Floats, scores: Floats, /, wanted: Wanted) -> Terms:
        if self.logits is None:
            return focal.focal_from_probabilities(labels, scores, wanted, self.gamma, self.epsilon)
        return focal.focal_from_logits(labels, scores, wanted, self.gamma)


class Hinge(BinaryLoss):
    """**y·max(0, 1 − z) + (1 − y)·max(0, 1 + z)**: a support vector machine's loss."""

    path = "/v1/losses/hinge"
    summary = "Hinge loss"
    example: ClassVar[dict[str, Any]] = {"labels": [1, 0, 1], "logits": [2.2, -0.4, -3]}
    score_fields = ("logits",)

    logits: Logits
    """The decision values z, which are above 0 for the positive class."""
    include: IncludeWithoutProbabilities = ("losses", "gradients")

    def terms(self, labels: Floats, logits: Floats, /, wanted: Wanted) -> Terms:
        no = 1.0 - labels
        return Terms(
            nonnegative_product(labels, 1.0 - logits) + nonnegative_product(no, 1.0 + logits),
            no * (logits > -1) - labels * (logits < 1) if "gradients" in wanted else None,
            np.zeros_like(logits) if "hessians" in wanted else None,
        )
