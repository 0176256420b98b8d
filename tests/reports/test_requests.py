"""Reports, against scikit-learn, SciPy and plain NumPy."""

import math

import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics

from tests.support import assert_close, call, post, refusal

COUNT = 400
RNG = np.random.default_rng(5)
LOGITS = RNG.normal(size=COUNT) * 2
LABELS = (RNG.random(COUNT) < special.expit(LOGITS)).astype(int)
ROUNDED = special.expit(LOGITS + RNG.normal(size=COUNT)).round(1).clip(0.1, 0.9)
GROUPS = RNG.choice(["web", "app", "007"], COUNT)
WEIGHTS = RNG.uniform(0.1, 3, COUNT)
MODELS = {"old": {"probabilities": ROUNDED}, "new": {"logits": LOGITS}}


def binary(client, **fields):
    return call(client, "evaluations/binary", **{"labels": LABELS, "models": MODELS, **fields})


def losses_of(p):
    return -np.log(np.where(LABELS, p, 1 - p))


def expected_ece(predicted, observed, weights):
    bins = np.digitize(predicted, np.arange(1, 10) / 10)
    return abs(np.bincount(bins, weights * (predicted - observed))).sum() / weights.sum()


@pytest.mark.parametrize("weights", [np.ones(COUNT), WEIGHTS], ids=["even", "weighted"])
def test_a_binary_report_matches_scikit_learn(client, weights):
    report = binary(client, weights=weights, groups=GROUPS)
    by = {"sample_weight": weights}
    base_rate = np.full(COUNT, np.average(LABELS, weights=weights))
    assert_close(report["baseline_cost"], metrics.log_loss(LABELS, base_rate, **by))
    for name, p in (("old", ROUNDED), ("new", special.expit(LOGITS))):
        model, losses = report["models"][name], losses_of(p)
        assert_close(model["cost"], metrics.log_loss(LABELS, p, **by))
        assert_close(model["brier"], metrics.brier_score_loss(LABELS, p, **by))
        assert_close(model["accuracy"], metrics.accuracy_score(LABELS, p > 0.5, **by))
        assert_close(model["auc"], metrics.roc_auc_score(LABELS, p, **by))
        assert_close(model["ece"], expected_ece(p, LABELS, weights), rtol=1e-11)
        squares = ((weights * (losses - model["cost"])) ** 2).sum()
        assert_close(
            model["standard_error"], (COUNT / (COUNT - 1) * squares) ** 0.5 / weights.sum()
        )
        counts, edges = np.histogram(losses, 20, (0, losses.max()))
        assert model["histogram"]["counts"] == counts.tolist()
        assert_close(model["histogram"]["edges"], edges)
        for group in set(GROUPS):
            rows = group == GROUPS
            assert model["groups"][group]["count"] == rows.sum()
            assert_close(model["groups"][group]["cost"], np.average(losses[rows], 0, weights[rows]))


def test_a_weight_of_zero_is_as_if_the_record_were_absent(client):
    kept = np.arange(COUNT) % 3 > 0
    masked = binary(client, weights=WEIGHTS * kept, worst=0)
    models = {name: {key: x[kept] for key, x in model.items()} for name, model in MODELS.items()}
    absent = binary(client, labels=LABELS[kept], models=models, weights=WEIGHTS[kept], worst=0)
    assert masked == absent | {"count": COUNT}


def test_values_on_a_bin_edge_go_up_and_the_last_bin_is_closed(client):
    edges = np.arange(101) / 100
    report = binary(client, labels=[1] * 101, models={"m": {"probabilities": edges}}, bins=100)
    bins = report["models"]["m"]["calibration"]
    assert [item["count"] for item in bins] == [1] * 99 + [2]
    assert [item["low"] for item in bins] == edges[:-1].tolist()


def test_the_worst_records_tie_by_index_and_keep_their_ids(client):
    models = {"m": {"probabilities": [0.5, 0.1, 0.2, 0.1, 0.0]}}
    fields = {"labels": [1] * 5, "models": models, "worst": 2, "weights": [1, 9, 1, 1, 0]}
    for ids in (["a", "007", "c", "d", "e"], [5, 6, 7, 8, 9]):
        worst = binary(client, ids=ids, **fields)["models"]["m"]["worst"]
        assert [(item["index"], item["id"]) for item in worst] == [(1, ids[1]), (3, ids[3])]
        assert_close(worst[0]["loss"], math.log(10))


