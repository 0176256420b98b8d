"""Language models' log-probabilities: one for each token, or a total for each document."""

import math
import re

import numpy as np

from lossd.operations.suggestions.columns import Profile, Suggestion, names_of, only
from lossd.operations.suggestions.labels import class_columns, is_named_as_labels
from lossd.operations.suggestions.vocabulary import (
    FILLER,
    LOG_LIKELIHOOD,
    LOG_PROBABILITY,
    LOGIT,
    NOT_A_SCORE,
    Words,
)

_LOGS = LOG_PROBABILITY | LOG_LIKELIHOOD
_TOKEN = frozenset({"token", "tokens", "tok"})
_TEXT = frozenset({"text", "str", "string"})
_DOCUMENT = frozenset({"doc", "document", "seq", "sequence", "prompt", "passage", "sentence"})
_BYTES = frozenset({"byte", "bytes", "nbytes"})
_WORDS = frozenset({"word", "words", "nwords"})
_COUNT = frozenset({"n", "num", "number", "count", "len", "length", "size", "total", "utf", "8"})
_TOTAL = frozenset({"sum", "total"})
_MEAN = frozenset({"mean", "avg", "average", "norm", "normalized", "normalised", "per"})
_OTHER_TOKENS = frozenset({"rejected", "second", "alt", "alternative"})
_OTHER_BASE = re.compile(r"(?i)log_?(2|10)|bits")
_EXTRAS = {"kl": frozenset({"kl", "kld"}), "same_top": frozenset({"sametop"})}

# A token is seldom longer, or less likely, than this, and a document nearly always is.
_TOKEN_BYTES, _TOKEN_NATS = 16, 20


def suggest_language(columns: list[Profile]) -> Suggestion:
    logs = [each for each in columns if _could_be_logs(each)]
    named = [each for each in logs if each.has(_LOGS)]
    size = _count_of(_BYTES, columns)
    tokens = token_columns(columns)
    if not tokens and any(map(is_named_as_labels, class_columns(columns))):
        # Beside labels and no tokens, negative numbers are a classifier's scores or features.
        return {}
    if size is not None and np.median(size.numbers) > _TOKEN_BYTES:
        totals = [each for each in named or logs if not each.is_list]
        found = {"bytes": size, "words": _count_of(_WORDS, columns)}
        return _suggestion("documents", "log_likelihoods", totals, found)
    if not tokens:
        logs = named = [each for each in named if each.has(LOG_PROBABILITY)]
    models = [x for x in named or logs if np.median(x.numbers) > -_TOKEN_NATS and not x.has(_TOTAL)]
    if not models:
        return {}
    found = {
        "bytes": size,
        "groups": only(x for x in columns if x.is_only(_DOCUMENT) or x.words == ("text", "id")),
        "ids": only(each for each in tokens if each.words[-1] != "id" and not each.is_numeric),
    }
    if models[0].is_list:
        found["ids"] = None
    return _suggestion("tokens", "log_probabilities", models, found) | _extras(models, columns)


def token_columns(columns: list[Profile]) -> list[Profile]:
    return [each for each in columns if each.has(_TOKEN) and each.is_only(_TOKEN | _TEXT)]


def _suggestion(
    kind: str, field: str, models: list[Profile], found: dict[str, Profile | None]
) -> Suggestion:
    others = {name: column.name for name, column in found.items() if column}
    return {"kind": kind, field: names_of(models), **others} if models else {}


def _could_be_logs(column: Profile) -> bool:
    is_negative = column.is_mostly_within(-math.inf, 0) and column.least < 0
    is_plain = column.has_fractions or column.has(_LOGS)
    is_other = column.has(NOT_A_SCORE | _MEAN | LOGIT | _OTHER_TOKENS) or _OTHER_BASE.search(
        column.name
    )
    return is_negative and is_plain and not is_other


def _count_of(units: Words, columns: list[Profile]) -> Profile | None:
    """The column that counts these, as `n_bytes` does and `byte_offset` does not."""
    allowed = units | _COUNT | _TOKEN | _TEXT | _DOCUMENT
    counts = (each for each in columns if each.has(units) and not each.besides(allowed))
    return only(each for each in counts if each.numbers.size and not each.has_fractions)


def _extras(models: list[Profile], columns: list[Profile]) -> Suggestion:
    """Each model's KL and agreement with the reference, which is the one model without them."""
    suggestion: Suggestion = {}
    references = set()
    for field, words in _EXTRAS.items():
        own = {x.besides(words | FILLER): x for x in columns if x.has(words)}
        matched = {model: own.get(model.besides(_LOGS | _TOKEN | FILLER)) for model in models}
        if len(models) == 2 and own.keys() == {()}:
            matched = {models[0]: None, models[1]: own[()]}
        reference = only(model for model, extra in matched.items() if extra is None)
        if reference is not None and len(models) > 1:
            suggestion[field] = [extra.name for extra in matched.values() if extra]
            references.add(reference)
    if (reference := only(references)) is None:
        return {}
    return suggestion if reference is models[0] else suggestion | {"reference": reference.name}
