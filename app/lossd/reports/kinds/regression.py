"""The report on predictions of a number."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from lossd.kernel.blocks import Array, Floats
from lossd.reports.accumulators.base import Sums
from lossd.reports.batch import Batch, Section
from lossd.reports.sections.bias import Bias
from lossd.reports.sections.costs import Costs
from lossd.reports.sections.errors import Errors
from lossd.reports.sections.histogram import Histogram
from lossd.reports.sections.worst import Worst
from lossd.reports.tally import Tally
from lossd.reports.view import Draft, View


@dataclass(frozen=True, kw_only=True)
class RegressionBatch(Batch):
    labels: Floats
    predictions: Mapping[str, Floats]
    """Each model's, with a row for each record: one value, or one for each quantile."""
    are_quantiles: bool

    def particulars(self, model: str, positions: Array) -> Mapping[str, list[Any]]:
        rows = self.predictions[model][positions]
        predictions = rows[:, 0] if rows.shape[1] == 1 else rows
        return {"label": self.labels[positions].tolist(), "prediction": predictions.tolist()}

    def residuals(self) -> Mapping[str, Floats]:
        """None for quantiles, which are meant to miss on one side."""
        return {} if self.are_quantiles else self._residuals

    @cached_property
    @np.errstate(over="ignore")
    def _residuals(self) -> dict[str, Floats]:
        return {name: rows[:, 0] - self.labels for name, rows in self.predictions.items()}


@dataclass
class Coverage(Section):
    covered: dict[str, Sums]
    """For each quantile, the weight of the labels at or below it; and last, of all the labels."""

    @classmethod
    def of(cls, batch: RegressionBatch) -> Self:
        def covered(rows: Floats) -> Sums:
            sums = [batch.records.weighted(batch.labels <= each).sum() for each in rows.T]
            return Sums(np.array([*sums, batch.records.total_weight]))

        models = batch.predictions.items() if batch.are_quantiles else ()
        return cls({name: covered(rows) for name, rows in models})

    def write(self, report: Draft, view: View) -> None:
        for name, sums in self.covered.items():
            report["models"][name]["coverage"] = (sums.values[:-1] / sums.values[-1]).tolist()


@dataclass
class RegressionTally(Tally):
    kind = "regression"

    costs: Costs
    errors: Errors
    bias: Bias
    coverage: Coverage
    worst: Worst
    histogram: Histogram

    def report(self) -> Draft:
        """It names the loss. Only a loss that takes a logarithm has a unit of its own."""
        settings, report = self.options.others, super().report()
        if "unit" not in settings:
            del report["unit"]
        named = {name: settings[name] for name in ("loss", "quantile") if name in settings}
        return named | report
