"""The request for a report on language models' tokens."""

import math
from functools import cached_property
from typing import Annotated, Any, ClassVar, cast

import numpy as np
from pydantic import Field

from lossd.errors import InvalidError
from lossd.inputs.arrays import WHOLE
from lossd.inputs.documents import TokenLogProbabilities, TokenNonNegative
from lossd.inputs.ragged import Ragged
from lossd.inputs.tokens import Layout, TokenDivergences, TokenFlags, TokenLogits
from lossd.inputs.vocabulary import LogitFigures, score_tokens, without_padding
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.reduction import to_unit
from lossd.operations.evaluations.base import MODELS, ModelName
from lossd.operations.evaluations.language_answers import TokensReport
from lossd.operations.evaluations.token_records import TokenRecords
from lossd.operations.operation import Schema
from lossd.reports.kinds.tokens import TokensBatch, TokensTally
from lossd.reports.records import Records


class TokenModel(Schema):
    log_probabilities: TokenLogProbabilities | None = None
    """The natural logarithm of the probability that the model gave each observed token."""
    logits: TokenLogits | None = None
    """`[..., V]`, in place of `log_probabilities`. They need `labels`."""
    kl: TokenDivergences | None = None
    """KL(reference‖model) at each token in nats, if you found it yourself."""
    same_top: TokenFlags | None = None
    """Whether its likeliest token is the reference's, if you found that yourself."""


class EvaluateTokens(TokenRecords):
    """How well does each language model predict a corpus, and how far is it from the reference?

    The cost is the mean of **−log p** over the tokens, and `perplexity` is e to that cost. The
    documents are the `groups`, or else the rows, which may differ in length. Intervals take
    documents, not tokens, to be independent.
    """

    path = "/v1/evaluations/tokens"
    summary = "Evaluate language models"
    example: ClassVar[dict[str, Any]] = {
        "models": {
            "fp32": {"log_probabilities": [-4.5, -10.8, -1.2, -6.1, -0.3]},
            "int8": {"log_probabilities": [-4.6, -10.7, -1.4, -6.4, -0.3]},
        },
        "groups": ["a.txt", "a.txt", "a.txt", "b.txt", "b.txt"],
        "bytes": [3, 6, 5, 4, 1],
        "worst": 1,
    }
    score_fields = ("log_probabilities", "logits")

    models: dict[ModelName, TokenModel] = MODELS
    vocabulary_size: Annotated[int, Field(ge=2, le=2**53), WHOLE] | None = None
    """Logits past this many are padding, and are dropped."""
    bytes: TokenNonNegative | None = None
    """Each token's length in bytes, for `bits_per_byte`."""

    def run(self) -> TokensReport:
        return cast(TokensReport, self._finished(self.tally()))

    def tally(self) -> TokensTally:
        options = self._options(bytes=self.bytes is not None, skip_unlabelled=self.skip_unlabelled)
        layout, tokens, reference = self._layout, self._tokens, options.reference
        records = self._aligned._records(layout.shape, tokens.is_present)
        labels, skipped = tokens.labels, 0
        if labels is not None:
            vocabulary = min((each.shape[-1] for each in self._logits.values()), default=math.inf)
            layout.check_labels(labels, tokens.is_counted, vocabulary)
            skipped = records.count_of(np.isnan(labels) & tokens.is_predicted)
            labels = records.select(labels)
        sent = self._sent_losses(records)
        nats, tops, kl = self._score_logits(records, reference, labels)
        nats |= sent
        same_top = {name: tops[name] == tops[reference] for name in kl}
        kl = self._with_sent("kl", kl, records, reference)
        batch = TokensBatch(
            options=options,
            records=records,
            losses={name: to_unit(nats[name], self.unit) for name in self.models},
            skipped=skipped,
            kl={name: to_unit(values, self.unit) for name, values in kl.items()},
            same_top=self._with_sent("same_top", same_top, records, reference),
            lengths=None if self.bytes is None else self._select(self.bytes, records, "bytes"),
            labels=labels,
            tops=tops,
            loose_ends=self._loose_ends(),
        )
        return TokensTally.of(batch)

    @cached_property
    def _logits(self) -> dict[str, Array]:
        return {
            path[1]: without_padding(scores, self.vocabulary_size, *path)
            for scores, path in map(self._scores, self.models)
            if path[-1] == "logits"
        }

    @cached_property
    def _layout(self) -> Layout:
        if not self._logits:
            if self.shift:
                raise InvalidError("is for logits; a log-probability is its own token's", "shift")
            others = [self.labels, self.bytes, self.weights, self.ids]
            others += [each for model in self.models.values() for _, each in model]
            return Layout.of([self._scores(name)[0] for name in self.models], others)
        if self.labels is None:
            raise InvalidError("is required with logits", "labels")
        layout = Layout(next(iter(self._logits.values())).shape[:-1])
        for name, logits in self._logits.items():
            layout.check_shape(logits.shape[:-1], "models", name, "logits")
        return layout

    def _score_logits(self, records: Records, reference: str, labels: Array | None) -> LogitFigures:
        if labels is None or not self._logits:
            return LogitFigures({}, {}, {})
        positions = records.places(np.arange(records.size)) - self.shift
        return score_tokens(self._logits, reference, positions, labels.astype(np.intp))

    def _sent_losses(self, records: Records) -> dict[str, Floats]:
        layout, is_counted, losses = self._layout, self._tokens.is_counted, {}
        is_zero = is_counted
        for scores, path in map(self._scores, self.models):
            if path[-1] == "log_probabilities":
                values = layout.flat(scores, *path)
                layout.refuse_placeholders(values, is_counted, *path)
                is_zero = is_zero & (values == 0)
                losses[path[1]] = np.abs(records.select(values), dtype=np.float64)
        has_mask = self.weights is not None and self.weights.size >= is_zero.size
        if self.labels is None and not has_mask:
            layout.refuse_zero_padding(is_zero, *self._scores(next(iter(self.models)))[1])
        return losses

    def _with_sent(
        self, field: str, computed: dict[str, Array], records: Records, reference: str
    ) -> dict[str, Array]:
        """A figure against the reference, for each model that sent it or whose logits give it."""
        figures = dict(computed)
        for name, model in self.models.items():
            if (column := getattr(model, field)) is None:
                continue
            path = "models", name, field
            if name == reference:
                raise InvalidError("is against the reference, and this is the reference", *path)
            if name in computed:
                raise InvalidError("follows from the two models' logits; leave it out", *path)
            figures[name] = self._select(column, records, *path)
        return figures

    def _select(self, column: Array | Ragged, records: Records, *path: str) -> Floats:
        return records.select(self._layout.flat(column, *path)).astype(np.float64)
