"""Each model's cost with its error, overall and by group, and its verdict against the reference."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from lossd.reports.accumulators.base import ScopeMaxima
from lossd.reports.accumulators.paired import PairedMeans, defined, interval
from lossd.reports.batch import Batch, Section
from lossd.reports.view import Draft, View


@dataclass
class Costs(Section):
    losses: PairedMeans
    can_be_negative: bool
    classes_seen: ScopeMaxima | None
    """For binary labels: the scopes that hold a negative, and those that hold a positive."""

    @classmethod
    def of(cls, batch: Batch) -> Self:
        records, labels, seen = batch.records, batch.outcomes(), None
        if labels is not None:
            has_negative = records.scope_flags(lambda rows: labels[rows] < 1)
            has_positive = records.scope_flags(lambda rows: labels[rows] > 0)
            seen = ScopeMaxima(np.stack([has_negative, has_positive]))
        losses = PairedMeans.of(records, batch.losses, batch.options.reference, batch.rounding)
        return cls(losses, batch.has_negative_losses, seen)

    def write(self, report: Draft, view: View) -> None:
        seen, least = self.classes_seen, -math.inf if self.can_be_negative else 0.0
        is_one_class = None if seen is None else seen.values[:, view.scopes].min(axis=0) == 0
        findings = self.losses.findings(view, is_one_class)
        report["clusters"], report["margin"] = findings.clusters, findings.margin
        report["comparisons"] = findings.comparisons
        for name, model in report["models"].items():
            costs, errors, lows, highs, _ = (each.tolist() for each in findings.estimates[name])
            model |= defined(cost=costs[0], standard_error=errors[0])
            model |= interval(lows[0], highs[0], least)
            if view.groups is not None:
                by_group = zip(view.group_counts, costs[1:], lows[1:], highs[1:], strict=True)
                model["groups"] = {
                    group: {"count": count, **defined(cost=cost), **interval(low, high, least)}
                    for group, (count, cost, low, high) in zip(view.groups, by_group, strict=True)
                }
