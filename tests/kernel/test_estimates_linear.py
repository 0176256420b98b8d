import math

import mpmath
import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.linear_model import Ridge

from tests.support import assert_close, call, post, refusal

PATH = "estimates/linear-regression"

# NIST's Statistical Reference Datasets: each certified parameter and its standard deviation.
LONGLEY = [
    (-3482258.63459582, 890420.383607373),
    (15.0618722713733, 84.9149257747669),
    (-0.0358191792925910, 0.0334910077722432),
    (-2.02022980381683, 0.488399681651699),
    (-1.03322686717359, 0.214274163161675),
    (-0.0511041056535807, 0.226073200069370),
    (1829.15146461355, 455.478499142212),
]


def fit(client, features, labels, **options):
    got = call(client, PATH, features=features, labels=labels, **options)
    got["parameters"] = [got["intercept"], *got["coefficients"]]
    if "standard_errors" in got:
        got["errors"] = [got["intercept_standard_error"], *got["standard_errors"]]
    return got


def sample(records=40, columns=3):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(records, columns))
    return features, features @ rng.normal(size=columns) + 2 + rng.normal(size=records)


def test_longley_matches_its_certified_values(client):
    data = sm.datasets.longley.load()
    got = fit(client, data.exog.to_numpy(), data.endog.to_numpy())
    assert_close(np.transpose([got["parameters"], got["errors"]]), LONGLEY, 1e-13)


@pytest.mark.parametrize(("records", "columns"), [(5, 3), (40, 1), (9000, 30)])
def test_a_fit_agrees_with_statsmodels(client, records, columns):
    features, labels = sample(records, columns)
    got, peer = fit(client, features, labels), sm.OLS(labels, sm.add_constant(features)).fit()
    assert_close(got["parameters"], peer.params, 1e-11)
    assert_close(got["errors"], peer.bse, 1e-11)
    assert_close([got["log_likelihood"], got["noise_std"] ** 2], [peer.llf, peer.scale], 1e-11)


def test_a_frequency_counts_its_record_that_many_times(client):
    features, labels = sample()
    weights = np.arange(40) % 4
    peer = sm.OLS(labels.repeat(weights), sm.add_constant(features.repeat(weights, 0))).fit()
    features[0], labels[0] = 1e308, -1e308
    got = fit(client, features, labels, frequencies=weights)
    assert got["count"] == 40
    assert_close(got["parameters"], peer.params, 1e-12)
    assert_close([*got["errors"], got["log_likelihood"]], [*peer.bse, peer.llf], 1e-12)


@pytest.mark.parametrize("scale", [1, 200, 1e-300, 1e305])
def test_weights_of_any_scale_give_weighted_least_squares(client, scale):
    data = sm.datasets.ccard.load().data
    features, labels = data[["AGE", "INCOME"]].to_numpy(), data["AVGEXP"].to_numpy()
    weights = 1 / data["INCOME"].to_numpy() ** 2
    peer = sm.WLS(labels[1:], sm.add_constant(features[1:]), weights[1:]).fit()
    weights[0] = 0
    got = fit(client, features, labels, weights=weights * scale, level=0.9)
    assert_close([got["parameters"], got["errors"]], [peer.params, peer.bse], 1e-12)
    assert_close([got["intercept_interval"], *got["intervals"]], peer.conf_int(0.1), 1e-11)


def test_weights_with_frequencies_give_the_fit_of_the_expanded_table(client):
    features, labels = sample()
    weights, repeats = np.linspace(3, 90, 40), np.arange(40) % 4
    expanded = [x.repeat(repeats, 0) for x in (labels, sm.add_constant(features), weights)]
    peer = sm.WLS(*expanded).fit()
    got = fit(client, features, labels, weights=weights, frequencies=repeats)
    assert_close([got["intercept_interval"], *got["intervals"]], peer.conf_int(), 1e-11)


def test_known_noise_gives_normal_intervals(client):
    features, labels = sample(6, 2)
    peer = sm.OLS(labels, sm.add_constant(features)).fit("qr", "fixed scale", {"scale": 4}, False)
    got = fit(client, features, labels, noise_std=2)
    assert_close([got["intercept_interval"], *got["intervals"]], peer.conf_int(), 1e-11)


def test_a_fit_may_have_no_intercept(client):
    features, labels = sample()
    features[:, 1] = 3
    got = call(client, PATH, features=features, labels=labels, fit_intercept=False)
    peer = sm.OLS(labels, features).fit()
    assert got["intercept"] == 0
    assert not {"intercept_standard_error", "intercept_interval"} & got.keys()
    assert_close(got["intervals"], peer.conf_int(), 1e-11)
    assert_close(got["log_likelihood"], peer.llf)
    options = {"fit_intercept": False, "noise_std": 2, "prior": {"std": 0.5}}
    got = call(client, PATH, features=features, labels=labels, **options)
    assert_close(got["coefficients"], Ridge(16, fit_intercept=False).fit(features, labels).coef_)


