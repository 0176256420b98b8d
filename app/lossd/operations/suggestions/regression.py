"""Models that predict a number."""

import re

import numpy as np

from lossd.operations.suggestions.columns import (
    Profile,
    Suggestion,
    by_chance,
    correlation,
    names_of,
)
from lossd.operations.suggestions.labels import choose_labels, could_be_truth, is_named_after
from lossd.operations.suggestions.vocabulary import (
    FILLER,
    LOGIT,
    MODEL,
    NOT_A_SCORE,
    PREDICTED,
    PROBABILITY,
    TRUTH,
    VERSION,
)

_MOST_PREDICTIONS = 64
_MOST_CLASSES = 20
_LARGEST_LOGIT = 20
_ENOUGH_ROWS = 40
_SPREAD = frozenset({"q", "low", "high", "sigma", "variance", "uncertainty"})
_QUANTILE = re.compile(r"(?<![\d.v])0\.\d")


def suggest_regression(columns: list[Profile]) -> Suggestion:
    numeric = [each for each in columns if each.is_numeric and not _is_two_valued(each)]
    predictions = [each for each in numeric if _is_prediction(each)][:_MOST_PREDICTIONS]
    candidates = [each for each in numeric if could_be_truth(each) and each not in predictions]
    pointed_at = [each for each in candidates if any(is_named_after(x, each) for x in predictions)]
    # Labels of two values, where they are plain, make the predictions a classifier's.
    classes = [each for each in columns if _is_two_valued(each) and could_be_truth(each)]
    labels = choose_labels(candidates + classes, pointed_at)
    if labels in classes or all(map(_is_a_class, predictions)):
        return {}
    # Predictions of several different things are not rival models.
    if len(pointed_at) > 1:
        return {"kind": "regression"}
    if labels is not None:
        models = names_of(each for each in predictions if _is_borne_out(each, labels))
        return {"kind": "regression", "labels": labels.name} | (
            {"predictions": models} if models else {}
        )
    # Without plain labels, only their size can tell predictions from a classifier's scores.
    low, high = (-_LARGEST_LOGIT, _LARGEST_LOGIT) if classes else (0, 1)
    plain = [x for x in predictions if x.has(PREDICTED) and not x.is_mostly_within(low, high)]
    return {"kind": "regression", "predictions": names_of(plain)} if plain else {}


def _is_borne_out(prediction: Profile, labels: Profile) -> bool:
    """It must be on the labels' scale, and follow them if it is named only as `lr` or `run` is."""
    if (rows := labels.numbers.size) < _ENOUGH_ROWS:
        return True
    if not labels.numbers.min() <= np.median(prediction.numbers) <= labels.numbers.max():
        return False
    follows = correlation(prediction.sample.numbers, labels.sample.numbers) > by_chance(rows)
    return follows or not prediction.is_only(VERSION | {"lr", "baseline", "old", "new"})


def _is_two_valued(column: Profile) -> bool:
    return 0 < len(column.classes) <= 2


def _is_a_class(prediction: Profile) -> bool:
    """Whether it holds a few small whole numbers, as a classifier's answers do."""
    return bool(prediction.classes) and prediction.is_mostly_within(0, _MOST_CLASSES)


def _is_prediction(column: Profile) -> bool:
    is_other = column.has((NOT_A_SCORE - {"value"}) | _SPREAD | PROBABILITY | LOGIT | TRUTH)
    is_other = is_other or bool(_QUANTILE.search(column.name))
    rest = column.besides(MODEL | FILLER | {"y", "auto", "seasonal"})
    is_a_model = column.has(MODEL) and all(len(word) == 1 or word.isdigit() for word in rest)
    is_counter = not column.has_fractions and not column.has(PREDICTED)
    return (column.has(PREDICTED) or is_a_model) and not is_other and not is_counter
