import numpy as np
import pytest

import lossd
from tests.support import call, post, refusal

COIN = {"successes": 1, "trials": 2}
LINE = {"features": [1, 2, 3, 4], "labels": [0, 1, 0, 1]}

BAD_REQUESTS = {
    "bernoulli": [
        ({}, "", "one of `observations` or `successes`"),
        ({**COIN, "observations": [1]}, "/successes", "only one"),
        ({"successes": 1}, "/trials", "required"),
        ({"observations": [1], "trials": 1}, "/trials", "goes with `successes`"),
        ({"successes": 3, "trials": 2}, "/successes", "more than the 2"),
        ({"successes": 0, "trials": 0}, "/trials", "1"),
        ({"successes": 0.5, "trials": 1}, "/successes", "integer"),
        ({"successes": 0, "trials": 1e300}, "/trials", "less than"),
        ({"observations": [1, 0.5]}, "/observations/1", "not 0 or 1"),
        ({"observations": ["h", "t"]}, "/observations/0", "`positive_label`"),
        ({"observations": [[1, 0], [0, 1]]}, "/observations", "flat list"),
        ({**COIN, "positive_label": "h"}, "/positive_label", "none were sent"),
        ({**COIN, "candidates": [0.5, 2]}, "/candidates/1", "outside [0, 1]"),
        ({**COIN, "prior": {"alpha": 0, "beta": 1}}, "/prior/alpha", "greater than 0"),
        ({**COIN, "prior": {"alpha": 1}}, "/prior/beta", "required"),
        ({**COIN, "level": 1}, "/level", "less than 1"),
    ],
    "categorical": [
        ({"counts": [0, 0]}, "/counts", "all 0"),
        ({"counts": [1, 1e308]}, "/counts/1", "2^53"),
        ({"counts": [2**53, 2**53]}, "/counts", "add up"),
        ({"counts": [1, 2], "classes": ["a"]}, "/classes", "2 `counts`"),
        ({"observations": ["a", "c"], "classes": ["a", "b"]}, "/observations/1", "'c'"),
        ({"observations": ["a"], "classes": []}, "/observations/0", "not one of the classes"),
        ({"observations": ["a", None]}, "/observations/1", "null"),
        ({"observations": np.arange(100_001)}, "/observations", "distinct values"),
        ({"counts": [1, 2], "prior": {"alpha": [1, 2, 3]}}, "/prior/alpha", "one a class"),
        ({"counts": [1, 2], "prior": {"alpha": [1, 0]}}, "/prior/alpha/1", "not above 0"),
        ({"counts": [1, 2], "prior": {"alpha": 1e101}}, "/prior/alpha", "over 1e+100"),
    ],
    "gaussian": [
        ({"observations": [1, "Infinity"]}, "/observations/1", "not finite"),
        ({"observations": [1], "prior": {"mean": 0, "std": 1}}, "/std", "required"),
        ({"observations": [1], "std": 0}, "/std", "greater than 0"),
        ({"observations": [1], "candidates": [[1, 2]]}, "/candidates", "flat list"),
    ],
    "linear-regression": [
        ({**LINE, "prior": {"std": 1}}, "/noise_std", "required"),
        ({**LINE, "labels": [1, 2]}, "/labels", "4 rows"),
        ({**LINE, "weights": [0, 0, 0, 0]}, "/weights", "nothing to average"),
        ({**LINE, "weights": [1, 1]}, "/weights", "for each record"),
        ({**LINE, "frequencies": [1, 1]}, "/frequencies", "for each record"),
        ({**LINE, "weights": [1, 1, 0, 0], "frequencies": [0, 0, 1, 1]}, "/frequencies", "are 0"),
        ({"features": [[[1]]], "labels": [1]}, "/features", "[n, d]"),
        ({"features": np.ones((1, 1001)), "labels": [1]}, "/features", "limit is 1,000"),
    ],
    "logistic-regression": [
        ({**LINE, "labels": [0, 1, 2, 1]}, "/labels/2", "`positive_label`"),
        ({**LINE, "labels": [[0, 1], [0, 1]]}, "/labels", "flat list"),
        ({**LINE, "prior": {"std": 1, "mean": 0}}, "/prior/mean", "not a field"),
    ],
}


@pytest.mark.parametrize(
    ("name", "fields", "pointer", "words"),
    [(name, *case) for name, cases in BAD_REQUESTS.items() for case in cases],
)
def test_a_bad_request_is_told_its_fault(client, name, fields, pointer, words):
    error = refusal(post(client, f"estimates/{name}", **fields))
    assert error["pointer"] == pointer
    assert words in error["detail"]


def test_a_logistic_fit_of_too_much_work_is_refused(client):
    rows = ",".join(["[" + ",".join("0" * 1000) + "]"] * 10_001)
    body = f'{{"labels": [0], "features": [{rows}]}}'
    error = refusal(client.post("/v1/estimates/logistic-regression", content=body))
    assert "the limit is 10,000" in error["detail"]


@pytest.mark.parametrize(
    "fields",
    [
        {"observations": [1, 0, 1]},
        {"observations": [[1], [0], [1]]},
        {"observations": [True, False, True]},
        {"observations": ["h", "t", "h"], "positive_label": "h"},
        {"observations": [-1, 1, -1], "positive_label": -1},
        {"successes": 2.0, "trials": 3.0},
    ],
)
def test_a_coin_may_be_sent_in_any_form(client, fields):
    got = call(client, "estimates/bernoulli", **fields)
    assert (got["count"], got["mle"]) == (3, 2 / 3)


@pytest.mark.parametrize(
    ("observations", "classes"),
    [
        (["b", "a", "b"], ["a", "b"]),
        ([True, False, True], [False, True]),
        ([10**15, -2, 10**15], [-2, 10**15]),
        ([2.5, 1.0, 2.5], [1, 2.5]),
        ([10**30 + 1, 10**30, 10**30 + 1], [str(10**30), str(10**30 + 1)]),
        (["x", 1, "x"], ["1", "x"]),
    ],
)
def test_the_classes_default_to_the_sorted_observations(client, observations, classes):
    got = call(client, "estimates/categorical", observations=observations)
    assert repr(got["classes"]) == repr(classes)
    assert got["mle"] == [1 / 3, 2 / 3]


def test_a_class_too_large_for_a_json_reader_is_text():
    got = lossd.estimates.categorical(observations=[2**53, 2**54])
    assert list(got["classes"]) == [2**53, str(2**54)]


def test_classes_keep_their_order_and_may_be_unseen(client):
    got = call(client, "estimates/categorical", observations=[1, 5, 5], classes=[5, 9, 1])
    assert (got["classes"], got["mle"]) == ([5, 9, 1], [2 / 3, 0, 1 / 3])


@pytest.mark.parametrize("name", ["linear-regression", "logistic-regression"])
def test_a_list_and_a_column_are_the_same(client, name):
    columns = {field: np.reshape(values, (-1, 1)) for field, values in LINE.items()}
    assert call(client, f"estimates/{name}", **LINE) == call(client, f"estimates/{name}", **columns)


def test_logistic_labels_may_be_names(client):
    path, named = "estimates/logistic-regression", {**LINE, "labels": ["no", "yes", "no", "yes"]}
    assert call(client, path, **named, positive_label="yes") == call(client, path, **LINE)
