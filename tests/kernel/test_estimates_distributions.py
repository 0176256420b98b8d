import math
import sys

import mpmath
import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import lossd
from tests.support import assert_close, call

LARGEST = sys.float_info.max


@pytest.fixture(autouse=True)
def _many_digits():
    with mpmath.workdps(60):
        yield


def estimate(client, name, **fields):
    return call(client, f"estimates/{name}", **fields)


@pytest.mark.parametrize("level", [0.01, 0.95, 0.999])
@pytest.mark.parametrize(("successes", "trials"), [(0, 1), (1, 1), (7, 10), (0, 29), (3, 100_000)])
def test_a_rate_agrees_with_its_peers(client, successes, trials, level):
    prior, candidates = {"alpha": 1.5, "beta": 3}, [0, 1e-9, 0.3, 1]
    sample = {"successes": successes, "trials": trials, "level": level}
    got = estimate(client, "bernoulli", **sample, prior=prior, candidates=candidates)
    outcomes = np.arange(trials) < successes
    posterior = stats.beta(successes + 1.5, trials - successes + 3)
    assert (got["count"], got["mle"]) == (trials, successes / trials)
    assert_close(got["log_likelihood"], stats.bernoulli.logpmf(outcomes, outcomes.mean()).sum())
    wilson = proportion_confint(successes, trials, 1 - level, "wilson")
    assert_close(got["interval"], wilson, 1e-12, 1e-16)
    assert_close(got["map"], (successes + 0.5) / (trials + 2.5))
    assert_close(got["posterior"]["mean"], posterior.mean())
    assert_close(got["posterior"]["interval"], posterior.interval(level), 1e-11)
    expected = [stats.bernoulli.logpmf(outcomes, p).sum() for p in candidates]
    assert_close(got["candidates"]["log_likelihoods"], expected)
    assert_close(got["candidates"]["likelihoods"], np.exp(expected), 1e-12)


@pytest.mark.parametrize("level", [1e-12, 0.95, 1 - 2**-53])
def test_one_success_in_a_huge_count_keeps_its_digits(client, level):
    n = mpmath.mpf(2**53)
    got = estimate(client, "bernoulli", successes=1, trials=2**53, level=level)
    z = mpmath.sqrt(2) * mpmath.erfinv(level)
    reach = z * mpmath.sqrt((n - 1) / n + z * z / 4)
    assert_close(got["interval"], [(1 + z * z / 2 + s * reach) / (n + z * z) for s in (-1, 1)])
    assert_close(got["log_likelihood"], -mpmath.log(n) + (n - 1) * mpmath.log1p(-1 / n))


@pytest.mark.parametrize(("alpha", "beta"), [(1000, 1e9), (9e7, 3e8), (2e8, 1e9), (1e15, 3e15)])
def test_a_narrow_posterior_has_the_right_tails(client, alpha, beta):
    prior = {"alpha": alpha - 1, "beta": beta}
    got = estimate(client, "bernoulli", successes=1, trials=1, prior=prior)["posterior"]
    a, b = mpmath.mpf(alpha), mpmath.mpf(beta)
    mean, std = a / (a + b), mpmath.sqrt(a * b / (a + b) ** 3)
    log_beta = mpmath.loggamma(a) + mpmath.loggamma(b) - mpmath.loggamma(a + b)

    def density(p):
        return mpmath.exp((a - 1) * mpmath.log(p) + (b - 1) * mpmath.log1p(-p) - log_beta)

    for end, mass in zip(got["interval"], (0.025, 0.975), strict=True):
        below = mpmath.quad(density, [mean - 12 * std, mean - 4 * std, end])
        assert abs(below - mass) / density(mpmath.mpf(end)) < 1e-12 * end


