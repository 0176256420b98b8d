"""Which column holds the truth, and which of its values is the positive one."""

from collections.abc import Iterable, Sequence

from lossd.operations.suggestions.columns import Profile, only
from lossd.operations.suggestions.vocabulary import (
    ANY_SCORE,
    GROUP,
    ID,
    LABEL,
    MODEL,
    NEGATIVE,
    POSITIVE,
    PREDICTED,
    PROBABILITY,
    TRUTH,
    WEAK_LABEL,
    WEIGHT,
    words_in,
)

_NOT_TRUTH = PREDICTED | PROBABILITY | WEIGHT


def class_columns(columns: Iterable[Profile]) -> list[Profile]:
    """Those that could hold each record's true class."""
    return [each for each in columns if each.classes and could_be_truth(each)]


def could_be_truth(column: Profile) -> bool:
    is_other = column.has(_NOT_TRUTH) or column.is_only(ID) or column.is_only(GROUP)
    rest = column.besides(MODEL | LABEL | WEAK_LABEL)
    is_a_models = column.has(MODEL) and all(map(str.isdigit, rest))
    return column.has(TRUTH) or not (is_other or is_a_models)


def is_named_as_labels(column: Profile) -> bool:
    says_label = column.has(LABEL) and column.is_only(LABEL | WEAK_LABEL)
    return says_label or not TRUTH.isdisjoint((column.words[0], column.words[-1]))


def choose_labels(candidates: Sequence[Profile], pointed_at: Sequence[Profile]) -> Profile | None:
    """By their own names, and by those that the scores' names point at. The two must agree."""
    named = [each for each in candidates if is_named_as_labels(each)]
    # Beside `true_label`, a plain `label` is the model's answer.
    named = [each for each in named if each.has(TRUTH)] or named
    if named and pointed_at:
        return only(each for each in named if each in pointed_at)
    return only(named or pointed_at)


def is_named_after(score: Profile, column: Profile) -> bool:
    """As `p_churn` and `xgb_churn_score` are after `churn`, `is_churn` or `actual_churn`."""
    subject = set(column.besides(LABEL | {"is", "has", "flag"}))
    return bool(subject) and subject <= set(score.words) and not score.is_only(ANY_SCORE)


def class_named_by(score: Profile, labels: Profile) -> str | None:
    """The label that a score's name holds, as `p_pass` holds `pass`."""
    said = set(score.besides(ANY_SCORE | {"y"}))
    fits = {name: set(words_in(name)) for name in labels.classes.values()}
    fits = {name: words for name, words in fits.items() if words and words <= said}
    # `p_not_spam` holds both labels, and means the longer.
    longest = max(map(len, fits.values()), default=0)
    return only(name for name, words in fits.items() if len(words) == longest)


def stands_alone(labels: Profile) -> bool:
    """Whether they are read as they are, with no positive label."""
    values = labels.classes.keys()
    return values <= {"0", "1"} or values <= {"true", "false", "yes", "no"}


def positive_by_name(labels: Profile) -> str | None:
    """The label whose own name says that it is the positive one."""
    names = list(labels.classes.values())
    if len(names) != 2:
        return None
    for name, other in (names, names[::-1]):
        words, other_words = words_in(name), words_in(other)
        is_denied = other == "-1" or (bool(other_words) and other_words[0] in NEGATIVE)
        is_affirmed = name.casefold() in POSITIVE or words == other_words[1:]
        if is_denied and is_affirmed:
            return name
    return only(name for name in names if words_in(name) == labels.words)
