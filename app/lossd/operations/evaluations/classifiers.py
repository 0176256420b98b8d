"""Requests for a report on binary or categorical predictions."""

from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from lossd.inputs.arrays import (
    WHOLE,
    Classes,
    Integer,
    Labels,
    LogitRows,
    Logits,
    Name,
    Probabilities,
    ProbabilityRows,
)
from lossd.inputs.labels import binary_labels, categorical_labels
from lossd.inputs.records import (
    as_rows,
    check_class_axis,
    check_class_scores,
    check_records,
)
from lossd.kernel.blocks import Array
from lossd.kernel.evaluation import classifier
from lossd.kernel.losses import binary, categorical
from lossd.kernel.losses.scoring import Weighting, score
from lossd.kernel.losses.terms import Loss
from lossd.kernel.reduction import NATS_PER
from lossd.operations.evaluations.answers import Report
from lossd.operations.evaluations.base import MODELS, Evaluation, ModelFigures, ModelName
from lossd.operations.evaluations.report import Reporter
from lossd.operations.losses.classification import DEFAULT_EPSILON, Epsilon
from lossd.operations.operation import Schema


class BinaryModel(Schema):
    logits: Logits | None = None
    """The model's raw scores. Send these or `probabilities`."""
    probabilities: Probabilities | None = None
    """The probability of the positive class. Send these or `logits`."""


class CategoricalModel(Schema):
    logits: LogitRows | None = None
    """The model's raw scores, `[..., K]`. Send these or `probabilities`."""
    probabilities: ProbabilityRows | None = None
    """Rows within 0.05 of summing to 1; each is divided by its sum. Send these or `logits`."""


class _ClassifierEvaluation(Evaluation):
    score_fields = ("logits", "probabilities")

    bins: Annotated[int, Field(ge=1, le=1_000), WHOLE] = 10
    """The number of calibration bins, of equal width."""
    epsilon: Epsilon = DEFAULT_EPSILON

    def _figures(
        self, reporter: Reporter, loss: Loss, labels: Array, scores: Array
    ) -> ModelFigures:
        sample = reporter.sample
        scored = score(
            loss,
            (labels, scores),
            (),
            Weighting(None if sample.is_even else sample.all_shares),
            self.unit,
        )
        losses = sample.select(scored.terms.losses)
        report = reporter.describe(losses)
        report["clipped"] = scored.clipped
        if scored.unclipped_cost is not None:
            report["unclipped_cost"] = scored.unclipped_cost
        return report, losses


class EvaluateBinary(_ClassifierEvaluation):
    """How good is each yes-or-no model, where does it fail, and is it really better?

    The cost is the mean of **−y·log p − (1 − y)·log(1 − p)**. Beside it come its interval, the
    baseline, Brier, accuracy, AUC, calibration, the worst records, groups and paired comparisons.
    """

    path = "/v1/evaluations/binary"
    summary = "Evaluate binary classifiers"
    example: ClassVar[dict[str, Any]] = {
        "labels": [1, 0, 1, 1, 0, 0],
        "models": {
            "old": {"probabilities": [0.6, 0.4, 0.5, 0.7, 0.2, 0.6]},
            "new": {"logits": [2.2, -1.4, 0.3, 1.1, -2.5, -0.2]},
        },
        "groups": ["web", "web", "web", "app", "app", "app"],
        "worst": 2,
    }

    labels: Labels
    """Numbers in [0, 1], booleans, or any two values with `positive_label`."""
    models: dict[ModelName, BinaryModel] = MODELS
    positive_label: Name | None = None
    """The label that counts as 1. With it, labels are names, even if they are numbers."""

    def run(self) -> Report:
        shape = self.labels.shape
        labels = np.asarray(binary_labels(self.labels, self.positive_label), np.float64).ravel()
        reporter = self._reporter(shape)
        sample = reporter.sample
        sampled = sample.select(labels)

        def evaluate(name: str) -> ModelFigures:
            scores, path = self._scores(name)
            check_records(scores.shape, shape, "`labels`", *path)
            scores, is_logits = scores.ravel(), path[-1] == "logits"
            loss = binary.cross_entropy(is_logits, self.epsilon)
            report, losses = self._figures(reporter, loss, labels, scores)
            verdicts = classifier.binary_verdicts(labels, scores, is_logits)
            reporter.add_verdicts(report, verdicts, self.bins)
            auc = classifier.area_under_roc(sampled, sample.select(scores), sample.shares)
            if auc is not None:
                report["auc"] = auc
            return report, losses

        report = self._report(reporter, evaluate)
        baseline = classifier.binary_baseline(sampled, sample.shares)
        report["baseline_cost"] = baseline / NATS_PER[self.unit]
        return report


class EvaluateCategorical(_ClassifierEvaluation):
    """How good is each K-class model, where does it fail, and is it really better?

    The cost is the mean of **−Σₖ yₖ·log pₖ**. Beside it come its interval, the baseline, Brier,
    accuracy, the top label's calibration, the worst records, groups and paired comparisons.
    """

    path = "/v1/evaluations/categorical"
    summary = "Evaluate multi-class classifiers"
    example: ClassVar[dict[str, Any]] = {
        "labels": ["cat", "dog", "fox"],
        "classes": ["dog", "cat", "fox"],
        "models": {
            "old": {"probabilities": [[0.3, 0.5, 0.2], [0.4, 0.5, 0.1], [0.2, 0.2, 0.6]]},
            "new": {"logits": [[0.5, 2.0, -1.0], [1.2, 0.1, 0.3], [-1.0, 0.2, 2.4]]},
        },
        "worst": 1,
    }

    labels: Labels
    """A class index for each record, a name with `classes`, or a row of probabilities."""
    models: dict[ModelName, CategoricalModel] = MODELS
    classes: Classes | None = None
    """The class of each column, in order. With it, labels are names, even if they are numbers."""
    ignore_index: Integer | None = None
    """A record with this label is left out. The default is -100."""

    def run(self) -> Report:
        first, first_path = self._scores(next(iter(self.models)))
        check_class_axis(first, *first_path)
        labels = categorical_labels(self.labels, first.shape, self.classes, self.ignore_index)
        reporter = self._reporter(first.shape[:-1] or (1,), labels.counted)

        def evaluate(name: str) -> ModelFigures:
            scores, path = self._scores(name)
            check_records(scores.shape, first.shape, "the first model", *path)
            sum_error = check_class_scores(scores.reshape(first.shape), labels.counted, *path)
            rows, is_logits = as_rows(scores.reshape(first.shape)), path[-1] == "logits"
            loss = categorical.cross_entropy(is_logits, self.epsilon)
            report, losses = self._figures(reporter, loss, labels.values, rows)
            verdicts = classifier.categorical_verdicts(labels.values, rows, is_logits)
            reporter.add_verdicts(report, verdicts, self.bins)
            if sum_error is not None:
                report["max_row_sum_error"] = sum_error
            return report, losses

        report = self._report(reporter, evaluate)
        sample = reporter.sample
        baseline = classifier.categorical_baseline(sample.select(labels.values), sample.shares)
        report["baseline_cost"] = baseline / NATS_PER[self.unit]
        if labels.counted is not None:
            report["count"] = int(np.count_nonzero(labels.counted))
        return report
