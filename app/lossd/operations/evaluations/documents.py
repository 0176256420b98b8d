"""The request for a report on language models whose tokenisers differ."""

from typing import Any, ClassVar, cast

import numpy as np

from lossd.inputs.arrays import LogProbabilities, NonNegative, refuse_first
from lossd.inputs.records import check_records, per_record
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.reduction import to_unit
from lossd.operations.evaluations.base import MODELS, Evaluation, ModelName
from lossd.operations.evaluations.language_answers import DocumentsReport
from lossd.operations.operation import Schema
from lossd.reports.kinds.documents import DocumentsBatch, DocumentsTally


class DocumentModel(Schema):
    log_likelihoods: LogProbabilities
    """For each document, the sum of the natural logarithms of its tokens' probabilities."""


class EvaluateDocuments(Evaluation):
    """Which language model predicts a corpus best, whatever its tokeniser?

    The cost is **−Σ log-likelihood / Σ bytes** over the documents. Perplexities per token cannot
    be compared between tokenisers, and this can. Comparisons pair the models by document.
    """

    path = "/v1/evaluations/documents"
    summary = "Compare language models whose tokenisers differ"
    example: ClassVar[dict[str, Any]] = {
        "models": {
            "small": {"log_likelihoods": [-445.1, -569.8, -212.4]},
            "large": {"log_likelihoods": [-363.0, -491.9, -180.2]},
        },
        "bytes": [626, 588, 260],
        "words": [101, 96, 45],
        "worst": 1,
    }
    score_fields = ("log_likelihoods",)

    models: dict[ModelName, DocumentModel] = MODELS
    bytes: NonNegative
    """The length in UTF-8 of the text that was scored in each document."""
    words: NonNegative | None = None
    """Each document's length in words, for `word_perplexity`."""

    def run(self) -> DocumentsReport:
        return cast(DocumentsReport, self._finished(self.tally()))

    @np.errstate(all="ignore")
    def tally(self) -> DocumentsTally:
        shape, sizes = self.bytes.shape, np.asarray(self.bytes, np.float64).ravel()
        weights = sizes
        if self.weights is not None:
            weights = sizes * per_record(self.weights, "weights", shape)
            refuse_first(np.isinf(weights), lambda _: "times its bytes is not finite", "weights")
        records = self.model_copy(update={"weights": weights.reshape(shape)})._records(shape)
        is_empty = (sizes == 0).reshape(shape)
        if (counted := self._with_weight(is_empty)) is not None:
            is_empty = counted

        def per_byte(totals: Array, *path: str) -> Floats:
            check_records(totals.shape, shape, "`bytes`", *path)
            is_lost = is_empty & (totals.reshape(shape) != 0)
            refuse_first(is_lost, lambda _: "is not 0, but its document has no bytes", *path)
            amounts = np.abs(records.select(totals.ravel()), dtype=np.float64)
            shares: Floats = amounts / records.select(sizes)
            return shares

        losses = {}
        for name in self.models:
            scores, path = self._scores(name)
            losses[name] = to_unit(per_byte(scores, *path), self.unit)
        words = None if self.words is None else per_byte(self.words, "words")
        options = self._options(words=words is not None)
        return DocumentsTally.of(
            DocumentsBatch(options=options, records=records, losses=losses, words_per_byte=words)
        )