@pytest.mark.parametrize("prior_std", [1e-6, 0.5, 30])
@pytest.mark.parametrize(("records", "columns"), [(40, 3), (4, 9)])
def test_a_prior_is_ridge(client, records, columns, prior_std):
    features, labels = sample(records, columns)
    features[:, 0] = 7
    got = fit(client, features, labels, noise_std=2, prior={"std": prior_std})
    penalty = 4 / prior_std**2
    peer = Ridge(penalty, solver="svd").fit(features, labels)
    design = np.c_[np.ones(records), features]
    covariance = 4 * np.linalg.inv(design.T @ design + np.diag([0] + [penalty] * columns))
    assert_close(got["l2_penalty"], penalty)
    assert_close(got["parameters"], [peer.intercept_, 0, *peer.coef_[1:]], 1e-10)
    assert_close(got["errors"], np.sqrt(covariance.diagonal()), 1e-9)
    assert_close(got["log_likelihood"], stats.norm.logpdf(labels, peer.predict(features), 2).sum())


@pytest.mark.parametrize(
    ("offsets", "scales", "label_scale"),
    [
        ([1.7e12, 0, -1e9], [1, 1, 1], 1),
        ([0, 0, 0], [1e-200, 1, 1e200], 1),
        ([0, 1e308, 0], [4e307, 1e306, 1e300], 1e305),
        ([0, 0, 0], [1e-300, 1e-300, 1e-300], 1e-300),
    ],
)
def test_offsets_and_scales_cost_no_digits(client, offsets, scales, label_scale):
    features, labels = sample(12)
    features, labels = features * scales + offsets, labels * label_scale
    got = fit(client, features, labels)
    with mpmath.workdps(1500):
        design, targets = mpmath.matrix(np.c_[np.ones(12), features]), mpmath.matrix(labels)
        inverse = (design.T * design) ** -1
        exact = inverse * (design.T * targets)
        noise = mpmath.norm(design * exact - targets) / mpmath.sqrt(8)
        errors = [noise * mpmath.sqrt(inverse[at, at]) for at in range(4)]
    assert_close(got["parameters"], list(exact), atol=0)
    assert_close(got["errors"], errors, atol=0)


def test_a_perfect_fit_has_no_noise(client):
    powers = np.vander(np.arange(21.0), 6, increasing=True)
    got = fit(client, powers[:, 1:], powers.sum(axis=1))
    assert_close(got["parameters"], np.ones(6), 1e-9)
    assert (got["errors"], got["noise_std"], got["log_likelihood"]) == ([0] * 6, 0, math.inf)


def test_no_spare_record_leaves_no_estimate_of_the_noise(client):
    assert not {"standard_errors", "noise_std"} & fit(client, [1, 3], [2, 8]).keys()
    for weight in np.linspace(0.1, 0.9, 9):
        assert "intervals" not in fit(client, [1, 3], [2, 8], weights=[1, weight])
    assert_close(fit(client, [1, 3], [2, 8], noise_std=1)["standard_errors"], [math.sqrt(0.5)])


def test_one_record_under_a_prior_sets_only_the_intercept(client):
    got = fit(client, [[4]], [9], noise_std=5, prior={"std": 3})
    assert got["parameters"] == [9, 0]
    assert_close(got["errors"], [13, 3])


@pytest.mark.parametrize(
    ("third_column", "words"),
    [
        (lambda x, y: 0 * x + 0.1, "column 2 is constant"),
        (lambda x, y: x, "column 2 is collinear"),
        (lambda x, y: 0.3 * x - 1.8 * y + 273.15, "column 2 is collinear"),
    ],
)
def test_a_dependent_column_is_named(client, third_column, words):
    features, labels = sample(columns=4)
    features[:, 2] = third_column(features[:, 0], features[:, 1])
    error = refusal(post(client, PATH, features=features, labels=labels))
    assert error["pointer"] == "/features"
    assert words in error["detail"]
    assert "`prior`" in error["detail"]


@pytest.mark.parametrize(
    ("features", "options", "words"),
    [
        ([[1, 2], [2, 1], [4, 4]], {"weights": [1, 1, 0]}, "fewer records"),
        ([[1, 1], [2, 2], [4, 4]], {"noise_std": 1, "prior": {"std": 1e30}}, "smaller `std`"),
        ([[1, 0], [2, 0], [4, 0]], {"fit_intercept": False}, "column 1 is all 0"),
        ([[1, 2], [2, 4], [4, 8]], {"fit_intercept": False}, "column 1 is collinear"),
        ([1e-310, 2e-310, 4e-310], {}, "range of float64"),
    ],
)
def test_a_fit_that_cannot_be_had_says_why(client, features, options, words):
    response = post(client, PATH, features=features, labels=[1, 2, 5], **options)
    assert words in refusal(response)["detail"]
