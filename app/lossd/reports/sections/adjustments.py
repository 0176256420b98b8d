"""What was done to a classifier's probabilities before they were scored: floors and row sums."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lossd.reports.accumulators.base import Average, Maximum, Sums
from lossd.reports.batch import ClassifierBatch, Section
from lossd.reports.view import Draft, View


@dataclass
class Adjustments(Section):
    clipped: dict[str, Sums]
    unclipped: dict[str, Average]
    row_sum_errors: dict[str, Maximum]

    @classmethod
    def of(cls, batch: ClassifierBatch) -> Self:
        forecasts = batch.forecasts.items()
        return cls(
            {name: Sums(np.array([each.clipping.clipped])) for name, each in forecasts},
            {name: each.clipping.unclipped_cost for name, each in forecasts},
            {n: Maximum(x.row_sum_error) for n, x in forecasts if x.row_sum_error is not None},
        )

    def write(self, report: Draft, view: View) -> None:
        for name, model in report["models"].items():
            model["clipped"] = round(self.clipped[name].values.item())
            if model["clipped"]:
                model["unclipped_cost"] = self.unclipped[name].mean
            if name in self.row_sum_errors:
                model["max_row_sum_error"] = self.row_sum_errors[name].value
