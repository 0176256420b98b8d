"""Choices as arrays: each token's loss and bounds, and how two models' tokens line up."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from lossd.errors import InvalidError, quote
from lossd.inputs.completions.choices import Choice
from lossd.inputs.completions.positions import Position, Token
from lossd.inputs.tokens import PLACEHOLDER
from lossd.kernel import top_lists
from lossd.kernel.blocks import Array, Floats


class TokenBounds(NamedTuple):
    """One value for each token of a model's choices, in nats."""

    losses: Floats
    """A lower bound where the token is censored."""
    is_censored: Array
    entropies: Floats


def token_bounds(choices: Sequence[Choice]) -> TokenBounds:
    positions = [*choice.positions for choice in choices]
    actual = np.array([position.actual.logprob for position in positions])
    cap = np.array([position.cap for position in positions])
    lists = list(map(_known, positions))
    listed = np.exp([token.logprob for tokens in lists for token in tokens])
    places = np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), np.intp))
    rest = top_lists.unlisted(listed, places, len(lists))
    is_censored = actual == PLACEHOLDER
    losses = np.where(is_censored, top_lists.loss_at_least(rest, cap), 0.0 - actual)
    return TokenBounds(losses, is_censored, top_lists.entropy_at_least(listed, places, rest, cap))


def _known(position: Position) -> list[Token]:
    actual, others, _ = position
    return others if actual.logprob == PLACEHOLDER else [actual, *others]


def paired(reference: Sequence[Choice], model: Sequence[Choice]) -> list[Choice | None]:
    """The model's choice for each of the reference's.

    A batch's lines come back in any order, so they pair by `custom_id`. Others pair in order.
    """
    if any(choice.request is None for choice in (*reference, *model)):
        if len(model) != len(reference):
            raise InvalidError(
                f"has {len(model)} choices, but the reference has {len(reference)}; they pair in "
                "order, so give every model's answers to the same requests"
            )
        return list(model)
    by_request = {(choice.request, choice.number): choice for choice in model}
    for choices, whose in ((model, "its"), (reference, "the reference's")):
        counts = Counter((choice.request, choice.number) for choice in choices)
        for (request, _), count in counts.items():
            if count > 1:
                repeated = quote(str(request))
                raise InvalidError(f"cannot be paired, as {whose} `custom_id` {repeated} repeats")
    return [by_request.get((choice.request, choice.number)) for choice in reference]


def is_same_text(first: Choice, second: Choice | None) -> bool:
    if second is None or len(first.positions) != len(second.positions):
        return False
    pairs = zip(first.positions, second.positions, strict=True)
    return _is_same_context(first, second) and all(p.actual.is_same(q.actual) for p, q in pairs)


def _is_same_context(first: Choice, second: Choice) -> bool:
    """An answer that does not give its prompt is taken to have the other's."""
    return first.context is None or second.context is None or first.context.is_same(second.context)


def kl_bounds(reference: Sequence[Choice], partners: Sequence[Choice | None]) -> Floats:
    """A bound on KL(reference‖model) at each position whose earlier tokens are the same."""
    places: list[int] = []
    logprobs: list[tuple[float, float]] = []
    count = 0
    for first, second in zip(reference, partners, strict=True):
        for p, q in _comparable(first, second):
            shared = _shared(_known(p), _known(q))
            logprobs += shared
            places += [count] * len(shared)
            count += 1
    p_listed, q_listed = np.exp(np.reshape(logprobs, (-1, 2))).T
    return top_lists.kl_at_least(p_listed, q_listed, np.array(places, np.intp), count)


def _comparable(first: Choice, second: Choice | None) -> Iterator[tuple[Position, Position]]:
    if second is not None and _is_same_context(first, second):
        for p, q in zip(first.positions, second.positions, strict=False):
            yield p, q
            if not p.actual.is_same(q.actual):
                return


def _shared(first: list[Token], second: list[Token]) -> list[tuple[float, float]]:
    """Both log-probabilities of each token in both lists."""
    key = "id" if all(token.id is not None for token in (*first, *second)) else "spelling"
    p, q = _by_key(first, key), _by_key(second, key)
    return [(logprob, q[name]) for name, logprob in p.items() if name in q]


def _by_key(tokens: list[Token], key: str) -> dict[Hashable, float]:
    """A token that shares its key, or has none, cannot be told from others and is left out."""
    names = list(map(attrgetter(key), tokens))
    counts = Counter(names)
    return {
        name: token.logprob
        for name, token in zip(names, tokens, strict=True)
        if name is not None and counts[name] == 1
    }
