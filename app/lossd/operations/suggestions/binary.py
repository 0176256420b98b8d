"""Models that give each record one score."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from lossd.inputs.names import folded
from lossd.kernel.blocks import Floats
from lossd.operations.suggestions.columns import (
    Profile,
    Suggestion,
    by_chance,
    correlation,
    names_of,
    only,
    sum_to_one,
)
from lossd.operations.suggestions.labels import (
    choose_labels,
    class_columns,
    class_named_by,
    is_named_after,
    is_named_as_labels,
    positive_by_name,
    stands_alone,
)
from lossd.operations.suggestions.vocabulary import (
    ANY_SCORE,
    LABEL,
    LOGIT,
    MODEL,
    NEGATIVE,
    NOT_A_SCORE,
    POSITIVE,
    PREDICTED,
    PROBABILITY,
    SCORE,
    WEAK_LOGIT,
)

_MOST_SCORES = 64
_ENOUGH_ROWS = 20
_CLEAR_LEAD = 0.1
_CLASS = frozenset({"class"})


def suggest_binary(columns: list[Profile]) -> Suggestion:
    numeric = [each for each in columns if each.is_numeric and not each.has(NOT_A_SCORE)]
    candidates = [each for each in class_columns(columns) if len(each.classes) <= 2]
    probabilities = _probabilities(numeric, candidates)[:_MOST_SCORES]
    logits = [each for each in numeric if _is_logit(each)][:_MOST_SCORES]
    if confidences := [each for each in probabilities if _is_confidence(each, columns)]:
        # What such a score belongs to is the predicted label, whatever its name.
        candidates = [each for each in candidates if each.words != ("label",)]
        probabilities = [each for each in probabilities if each not in confidences]
    scores = probabilities + logits
    if not (scores or confidences):
        return {}
    pointed_at = [each for each in candidates if any(_points_at(x, each) for x in scores)]
    labels = choose_labels(candidates, pointed_at) or _unnamed_labels(columns, candidates, scores)
    if labels is not None and _is_a_guess(labels, candidates, scores):
        labels = None
    if labels is None and (not candidates or _has_many_classes(columns)):
        return {}
    # Scores of several different things are not rival models.
    if sum(any(is_named_after(x, each) for x in scores) for each in candidates) > 1:
        return {"kind": "binary"}
    positive = _positive_label(labels, scores)
    found = {
        "labels": labels and labels.name,
        "positive_label": positive,
        "probabilities": names_of(_of_positive_class(probabilities, labels, positive)),
        "logits": names_of(_of_positive_class(logits, labels, positive)),
    }
    return {"kind": "binary"} | {field: value for field, value in found.items() if value}


def _probabilities(numeric: list[Profile], candidates: list[Profile]) -> list[Profile]:
    """Features lie in [0, 1] too, so a column must also be named as a model's."""
    unit = [each for each in numeric if each.is_mostly_within(0, 1) and not each.has(LOGIT)]
    vague = [each for each in unit if each.has_fractions and each.has(PREDICTED | SCORE | MODEL)]
    plain = {each for each in unit if each.has(PROBABILITY)} | {
        each
        for each in vague[:_MOST_SCORES]
        if each.has(PREDICTED)
        or _names_only_a_model(each)
        or any(_points_at(each, other) for other in candidates)
    }
    # A `fraud_score` is the model if nothing else is, but beside a `credit_score`, which?
    lone = only(each for each in vague if each.has(SCORE))
    return [each for each in unit if each in plain or (each is lone and not plain)]


def _names_only_a_model(column: Profile) -> bool:
    """As `score_b`, `xgb` and `y_score` do, and `credit_score` and `new_users` do not."""
    rest = column.besides(ANY_SCORE | MODEL | LABEL)
    return all(len(word) == 1 or word.isdigit() for word in rest) or (
        column.has(MODEL - {"old", "new", "baseline"}) and column.has(SCORE | {"model"})
    )


def _is_logit(column: Profile) -> bool:
    is_named = column.has(LOGIT) or (
        column.has(WEAK_LOGIT) and column.has(MODEL) and _names_only_a_model(column)
    )
    is_unit = column.numbers.size >= _ENOUGH_ROWS and column.is_mostly_within(0, 1)
    return is_named and not (is_unit and column.least >= 0)


def _is_confidence(score: Profile, columns: list[Profile]) -> bool:
    """Whether it is the probability of the class that was predicted, as PyCaret saves it."""
    if score.least < 0.5:
        return False
    guesses = [each for each in columns if each.has(PREDICTED) and each.classes]
    if score.has(PROBABILITY):
        return any(len(each.classes) > 1 for each in guesses)
    return bool(guesses) or score.numbers.size >= _ENOUGH_ROWS or score.words == ("score",)


def _points_at(score: Profile, labels: Profile) -> bool:
    is_of_a_class = not labels.is_numeric and not stands_alone(labels)
    return is_named_after(score, labels) or (is_of_a_class and bool(class_named_by(score, labels)))


