import numpy as np
import pandas as pd
import pytest
import scoringrules
import statsmodels.api as sm
from scipy import special, stats
from sklearn import metrics
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

import lossd
from tests.reports.data import assert_same_report
from tests.support import assert_close, call

evaluate = lossd.evaluations.regression


def patients():
    """Two models' predictions of diabetes, for patients that they were not fitted to."""
    x, y = load_diabetes(return_X_y=True)
    old, new = KNeighborsRegressor(1).fit(x[::2], y[::2]), LinearRegression().fit(x[::2], y[::2])
    x, rows = x[1::2], np.arange(221)
    columns = {"y": y[1::2], "old": old.predict(x), "new": new.predict(x), "w": 1.0 + rows % 7}
    return pd.DataFrame({**columns, "sex": np.where(x[:, 1] > 0, "a", "b"), "ward": rows // 5})


DATA = patients()
Y, OLD, NEW, W = (DATA[name].to_numpy() for name in ("y", "old", "new", "w"))
BOTH = {"labels": "y", "predictions": ["old", "new"]}


def of_arrays(labels, predictions, **options):
    return evaluate(labels=labels, models={"m": {"predictions": predictions}}, **options)


def test_the_figures_agree_with_scikit_learn_and_statsmodels():
    report = evaluate(DATA, **BOTH, weights="w", groups="sex", clusters="ward", worst=1)
    got = report["models"]["new"]
    assert (report["loss"], "unit" in report) == ("squared-error", False)
    assert_close(got["cost"], metrics.mean_squared_error(Y, NEW, sample_weight=W))
    assert_close(got["rmse"], metrics.root_mean_squared_error(Y, NEW, sample_weight=W))
    assert_close(got["mae"], metrics.mean_absolute_error(Y, NEW, sample_weight=W))
    assert_close(got["r2"], metrics.r2_score(Y, NEW, sample_weight=W))
    assert_close(got["bias"], np.average(NEW - Y, weights=W), 1e-12)
    for sex, rows in DATA.groupby("sex"):
        bias = np.average(rows["new"] - rows["y"], weights=rows["w"])
        assert_close(got["groups"][sex]["bias"], bias, 1e-12)
    at = np.abs(NEW - Y).argmax()
    assert [got["worst"][0][x] for x in ("index", "label", "prediction")] == [at, Y[at], NEW[at]]
    gains = sm.WLS((NEW - Y) ** 2 - (OLD - Y) ** 2, np.ones(221), W)
    peer = gains.fit(cov_type="cluster", cov_kwds={"groups": DATA["ward"]})
    (comparison,) = report["comparisons"]
    assert_close(
        [comparison["difference"], comparison["standard_error"]], [*peer.params, *peer.bse], 1e-11
    )
    assert comparison["verdict"] == "better"


LOSSES = {
    "squared-error": ({}, (NEW - Y) ** 2),
    "absolute-error": ({}, np.abs(NEW - Y)),
    "huber": ({"delta": 30}, special.huber(30, NEW - Y)),
    "log-cosh": ({}, np.log(np.cosh(NEW - Y))),
    "pinball": ({"quantile": 0.8}, scoringrules.quantile_score(Y, NEW, 0.8)),
    "gaussian-nll": ({"std": 50, "unit": "bits"}, -stats.norm.logpdf(Y, NEW, 50) / np.log(2)),
    "gaussian-crps": ({"std": 10 * W}, scoringrules.crps_normal(Y, NEW, 10 * W)),
    "poisson-nll": ({}, -stats.poisson.logpmf(Y, NEW)),
    "tweedie-deviance": ({"power": 2}, 2 * (np.log(NEW / Y) + Y / NEW - 1)),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_any_regression_loss_is_the_cost(client, loss):
    options, losses = LOSSES[loss]
    fields = {"labels": Y, "models": {"m": {"predictions": NEW}}, "loss": loss, **options}
    report = call(client, "evaluations/regression", **fields)
    got = report["models"]["m"]
    assert_close([got["cost"], got["standard_error"]], [losses.mean(), stats.sem(losses)], 1e-11)
    assert ("unit" in report) == loss.endswith("nll")


def test_a_negative_cost_has_a_negative_interval_and_histogram():
    got = of_arrays(Y / 1e4, NEW / 1e4, loss="gaussian-nll", std=0.005)["models"]["m"]
    losses = -stats.norm.logpdf(Y / 1e4, NEW / 1e4, 0.005)
    assert got["interval"][0] < losses.mean() < got["interval"][1] < 0
    assert_close(got["histogram"]["edges"][0], losses.min())
    assert sum(got["histogram"]["counts"]) == 221


def test_quantiles_have_coverage_in_place_of_the_errors():
    quantiles, rows = [0.1, 0.5, 0.9], np.c_[NEW - 70, Y, NEW + 70]
    report = of_arrays(Y, rows, loss="pinball", quantile=quantiles, weights=W)
    got = report["models"]["m"]
    costs = [
        metrics.mean_pinball_loss(Y, x, alpha=q, sample_weight=W)
        for q, x in zip(quantiles, rows.T, strict=True)
    ]
    assert (report["count"], report["quantile"]) == (221, quantiles)
    assert_close(got["cost"], np.mean(costs))
    assert_close(got["coverage"], np.average(Y[:, None] <= rows, axis=0, weights=W))
    assert not {"rmse", "mae", "bias", "r2"} & got.keys()
    assert got["worst"][0]["prediction"] == rows[got["worst"][0]["index"]].tolist()


def test_each_model_may_have_its_own_std():
    frame = DATA.assign(wide=80.0, narrow=10 * W)
    by_columns = evaluate(frame, **BOTH, loss="gaussian-crps", std=["wide", "narrow"])
    models = {"old": {"predictions": OLD}, "new": {"predictions": NEW, "std": 10 * W}}
    by_fields = evaluate(labels=Y, models=models, loss="gaussian-crps", std=80)
    expected = [scoringrules.crps_normal(Y, *each).mean() for each in [(OLD, 80), (NEW, 10 * W)]]
    for report in (by_columns, by_fields):
        assert_close([model["cost"] for model in report["models"].values()], expected)


@pytest.mark.parametrize(
    "options", [{}, {"loss": "pinball", "quantile": 0.3}, {"loss": "gaussian-nll", "std": "w"}]
)
def test_shards_and_streams_give_the_whole_tables_report(options):
    frame = DATA.sort_values("y")
    frame[["y", "old", "new"]] += 1e12
    frame.iloc[:3, frame.columns.get_loc("y")] = np.nan
    fields = {**BOTH, **options, "weights": "w", "groups": "sex", "skip_unlabelled": True}
    shards = [frame.iloc[:3], frame.iloc[3:4], frame.iloc[4:90], frame.iloc[90:]]
    states = [evaluate(shard, **fields, partial=True)["state"] for shard in shards]
    whole = evaluate(frame, **fields)
    assert (whole["count"], whole["skipped"]) == (218, 3)
    but = ("histogram", "columns", "unused")
    assert_same_report(lossd.evaluations.merge(states=states), whole, but)
    assert_same_report(evaluate(iter(shards), **fields), whole, but)


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        ({}, {"loss": "huber"}, "loss"),
        ({"loss": "huber"}, {"loss": "huber", "delta": 2}, "delta"),
        ({"loss": "pinball"}, {"loss": "pinball", "quantile": 0.9}, "quantile"),
        ({"loss": "gaussian-nll"}, {"loss": "gaussian-nll", "std": 2}, "std"),
    ],
)
def test_shards_of_different_losses_do_not_merge(first, second, name):
    states = [of_arrays(Y, NEW, **each, partial=True)["state"] for each in (first, second)]
    with pytest.raises(lossd.Error, match=f"differs in `{name}`"):
        lossd.evaluations.merge(states=states)


@pytest.mark.parametrize("scale", [1e-200, 1e-160, 1e200])
def test_errors_whose_squares_are_out_of_range_keep_their_digits(scale):
    got = of_arrays(Y * scale, NEW * scale, loss="absolute-error")["models"]["m"]
    assert_close(got["rmse"], metrics.root_mean_squared_error(Y, NEW) * scale)
    assert_close(got["r2"], metrics.r2_score(Y, NEW))


def test_labels_that_are_all_equal_have_no_r2():
    got = of_arrays([0.1] * 7, [0.1] * 6 + [0.8])["models"]["m"]
    assert "r2" not in got
    assert_close(got["mae"], 0.1)


@pytest.mark.parametrize(
    ("predictions", "options", "pointer", "words"),
    [
        ([1, 2], {"delta": 2}, "/delta", "not an option of squared-error"),
        ([1, 2], {"unit": "bits"}, "/unit", "not an option"),
        ([1, 2], {"loss": "focal"}, "/loss", "'huber'"),
        ([1, 2, 3], {}, "/models/m/predictions", "has shape [3]"),
        ([1, -2], {"loss": "poisson-nll"}, "/models/m/predictions/1", "negative"),
        ([1, 2], {"loss": "pinball", "quantile": [0.1, 0.9]}, "/models/m/predictions", "[n, 2]"),
        ([1, 2], {"loss": "gaussian-nll", "std": [1, 2, 3]}, "/std", "has shape [3]"),
    ],
)
def test_a_bad_request_is_told_its_fault(predictions, options, pointer, words):
    with pytest.raises(lossd.Error) as caught:
        of_arrays([1, 2], predictions, **options)
    assert caught.value.errors[0]["pointer"] == pointer
    assert words in str(caught.value)


def test_a_refusal_of_a_tables_columns_names_a_mend_that_works():
    table = {"y": [1, 2], "q_low": [0, 3], "q_high": [3, 4], "std": [1, 2]}
    options = {"labels": "y", "loss": "pinball", "quantile": [0.1, 0.9]}
    with pytest.raises(lossd.Error, match="send `std` with no value"):
        lossd.evaluations.regression(table, predictions="q_*", **options)
    with pytest.raises(lossd.Error, match="one pattern"):
        lossd.evaluations.regression(table, predictions=["q_low", "q_high"], std="", **options)
    report = lossd.evaluations.regression(table, predictions="q_*", std="", **options)
    assert report["models"]["q_*"]["coverage"] == [0.5, 1]
