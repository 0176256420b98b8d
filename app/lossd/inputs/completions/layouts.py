"""The parts of a saved answer that are read. Any other member is passed over."""

from typing import Annotated, NotRequired

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from lossd.errors import InvalidError
from lossd.inputs.arrays import show

_ROUNDING = 1e-4


def _checked(logprob: float) -> float:
    if logprob <= 0:
        return logprob
    if logprob <= _ROUNDING:
        return 0.0
    raise InvalidError(f"{show(logprob)} is not a log-probability; did the server send logits?")


Logprob = Annotated[float, AfterValidator(_checked)]


class ChatToken(TypedDict):
    token: str
    logprob: Logprob
    bytes: NotRequired[list[Annotated[int, Field(ge=0, le=255)]] | None]
    id: NotRequired[int | None]


class ChatPosition(ChatToken):
    top_logprobs: NotRequired[list[ChatToken] | None]


class ChoiceLogprobs(TypedDict, total=False):
    """A chat completion has `content` and `refusal`, and a legacy completion the others."""

    content: list[ChatPosition] | None
    refusal: list[ChatPosition] | None
    tokens: list[str] | None
    token_logprobs: list[Logprob | None] | None
    top_logprobs: list[dict[str, Logprob] | None] | None


class PromptToken(TypedDict):
    logprob: Logprob
    rank: NotRequired[int | None]
    decoded_token: NotRequired[str | None]


class Prompt(TypedDict, total=False):
    """What vLLM adds to a chat completion, or to each choice of a legacy one."""

    prompt_logprobs: list[dict[int, PromptToken] | None] | None
    prompt_token_ids: list[int] | None


class SavedChoice(Prompt, total=False):
    index: int
    logprobs: ChoiceLogprobs | None
    token_ids: list[int] | None


class Completion(Prompt):
    """A chat or legacy completion, as an OpenAI-style server sent it."""

    choices: list[SavedChoice]


class BatchResponse(TypedDict):
    body: Completion


class BatchLine(TypedDict):
    """A line of a batch's output."""

    custom_id: str
    response: BatchResponse
