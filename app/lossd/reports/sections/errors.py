"""How far a regression's predictions are from its labels, whatever the loss."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from lossd.kernel.blocks import Floats
from lossd.kernel.evaluation.partition import Partition
from lossd.reports.accumulators.base import Accumulator, Average
from lossd.reports.accumulators.paired import defined
from lossd.reports.batch import Section
from lossd.reports.sections.bias import HasResiduals
from lossd.reports.view import Draft, View

# Between these, the squares that matter neither overflow nor underflow.
_LEAST_SAFE, _LARGEST_SAFE = 1e-100, 1e100


class HasLabels(HasResiduals, Protocol):
    @property
    def labels(self) -> Floats: ...


@np.errstate(all="ignore")
def _root_mean_square(values: Floats, weights: Floats | None) -> float:
    if not values.size:
        return 0.0
    total = values @ values if weights is None else (values * weights) @ values
    root = math.sqrt(total / (values.size if weights is None else weights.sum()))
    if _LEAST_SAFE < root < _LARGEST_SAFE:
        return root
    size = float(np.abs(values).max())
    if not 0 < size < math.inf:
        return size
    return size * math.sqrt(Average.of(np.square(values / size), weights).mean)


@dataclass
class RootMeanSquare(Accumulator):
    value: float
    weight: float

    def merge(self, later: Self, scopes: Partition) -> None:
        if later.weight:
            weights = np.array([self.weight, later.weight])
            self.value = _root_mean_square(np.array([self.value, later.value]), weights)
            self.weight += later.weight


@dataclass
class Spread(Accumulator):
    """A standard deviation. The mean is held as one of the values and an offset from it, so
    that it keeps its digits where the values are large and close together."""

    origin: float
    offset: Average
    deviation: float

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, values: Floats, weights: Floats | None) -> Self:
        origin = values.item(0) if values.size else 0.0
        gaps = values - origin
        offset = Average.of(gaps, weights)
        gaps -= offset.mean
        return cls(origin, offset, _root_mean_square(gaps, weights))

    def merge(self, later: Self, scopes: Partition) -> None:
        if not self.offset.weight:
            self.origin = later.origin
        if later.offset.weight:
            later.offset.mean += later.origin - self.origin
            parts = [
                (each.offset.mean, each.deviation, each.offset.weight) for each in (self, later)
            ]
            self.offset.merge(later.offset, scopes)
            about_mean = [math.hypot(mean - self.offset.mean, own) for mean, own, _ in parts]
            self.deviation = _root_mean_square(np.array(about_mean), np.array(parts)[:, 2])


@dataclass
class Errors(Section):
    labels: Spread
    rmse: dict[str, RootMeanSquare]
    mae: dict[str, Average]

    @classmethod
    def of(cls, batch: HasLabels) -> Self:
        weights, total = batch.records.weights, batch.records.total_weight
        residuals: Mapping[str, Floats] = batch.residuals()
        return cls(
            Spread.of(batch.labels, weights),
            {x: RootMeanSquare(_root_mean_square(r, weights), total) for x, r in residuals.items()},
            {name: Average.of(np.abs(each), weights) for name, each in residuals.items()},
        )

    def write(self, report: Draft, view: View) -> None:
        for name, rmse in self.rmse.items():
            share = rmse.value / self.labels.deviation if self.labels.deviation else math.nan
            figures = defined(rmse=rmse.value, mae=self.mae[name].mean, r2=1 - share * share)
            report["models"][name] |= figures
