import tracemalloc

import mpmath
import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, special
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression

from lossd.kernel.estimates import logistic
from lossd.kernel.estimates.fit import NoFitError, Obstacle
from lossd.kernel.estimates.linear import fit_linear
from lossd.kernel.estimates.logistic import fit_logistic
from tests.support import assert_close, call, post, refusal

PATH = "estimates/logistic-regression"


def fit(client, features, labels, **options):
    got = call(client, PATH, features=features, labels=labels, **options)
    got["parameters"] = [got["intercept"], *got["coefficients"]]
    got["errors"] = [got["intercept_standard_error"], *got["standard_errors"]]
    return got


def sample(records=200, columns=3):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(records, columns))
    chances = special.expit(features @ rng.normal(size=columns) - 1)
    return features, (rng.random(records) < chances).astype(float)


@mpmath.workdps(1000)
def exact_optimum(features, labels, start, prior_std=mpmath.inf):
    """The parameters and standard errors, by Newton's method. The optimum is the only fixed point,
    so it does not depend on the start."""
    design = mpmath.matrix(np.c_[np.ones(len(labels)), features])
    penalty = mpmath.diag([0] + [mpmath.mpf(prior_std) ** -2] * (design.cols - 1))
    parameters = mpmath.matrix(start)
    for _ in range(4):
        chances = (design * parameters).apply(mpmath.sigmoid)
        curvatures = mpmath.diag([p * (1 - p) for p in chances])
        covariance = (design.T * curvatures * design + penalty) ** -1
        gradient = design.T * (chances - mpmath.matrix(labels)) + penalty * parameters
        parameters -= covariance * gradient
    return list(parameters), [mpmath.sqrt(covariance[at, at]) for at in range(design.cols)]


def is_separable(features, labels):
    """Whether some direction favours a label and opposes none, by linear programming."""
    signed = np.c_[np.ones(len(labels)), features] * (2 * labels - 1)[:, None]
    best = optimize.linprog(-signed.sum(axis=0), -signed, np.zeros(len(labels)), bounds=(-1, 1))
    return best.fun < -1e-6


@pytest.mark.parametrize(("records", "columns"), [(200, 1), (200, 5), (20_000, 12)])
def test_a_fit_agrees_with_statsmodels(client, records, columns):
    features, labels = sample(records, columns)
    peer = sm.Logit(labels, sm.add_constant(features)).fit(disp=False, tol=1e-13)
    got = fit(client, features, labels)
    assert_close(got["parameters"], peer.params, 1e-11)
    assert_close(got["errors"], peer.bse, 1e-9)
    assert_close(got["log_likelihood"], peer.llf)
    assert_close([got["intercept_interval"], *got["intervals"]], peer.conf_int(), 1e-8)


def test_a_fit_may_have_no_intercept(client):
    data = sm.datasets.spector.load()
    features, labels = data.exog.to_numpy(), data.endog.to_numpy()
    peer = sm.Logit(labels, features).fit(disp=False, tol=1e-13)
    got = call(client, PATH, features=features, labels=labels, fit_intercept=False, level=0.8)
    assert_close(got["intervals"], peer.conf_int(0.2), 1e-8)
    one_class = call(client, PATH, features=[-1, 1], labels=[1, 1], fit_intercept=False)
    assert one_class["coefficients"] == [0]


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_weights_of_any_scale_give_the_sandwich(client, scale):
    features, labels = sample()
    weights, repeats = np.linspace(1, 30, 200), np.arange(200) % 3
    y, x, w = (each.repeat(repeats, 0) for each in (labels, sm.add_constant(features), weights))
    peer = sm.GLM(y, x, sm.families.Binomial(), var_weights=w).fit(cov_type="HC0", tol=1e-14)
    got = fit(client, features, labels, weights=weights * scale, frequencies=repeats)
    assert_close([got["parameters"], got["errors"]], [peer.params, peer.bse], 1e-8)


def test_a_prior_joins_both_parts_of_the_sandwich(client):
    features, labels = sample()
    weights = np.linspace(0.1, 1.9, 200)
    got = fit(client, features, labels, weights=7 * weights, prior={"std": 0.5})
    peer = LogisticRegression(alpha=4, solver="newton-cholesky", tol=1e-12)
    p = peer.fit(features, labels, weights).predict_proba(features)[:, 1]
    x, penalty = sm.add_constant(features), np.diag([0, 4, 4, 4])
    bread = np.linalg.inv(x.T * weights * p * (1 - p) @ x + penalty)
    covariance = bread @ (x.T * (weights * (p - labels)) ** 2 @ x + penalty) @ bread
    assert_close(got["coefficients"], peer.coef_[0], 1e-8)
    assert_close(got["errors"], np.sqrt(covariance.diagonal()), 1e-8)


def test_equal_weights_are_no_weights(client):
    features, labels = sample()
    masked = fit(client, features, labels, weights=0.3 * (np.arange(200) < 150))
    assert masked == {**fit(client, features[:150], labels[:150]), "count": 200}


@pytest.mark.parametrize("outlier", [1e6, -1e6])
def test_an_outlier_that_a_large_fit_does_not_start_from_is_heeded(outlier):
    features, labels = sample(20_000, 1)
    features[1] = outlier
    slopes = special.expit(sm.add_constant(features) @ fit_logistic(features, labels).parameters)
    assert_close(sm.add_constant(features).T @ (slopes - labels), [0, 0], atol=1e-7)


