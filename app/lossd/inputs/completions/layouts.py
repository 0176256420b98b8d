"""The parts of a saved answer that are read. Any other member is passed over."""

from typing import Annotated, NotRequired, TypedDict

from pydantic import AfterValidator, ConfigDict, Field, with_config

from lossd.errors import InvalidError
from lossd.inputs.arrays import LOG_PROBABILITY, show

_described = with_config(ConfigDict(use_attribute_docstrings=True))


def _checked(logprob: float) -> float:
    if logprob <= 0:
        return logprob
    if logprob <= LOG_PROBABILITY.rounding:
        return 0.0
    raise InvalidError(f"{show(logprob)} is not a log-probability; did the server send logits?")


Logprob = Annotated[float, AfterValidator(_checked)]


class ChatToken(TypedDict):
    # A TypedDict's docstrings do not pass to its subclasses.
    token: Annotated[str, Field(description="Its text, or `token_id:N`.")]
    logprob: Annotated[
        Logprob,
        Field(
            description="The natural logarithm of its probability, or -9999 where that is withheld."
        ),
    ]
    bytes: NotRequired[
        Annotated[
            list[Annotated[int, Field(ge=0, le=255)]] | None,
            Field(description="Its bytes, which may be part of a character."),
        ]
    ]
    id: NotRequired[Annotated[int | None, Field(description="Its id, where the server gives one.")]]


@_described
class ChatPosition(ChatToken):
    top_logprobs: NotRequired[list[ChatToken] | None]
    """The likeliest tokens in its place."""


@_described
class ChoiceLogprobs(TypedDict, total=False):
    content: list[ChatPosition] | None
    """In a chat completion, the message's tokens."""
    refusal: list[ChatPosition] | None
    """In a chat completion, the tokens of a refusal."""
    tokens: list[str] | None
    """In a legacy completion, each token's text."""
    token_logprobs: list[Logprob | None] | None
    """Their log-probabilities. An echoed prompt's first is null."""
    top_logprobs: list[dict[str, Logprob] | None] | None
    """The likeliest tokens in each one's place, by their text."""


@_described
class PromptToken(TypedDict):
    logprob: Logprob
    """The natural logarithm of its probability."""
    rank: NotRequired[int | None]
    """Its rank in the vocabulary, from 1."""
    decoded_token: NotRequired[str | None]
    """Its text."""


class Prompt(TypedDict, total=False):
    """What vLLM adds to a chat completion, or to each choice of a legacy one."""

    prompt_logprobs: Annotated[
        list[dict[int, PromptToken] | None] | None,
        Field(description="Each token but the first, and then the likeliest in its place, by id."),
    ]
    prompt_token_ids: Annotated[list[int] | None, Field(description="The prompt's tokens.")]


@_described
class SavedChoice(Prompt, total=False):
    index: int
    """Its place among the answer's choices."""
    logprobs: ChoiceLogprobs | None
    """Its tokens."""


@_described
class Completion(Prompt):
    """A chat or legacy completion, as an OpenAI-style server sent it."""

    choices: list[SavedChoice]
    """Each is a document."""


@_described
class BatchResponse(TypedDict):
    body: Completion
    """The answer."""


@_described
class BatchLine(TypedDict):
    """A line of a batch's output."""

    custom_id: str
    """What pairs it with another model's line."""
    response: BatchResponse
    """The request's outcome."""
