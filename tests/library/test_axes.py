"""Arrays whose own names show that they would be paired wrongly."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import lossd
from lossd.evaluations import binary, categorical
from tests.library.samples import refused

LABELS = ["cat", "dog"]
SCORES = {"dog": [0.2, 0.6], "cat": [0.8, 0.4]}
COST = pytest.approx(-np.log([0.8, 0.6]).mean())


def cost(report):
    return report["models"]["probabilities"]["cost"]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frames_columns_must_be_in_the_order_of_the_classes(frame):
    keywords = {"labels": LABELS, "probabilities": frame(SCORES)}
    assert cost(categorical(**keywords, classes=["dog", "cat"])) == COST
    assert "`classes` has 'cat', 'dog'" in str(refused(categorical, **keywords, classes=LABELS))


def test_columns_that_are_only_counted_name_no_class():
    scores = pd.DataFrame([[0.2, 0.8], [0.6, 0.4]])
    assert cost(categorical(labels=[0, 1], probabilities=scores, classes=[1, 0])) == COST


def test_two_frames_must_have_their_columns_in_one_order():
    labels, scores = pd.get_dummies(LABELS), pd.DataFrame(SCORES)
    assert cost(categorical(labels=labels, probabilities=scores[LABELS])) == COST
    assert "same order" in str(refused(categorical, labels=labels, probabilities=scores))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("positive", LABELS)
def test_the_positive_label_picks_its_column(frame, positive):
    assert cost(binary(labels=LABELS, probabilities=frame(SCORES), positive_label=positive)) == COST


def test_one_index_in_two_orders_is_refused():
    p, q = (pd.Series(list(letters)).value_counts(normalize=True) for letters in ("aaab", "abbb"))
    divergence = lossd.information.kl_divergence
    assert "another order" in str(refused(divergence, p=p, q=q))
    assert divergence(p=p, q=q.reindex(p.index))["mean"] == pytest.approx(np.log(3) / 2)


def test_a_shuffled_column_pairs_by_position_with_a_new_one():
    labels = pd.Series([1, 0, 1], index=[2, 0, 1])
    report = binary(labels=labels, probabilities=pd.Series([0.8, 0.2, 0.8]))
    assert cost(report) == pytest.approx(-np.log(0.8))
