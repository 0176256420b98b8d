"""The request for a report on saved answers of OpenAI-style servers and of vLLM."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, cast

from lossd.errors import InvalidError
from lossd.inputs.completions.choices import SavedAnswers
from lossd.inputs.completions.figures import paired
from lossd.inputs.roles import Kind, Role
from lossd.kernel.reduction import Unit
from lossd.operations.evaluations.base import (
    MODELS,
    Evaluation,
    ModelName,
    Reporting,
    reference_among,
)
from lossd.operations.evaluations.language_answers import CompletionsReport
from lossd.reports.kinds.completions import CompletionsBatch, CompletionsTally, records_of
from lossd.reports.view import Options

_SECONDS_A_MODEL, _SECONDS_A_LISTED_TOKEN = 2e-3, 5e-6

_SHARED: Any = Evaluation.model_fields


def _example_token(token: str, logprob: float, **top: float) -> dict[str, Any]:
    listed = [_example_token(*each) for each in top.items()]
    own = {"token": token, "logprob": logprob, "bytes": list(token.encode())}
    return own | ({"top_logprobs": listed} if listed else {})


class EvaluateCompletions(Reporting):
    """What do saved completions show of a model, and of how far another departs from it?

    Send one answer as the server gave it, JSON Lines of them, or several models' under `models`.
    Chat and legacy completions, a batch's output and vLLM's `prompt_logprobs` are all read. Each
    choice is a document. A figure that top-k lists cannot give is a bound, and is named as one.
    """

    path = "/v1/evaluations/completions"
    summary = "Evaluate saved completions"
    example: ClassVar[dict[str, Any]] = {
        "models": {
            name: {"choices": [{"logprobs": {"content": [_example_token("Yes", yes, **top)]}}]}
            for name, yes, top in [
                ("fp16", -0.4, {"Yes": -0.4, "No": -1.5}),
                ("int4", -0.6, {"Yes": -0.6, "No": -1.1}),
            ]
        },
        "worst": 1,
    }

    models: Annotated[Mapping[ModelName, SavedAnswers], Role(Kind.SAVED)] = MODELS
    reference: str | None = _SHARED["reference"]
    margin: float | None = _SHARED["margin"]
    worst: int = _SHARED["worst"]
    level: float = _SHARED["level"]
    unit: Unit = _SHARED["unit"]

    def run(self) -> CompletionsReport:
        return cast(CompletionsReport, self._finished(self.tally()))

    def estimated_seconds(self) -> float:
        choices = (*model for model in self.models.values())
        listed = sum(1 + len(each.others) for choice in choices for each in choice.positions)
        return len(self.models) * _SECONDS_A_MODEL + listed * _SECONDS_A_LISTED_TOKEN

    def tally(self) -> CompletionsTally:
        reference = reference_among(self.models, self.reference)
        partners = {}
        for name in self.models:
            if name != reference:
                try:
                    partners[name] = paired(self.models[reference], self.models[name])
                except InvalidError as error:
                    raise InvalidError(str(error), "models", name) from None
        shared = self.model_dump(include={"level", "unit", "margin", "worst"})
        options = Options([*self.models], reference, **shared, max_groups=1, groups=[], others={})
        records = records_of(self.models[reference])
        return CompletionsTally.of(
            CompletionsBatch(
                options=options, records=records, losses={}, choices=self.models, partners=partners
            )
        )
