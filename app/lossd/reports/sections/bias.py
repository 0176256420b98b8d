"""The mean prediction less the mean label, overall and in each group."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from lossd.kernel.blocks import Floats
from lossd.reports.accumulators.base import ScopeSums
from lossd.reports.accumulators.paired import defined
from lossd.reports.batch import Section
from lossd.reports.records import Records
from lossd.reports.view import Draft, View


class HasResiduals(Protocol):
    @property
    def records(self) -> Records: ...

    def residuals(self) -> Mapping[str, Floats]:
        """For each model, each record's prediction less its label."""


@dataclass
class Bias(Section):
    weights: ScopeSums
    residuals: dict[str, ScopeSums]

    @classmethod
    def of(cls, batch: HasResiduals) -> Self:
        sums = batch.records.scope_sums
        residuals = {name: ScopeSums(sums(each)) for name, each in batch.residuals().items()}
        return cls(ScopeSums(sums(None)), residuals)

    @np.errstate(all="ignore")
    def write(self, report: Draft, view: View) -> None:
        for name, sums in self.residuals.items():
            model, biases = report["models"][name], (sums.values / self.weights.values)[view.scopes]
            for part, bias in zip([model, *model.get("groups", {}).values()], biases, strict=True):
                part |= defined(bias=bias)
