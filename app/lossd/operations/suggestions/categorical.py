"""Models that give each record a score for each class: in a column each, or in one list."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from lossd.inputs.names import folded
from lossd.operations.suggestions.columns import Profile, Suggestion, correlation, sum_to_one
from lossd.operations.suggestions.labels import (
    choose_labels,
    class_columns,
    is_named_as_labels,
    positive_by_name,
    stands_alone,
)
from lossd.operations.suggestions.vocabulary import (
    ID,
    LOG_PROBABILITY,
    LOGIT,
    PREDICTED,
    PROBABILITY,
    SCORE,
    VERSION,
    WEIGHT,
    words_in,
)

_MOST_CANDIDATES, _MOST_PATTERNS = 16, 48
_ENOUGH_ROWS = 40
_LOGITS = LOGIT | LOG_PROBABILITY | {"z"}


class _Model(NamedTuple):
    field: str
    text: str
    """A pattern, or the name of a column of lists."""
    columns: Sequence[Profile]
    """Those that are named after a label."""


def suggest_categorical(columns: list[Profile]) -> Suggestion:
    """Two classes with a plain positive one make a binary evaluation."""
    candidates = [each for each in class_columns(columns) if len(each.classes) > 1]
    candidates = sorted(candidates, key=is_named_as_labels, reverse=True)[:_MOST_CANDIDATES]
    numeric = {folded(each.name): each for each in columns if each.is_numeric}
    lists = [model for each in columns if each.is_list and (model := _list_model(each))]
    found = {each: [*_pattern_models(each, numeric), *_fitting(lists, each)] for each in candidates}
    # A feature of 0s and 1s also has columns named after its values, but not all of them.
    covered = {each: len(each.classes) for each in candidates if found[each]}
    named = [each for each in covered if is_named_as_labels(each)]
    fullest = named or [each for each in covered if covered[each] == max(covered.values())]
    if not fullest:
        return {}
    labels = choose_labels(candidates, fullest)
    some_labels = labels or fullest[0]
    models = found[some_labels]
    is_two = len(some_labels.classes) == 2 and all(_has_two(model) for model in models)
    if is_two and (stands_alone(some_labels) or positive_by_name(some_labels)):
        return _as_binary(labels, models)
    suggestion = _suggestion("categorical", labels, models)
    return (
        _with_classes(suggestion, models, numeric)
        if "*" in (x.text for x in models)
        else suggestion
    )


def _suggestion(kind: str, labels: Profile | None, models: Sequence[_Model]) -> Suggestion:
    suggestion: Suggestion = {"kind": kind, **({"labels": labels.name} if labels else {})}
    for model in models:
        suggestion.setdefault(model.field, []).append(model.text)
    return suggestion


def _as_binary(labels: Profile | None, models: list[_Model]) -> Suggestion:
    """Pairs of probabilities are left to the binary suggestion, which takes one column of each."""
    if all(model.field == "probabilities" and not model.columns[0].is_list for model in models):
        return {}
    suggestion = _suggestion("binary", labels, models)
    if labels and not stands_alone(labels):
        suggestion["positive_label"] = positive_by_name(labels)
    return suggestion


def _has_two(model: _Model) -> bool:
    numbers = model.columns[0].sample.numbers
    if numbers is not None and model.columns[0].is_list:
        return bool(numbers.shape[1] == 2)
    return model.field == "logits" or sum_to_one(model.columns)


def _list_model(column: Profile) -> _Model | None:
    if column.has(LOGIT):
        return _Model("logits", column.name, [column])
    is_named = column.has(PROBABILITY | SCORE | PREDICTED) or column.sample.classes
    # Spark's forests save the same scores, not yet divided, as `rawPrediction`.
    is_plain = is_named and "raw" not in column.words and sum_to_one([column])
    return _Model("probabilities", column.name, [column]) if is_plain else None


def _fitting(lists: list[_Model], labels: Profile) -> Iterator[_Model]:
    for model in lists:
        numbers, _, classes = model.columns[0].sample
        indices = map(str, range(0 if numbers is None else numbers.shape[-1]))
        is_named = labels.classes.keys() <= set(map(folded, classes or [*indices]))
        if is_named or (not classes and not labels.is_numeric and is_named_as_labels(labels)):
            yield model


def _pattern_models(labels: Profile, numeric: dict[str, Profile]) -> Iterator[_Model]:
    for prefix, suffix, before, after in islice(_affixes(labels, numeric), _MOST_PATTERNS):
        members = [numeric[before + name + after] for name in labels.classes]
        if field := _field(prefix, suffix, members, _others(before, after, members, numeric)):
            yield _Model(field, f"{prefix}*{suffix}", members)


def _affixes(labels: Profile, numeric: dict[str, Profile]) -> Iterator[tuple[str, str, str, str]]:
    """What stands before and after every label in some column's name: as written, and folded."""
    longest = max(labels.classes, key=len)
    for key, column in numeric.items():
        for start in sorted({key.find(longest), key.rfind(longest)} - {-1}):
            end = start + len(longest)
            before, after = key[:start], key[end:]
            splits_a_number = before[-1:].isdigit() or after[:1].isdigit()
            is_whole = all(before + name + after in numeric for name in labels.classes)
            if is_whole and not splits_a_number and len(key) == len(column.name):
                yield column.name[:start], column.name[end:], before, after


