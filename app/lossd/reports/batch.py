"""What the sections of a report are made from: one batch of checked, scored records."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from lossd.inputs.names import Column, Names, name_of, names_in
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.evaluation.partition import Partition
from lossd.reports.accumulators.base import Accumulator, Average
from lossd.reports.accumulators.paired import ROUNDING, relative_rounding
from lossd.reports.keys import shortened
from lossd.reports.records import Records
from lossd.reports.view import Draft, Options, View

_LOSS_OF_LEAST_COMPLEMENT = 37.0


@dataclass(frozen=True, kw_only=True)
class Batch:
    """An `Array` has a value for each of `records`. A `Column` is as it was sent."""

    options: Options
    records: Records
    losses: Mapping[str, Floats]
    """Each model's, unweighted and in the report's unit."""
    skipped: int = 0
    """The records that were left out for having no label."""
    has_negative_losses: bool = False

    def particulars(self, model: str, positions: Array) -> Mapping[str, list[Any]]:
        """What else to say of some of a model's records, such as each one's `label`."""
        return {}

    def rounding(self, losses: Floats) -> Floats:
        """How far rounding alone can move these losses."""
        return relative_rounding(losses)

    def outcomes(self) -> Floats | None:
        """Binary labels. Where they are all one class, no model is shown to be better."""
        return None


@dataclass
class Section(Accumulator):
    """A part of a report: made `of` a batch, merged with later ones, and then written."""

    @classmethod
    def of(cls, batch: Any) -> Self:
        raise NotImplementedError

    def write(self, report: Draft, view: View) -> None:
        """Add its figures to the report, which has those of the sections before it."""
        raise NotImplementedError


class Clipping(NamedTuple):
    clipped: float
    unclipped_cost: Average


class Forecast(NamedTuple):
    """A classifier's output for each record. With soft labels, outcomes are expectations."""

    is_logits: bool
    predicted: Floats
    """The probability whose calibration is judged: the positive class's, or the top label's."""
    observed: Floats
    """Whether the event of that probability happened."""
    is_right: Array
    squared_errors: Floats
    clipping: Clipping
    scores: Array
    """With two classes, what ranks the records. Otherwise it is empty."""
    top_classes: Array | None = None
    row_sum_error: float | None = None


@dataclass(frozen=True, kw_only=True)
class ClassifierBatch(Batch):
    forecasts: Mapping[str, Forecast]
    class_weights: Floats
    """How much of the whole weight each class has."""
    classes: Partition
    """The records by their class; or for multi-label data, by which label they are."""
    positives: Floats | None
    """With two classes, how far each record is of the second."""
    bins: int
    is_binned_by_mass: bool

    def rounding(self, losses: Floats) -> Floats:
        if all(forecast.is_logits for forecast in self.forecasts.values()):
            return relative_rounding(losses)
        # A probability near 1 holds its complement only to 2⁻⁵³, whatever the size of that.
        nats = np.minimum(losses * self.options.nats_per_unit, _LOSS_OF_LEAST_COMPLEMENT)
        return relative_rounding(losses) + ROUNDING + 2.0**-51 * np.exp(nats)


def as_sent(column: Column) -> list[str | float]:
    """Text stays text, and a number a number if JSON readers can hold it."""
    if isinstance(column, Names):
        return [*map(shortened, names_in(column))]
    return [*map(_as_json, column.tolist())]


def _as_json(value: float) -> str | float:
    if isinstance(value, bool):
        return value
    if abs(value) >= 2**53:
        return shortened(name_of(value))
    return int(value) if value == int(value) else value
