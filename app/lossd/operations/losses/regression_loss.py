"""What the losses of a real-valued prediction share, as requests and within a report."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from lossd.errors import InvalidError
from lossd.inputs.arrays import FINITE, Domain, NumericLabels
from lossd.inputs.flaws import Flawed
from lossd.inputs.labels import labelled_records, numeric_labels
from lossd.inputs.names import Column
from lossd.inputs.records import Shape, record_weights
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.losses.scoring import Weighting, score, unweighted
from lossd.kernel.losses.terms import Terms, Wanted
from lossd.operations.losses.base import (
    IncludeWithoutProbabilities,
    LossAnswer,
    LossRequest,
    elementwise_records,
)


class RegressionLoss(LossRequest):
    """A subclass declares its scores and options, and gives its `terms`."""

    score_fields: ClassVar[tuple[str, ...]] = ("predictions",)
    lowest: ClassVar[float] = 0.0
    """No record's loss is below this."""

    labels: NumericLabels
    """The observed values."""
    include: IncludeWithoutProbabilities = ("losses", "gradients")

    def terms(self, labels: Floats, predictions: Floats, /, wanted: Wanted) -> Terms:
        """The formula, for a block of the `operands`. At a kink the gradient is 0."""
        raise NotImplementedError

    def domains(self) -> tuple[Domain, Domain | None]:
        """Where the labels must lie; and the predictions, if their field allows more."""
        return FINITE, None

    def records(self, predictions: Shape, name: str) -> Shape:
        """The shape of the losses."""
        return elementwise_records(self.labels.shape, predictions, name)

    def operands(self, labels: Array, predictions: Array) -> tuple[Array, Array]:
        """The two flat arrays that `terms` takes."""
        return labels.ravel(), predictions.ravel()

    def _checked_operands(
        self, name: str, scores: Array, counted: Array | None
    ) -> tuple[Array, Array]:
        of_labels, of_scores = self.domains()
        labels = numeric_labels(self.labels, counted, of_labels)
        if of_scores is not None:
            scores = of_scores.check(scores, name, counted=counted)
        return self.operands(labels, scores)

    def run(self) -> LossAnswer:
        name, scores = self.one_of(*self.score_fields)
        records = self.records(scores.shape, name)
        kept = labelled_records(self.labels, (self.labels.size,), self.skip_unlabelled)
        weighting = Weighting(record_weights(self.weights, records, kept))
        counted = None if weighting.weights is None else (weighting.weights > 0).reshape(records)
        operands = self._checked_operands(name, scores, counted)
        unit = self.__dict__.get("unit", "nats")
        scored = score(self.terms, operands, self.include, weighting, unit)
        return self._with_arrays(self._summary(scored, kept), scored, kept, records, scores.shape)

    @classmethod
    def option_names(cls) -> list[str]:
        shared = {*RegressionLoss.model_fields, *cls.score_fields}
        return [name for name in cls.model_fields if name not in shared]

    @classmethod
    def record_losses(
        cls,
        labels: Column | Flawed,
        predictions: Array,
        options: Mapping[str, Any],
        counted: Array | None,
        *path: str,
    ) -> Floats:
        """For a report: each label's unweighted loss, from finite predictions at a path."""
        for option in options.keys() - cls.option_names():
            detail = f"is not an option of {cls.path.rpartition('/')[2]}; choose another `loss`"
            raise InvalidError(f"{detail}, or send `{option}` with no value", option)
        name = cls.score_fields[0]
        # The predictions are checked below, where it is known which of them count.
        loss = cls.model_validate({"labels": labels, name: np.ones(1), **options})
        try:
            loss.records(predictions.shape, name)
            operands = loss._checked_operands(name, predictions, counted)
        except InvalidError as error:
            if error.path[0] != name:
                raise
            raise InvalidError(str(error), *path, *error.path[1:]) from None
        losses = unweighted(loss.terms, operands, (), options.get("unit", "nats")).losses
        if losses.size == labels.size:
            return losses
        with np.errstate(over="ignore"):
            return np.asarray(losses.reshape(labels.size, -1).mean(axis=1))
