"""The report on language models' tokens."""

from dataclasses import dataclass
from typing import Self

from lossd.errors import InvalidError
from lossd.kernel.blocks import Floats
from lossd.kernel.reduction import NATS_PER, exp_or_infinity
from lossd.reports.accumulators.base import Average
from lossd.reports.batch import Batch, Section
from lossd.reports.sections.costs import Costs
from lossd.reports.sections.histogram import Histogram
from lossd.reports.sections.worst import Worst
from lossd.reports.tally import Tally
from lossd.reports.view import Draft, View


@dataclass(frozen=True, kw_only=True)
class TokensBatch(Batch):
    lengths: Floats | None
    """In bytes."""


@dataclass
class Perplexity(Section):
    length: Average | None

    @classmethod
    def of(cls, batch: TokensBatch) -> Self:
        lengths = batch.lengths
        return cls(None if lengths is None else Average.of(lengths, batch.records.weights))

    def write(self, report: Draft, view: View) -> None:
        nats = view.options.nats_per_unit
        if self.length and not self.length.mean:
            raise InvalidError("are all 0, so there is no length to divide by", "bytes")
        for model in report["models"].values():
            model["clipped"] = 0
            for part in (model, *model.get("groups", {}).values()):
                if "cost" in part:
                    part["perplexity"] = exp_or_infinity(part["cost"] * nats)
            if self.length:
                model["bits_per_byte"] = model["cost"] * nats / NATS_PER["bits"] / self.length.mean


@dataclass
class TokensTally(Tally):
    kind = "tokens"

    costs: Costs
    perplexity: Perplexity
    worst: Worst
    histogram: Histogram