def _unnamed_labels(
    columns: list[Profile], candidates: list[Profile], scores: list[Profile]
) -> Profile | None:
    """The one column with two values, or with the values of the predicted labels."""
    if any(map(is_named_as_labels, candidates)):
        return None
    guessed = [each.classes.keys() for each in columns if each.has(PREDICTED) and each.classes]
    twos = [each for each in candidates if len(each.classes) == 2]
    twos = [each for each in twos if each.classes.keys() in guessed] or twos
    if not scores or any(len(each.sample.names) < 2 * _ENOUGH_ROWS for each in twos):
        return only(twos)
    # Beside columns of other words, one of 0s and 1s is the labels if the scores follow it best.
    labels = only(twos) or only(filter(stands_alone, twos))
    if labels is None:
        return None
    others = [each for each in twos if not _are_alike(_flags(each), _flags(labels))]
    rivals = [_association(each, scores) + _CLEAR_LEAD for each in others]
    # The true labels may be missing from the file, and then no score has to do with this column.
    return (
        labels
        if _association(labels, scores) > max([by_chance(len(labels.sample.names)), *rivals])
        else None
    )


def _association(labels: Profile, scores: list[Profile]) -> float:
    return max(abs(correlation(_flags(labels), each.sample.numbers)) for each in scores)


def _flags(labels: Profile) -> Floats:
    names = labels.sample.names
    return np.array([name == names[0] for name in names], np.float64)


def _are_alike(flags: Floats, others: Floats) -> bool:
    """Whether they split the rows in the same way."""
    return abs(correlation(flags, others)) > 1 - 1e-9


def _is_a_guess(labels: Profile, candidates: list[Profile], scores: list[Profile]) -> bool:
    """Whether a column is just what a score says, where another could be the truth."""
    if (
        len(candidates) < 2
        or len(labels.sample.names) < _ENOUGH_ROWS
        or labels.has(LABEL - {"label"})
    ):
        return False
    cuts = (each.sample.numbers for each in scores if each.is_mostly_within(0, 1))
    sides = (np.asarray(numbers >= 0.5, np.float64) for numbers in cuts if numbers is not None)
    return any(_are_alike(_flags(labels), side) for side in sides)


def _has_many_classes(columns: list[Profile]) -> bool:
    return any(len(each.classes) > 2 for each in class_columns(columns) if is_named_as_labels(each))


def _positive_label(labels: Profile | None, scores: Sequence[Profile]) -> str | None:
    """None where none is needed, as well as where it is not plain."""
    if labels is None or (labels.is_numeric and stands_alone(labels)):
        return None
    # A digit in a score's name is as likely a version as a class.
    named = set() if labels.is_numeric else {class_named_by(each, labels) for each in scores}
    positive = only(named - {None}) or positive_by_name(labels)
    is_needless = stands_alone(labels) and (positive or "1").casefold() in POSITIVE
    return None if is_needless else positive


def _of_positive_class(
    scores: list[Profile], labels: Profile | None, positive: str | None
) -> list[Profile]:
    """Without the scores of the other class, or of a class that cannot be told."""
    paired = {*pair for pair in combinations(scores, 2) if sum_to_one(pair)}
    sides = ((each, _side(each, labels, positive, is_paired=each in paired)) for each in scores)
    kept = [each for each, side in sides if side or (side is None and each not in paired)]
    return [each for each in kept if labels is None or _is_borne_out(each, labels, positive)]


def _is_borne_out(score: Profile, labels: Profile, positive: str | None) -> bool:
    """No score may fall with the positive label, and one such as `sampling_prob` must rise."""
    names, wanted = labels.sample.names, {folded(positive)} if positive else POSITIVE
    flags = np.array([folded(name) in wanted for name in names], np.float64)
    if len(names) < 2 * _ENOUGH_ROWS or flags.min() == flags.max():
        return True
    is_plain = all(len(x) == 1 or x.isdigit() for x in score.besides(ANY_SCORE | MODEL))
    is_trusted = is_plain or _points_at(score, labels)
    least = -by_chance(len(names)) if is_trusted else by_chance(len(names))
    return correlation(flags, score.sample.numbers) > least


def _side(
    score: Profile, labels: Profile | None, positive: str | None, *, is_paired: bool
) -> bool | None:
    """Whether a score's name says that it is the positive class's, or the other's."""
    if labels and positive and not labels.is_numeric and (named := class_named_by(score, labels)):
        return named == positive
    # Alone, `p_0` may be the first of several models; `p_no` and `prob_class_0` may not.
    words = {word for word in score.words if len(word) > 1 or is_paired or score.has(_CLASS)}
    if not NEGATIVE.isdisjoint(words):
        return False
    is_positive = not POSITIVE.isdisjoint(words) or (labels and is_named_after(score, labels))
    return True if is_positive else None
