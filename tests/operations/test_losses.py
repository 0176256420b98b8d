"""The labels and options of the losses, and what is refused."""

import math

import numpy as np
import pytest
from scipy.special import log_softmax, softmax
from sklearn.metrics import log_loss

from tests.support import assert_close, call, post, refusal

BINARY, CATEGORICAL = "losses/binary-cross-entropy", "losses/categorical-cross-entropy"
ROWS = [[3.4, -0.7, 4.9], [-2.8, 2.8, -0.6], [1.6, -1.3, 1.1]]
INF = math.inf


@pytest.mark.parametrize(
    "form",
    [
        {"labels": [1, 0, 1]},
        {"labels": [True, False, True]},
        {"labels": ["spam", "ham", "spam"], "positive_label": "spam"},
        {"labels": [2, 1, 2.0], "positive_label": 2},
        {"labels": [0, 1, 0], "positive_label": 0},
        {"labels": [False, True, False], "positive_label": False},
        {"labels": [2**53 + 1, 2**53, 2**53 + 1], "positive_label": 2**53 + 1},
        {"labels": [[1], [0], [1]], "weights": None},
    ],
)
def test_every_form_of_binary_label(client, form):
    got = call(client, BINARY, probabilities=[0.9, 0.2, 0.4], **form)
    assert_close(got["cost"], log_loss([1, 0, 1], [0.9, 0.2, 0.4]))
    assert_close(got["likelihood"], 0.9 * 0.8 * 0.4)


def test_a_batch_of_one_class_need_not_hold_the_positive_label(client):
    got = call(client, BINARY, labels=["no", "no"], positive_label="yes", probabilities=[0.1, 0.1])
    assert_close(got["cost"], -math.log(0.9))


def test_with_classes_integer_labels_are_names(client):
    got = call(client, CATEGORICAL, labels=[0, 2, -100], classes=[2, 1, 0], logits=ROWS)
    assert_close(got["losses"], [-log_softmax(ROWS[0])[2], -log_softmax(ROWS[1])[0], 0])
    assert got["count"] == 2


def test_smoothing_and_class_weights_follow_the_formula(client):
    labels, weights = np.array([[0.2, 0.8, 0], [0, 0, 1], [1, 0, 0]]), np.array([1, 3, 0.5])
    fields = {"labels": labels, "logits": ROWS, "class_weights": weights, "label_smoothing": 0.1}
    got = call(client, CATEGORICAL, **fields)
    smoothed = 0.9 * labels + 0.1 / 3
    assert_close(got["losses"], -(weights * smoothed * log_softmax(ROWS, axis=1)).sum(1))
    assert_close(got["total_weight"], (labels @ weights).sum())
    assert not got.keys() & {"likelihood", "perplexity"}


@pytest.mark.parametrize("field", ["logits", "probabilities"])
def test_binary_is_categorical_with_two_classes(client, field):
    options = {"class_weights": [0.5, 4], "label_smoothing": 0.2, "weights": [1, 2, 0.5]}
    labels, pairs = np.array([0.25, 1, 0]), np.array(ROWS)[:, :2]
    scores = pairs[:, 1] - pairs[:, 0] if field == "logits" else softmax(pairs, axis=1)[:, 1]
    binary = call(client, BINARY, labels=labels, **{field: scores}, **options)
    rows = np.transpose([1 - labels, labels])
    categorical = call(client, CATEGORICAL, labels=rows, logits=pairs, **options)
    for name in ("losses", "cost"):
        assert_close(binary[name], categorical[name])


def test_padding_may_hold_anything_and_counts_nowhere(client):
    logits = [[ROWS[0], [-INF] * 3], [ROWS[1], [INF] * 3]]
    include = ["losses", "gradients", "probabilities"]
    fields = {"labels": [[2, -1], [1, -1]], "ignore_index": -1, "weights": [1, 3]}
    got = call(client, CATEGORICAL, logits=logits, include=include, **fields)
    first, second = -log_softmax(ROWS[0])[2], -log_softmax(ROWS[1])[1]
    assert_close(got["losses"], [[first, 0], [3 * second, 0]])
    assert_close(got["perplexity"], math.exp((first + 3 * second) / 4))
    assert got["gradients"][1][1] == got["probabilities"][0][1] == [0, 0, 0]
    assert got["count"] == 2


