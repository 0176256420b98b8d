"""A model's saved answers as a list of choices, each a run of scored tokens."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Annotated, Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from lossd.errors import InvalidError, quote
from lossd.inputs.arrays import ROW_SUM_TOLERANCE, checked_by
from lossd.inputs.completions.layouts import BatchLine, Completion, SavedChoice
from lossd.inputs.completions.positions import (
    Position,
    Token,
    chat_positions,
    legacy_positions,
    legacy_token,
    prompt_positions,
)

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Choice(NamedTuple):
    request: str | None
    """A batch line's `custom_id`."""
    number: int
    """Its place among its answer's choices."""
    context: Token | None
    """What came before the first token that is scored, if the answer says."""
    positions: list[Position]


@contextmanager
def _under(*path: str | int) -> Iterator[None]:
    """Put a path before that of any refusal."""
    try:
        yield
    except InvalidError as error:
        raise InvalidError(str(error), *path, *error.path) from None
    except ValidationError as error:
        fault = error.errors(include_url=False, include_input=False)[0]
        cause = fault.get("ctx", {}).get("error") or fault["msg"].removeprefix("Input ")
        detail = "is required" if fault["type"] == "missing" else str(cause)
        raise InvalidError(detail.replace("dictionary", "object"), *path, *fault["loc"]) from None


def read_choices(saved: object) -> list[Choice]:
    """From one answer, or a list of them."""
    if not isinstance(saved, list | tuple):
        return _answer_choices(saved)
    choices = []
    for at, answer in enumerate(saved):
        with _under(at):
            choices += _answer_choices(answer)
    return choices


def _answer_choices(answer: Any) -> list[Choice]:
    if hasattr(answer, "model_dump"):
        answer = answer.model_dump()
    if not isinstance(answer, dict):
        raise InvalidError("should be a saved completion, which is an object with `choices`")
    _check_finished(answer)
    with _under():
        if "custom_id" not in answer or "choices" in answer:
            return _completion_choices(_adapter(Completion).validate_python(answer), None)
        line = _adapter(BatchLine).validate_python(answer)
    with _under("response", "body"):
        return _completion_choices(line["response"]["body"], line["custom_id"])


def _check_finished(answer: dict[str, Any]) -> None:
    response = answer.get("response")
    body = response.get("body") if isinstance(response, dict) else None
    if error := answer.get("error") or (isinstance(body, dict) and body.get("error")):
        reason = error.get("message") if isinstance(error, dict) else error
        said = f" ({quote(reason)})" if isinstance(reason, str) else ""
        raise InvalidError(f"is a request that failed{said}; run it again, or remove it")
    if answer.get("object") == "chat.completion.chunk":
        raise InvalidError("is one piece of a streamed answer; save whole answers")


def _completion_choices(completion: Completion, request: str | None) -> list[Choice]:
    """A chat's choices share one prompt, which is scored once, with the first."""
    shared = prompt_positions(completion)
    ids: Sequence[int | None] = [position.actual.id for position in shared]
    after_prompt, choices = _as_one(completion.get("prompt_token_ids") or ids), []
    for at, saved in enumerate(completion["choices"]):
        with _under("choices", at):
            positions = _own_positions(saved, bool(shared))
        context = _context(saved) or after_prompt
        if at == 0 and shared:
            context, positions = _context(completion), _checked(shared) + positions
        choices.append(Choice(request, saved.get("index", at), context, positions))
    return choices


def _echoed(saved: SavedChoice) -> list[str]:
    """The text of an echoed prompt's first token, if there is one."""
    logprobs = saved.get("logprobs") or {}
    is_echo = (logprobs.get("token_logprobs") or [0])[0] is None
    return (logprobs.get("tokens") or [])[:1] if is_echo else []


def _context(saved: Any) -> Token | None:
    """Of a choice, or of a chat completion."""
    ids, echoed = saved.get("prompt_token_ids") or [], _echoed(saved)
    if echoed:
        first = legacy_token(echoed[0])
        return first._replace(id=ids[0]) if ids else first
    return _as_one(ids[:1] if saved.get("prompt_logprobs") else ids)


def _as_one(ids: Sequence[int | None]) -> Token | None:
    """A prompt as one token, so that two are compared at once however long they are."""
    return Token(0.0, "", ids[0] if len(ids) == 1 else hash(tuple(ids))) if ids else None


def _own_positions(saved: SavedChoice, has_shared_prompt: bool) -> list[Position]:
    prompt, logprobs = prompt_positions(saved), saved.get("logprobs")
    if logprobs is None:
        if prompt or has_shared_prompt or saved.get("prompt_logprobs"):
            return _checked(prompt)
        raise InvalidError("has no `logprobs`; ask the server for them when you make the request")
    with _under("logprobs"):
        content = [*(logprobs.get("content") or ()), *(logprobs.get("refusal") or ())]
        positions = chat_positions(content) if content else legacy_positions(logprobs)
    # An echo repeats the prompt, without its ids.
    return _checked(prompt + positions[len(prompt) if _echoed(saved) else 0 :])


def _checked(positions: list[Position]) -> list[Position]:
    for at, (actual, others, _) in enumerate(positions):
        total = sum(math.exp(token.logprob) for token in (actual, *others))
        if total > 1 + ROW_SUM_TOLERANCE:
            raise InvalidError(
                f"lists probabilities that sum to {total:.4g} at its token {at}, so they are not "
                "of one distribution"
            )
    return positions


_Answer = Completion | BatchLine
SavedAnswers = Annotated[list[Choice], checked_by(read_choices, _Answer | list[_Answer])]
