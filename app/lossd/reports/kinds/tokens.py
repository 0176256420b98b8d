"""The report on language models' tokens."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from lossd.errors import InvalidError
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.evaluation.partition import Partition
from lossd.kernel.reduction import NATS_PER, exp_or_infinity
from lossd.reports.accumulators.base import Average
from lossd.reports.batch import Section, as_sent
from lossd.reports.sections.costs import Costs
from lossd.reports.sections.divergence import Divergence, DivergenceBatch
from lossd.reports.sections.histogram import Histogram
from lossd.reports.sections.worst import Worst
from lossd.reports.tally import Tally
from lossd.reports.view import Draft, View


@dataclass(frozen=True, kw_only=True)
class TokensBatch(DivergenceBatch):
    lengths: Floats | None = None
    """In bytes."""
    labels: Array | None = None
    tops: Mapping[str, Array] = field(default_factory=dict)
    """The likeliest token, for the models that have logits."""
    loose_ends: tuple[str | None, str | None] = (None, None)
    """As `Seam` holds them."""

    def particulars(self, model: str, positions: Array) -> Mapping[str, list[Any]]:
        columns = {"label": self.labels, "prediction": self.tops.get(model)}
        return {name: as_sent(ids[positions]) for name, ids in columns.items() if ids is not None}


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
            if "interval" in model:
                model["perplexity_interval"] = [
                    exp_or_infinity(x * nats) for x in model["interval"]
                ]
            if self.length:
                model["bits_per_byte"] = model["cost"] * nats / NATS_PER["bits"] / self.length.mean
        for comparison in report["comparisons"]:
            if "difference" in comparison:
                comparison["perplexity_ratio"] = exp_or_infinity(comparison["difference"] * nats)


@dataclass
class Seam(Section):
    """Shifting a flat list pairs each label with the logits before it, which a cut would part."""

    first: str | None
    """The document of the first label, if it was left out only for having no logits before it."""
    last: str | None
    """The document of the last logits, if they had no label after them."""

    @classmethod
    def of(cls, batch: TokensBatch) -> Self:
        return cls(*batch.loose_ends)

    def merge(self, later: Self, scopes: Partition) -> None:
        if self.last is not None and self.last == later.first:
            raise InvalidError(
                "goes on with the document before it, so `shift` would lose the token at the cut. "
                "Shift the labels yourself; or if each batch is a document, give it a first axis, "
                "as in logits of shape [1, T, V]"
            )
        self.last = later.last

    def write(self, report: Draft, view: View) -> None:
        """It only guards merges."""


@dataclass
class TokensTally(Tally):
    kind = "tokens"

    seam: Seam
    costs: Costs
    perplexity: Perplexity
    divergence: Divergence
    worst: Worst
    histogram: Histogram