def test_infinite_logits(client):
    got = call(
        client,
        BINARY,
        labels=[1, 0, 1, 1],
        logits=[INF, "-Infinity", -INF, -INF],
        weights=[1, 1, 1, 0],
    )
    assert (got["losses"], got["gradients"]) == ([0, 0, INF, 0], [0, 0, -1, 0])
    got = call(client, CATEGORICAL, labels=[0, 1], logits=[[INF, 0], [INF, 0]])
    assert (got["losses"], got["gradients"]) == ([0, INF], [[0, 0], [1, -1]])


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        (BINARY, {"labels": [1, 1, 1, 1], "probabilities": [1e-30, 1, 0.5, 0]}),
        ("losses/focal", {"labels": [1] * 4, "probabilities": [1e-30, 1, 0.5, 0], "gamma": 0}),
        (
            CATEGORICAL,
            {"labels": [0] * 4, "probabilities": [[1e-30, 1], [1, 0], [0.5, 0.5], [0, 1]]},
        ),
    ],
)
def test_the_floor_is_counted_and_the_exact_cost_given(client, path, fields):
    got = call(client, path, **fields, epsilon=1e-7, weights=[1, 1, 1, 0], unit="bits")
    assert_close(got["losses"], [-math.log2(1e-7), 0, 1, 0])
    assert_close(np.ravel(got["gradients"])[0], -1e7 / math.log(2))
    assert got["clipped"] == 1
    assert_close(got["unclipped_cost"], (1 - math.log2(1e-30)) / 3)
    exact = call(client, path, **fields, epsilon=0)
    assert (exact["cost"], exact["clipped"], "unclipped_cost" in exact) == (INF, 0, False)


def test_rounded_rows_are_divided_by_their_sum(client):
    got = call(client, CATEGORICAL, labels=[0, 1], probabilities=[[0.33, 0.66], [0.5, 0.45]])
    assert_close(got["losses"], [math.log(3), -math.log(0.45 / 0.95)])
    assert_close(got["max_row_sum_error"], 0.05)


def test_a_mean_of_finite_losses_is_finite(client):
    got = call(client, "losses/absolute-error", labels=[0, 0], predictions=[1e308, 1e308])
    assert (got["cost"], got["total"]) == (1e308, INF)


def test_at_a_kink_the_gradient_is_zero(client):
    for name in ("absolute-error", "pinball"):
        assert call(client, f"losses/{name}", labels=[4], predictions=[4])["gradients"] == [0]


def test_std_may_be_given_for_each_record(client):
    fields = {"labels": [0, 0], "predictions": [1, 2], "std": [1, 4]}
    assert call(client, "losses/gaussian-nll", **fields)["gradients"] == [1, 0.125]


def test_a_rate_of_zero(client):
    for scores in ({"rates": [0, 0]}, {"log_rates": [-INF, -INF]}):
        assert call(client, "losses/poisson-nll", labels=[0, 1], **scores)["losses"] == [0, INF]


ONE = {"labels": [1], "logits": [0]}
THREE = {"labels": [0, 1, 2], "logits": ROWS}