def _others(
    before: str, after: str, members: list[Profile], numeric: dict[str, Profile]
) -> list[Profile]:
    """The columns that fit the pattern too: classes that never occur, or strays."""
    fitting = (x for key, x in numeric.items() if key.startswith(before) and key.endswith(after))
    taken = set(members)
    return [each for each in fitting if each not in taken and each.has_fractions]


def _field(prefix: str, suffix: str, members: list[Profile], others: list[Profile]) -> str | None:
    """What the columns hold, if they are one model's classes."""
    if _are_ranked(members):
        return None
    words = {*words_in(prefix), *words_in(suffix)}
    is_named = not PROBABILITY.isdisjoint(words)
    # Whole numbers that sum to 1 are as likely a one-hot feature.
    is_scored = is_named or any(each.has_fractions for each in members)
    if is_scored and (sum_to_one(members) or (others and sum_to_one(members + others))):
        return "probabilities"
    is_numbered = all(each.words[-1].isdigit() for each in members)
    if is_numbered and not VERSION.isdisjoint(words_in(prefix)[-1:]):
        return None
    # Two models rise and fall together; two classes do the opposite.
    first, second = (each.sample.numbers for each in members[:2])
    if len(members) == 2 and correlation(first, second) > 0.5:
        return None
    if is_named and len(members) > 2 and all(each.is_mostly_within(0, 1) for each in members):
        return "probabilities"
    is_bare = not words and any(each.least < 0 for each in members)
    return "logits" if is_bare or not _LOGITS.isdisjoint(words) else None


def _are_ranked(members: list[Profile]) -> bool:
    """Whether they hold each row's best score, its second best and so on, of whatever class."""
    ordered = sorted(members, key=lambda each: (len(each.name), each.name))
    rows = np.column_stack([x.sample.numbers for x in ordered if x.sample.numbers is not None])
    return len(rows) >= _ENOUGH_ROWS and not (np.diff(rows) > 0).any() and len(members) > 2


def _with_classes(
    suggestion: Suggestion, models: list[_Model], numeric: dict[str, Profile]
) -> Suggestion:
    """A bare `*` takes every column that is left, so the classes are listed if there are others."""
    bare = next(model for model in models if model.text == "*")
    taken = {*model.columns for model in models}
    others = [each for each in numeric.values() if each not in taken]
    others = [each for each in others if each.name != suggestion.get("labels")]
    if not others or (bare.field == "probabilities" and not sum_to_one(bare.columns)):
        return suggestion
    if bare.field == "logits" and any(x.has_fractions and not x.has(WEIGHT | ID) for x in others):
        # Such a column may be a class that never occurs.
        return {field: value for field, value in suggestion.items() if field != bare.field}
    return suggestion | {"classes": [x.name for x in numeric.values() if x in bare.columns]}