def test_frequencies_are_the_trials_behind_a_share(client):
    features, labels = sample()
    labels, weights = 0.25 + labels / 2, 4 * (np.arange(200) % 3)
    outcomes = np.r_[np.ones(200), np.zeros(200)]
    repeats = np.r_[weights * labels, weights * (1 - labels)].astype(int)
    design = sm.add_constant(np.r_[features, features]).repeat(repeats, 0)
    peer = sm.Logit(outcomes.repeat(repeats), design).fit(disp=False, tol=1e-13)
    features[0] = 1e308
    got = fit(client, features, labels, frequencies=weights)
    assert_close(got["parameters"], peer.params, 1e-11)
    assert_close([*got["errors"], got["log_likelihood"]], [*peer.bse, peer.llf], 1e-9)


@pytest.mark.parametrize("prior_std", [0.01, 1, 10])
def test_a_prior_on_unscaled_features_agrees_with_scikit_learn(client, prior_std):
    features, cultivars = load_wine(return_X_y=True)
    peer = LogisticRegression(alpha=prior_std**-2, solver="newton-cholesky", tol=1e-12)
    peer.fit(features, cultivars == 1)
    got = fit(client, features, cultivars == 1, prior={"std": prior_std})
    assert_close(got["parameters"], [*peer.intercept_, *peer.coef_[0]], 1e-8)
    assert_close(got["l2_penalty"], prior_std**-2)


def hard_problems():
    features, labels = sample(30)
    close = features @ [[1, 1, 0], [0, 1e-6, 0], [0, 0, 1]]
    return {
        "large offsets": (features + np.array([1.7e12, 0, -1e9]), labels, None),
        "wild scales": (features * [1e-200, 1, 1e200], labels, None),
        "nearly collinear": (close, labels, None),
        "a far outlier": ([-2, -1, 0, 1, 2, 1e12], [0, 1, 0, 0, 1, 1], None),
        "a slight overlap": ([0, 1, 2, 3, 3 + 1e-6, 10], [0, 0, 0, 1, 0, 1], None),
        "separable under a weak prior": ([-2, -1, 3, 29], [0, 0, 1, 1], 1e6),
        "a tight prior": ([-2, -1, 1, 29], [0, 0, 1, 0], 1e-100),
        "more features than records": (sample(4, 7)[0], [0, 1, 1, 1], 3),
        "a constant column": (np.c_[features, np.full(30, 5.0)], labels, 2),
    }


@pytest.mark.parametrize("name", hard_problems())
def test_a_hard_problem_agrees_with_mpmath(client, name):
    features, labels, prior_std = hard_problems()[name]
    got = fit(client, features, labels, prior=prior_std and {"std": prior_std})
    exact, errors = exact_optimum(features, labels, got["parameters"], prior_std or mpmath.inf)
    assert_close(got["parameters"], exact, 1e-8)
    assert_close(got["errors"], errors, 1e-8)


def test_a_fit_is_given_exactly_when_the_classes_overlap():
    rng, outcomes = np.random.default_rng(1), []
    for _ in range(150):
        shape = rng.integers(12, 50), rng.integers(1, 5)
        # Few distinct values make ties, and so quasi-complete separation.
        features = rng.integers(0, rng.choice([2, 3, 1000]), shape).astype(float)
        logits = (features - features.mean(axis=0)) @ rng.normal(size=shape[1]) / features.std()
        labels = (rng.random(shape[0]) < special.expit(3 * logits)).astype(float)
        try:
            fit_logistic(features, labels)
            outcomes.append(True)
        except NoFitError:
            outcomes.append(False)
        assert outcomes[-1] != is_separable(features, labels)
    assert 30 < sum(outcomes) < 120


@pytest.mark.parametrize(
    ("features", "labels", "pointer", "words"),
    [
        ([-2, -1, 1, 29], [0, 0, 1, 1], "/features", "are separable, perhaps"),
        ([1, 2, 3, 3, 4, 5], [0, 0, 0, 1, 1, 1], "/features", "are separable, perhaps"),
        ([0, 0, 0, 0, 1], [0, 1, 0, 1, 1], "/features", "are separable, perhaps"),
        ([[1, 2], [2, 4], [3, 6], [4, 8]], [0, 1, 0, 1], "/features", "column 1 is collinear"),
        ([1, 2, 3], [1, 1, 1], "/labels", "one class"),
    ],
)
def test_data_with_no_mle_is_refused(client, features, labels, pointer, words):
    error = refusal(post(client, PATH, features=features, labels=labels))
    assert error["pointer"] == pointer
    assert words in error["detail"]
    assert "`prior`" in error["detail"]


def test_a_prior_does_not_save_a_fit_to_one_class(client):
    fields = {"features": [1, 2, 3], "labels": [0, 0, 1], "weights": [1, 1, 0]}
    assert "one class" in refusal(post(client, PATH, **fields, prior={"std": 1}))["detail"]


def test_an_unfinished_fit_is_never_returned(monkeypatch):
    monkeypatch.setattr(logistic, "MAX_STEPS", 2)
    with pytest.raises(NoFitError) as caught:
        fit_logistic(*sample())
    assert caught.value.obstacle is Obstacle.NOT_CONVERGED


@pytest.mark.parametrize("fitter", [fit_logistic, fit_linear])
def test_a_fit_needs_little_more_than_one_copy_of_the_features(fitter):
    features, labels = sample(40_000, 50)
    tracemalloc.start()
    try:
        fitter(features, labels)
        assert tracemalloc.get_traced_memory()[1] < 1.6 * features.nbytes
    finally:
        tracemalloc.stop()
