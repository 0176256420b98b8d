"""The report on whole documents, whose cost is per byte and so is free of any tokeniser."""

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
class DocumentsBatch(Batch):
    """A record is a document: its loss is per byte, and it weighs as much as its bytes."""

    words_per_byte: Floats | None


@dataclass
class BytePerplexity(Section):
    words_per_byte: Average | None

    @classmethod
    def of(cls, batch: DocumentsBatch) -> Self:
        words = batch.words_per_byte
        return cls(None if words is None else Average.of(words, batch.records.weights))

    def write(self, report: Draft, view: View) -> None:
        words = self.words_per_byte
        if words and not words.mean:
            raise InvalidError("are all 0, so there is no length to divide by", "words")
        for model in report["models"].values():
            nats = model["cost"] * view.options.nats_per_unit
            model["bits_per_byte"] = nats / NATS_PER["bits"]
            model["byte_perplexity"] = exp_or_infinity(nats)
            if words:
                model["word_perplexity"] = exp_or_infinity(nats / words.mean)


@dataclass
class DocumentsTally(Tally):
    kind = "documents"

    costs: Costs
    perplexity: BytePerplexity
    worst: Worst
    histogram: Histogram
