"""The report on saved completions: a token report where they allow one, and bounds elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lossd.errors import InvalidError
from lossd.inputs.completions.choices import Choice
from lossd.inputs.completions.figures import is_same_text, kl_bounds, token_bounds
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.evaluation.partition import Partition
from lossd.kernel.reduction import NATS_PER, to_unit
from lossd.reports.accumulators.base import Accumulator, Average, Sums
from lossd.reports.batch import Batch, Section
from lossd.reports.keys import shortened
from lossd.reports.kinds.tokens import TokensBatch, TokensTally
from lossd.reports.records import Clusters, Records
from lossd.reports.tally import Tally
from lossd.reports.view import Draft, Options, View


def records_of(choices: Sequence[Choice]) -> Records:
    """Each choice is a document."""
    documents = np.repeat(np.arange(len(choices)), [len(each.positions) for each in choices])
    clusters = Clusters(documents.astype(np.intp), may_be_runs=True)
    return Records(
        documents.size, weights=None, frequencies=None, counted=None, clusters=clusters, groups={}
    )


@dataclass(frozen=True, kw_only=True)
class CompletionsBatch(Batch):
    """Its records are the reference's tokens. Other models may have written other texts."""

    choices: Mapping[str, Sequence[Choice]]
    partners: Mapping[str, Sequence[Choice | None]]
    """Each other model's choice for each of the reference's."""


@dataclass(frozen=True, kw_only=True)
class _ChoicesBatch(TokensBatch):
    choices: Sequence[Choice]

    def particulars(self, model: str, positions: Array) -> Mapping[str, list[Any]]:
        tokens = [(choice, each.actual) for choice in self.choices for each in choice.positions]
        chosen = [tokens[at] for at in positions.tolist()]
        return {
            "id": [_printable(choice.request or "") for choice, _ in chosen],
            "label": [_printable(token.text) for _, token in chosen],
        }


def _printable(text: str) -> str:
    """Part of a character may have been saved as half a surrogate pair, which is not UTF-8."""
    return shortened(text.encode(errors="backslashreplace").decode())


def _tally(options: Options, choices: Sequence[Choice], nats: Mapping[str, Floats]) -> TokensTally:
    """The first model of `nats` is the reference."""
    options = replace(options, models=[*nats], reference=next(iter(nats)))
    losses = {name: to_unit(each.copy(), options.unit) for name, each in nats.items()}
    records = records_of(choices)
    return TokensTally.of(
        _ChoicesBatch(options=options, records=records, losses=losses, choices=choices)
    )


@dataclass
class _OwnText(Accumulator):
    """One model on its own tokens. A censored token's loss is its bound."""

    tokens: TokensTally
    entropy: Average
    counts: Sums
    """The censored tokens, the tokens whose bytes are unknown, and the others' bytes."""

    @classmethod
    def of(cls, options: Options, name: str, choices: Sequence[Choice]) -> Self:
        bounds = token_bounds(choices)
        spellings = [each.actual.spelling for choice in choices for each in choice.positions]
        size = sum(map(len, filter(None, spellings)))
        counts = np.array([bounds.is_censored.sum(), spellings.count(None), size], np.float64)
        tokens = _tally(options, choices, {name: bounds.losses})
        return cls(tokens, Average.of(bounds.entropies, None), Sums(counts))

    def merge(self, later: Self, scopes: Partition) -> None:
        super().merge(later, scopes)
        self.tokens.merge(later.tokens)

    def compact(self) -> None:
        self.tokens.compact()

    def figures(self, report: Draft, nats: float) -> Draft:
        """From its own token report."""
        (own,) = report["models"].values()
        del own["clipped"]
        censored, unspelled, size = self.counts.values.tolist()
        figures = {"count": report["count"], "censored": round(censored)}
        if censored:
            own = {"cost_at_least": own["cost"], "perplexity_at_least": own["perplexity"]}
        elif size and not unspelled:
            own["bits_per_byte"] = own["cost"] * nats / NATS_PER["bits"] * report["count"] / size
        return {**figures, **own, "entropy_at_least": self.entropy.mean / nats}


@dataclass
class OwnTexts(Section):
    models: dict[str, _OwnText]

    @classmethod
    def of(cls, batch: CompletionsBatch) -> Self:
        return cls({n: _OwnText.of(batch.options, n, each) for n, each in batch.choices.items()})

    def write(self, report: Draft, view: View) -> None:
        for name, model in self.models.items():
            own = model.tokens.report()
            report["models"][name] = model.figures(own, view.options.nats_per_unit)
            if name == view.options.reference:
                report["clusters"], report["margin"] = own["clusters"], own["margin"]


@dataclass
class SharedText(Section):
    """The models token by token, for as long as they have all scored the very same texts."""

    tokens: TokensTally | None

    @classmethod
    def of(cls, batch: CompletionsBatch) -> Self:
        reference = batch.options.reference
        texts = batch.choices[reference]
        is_shared = all(
            len(batch.choices[name]) == len(texts)
            and all(map(is_same_text, texts, partners, strict=True))
            for name, partners in batch.partners.items()
        )
        if not (batch.partners and is_shared):
            return cls(None)
        models: dict[str, Any] = {reference: texts, **batch.partners}
        losses = {name: token_bounds(choices).losses for name, choices in models.items()}
        return cls(_tally(replace(batch.options, worst=0), texts, losses))

    def merge(self, later: Self, scopes: Partition) -> None:
        if self.tokens is None or later.tokens is None:
            self.tokens = None
        else:
            self.tokens.merge(later.tokens)

    def compact(self) -> None:
        if self.tokens is not None:
            self.tokens.compact()

    def write(self, report: Draft, view: View) -> None:
        """The difference of two bounds says nothing, so censored models are not compared."""
        models, report["comparisons"] = report["models"], []
        if self.tokens is None or models[view.options.reference]["censored"]:
            return
        shared = self.tokens.report()
        for comparison in shared["comparisons"]:
            if not models[name := comparison["model"]]["censored"]:
                report["comparisons"].append(comparison)
                models[name]["divergence"] = shared["models"][name]["divergence"]


@dataclass
class KlBounds(Section):
    models: dict[str, Average]

    @classmethod
    def of(cls, batch: CompletionsBatch) -> Self:
        texts, partners = batch.choices[batch.options.reference], batch.partners.items()
        return cls({name: Average.of(kl_bounds(texts, each), None) for name, each in partners})

    def write(self, report: Draft, view: View) -> None:
        for name, bound in self.models.items():
            report["models"][name]["kl_positions"] = round(bound.weight)
            if bound.weight:
                report["models"][name]["kl_at_least"] = bound.mean / view.options.nats_per_unit


@dataclass
class CompletionsTally(Tally):
    kind = "completions"

    own_texts: OwnTexts
    shared_text: SharedText
    kl: KlBounds

    def report(self) -> Draft:
        for name, model in self.own_texts.models.items():
            if not model.tokens.count:
                raise InvalidError("has no token with a log-probability", "models", name)
        return super().report()
