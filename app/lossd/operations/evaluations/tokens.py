"""The request for a report on language models' log-probabilities."""

import math
from typing import Any, ClassVar, NotRequired, cast

import numpy as np

from lossd.inputs.arrays import (
    LogProbabilities,
    NonNegative,
    Number,
    refuse_first,
)
from lossd.inputs.records import (
    Shape,
    check_records,
)
from lossd.kernel.reduction import to_unit
from lossd.operations.evaluations.answers import ModelReport, Report
from lossd.operations.evaluations.base import MODELS, Evaluation, ModelName
from lossd.operations.operation import Schema, described
from lossd.reports.kinds.tokens import TokensBatch, TokensTally
from lossd.reports.records import Clusters

_PLACEHOLDER = -9999.0
_PLACEHOLDER_DETAIL = (
    "-9999 is the placeholder that OpenAI-style APIs give a token outside their top list, not a "
    "log-probability; get the token's real value, or leave the token out"
)


@described
class TokenFigures(ModelReport):
    clipped: int
    """Always 0: a token's probability has no floor."""
    perplexity: Number
    """e to the cost in nats: the corpus's, not a mean of its documents'."""
    bits_per_byte: NotRequired[Number]
    """With `bytes`, the total loss in bits over the total length."""


@described
class TokensReport(Report):
    models: NotRequired[dict[str, TokenFigures]]
    """Each model's figures, by name."""


class TokenModel(Schema):
    log_probabilities: LogProbabilities
    """The natural logarithm of the probability that the model gave each observed token."""


class EvaluateTokens(Evaluation):
    """How well does each language model predict a corpus, and is it really better?

    The cost is the mean of **−log p** over the tokens, and `perplexity` is e to that cost. `groups`
    are documents.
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
    score_fields = ("log_probabilities",)

    models: dict[ModelName, TokenModel] = MODELS
    bytes: NonNegative | None = None
    """Each token's length in bytes, for `bits_per_byte`."""

    def run(self) -> TokensReport:
        return cast(TokensReport, self._finished(self.tally()))

    def tally(self) -> TokensTally:
        shape = self._scores(next(iter(self.models)))[0].shape
        records, lengths, losses = self._records(shape), None, {}
        if self.bytes is not None:
            check_records(self.bytes.shape, shape, "the first model", "bytes")
            lengths = records.select(np.asarray(self.bytes, np.float64).ravel())
        for name in self.models:
            scores, path = self._scores(name)
            check_records(scores.shape, shape, "the first model", *path)
            refuse_first(scores == _PLACEHOLDER, lambda _: _PLACEHOLDER_DETAIL, *path)
            nats = np.abs(records.select(scores.ravel()), dtype=np.float64)
            losses[name] = to_unit(nats, self.unit)
        options = self._options(bytes=lengths is not None)
        batch = TokensBatch(options=options, records=records, losses=losses, lengths=lengths)
        return TokensTally.of(batch)

    def _cluster_field(self) -> str | None:
        return next((x for x in ("clusters", "groups") if getattr(self, x) is not None), None)

    def _clusters(self, shape: Shape) -> Clusters:
        """The documents: the groups, or else the rows. A flat list is one document."""
        if self.clusters is not None:
            return super()._clusters(shape)
        size, is_flat = math.prod(shape), math.prod(shape[1:]) == 1
        if self.groups is None and not is_flat:
            return Clusters.of_items(shape[0], size)._replace(may_be_runs=True)
        documents = next(iter(self._group_columns().values()), np.zeros(1))
        return Clusters.named(documents, size, shape[0])._replace(may_be_runs=True)