@pytest.mark.parametrize(
    ("path", "fields", "pointer", "cause"),
    [
        (BINARY, {"labels": [1, 0], "probabilities": [0.6, 2.5]}, "/probabilities/1", "logits?"),
        (BINARY, {"labels": [0, 2], "logits": [0, 0]}, "/labels/1", "positive_label"),
        (BINARY, {"labels": [0, "1"], "logits": [0, 0]}, "/labels/1", "positive_label"),
        (
            BINARY,
            {"labels": ["1", 0], "logits": [0, 0], "weights": [1, 0]},
            "/labels/0",
            "unquoted",
        ),
        (BINARY, {"labels": [0, math.nan], "logits": [0, 0]}, "/labels/1", "NaN"),
        (
            BINARY,
            {"labels": [*"abc"], "logits": [0] * 3, "positive_label": "a"},
            "/labels/2",
            "third",
        ),
        (
            BINARY,
            {"labels": [*"ab"], "logits": [0, 0], "positive_label": "c"},
            "/positive_label",
            "'b'",
        ),
        (BINARY, {**ONE, "labels": ["Yes"], "positive_label": "yes"}, "/positive_label", "'Yes'"),
        (BINARY, {**ONE, "logit": [[1]]}, "/logit", "did you mean `logits`"),
        (BINARY, {**ONE, "probabilities": [0.5]}, "/probabilities", "only one"),
        (BINARY, {"labels": [1]}, "", "one of"),
        (BINARY, {"logits": [1]}, "/labels", "required"),
        (BINARY, {**ONE, "logits": 1}, "/logits", "array"),
        (BINARY, {**ONE, "logits": [math.nan]}, "/logits/0", "NaN"),
        (BINARY, {**ONE, "weights": [0]}, "/weights", "nothing to average"),
        (BINARY, {**ONE, "weights": [-1]}, "/weights/0", "negative"),
        (BINARY, {**ONE, "weights": [INF]}, "/weights/0", "not finite"),
        (BINARY, {**ONE, "weights": [1, 1]}, "/weights", "shape"),
        (BINARY, {**ONE, "class_weights": [1, 0]}, "/class_weights", "nothing to average"),
        (BINARY, {**ONE, "class_weights": [1]}, "/class_weights", "list of 2"),
        (BINARY, {**ONE, "include": ["loss"]}, "/include/0", "'losses'"),
        (BINARY, {**ONE, "include": 7}, "/include", "list"),
        (BINARY, {**ONE, "epsilon": "0"}, "/epsilon", "number"),
        (BINARY, {**ONE, "unit": "bans"}, "/unit", "'bits'"),
        ("losses/huber", {"labels": [1], "predictions": [INF]}, "/predictions/0", "not finite"),
        ("losses/gaussian-nll", {"labels": [1], "predictions": [1], "std": 0}, "/std", "above 0"),
        (CATEGORICAL, {**THREE, "labels": [0, 3, 1]}, "/labels/1", "from 0 to 2"),
        (CATEGORICAL, {**THREE, "labels": [0, 1.5, 1]}, "/labels/1", "from 0 to 2"),
        (CATEGORICAL, {**THREE, "labels": [True, False, True]}, "/labels/0", "class index"),
        (CATEGORICAL, {**THREE, "labels": [-100] * 3}, "/labels", "ignored"),
        (CATEGORICAL, {**THREE, "labels": [*"abc"]}, "/labels/0", "`classes`"),
        (CATEGORICAL, {**THREE, "labels": [*"abx"], "classes": [*"abc"]}, "/labels/2", "'x'"),
        (CATEGORICAL, {**THREE, "classes": [0, 1]}, "/classes", "have 3"),
        (CATEGORICAL, {**THREE, "classes": [0, 1, "1"]}, "/classes/2", "twice"),
        (CATEGORICAL, {**THREE, "labels": np.ones((3, 3))}, "/labels/0", "sums to 3"),
        (CATEGORICAL, {"labels": [0], "probabilities": [[0.6, 0.6]]}, "/probabilities/0", "1.2"),
        (CATEGORICAL, {"labels": [0], "logits": [[-INF, -INF]]}, "/logits/0", "none is possible"),
        (CATEGORICAL, {"labels": [0], "logits": [[INF, INF]]}, "/logits/0", "undefined"),
        (CATEGORICAL, {"labels": [0, 0], "logits": [[1], [2]]}, "/logits", "binary"),
    ],
)
def test_a_refusal_points_at_the_cause(client, path, fields, pointer, cause):
    error = refusal(post(client, path, **fields))
    assert error["pointer"] == pointer
    assert cause in error["detail"]
