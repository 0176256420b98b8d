"""Requests for a report on binary, categorical or token predictions."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from app.errors import InvalidError, quote
from app.fields import Fields, Kind
from app.kernel.blocks import Array, Floats
from app.kernel.evaluation import classifier
from app.kernel.evaluation.sample import Sample
from app.kernel.losses import binary, categorical
from app.kernel.losses.scoring import Weighting, score
from app.kernel.losses.terms import Loss
from app.kernel.reduction import NATS_PER, Unit, exp_or_infinity, to_unit
from app.names import Column
from app.schemas.arrays import (
    WHOLE,
    Classes,
    Integer,
    Labels,
    Level,
    Logits,
    LogProbabilities,
    Name,
    NameColumn,
    NonNegative,
    Probabilities,
    ProbabilityRows,
    refuse_first,
)
from app.schemas.evaluations.answers import ModelReport, Report
from app.schemas.evaluations.report import Groups, Reporter
from app.schemas.labels import binary_labels, categorical_labels, check_names
from app.schemas.losses.classification import DEFAULT_EPSILON, Epsilon
from app.schemas.operation import Operation, Schema
from app.schemas.records import (
    Shape,
    as_rows,
    check_class_axis,
    check_class_scores,
    check_per_record,
    check_records,
    record_weights,
)

_PLACEHOLDER = -9999.0
_PLACEHOLDER_DETAIL = (
    "-9999 is the placeholder that OpenAI-style APIs give a token outside their top list, not a "
    "log-probability; get the token's real value, or leave the token out"
)

_ModelName = Annotated[str, Field(max_length=200)]
_MODELS = Field(min_length=1, max_length=32, description="Each model's scores, by its name.")

ModelFigures = tuple[ModelReport, Floats]
"""A model's part of the report, and its losses on the sample."""


class BinaryModel(Schema):
    logits: Logits | None = None
    """The model's raw scores. Send these or `probabilities`."""
    probabilities: Probabilities | None = None
    """The probability of the positive class. Send these or `logits`."""


class CategoricalModel(Schema):
    logits: Logits | None = None
    """The model's raw scores, `[..., K]`. Send these or `probabilities`."""
    probabilities: ProbabilityRows | None = None
    """Rows within 0.05 of summing to 1; each is divided by its sum. Send these or `logits`."""


class TokenModel(Schema):
    log_probabilities: LogProbabilities
    """The natural logarithm of the probability that the model gave each observed token."""


class _Evaluation(Operation):
    score_fields: ClassVar[tuple[str, ...]]

    models: Mapping[str, Any]
    weights: NonNegative | None = None
    """One for each record. Every mean is weighted, and a weight of 0 leaves a record out."""
    groups: NameColumn | None = None
    """Each record's group, such as a segment or a document, for a cost in each."""
    ids: NameColumn | None = None
    """Each record's id, to name the worst records."""
    reference: str | None = None
    """The model that the others are compared with. The default is the first."""
    worst: Annotated[int, Field(ge=0, le=1_000), WHOLE] = 10
    """How many of the worst records to list."""
    max_groups: Annotated[int, Field(ge=1, le=10_000), WHOLE] = 1_000
    """How many groups to report, the largest first."""
    level: Level = 0.95
    """The level of every interval."""
    unit: Unit = "nats"
    """The unit of every cost and loss."""

    @classmethod
    def file_fields(cls) -> Fields:
        fields = {name: kind for name, kind in cls.json_fields().items() if name != "models"}
        return dict.fromkeys(cls.score_fields, Kind.MODELS) | fields

    def _scores(self, name: str) -> tuple[Array, tuple[str, str, str]]:
        """A model's scores, and their path."""
        try:
            field, scores = self.models[name].one_of(*self.score_fields)
        except InvalidError as error:
            raise InvalidError(str(error), "models", name, *error.path) from None
        return scores, ("models", name, field)

    def _reporter(self, records: Shape, counted: Array | None = None) -> Reporter:
        columns: dict[str, Column | None] = {"groups": self.groups, "ids": self.ids}
        for name, column in columns.items():
            if column is not None:
                check_per_record(column.shape, name, records)
                check_names(column, name)
        size = int(np.prod(records))
        sample = Sample(size, record_weights(self.weights, records, counted))
        groups = (
            None if self.groups is None else Groups(self.groups, sample, counted, self.max_groups)
        )
        return Reporter(sample, size, groups, self.ids, self.level, self.worst)

    def _report(self, reporter: Reporter, evaluate: Callable[[str], ModelFigures]) -> Report:
        reference = next(iter(self.models)) if self.reference is None else self.reference
        if reference not in self.models:
            names = ", ".join(map(quote, self.models))
            raise InvalidError(f"{quote(reference)} is not a model; they are {names}", "reference")
        report: Report = {
            "count": reporter.size,
            "unit": self.unit,
            "level": self.level,
            "models": {},
            "comparisons": [],
        }
        # Only the reference's losses are kept, so memory does not grow with the models.
        first, reference_losses = evaluate(reference)
        for name in self.models:
            if name == reference:
                report["models"][name] = first
            else:
                report["models"][name], losses = evaluate(name)
                comparison = reporter.compare(name, losses, reference, reference_losses)
                report["comparisons"].append(comparison)
        if reporter.groups is not None:
            report["groups_omitted"] = reporter.groups.omitted
        return report


