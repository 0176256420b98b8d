"""Whatever the numbers, an estimate is a well-formed answer or a 422."""

import math
import sys

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import answer, post, refusal

_SIZES = [5e-324, 1e-308, 1e-160, 1e-17, 0.5, 1, 3, 2**53, 1e100, 1e160, sys.float_info.max]

positive = st.sampled_from(_SIZES) | st.floats(0, exclude_min=True, allow_infinity=False)
non_negative = positive | st.integers(0, 3)
finite = non_negative | non_negative.map(lambda size: -size)
probability = st.floats(0, 1)
concentration = positive.map(lambda size: min(size, 1e100))
count = st.integers(0, 3) | st.integers(0, 2**52)
level = st.sampled_from([5e-324, 1e-17, 0.5, 0.95, 1 - 2**-53])


def lists(items, size=None):
    return st.lists(items, min_size=size or 1, max_size=size or 6)


def objects(required, **optional):
    return st.fixed_dictionaries(required, optional=optional)


@st.composite
def regressions(draw, labels, **optional):
    records, columns = draw(st.integers(1, 7)), draw(st.integers(1, 3))
    required = {
        "features": lists(lists(finite, columns), records),
        "labels": lists(labels, records),
    }
    weights, prior = lists(non_negative, records), objects({"std": positive})
    optional |= {"fit_intercept": st.booleans(), "level": level}
    return draw(objects(required, weights=weights, frequencies=weights, prior=prior, **optional))


def assert_ordered(*intervals, low=-math.inf, high=math.inf):
    assert all(low <= first <= second <= high for first, second in filter(None, intervals))


def assert_fit_or_refusal(response):
    if response.status_code == 422:
        refusal(response)
        return
    got = answer(response)
    assert all(map(math.isfinite, [got["intercept"], *got["coefficients"]]))
    assert all(error >= 0 for error in got.get("standard_errors", []))
    assert_ordered(got.get("intercept_interval"), *got.get("intervals", []))


@given(
    count,
    count,
    objects(
        {"prior": objects({"alpha": concentration, "beta": concentration})},
        candidates=lists(probability),
        level=level,
    ),
)
def test_bernoulli(client, successes, failures, fields):
    trials = max(successes + failures, 1)
    got = answer(post(client, "estimates/bernoulli", successes=successes, trials=trials, **fields))
    assert_ordered(got["interval"], got["posterior"]["interval"], low=0, high=1)
    assert got["interval"][0] <= got["mle"] <= got["interval"][1]
    assert 0 <= got["map"] <= 1
    assert -math.inf < got["log_likelihood"] <= 0


@given(
    objects({"counts": lists(non_negative)}, prior=objects({"alpha": concentration}))
    | objects({"observations": lists(st.floats() | st.integers() | st.booleans() | st.text())})
)
def test_categorical(client, fields):
    response = post(client, "estimates/categorical", **fields)
    if response.status_code == 422:
        refusal(response)
        return
    got = answer(response)
    assert_ordered(*got["intervals"], low=0, high=1)
    assert all(math.isclose(sum(got[name]), 1) for name in got.keys() & {"mle", "map"})
    assert -math.inf < got["log_likelihood"] <= 0


@settings(max_examples=300)
@given(
    objects({"observations": lists(finite)}, candidates=lists(finite), level=level),
    st.just({}) | objects({"std": positive}, prior=objects({"mean": finite, "std": positive})),
)
def test_gaussian(client, fields, known):
    got = answer(post(client, "estimates/gaussian", **fields, **known))
    observations = list(map(float, fields["observations"]))
    assert min(observations) <= got["mle"]["mean"] <= max(observations)
    assert_ordered(got.get("interval"), got.get("posterior", {}).get("interval"))


@settings(max_examples=300)
@given(regressions(finite, noise_std=positive))
def test_linear_regression(client, fields):
    assert_fit_or_refusal(post(client, "estimates/linear-regression", **fields))


@settings(max_examples=300)
@given(regressions(st.integers(0, 1) | probability))
def test_logistic_regression(client, fields):
    assert_fit_or_refusal(post(client, "estimates/logistic-regression", **fields))


@st.composite
def calibrations(draw):
    records, classes = draw(st.integers(1, 6)), draw(st.integers(1, 3))
    logit = finite | st.sampled_from([math.inf, -math.inf])
    required = {
        "logits": lists(lists(logit, classes), records),
        "labels": lists(st.integers(0, max(classes - 1, 1)), records),
        "include": st.just(["probabilities"]),
    }
    weights = lists(non_negative, records)
    return draw(objects(required, weights=weights, frequencies=weights, level=level))


@settings(max_examples=300)
@given(calibrations())
def test_calibration(client, fields):
    response = post(client, "estimates/calibration", **fields)
    if response.status_code == 422:
        refusal(response)
        return
    got = answer(response)
    assert 0 <= got["cost_after"] <= got["cost_before"] * (1 + 1e-12)
    assert_ordered(*(got[name] for name in got if name.endswith("interval")))