def test_what_is_undefined_is_left_out(client):
    sure, unsure = {"probabilities": [0, 0.5]}, {"probabilities": [0.4, 0.5]}
    report = binary(client, labels=[1, 1], models={"a": unsure, "b": unsure, "c": sure}, epsilon=0)
    assert report["baseline_cost"] == 0
    assert report["models"]["c"]["cost"] == math.inf
    assert sum(report["models"]["c"]["histogram"]["counts"]) == 1
    assert not report["models"]["c"].keys() & {"auc", "standard_error", "interval"}
    same, infinite = report["comparisons"]
    assert (same["difference"], "p_value" in same) == (0, False)
    assert infinite == {"model": "c", "reference": "a", "difference": math.inf, "verdict": "worse"}
    clipped = binary(client, labels=[1, 1], models={"c": sure})["models"]["c"]
    assert (clipped["clipped"], clipped["unclipped_cost"]) == (1, math.inf)


def test_grouping_by_an_id_gives_the_largest_groups(client):
    groups = np.minimum(np.arange(COUNT), 390)
    report = binary(client, groups=groups, max_groups=3)
    assert list(report["models"]["old"]["groups"]) == ["0", "1", "390"]
    assert report["groups_omitted"] == 388


@pytest.mark.parametrize("one_hot", [False, True])
def test_a_categorical_report_keeps_the_callers_class_order(client, one_hot):
    rng, names = np.random.default_rng(6), np.array(["zero", "one", "two"])
    logits, labels = rng.normal(size=(COUNT, 3)) * 2, rng.integers(3, size=COUNT)
    p = special.softmax(logits, axis=1)
    models = {"z": {"logits": logits}, "p": {"probabilities": p}}
    sent = np.eye(3)[labels] if one_hot else names[labels]
    fields = {"labels": sent, "classes": names, "models": models, "weights": WEIGHTS}
    report = call(client, "evaluations/categorical", unit="bits", **fields)
    assert_close(report["baseline_cost"], stats.entropy(np.bincount(labels, WEIGHTS), base=2))
    by = {"sample_weight": WEIGHTS}
    for model in report["models"].values():
        assert_close(model["cost"], metrics.log_loss(labels, p, **by) / math.log(2))
        assert_close(model["brier"], metrics.brier_score_loss(labels, p, **by))
        assert_close(model["accuracy"], metrics.accuracy_score(labels, p.argmax(1), **by))
        assert_close(model["ece"], expected_ece(p.max(1), p.argmax(1) == labels, WEIGHTS))


def test_ignored_records_count_nowhere(client):
    models = {"m": {"logits": [[[0, 1], [9, 0]], [[2, 2], [0, 9]]]}}
    fields = {"labels": [[1, -100], [0, -100]], "models": models, "groups": ["a", "b"]}
    report = call(client, "evaluations/categorical", **fields)
    model = report["models"]["m"]
    assert (report["count"], model["accuracy"], model["groups"]["b"]["count"]) == (2, 1, 1)
    assert [item["index"] for item in model["worst"]] == [2, 0]


def test_perplexity_is_the_corpus_s_not_a_mean_of_documents(client):
    models = {"m": {"log_probabilities": np.log([1 / 2, 1 / 2, 1 / 2, 1 / 512])}}
    fields = {"models": models, "groups": [0, 0, 0, 1], "bytes": [1, 2, 2, 1], "unit": "bits"}
    report = call(client, "evaluations/tokens", **fields)
    model = report["models"]["m"]
    assert_close([model["cost"], model["perplexity"], model["bits_per_byte"]], [3, 8, 2])
    assert_close([group["perplexity"] for group in model["groups"].values()], [2, 512])
    assert "baseline_cost" not in report


GOOD = {"labels": [1, 0], "models": {"m": {"logits": [1, 2]}}}


@pytest.mark.parametrize(
    ("kind", "fields", "pointer", "cause"),
    [
        (
            "tokens",
            {"models": {"m": {"log_probabilities": [-1, -9999]}}},
            "/models/m/log_probabilities/1",
            "placeholder",
        ),
        (
            "tokens",
            {"models": {"m": {"log_probabilities": [2.5]}}},
            "/models/m/log_probabilities/0",
            "above 0",
        ),
        ("binary", {**GOOD, "reference": "x"}, "/reference", "'m'"),
        ("binary", {**GOOD, "models": {}}, "/models", "empty"),
        ("binary", {**GOOD, "models": {"a/b": {"logits": [1]}}}, "/models/a~1b/logits", "shape"),
        ("binary", {**GOOD, "models": {"m": {}}}, "/models/m", "one of"),
        ("binary", {**GOOD, "groups": ["a"]}, "/groups", "shape"),
        ("binary", {**GOOD, "clusters": [1]}, "/clusters", "shape"),
        ("binary", {**GOOD, "weights": [0, 0]}, "/weights", "nothing to average"),
    ],
)
def test_a_refusal_points_at_the_cause(client, kind, fields, pointer, cause):
    error = refusal(post(client, f"evaluations/{kind}", **fields))
    assert error["pointer"] == pointer
    assert cause in error["detail"]