class _ClassifierEvaluation(_Evaluation):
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
    models: dict[_ModelName, BinaryModel] = _MODELS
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
    models: dict[_ModelName, CategoricalModel] = _MODELS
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


class EvaluateTokens(_Evaluation):
    """How well does each language model predict a corpus, and is it really better?

    The cost is the mean of **−log p** over the tokens, and `perplexity` is e to that cost. `groups`
    are documents. Tokens of one document are not independent, so the intervals are optimistic.
    """

    path = "/v1/evaluations/tokens"
    summary = "Evaluate language models"
    example: ClassVar[dict[str, Any]] = {
        "models": {
            "fp32": {"log_probabilities": [-4.5, -10.8, -1.2, -6.1, -0.3]},
            "int8": {"log_probabilities": [-4.6, -10.7, -1.4, -6.4, -0.3]},
        },
        "groups": ["a.txt", "a.txt", "a.txt", "b.txt", "b.txt"],
        "bytes": [3, 6, 5, 4, 1],
        "worst": 1,
    }
    score_fields = ("log_probabilities",)

    models: dict[_ModelName, TokenModel] = _MODELS
    bytes: NonNegative | None = None
    """Each token's length in bytes, for `bits_per_byte`."""

    def run(self) -> Report:
        shape = self._scores(next(iter(self.models)))[0].shape
        reporter = self._reporter(shape)
        sample, nats_per_unit = reporter.sample, NATS_PER[self.unit]
        mean_bytes = 0.0
        if self.bytes is not None:
            check_records(self.bytes.shape, shape, "the first model", "bytes")
            mean_bytes = sample.mean(sample.select(np.asarray(self.bytes, np.float64).ravel()))
            if not mean_bytes:
                raise InvalidError("are all 0, so there is no length to divide by", "bytes")

        def evaluate(name: str) -> ModelFigures:
            scores, path = self._scores(name)
            check_records(scores.shape, shape, "the first model", *path)
            refuse_first(scores == _PLACEHOLDER, lambda _: _PLACEHOLDER_DETAIL, *path)
            losses = to_unit(np.abs(sample.select(scores.ravel()), dtype=np.float64), self.unit)
            report = reporter.describe(losses)
            for part in (report, *report.get("groups", {}).values()):
                if "cost" in part:
                    part["perplexity"] = exp_or_infinity(part["cost"] * nats_per_unit)
            if mean_bytes:
                report["bits_per_byte"] = (
                    report["cost"] * nats_per_unit / NATS_PER["bits"] / mean_bytes
                )
            return report, losses

        return self._report(reporter, evaluate)
