"""The request for a report on language models' log-probabilities."""

from typing import Any, ClassVar

import numpy as np

from lossd.errors import InvalidError
from lossd.inputs.arrays import (
    LogProbabilities,
    NonNegative,
    refuse_first,
)
from lossd.inputs.records import (
    check_records,
)
from lossd.kernel.reduction import NATS_PER, exp_or_infinity, to_unit
from lossd.operations.evaluations.answers import Report
from lossd.operations.evaluations.base import MODELS, Evaluation, ModelFigures, ModelName
from lossd.operations.operation import Schema

_PLACEHOLDER = -9999.0
_PLACEHOLDER_DETAIL = (
    "-9999 is the placeholder that OpenAI-style APIs give a token outside their top list, not a "
    "log-probability; get the token's real value, or leave the token out"
)


class TokenModel(Schema):
    log_probabilities: LogProbabilities
    """The natural logarithm of the probability that the model gave each observed token."""


class EvaluateTokens(Evaluation):
    """How well does each language model predict a corpus, and is it really better?

    The cost is the mean of **−log p** over the tokens, and `perplexity` is e to that cost. `groups`
    are documents. Tokens of one document are not independent, so the intervals are optimistic.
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

    def run(self) -> Report:
        shape = self._scores(next(iter(self.models)))[0].shape
        reporter = self._reporter(shape)
        sample, nats_per_unit = reporter.sample, NATS_PER[self.unit]
        mean_bytes = 0.0
        if self.bytes is not None:
            check_records(self.bytes.shape, shape, "the first model", "bytes")
            mean_bytes = sample.mean(sample.select(np.asarray(self.bytes, np.float64).ravel()))
            if not mean_bytes:
                raise InvalidError("are all 0, so there is no length to divide by", "bytes")

        def evaluate(name: str) -> ModelFigures:
            scores, path = self._scores(name)
            check_records(scores.shape, shape, "the first model", *path)
            refuse_first(scores == _PLACEHOLDER, lambda _: _PLACEHOLDER_DETAIL, *path)
            losses = to_unit(np.abs(sample.select(scores.ravel()), dtype=np.float64), self.unit)
            report = reporter.describe(losses)
            for part in (report, *report.get("groups", {}).values()):
                if "cost" in part:
                    part["perplexity"] = exp_or_infinity(part["cost"] * nats_per_unit)
            if mean_bytes:
                report["bits_per_byte"] = (
                    report["cost"] * nats_per_unit / NATS_PER["bits"] / mean_bytes
                )
            return report, losses

        return self._report(reporter, evaluate)
