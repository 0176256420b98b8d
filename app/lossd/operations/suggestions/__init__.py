"""Suggest a table's evaluation, as far as the table makes it plain.

A wrong suggestion gives a good report of the wrong columns, so anything with two plausible
readings is left out. Names propose a reading, and the cells must then bear it out.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lossd.inputs.samples import ColumnSample
from lossd.operations.suggestions.binary import suggest_binary
from lossd.operations.suggestions.categorical import suggest_categorical
from lossd.operations.suggestions.columns import Profile, Suggestion, only, profiles
from lossd.operations.suggestions.labels import choose_labels, class_columns
from lossd.operations.suggestions.language import suggest_language, token_columns
from lossd.operations.suggestions.regression import suggest_regression
from lossd.operations.suggestions.vocabulary import GROUP, ID

__all__ = ["suggest"]


@np.errstate(all="ignore")
def suggest(table: Mapping[str, Any], samples: Sequence[ColumnSample]) -> Suggestion:
    columns = profiles(table["columns"], samples, table["count"])
    language = suggest_language(columns)
    suggestion = suggest_categorical(columns)
    if not suggestion and not (language and token_columns(columns)):
        suggestion = _of_one_score(suggest_binary(columns), suggest_regression(columns))
    if language and not _is_whole(suggestion):
        return language
    if not suggestion:
        labels = choose_labels(class_columns(columns), [])
        return {"labels": labels.name} if labels else {}
    others = [column for column in columns if column.name != suggestion.get("labels")]
    return suggestion | _ids_and_groups(others)


def _of_one_score(binary: Suggestion, regression: Suggestion) -> Suggestion:
    """A classifier's table may have a forecast among its features, so its own scores come first."""
    has_own_scores = bool(_models(binary) - _models(regression))
    if _is_whole(regression):
        return binary if has_own_scores and _is_whole(binary) else regression
    return binary if has_own_scores or not regression else regression


def _models(suggestion: Suggestion) -> set[str]:
    fields = ("probabilities", "logits", "predictions")
    return {*suggestion.get(field, ()) for field in fields}


def _is_whole(suggestion: Suggestion) -> bool:
    return "labels" in suggestion and bool(_models(suggestion))


def _ids_and_groups(columns: list[Profile]) -> Suggestion:
    """Weights are never suggested, nor ids that repeat: either would change the figures unasked."""
    ids = [each for each in columns if each.words[-1] in ID and each.is_unique]
    groups = [each for each in columns if each.is_only(GROUP) and each.classes]
    found = {"ids": only(ids) or only(x for x in ids if x.is_only(ID)), "groups": only(groups)}
    return {field: column.name for field, column in found.items() if column}
