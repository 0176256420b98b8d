"""The request for a report on predictions of a number."""

from typing import Annotated, Any, ClassVar, Literal, NotRequired, cast

import numpy as np
from pydantic import Field

from lossd.errors import InvalidError
from lossd.inputs.arrays import (
    POSITIVE,
    Number,
    NumericLabels,
    Predictions,
    checked_by,
    nested,
)
from lossd.inputs.labels import labelled_records, numeric_labels
from lossd.inputs.roles import Kind, Role
from lossd.kernel.blocks import Array, Floats, widen
from lossd.operations.evaluations.answers import ModelReport, Report
from lossd.operations.evaluations.base import MODELS, Evaluation, ModelName
from lossd.operations.losses import REGRESSION_LOSSES
from lossd.operations.losses.regression import Delta, Power, Quantiles
from lossd.operations.operation import Schema, described
from lossd.reports.kinds.regression import RegressionBatch, RegressionTally


def _check_std(value: Any) -> float | Array:
    """One number stays one, so that it is not mistaken for the column of a shard of one row."""
    std = POSITIVE.validate(value)
    return std.item() if isinstance(value, int | float) else std


_AboveZero = Annotated[float, Field(gt=0)]
Std = Annotated[
    float | Array, Role(Kind.NUMBERS), checked_by(_check_std, _AboveZero | nested(_AboveZero))
]


@described
class RegressionFigures(ModelReport):
    rmse: NotRequired[Number]
    """The root of the mean squared error. This and the next three are not given under `pinball`."""
    mae: NotRequired[Number]
    """The mean absolute error."""
    bias: NotRequired[Number]
    """The mean prediction less the mean label."""
    r2: NotRequired[Number]
    """1 less the mean squared error over the labels' variance. Not if the labels are all equal."""
    coverage: NotRequired[list[float]]
    """Under `pinball`: for each quantile, the share of the labels at or below its prediction."""


@described
class RegressionReport(Report):
    loss: NotRequired[str]
    """The loss whose mean is the cost."""
    quantile: NotRequired[list[float]]
    """Under `pinball`: the quantiles, in the order of `coverage`."""
    models: NotRequired[dict[str, RegressionFigures]]
    """Each model's figures, by name."""


class RegressionModel(Schema):
    predictions: Predictions
    """The model's values, in the shape of `labels`, or `[n, Q]` for several quantiles."""
    std: Std | None = None
    """This model's own `std`."""


class EvaluateRegression(Evaluation):
    """How near is each model to the labels, where does it miss, and is it really better?

    The cost is the mean of any regression loss, by default **(ŷ − y)²**. Beside it come its
    interval, RMSE, MAE, bias, R², the worst records, groups and a verdict on each model against
    the reference.
    """

    path = "/v1/evaluations/regression"
    summary = "Evaluate regression models"
    example: ClassVar[dict[str, Any]] = {
        "labels": [210, 340, 180, 520, 275, 410],
        "models": {
            "old": {"predictions": [250, 300, 220, 430, 290, 360]},
            "new": {"predictions": [215, 330, 195, 490, 270, 400]},
        },
        "loss": "absolute-error",
        "worst": 2,
    }
    score_fields = ("predictions",)

    labels: NumericLabels
    """The observed values."""
    models: dict[ModelName, RegressionModel] = MODELS
    loss: Literal[tuple(REGRESSION_LOSSES)] = "squared-error"  # type: ignore[valid-type]
    """The loss to compare the models by. For `poisson-nll`, the predictions are the rates."""
    delta: Delta | None = None
    """For `huber`: where it turns from quadratic to linear. The default is 1."""
    quantile: Quantiles | None = None
    """For `pinball`: the quantile, 0.5 by default, or a list, whose losses are averaged."""
    power: Power | None = None
    """For `tweedie-deviance`: 0, or 1 and above. The default is 1.5."""
    std: Std | None = None
    """For `gaussian-nll` and `gaussian-crps`: one number, 1 by default, or one for each record.
    With a table, it may be a column for each model, in their order."""
    skip_unlabelled: bool = False
    """Leave out the records whose label is empty, and count them in `skipped`."""

    def run(self) -> RegressionReport:
        return cast(RegressionReport, self._finished(self.tally()))

    def counted(self, field: str) -> Array | None:
        return self._with_weight(self._labelled())

    def tally(self) -> RegressionTally:
        labelled, counted = self._labelled(), self.counted("labels")
        records = self._records(self.labels.shape, labelled)
        labels = numeric_labels(self.labels, counted)
        losses = {name: records.select(self._losses(name, labels, counted)) for name in self.models}
        batch = RegressionBatch(
            options=self._options(**self._settings()),
            records=records,
            losses=losses,
            skipped=0 if labelled is None else records.count_of(~labelled),
            has_negative_losses=REGRESSION_LOSSES[self.loss].lowest < 0,
            labels=widen(records.select(labels.ravel())),
            predictions={
                name: widen(records.select(model.predictions.reshape(labels.size, -1)))
                for name, model in self.models.items()
            },
            are_quantiles=self.loss == "pinball",
        )
        return RegressionTally.of(batch)

    def _labelled(self) -> Array | None:
        return labelled_records(self.labels, self.labels.shape, self.skip_unlabelled)

    def _losses(self, name: str, labels: Array, counted: Array | None) -> Floats:
        predictions, path = self._scores(name)
        sent = {
            "delta": self.delta,
            "quantile": self.quantile,
            "power": self.power,
            "std": self._std(name),
            "unit": None if self.unit == "nats" else self.unit,
        }
        options = {option: value for option, value in sent.items() if value is not None}
        loss = REGRESSION_LOSSES[self.loss]
        try:
            return loss.record_losses(labels, predictions, options, counted, *path)
        except InvalidError as error:
            if error.path[:1] != ("std",) or self.models[name].std is None:
                raise
            raise InvalidError(str(error), "models", name, *error.path) from None

    def _std(self, name: str) -> float | Array | None:
        if (own := self.models[name].std) is not None:
            return own
        if isinstance(self.std, np.ndarray) and self.std.shape == (
            *self.labels.shape,
            len(self.models),
        ):
            return self.std[..., [*self.models].index(name)]
        return self.std

    def _settings(self) -> dict[str, Any]:
        """The loss and its options, with defaults filled in, for shards to agree on."""
        loss = REGRESSION_LOSSES[self.loss]
        settings: dict[str, Any] = {"loss": self.loss, "skip_unlabelled": self.skip_unlabelled}
        for option in loss.option_names():
            sent = getattr(self, option)
            settings[option] = loss.model_fields[option].default if sent is None else sent
        if "quantile" in settings:
            settings["quantile"] = (
                [0.5] if self.quantile is None else self.quantile.ravel().tolist()
            )
        if "std" in settings:
            stds = map(self._std, self.models)
            settings["std"] = ["by record" if isinstance(x, np.ndarray) else x or 1.0 for x in stds]
        return settings
