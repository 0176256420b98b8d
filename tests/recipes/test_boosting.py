"""The blocks of docs/boosting.md, run as written and held to LightGBM's built-in objectives."""

from functools import partial

import lightgbm
import numpy as np
import pytest
from sklearn import datasets, metrics
from sklearn.model_selection import train_test_split

import lossd
from tests.recipes.pages import blocks, run
from tests.support import assert_close

RECIPES = run(*blocks("boosting.md"))
PARAMS = {"num_leaves": 15, "num_threads": 1, "verbose": -1}


def prices():
    """Large values with heavy-tailed noise."""
    features, labels = datasets.make_friedman1(3000, random_state=0)
    return features, 1e7 + 1e5 * (labels + np.random.default_rng(0).standard_t(2, 3000))


def cost(loss, labels, **scores):
    return loss(labels=labels, **scores)["cost"]


@pytest.mark.parametrize(
    "data", [prices, partial(datasets.load_diabetes, return_X_y=True)], ids=["prices", "diabetes"]
)
@pytest.mark.parametrize("objective", ["quantile", "l1", "huber"])
def test_a_regressor_is_as_good_as_the_built_in_objective(data, objective):
    x, new_x, y, new_y = train_test_split(*data(), random_state=0)
    delta = np.median(np.abs(y - np.median(y)))
    loss, options = {
        "quantile": (partial(lossd.losses.pinball, quantile=0.9), {"alpha": 0.9}),
        "l1": (lossd.losses.absolute_error, {}),
        "huber": (partial(lossd.losses.huber, delta=delta), {"alpha": delta}),
    }[objective]
    built_in = lightgbm.train({**PARAMS, **options, "objective": objective}, lightgbm.Dataset(x, y))
    saved = RECIPES.train_regressor(loss, x, y, PARAMS).model_to_string()
    ours, theirs = lightgbm.Booster(model_str=saved).predict(new_x), built_in.predict(new_x)
    assert cost(loss, new_y, predictions=ours) < 1.1 * cost(loss, new_y, predictions=theirs)


def test_a_regressor_with_nothing_to_split_on_predicts_the_median():
    features, labels = np.c_[np.arange(101) % 2], np.arange(101.0)
    booster = RECIPES.train_regressor(lossd.losses.absolute_error, features, labels, PARAMS)
    assert_close(booster.predict(features), np.full(101, 50), 0.03)


def test_focal_loss_with_no_focus_trains_the_built_in_classifier():
    x, new_x, y, _ = train_test_split(*datasets.load_breast_cancer(return_X_y=True), random_state=0)
    booster, start = RECIPES.train_classifier(
        partial(lossd.losses.focal, gamma=0), x, y, PARAMS, 10
    )
    built_in = lightgbm.train({**PARAMS, "objective": "binary"}, lightgbm.Dataset(x, y), 10)
    assert_close(start + booster.predict(new_x), built_in.predict(new_x, raw_score=True), atol=1e-5)


@pytest.mark.parametrize("gamma", [2, 5])
def test_focal_loss_ranks_noisy_rare_labels_as_well_as_the_built_in_classifier(gamma):
    data = datasets.make_classification(6000, weights=[0.95], flip_y=0.04, random_state=0)
    x, new_x, y, new_y = train_test_split(*data, random_state=0)
    loss = partial(lossd.losses.focal, gamma=gamma)
    booster, start = RECIPES.train_classifier(loss, x, y, PARAMS)
    built_in = lightgbm.train({**PARAMS, "objective": "binary"}, lightgbm.Dataset(x, y))
    ours, theirs = start + booster.predict(new_x), built_in.predict(new_x, raw_score=True)
    assert metrics.roc_auc_score(new_y, ours) > metrics.roc_auc_score(new_y, theirs) - 0.02
    assert cost(loss, new_y, logits=ours) < cost(loss, new_y, logits=theirs)
    assert cost(loss, new_y, logits=ours) < cost(loss, new_y, logits=np.full(len(new_y), start))


def test_the_floor_keeps_a_leaf_of_very_wrong_records_from_going_uphill():
    features = np.c_[np.arange(40_000) < 30].astype(float)
    labels = features[:, 0] * (np.arange(40_000) % 10 > 0) + (np.arange(40_000) == 99)
    loss = partial(lossd.losses.focal, gamma=2, class_weights=[100, 1])
    booster, start = RECIPES.train_classifier(loss, features, labels, PARAMS, 30)
    constant = {"labels": labels, "logits": np.full(len(labels), start)}
    assert loss(**constant, include=["hessians"])["hessians"][1] < 0
    trained = start + booster.predict(features)
    assert cost(loss, labels, logits=trained) < 0.9 * cost(loss, **constant)