def test_the_map_tends_to_the_mle(client):
    for trials in (10, 10**4, 10**8):
        sample = {"successes": 7 * trials // 10, "trials": trials}
        got = estimate(client, "bernoulli", **sample, prior={"alpha": 2, "beta": 30})
        assert 0 < got["mle"] - got["map"] < 30 / trials


@pytest.mark.parametrize(("successes", "mode"), [(0, 0), (5, 1)])
@pytest.mark.parametrize("strength", [1e-300, 0.5, 1])
def test_a_mode_on_the_boundary_is_that_boundary(client, successes, mode, strength):
    prior = {"alpha": strength, "beta": strength}
    assert estimate(client, "bernoulli", successes=successes, trials=5, prior=prior)["map"] == mode


@pytest.mark.parametrize(
    ("counts", "alpha", "mode"),
    [
        ([3, 2, 0], 0.5, [2.5 / 4, 1.5 / 4, 0]),
        ([1, 1], [1e-300, 3e-300], [0.25, 0.75]),
        ([0.5, 0.25], 0.5, [1, 0]),
        ([0.25], 0.25, [1]),
        ([0.5, 0.5], 0.5, None),
        ([0.25, 0.25], 0.5, None),
    ],
)
def test_a_dirichlet_mode_is_given_only_if_there_is_one(client, counts, alpha, mode):
    got = estimate(client, "categorical", counts=counts, prior={"alpha": alpha})
    assert got.get("map") == (mode and pytest.approx(mode, rel=1e-15))


def test_class_probabilities_agree_with_scipy(client):
    draws = np.random.default_rng(0).integers(0, 4, 200)
    counts, alpha = np.bincount(draws), np.array([0.5, 1, 2, 9])
    got = estimate(client, "categorical", observations=draws, prior={"alpha": alpha})
    assert got == estimate(client, "categorical", counts=counts, prior={"alpha": alpha})
    assert_close(got["mle"], counts / 200)
    assert_close(got["log_likelihood"], -200 * stats.entropy(counts))
    assert_close(got["posterior"]["mean"], stats.dirichlet.mean(counts + alpha))


def test_the_mean_cross_entropy_at_the_mle_is_the_nll_over_n(client):
    draws = np.random.default_rng(1).integers(0, 3, 50)
    fit = estimate(client, "categorical", observations=draws)
    scores = {"labels": np.eye(3)[draws], "probabilities": [fit["mle"]] * 50}
    loss = call(client, "losses/categorical-cross-entropy", **scores)
    assert_close(loss["cost"], -fit["log_likelihood"] / 50)


@pytest.mark.parametrize(
    ("offset", "scale"), [(0, 1), (1e12, 1), (0, 1e-300), (0, 1e200), (1e308, 1e307), (0, 4e307)]
)
def test_a_normal_sample_agrees_with_mpmath(client, offset, scale):
    values = offset + scale * np.random.default_rng(2).normal(size=300)
    candidate = offset + scale / 2
    got = estimate(client, "gaussian", observations=values, candidates=[candidate], level=0.9)
    exact = list(map(mpmath.mpf, values))
    mean = mpmath.fsum(exact) / 300
    squares = mpmath.fsum((x - mean) ** 2 for x in exact)
    std = mpmath.sqrt(squares / 300)
    reach = stats.t.ppf(0.95, 299) * mpmath.sqrt(squares / 299 / 300)

    def log_likelihood(centre):
        return mpmath.fsum(mpmath.log(mpmath.npdf(x, centre, std)) for x in exact)

    assert_close(list(got["mle"].values()), [mean, squares / 300, std], atol=0)
    assert_close(got["unbiased_variance"], squares / 299)
    assert_close(got["log_likelihood"], log_likelihood(mean))
    assert_close(got["interval"], [mean - reach, mean + reach], atol=0)
    assert_close(got["candidates"]["log_likelihoods"], [log_likelihood(candidate)])
    errors = mpmath.fsum((x - candidate) ** 2 for x in exact)
    assert_close(got["candidates"]["sum_squared_errors"], [errors])


@pytest.mark.parametrize("prior_std", [1e-300, 0.1, 5, 1e300])
@pytest.mark.parametrize("std", [1e-100, 2, 1e300])
def test_a_known_std_gives_the_conjugate_posterior(client, std, prior_std):
    prior = {"mean": -7, "std": prior_std}
    got = estimate(client, "gaussian", observations=[2, 4, 9], std=std, prior=prior)
    data, belief = 3 / mpmath.mpf(std) ** 2, 1 / mpmath.mpf(prior_std) ** 2
    mean, spread = (5 * data - 7 * belief) / (data + belief), (data + belief) ** -0.5
    assert_close([got["map"]["mean"], got["posterior"]["std"]], [mean, spread], atol=0)
    assert_close(
        got["posterior"]["interval"], stats.norm.interval(0.95, float(mean), float(spread))
    )
    assert_close(got["interval"], stats.norm.interval(0.95, 5, std / math.sqrt(3)))
    assert_close(got["log_likelihood"], stats.norm.logpdf([2, 4, 9], 5, std).sum())


@pytest.mark.parametrize("value", [0.1, 5e-324, -LARGEST])
def test_constant_data_has_no_variance(client, value):
    got = estimate(client, "gaussian", observations=[value] * 29, candidates=[value, 1])
    assert got["mle"] == {"mean": value, "variance": 0, "std": 0}
    assert got["interval"] == [value, value]
    assert got["log_likelihood"] == math.inf
    assert got["candidates"]["log_likelihoods"] == [math.inf, -math.inf]


def test_the_widest_sample_has_a_finite_std_and_likelihoods(client):
    got = estimate(client, "gaussian", observations=[-LARGEST, LARGEST], candidates=[-LARGEST])
    assert got["mle"] == {"mean": 0, "variance": math.inf, "std": LARGEST}
    peak = -2 * mpmath.log(mpmath.sqrt(2 * mpmath.pi) * LARGEST)
    assert_close(got["log_likelihood"], peak - 1)
    assert_close(got["candidates"]["log_likelihoods"], [peak - 2])


def test_one_observation_has_an_interval_only_with_a_known_std(client):
    alone = estimate(client, "gaussian", observations=[3])
    assert alone.keys() == {"count", "mle", "log_likelihood"}
    known = estimate(client, "gaussian", observations=[3], std=2)
    assert_close(known["interval"], stats.norm.interval(0.95, 3, 2))


def test_a_candidate_rate_out_of_range_is_not_taken_for_a_logit():
    with pytest.raises(lossd.Error, match=r"^/candidates/0: 2.5 is outside \[0, 1\]$"):
        lossd.estimates.bernoulli(successes=1, trials=3, candidates=[2.5])
