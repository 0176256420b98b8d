"""Each layout's tokens in one form: the actual token, and the likeliest ones in its place."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from lossd.errors import InvalidError
from lossd.inputs.completions.layouts import (
    ChatPosition,
    ChatToken,
    ChoiceLogprobs,
    Prompt,
    PromptToken,
)
from lossd.inputs.tokens import PLACEHOLDER

_ID = re.compile(r"token_id:(\d{1,18})", re.ASCII)
_ESCAPED_BYTE = re.compile(rb"\\x([0-9a-fA-F]{2})")
_REPLACEMENT = "\N{REPLACEMENT CHARACTER}"


class Token(NamedTuple):
    logprob: float
    text: str
    id: int | None = None
    spelling: bytes | None = None
    """Its bytes. None where they are unknown, or lost: part of a character decodes to U+FFFD."""

    def is_same(self, other: Token) -> bool:
        if self.id is not None and other.id is not None:
            return self.id == other.id
        if self.spelling is not None and other.spelling is not None:
            return self.spelling == other.spelling
        return self.text == other.text


class Position(NamedTuple):
    actual: Token
    """Its log-probability is `PLACEHOLDER` if the server withheld it."""
    others: list[Token]
    """The other tokens whose probability is known."""
    cap: float
    """The most probability that any further token can have."""


def chat_positions(content: Sequence[ChatPosition]) -> list[Position]:
    actuals = [_chat_token(position) for position in content]
    lists = [list(map(_chat_token, position.get("top_logprobs") or ())) for position in content]
    # vLLM starts each list with the actual token whatever its rank, in place of the k-th.
    may_displace = all(
        _place(actual, top[:1]) == 0 for actual, top in zip(actuals, lists, strict=True) if top
    )
    return _positions(actuals, lists, may_displace)


def legacy_positions(logprobs: ChoiceLogprobs) -> list[Position]:
    """An echoed prompt's first token has no log-probability, and is left out."""
    texts, values = logprobs.get("tokens") or [], logprobs.get("token_logprobs") or []
    tops = logprobs.get("top_logprobs") or [None] * len(texts)
    if not len(texts) == len(values) == len(tops):
        raise InvalidError("has `tokens`, `token_logprobs` and `top_logprobs` of unequal lengths")
    actuals, lists = [], []
    for at, (text, value, top) in enumerate(zip(texts, values, tops, strict=True)):
        if value is not None:
            actuals.append(legacy_token(text, value))
            lists.append([legacy_token(*entry) for entry in (top or {}).items()])
        elif at:
            raise InvalidError("is null, which only the first may be", "token_logprobs", at)
    # The lists are keyed by text, so of tokens that display alike, a likelier one may be missing.
    k = _least_k(actuals, lists)
    return [
        position._replace(cap=1.0) if len(top) < k or any(map(_is_nameless, top)) else position
        for position, top in zip(_positions(actuals, lists), lists, strict=True)
    ]


def prompt_positions(prompt: Prompt) -> list[Position]:
    """vLLM's `prompt_logprobs`. The first token has none, and is left out."""
    entries, ids = prompt.get("prompt_logprobs") or [], prompt.get("prompt_token_ids")
    if entries and ids is not None and len(ids) != len(entries):
        raise InvalidError("is not as long as `prompt_logprobs`", "prompt_token_ids")
    actuals, lists = [], []
    for at, entry in enumerate(entries):
        if not entry:
            if at:
                raise InvalidError("is empty, which only the first may be", "prompt_logprobs", at)
            continue
        top = {
            number: Token(token["logprob"], token.get("decoded_token") or "", number)
            for number, token in entry.items()
        }
        actual = top.get(ids[at]) if ids else _first_listed(entry, top)
        if actual is None:
            raise InvalidError(
                "does not show which token is the prompt's own; keep its members in the order "
                "that vLLM wrote them, or ask vLLM for `return_token_ids`",
                "prompt_logprobs",
                at,
            )
        actuals.append(actual)
        lists.append(list(top.values()))
    return _positions(actuals, lists)


def legacy_token(text: str, logprob: float = 0.0) -> Token:
    """Plain text is not taken for bytes: some tokenisers show "the" and " the" alike."""
    if named := _ID.fullmatch(text):
        return Token(logprob, text, int(named[1]))
    if not text.startswith("bytes:"):
        return Token(logprob, text)
    escaped = text.removeprefix("bytes:").encode(errors="surrogatepass")
    spelling = _ESCAPED_BYTE.sub(lambda byte: bytes([int(byte[1], 16)]), escaped)
    return Token(logprob, text, None, spelling)


def _chat_token(token: ChatToken) -> Token:
    text = token["token"]
    if named := _ID.fullmatch(text):
        return Token(token["logprob"], text, int(named[1]))
    spelling = bytes(token.get("bytes") or ())
    is_known = spelling and _REPLACEMENT.encode() not in spelling
    return Token(token["logprob"], text, token.get("id"), spelling if is_known else None)


def _is_nameless(token: Token) -> bool:
    """Whether all that is known of it is a text that every part of a character shows as."""
    is_garbled = not token.text or _REPLACEMENT in token.text
    return is_garbled and token.id is None and token.spelling is None


def _first_listed(entry: dict[int, PromptToken], top: dict[int, Token]) -> Token | None:
    """vLLM lists the actual token and then the top k by rank. None if that order has been lost."""
    _, *others = entry.values()
    is_ranked = all(above["logprob"] >= below["logprob"] for above, below in pairwise(others))
    is_top = all((token.get("rank") or 0) <= len(entry) for token in others)
    return next(iter(top.values())) if is_ranked and is_top else None


def _place(actual: Token, top: Sequence[Token]) -> int | None:
    """Where the actual token is in a list. A name may be shared, so its value must agree too."""
    for at, token in enumerate(top):
        if actual.logprob in (token.logprob, PLACEHOLDER) and actual.is_same(token):
            return None if actual.logprob == PLACEHOLDER and _is_nameless(token) else at
    return None


def _is_last(actual: Token, top: Sequence[Token]) -> bool:
    return _place(actual, top) is not None and all(actual.logprob <= t.logprob for t in top)


def _least_k(actuals: Sequence[Token], lists: Sequence[list[Token]]) -> int:
    """The least k that the lists can be the top k of. The actual token may have been added."""
    sizes = (len(top) - _is_last(actual, top) for actual, top in zip(actuals, lists, strict=True))
    return max(sizes, default=0)


def _positions(
    actuals: Sequence[Token], lists: Sequence[list[Token]], may_displace: bool = False
) -> list[Position]:
    """The cap is the least of the top k. An actual token that may be beyond them sets no cap."""
    k = _least_k(actuals, lists)
    positions = []
    for actual, top in zip(actuals, lists, strict=True):
        known = [token for token in top if token.logprob != PLACEHOLDER]
        at = _place(actual, known)
        others = known if at is None else known[:at] + known[at + 1 :]
        ranked = others if may_displace or len(top) > k else known
        cap = math.exp(min((token.logprob for token in ranked), default=0.0))
        positions.append(Position(actual if at is None else known[at], others, cap))
    return positions
