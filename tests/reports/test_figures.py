"""A classifier's figures beyond its cost, against scikit-learn and model-diagnostics."""

import math

import numpy as np
import pytest
from model_diagnostics.scoring import LogLoss, decompose
from scipy import special
from sklearn import metrics
from sklearn.calibration import calibration_curve

import lossd
from tests.reports.data import binary, predictions
from tests.support import assert_close

DATA = predictions(400)
LABELS = DATA["labels"]
CHANCES = {"old": DATA["old"], "new": special.expit(DATA["new"])}


@pytest.mark.parametrize("weights", [np.ones(400), DATA["weights"]], ids=["even", "weighted"])
@pytest.mark.parametrize("name", CHANCES)
def test_binary_figures(name, weights):
    report, p = binary(DATA, "groups", weights=weights), CHANCES[name]
    model, rate = report["models"][name], np.average(LABELS, weights=weights)
    parts = decompose(LABELS, p, weights, scoring_function=LogLoss())
    for figure in ("miscalibration", "discrimination"):
        assert_close(model[figure], parts[figure][0], 1e-11)
    expected = metrics.average_precision_score(LABELS, p, sample_weight=weights)
    assert_close(model["average_precision"], expected)
    assert_close(report["baseline_accuracy"], max(rate, 1 - rate))
    variances = np.bincount(np.digitize(p, np.arange(1, 10) / 10), weights**2 * p * (1 - p))
    assert_close(model["expected_ece"], np.sqrt(2 / math.pi * variances).sum() / weights.sum())
    for group, figures in model["groups"].items():
        rows = DATA["groups"] == group
        assert_close(figures["bias"], np.average((p - LABELS)[rows], 0, weights[rows]), 1e-11)


def test_a_soft_label_is_that_much_of_each_class():
    soft = np.random.default_rng(1).choice([0, 0.25, 0.9, 1], 400)
    model = binary(DATA | {"labels": soft})["models"]["old"]
    both = np.repeat([1, 0], 400), np.tile(DATA["old"], 2)
    by = {"sample_weight": np.append(soft, 1 - soft)}
    assert_close(model["auc"], metrics.roc_auc_score(*both, **by))
    assert_close(model["average_precision"], metrics.average_precision_score(*both, **by))


def test_bins_of_equal_mass_are_scikit_learn_s_quantile_bins():
    bins = binary(DATA, binning="mass", bins=8)["models"]["new"]["calibration"]
    observed, predicted = calibration_curve(LABELS, CHANCES["new"], n_bins=8, strategy="quantile")
    assert [each["count"] for each in bins] == [50] * 8
    assert_close([each["observed"] for each in bins], observed)
    assert_close([each["predicted"] for each in bins], predicted)
    assert all(each["low"] <= each["predicted"] <= each["high"] for each in bins)


def test_the_worst_records_say_what_they_were():
    report = lossd.evaluations.binary(
        labels=["ham", "spam", None, "ham"],
        positive_label="spam",
        skip_unlabelled=True,
        models={"m": {"probabilities": [0.1, 0.5, None, 0.75]}},
        groups=["a", "a", "a", None],
        ids=["w", None, "y", "z"],
        worst=2,
    )
    assert (report["count"], report["skipped"]) == (3, 1)
    first, second = report["models"]["m"]["worst"]
    said = {"index": 3, "id": "z", "label": "ham", "prediction": 0.75, "group": "(blank)"}
    assert first == {**said, "loss": pytest.approx(math.log(4))}
    assert second.keys() == first.keys() - {"id"}


def test_several_columns_of_groups():
    table = {"y": LABELS, "p": DATA["old"], "site": DATA["groups"], "half": np.arange(400) // 200}
    report = lossd.evaluations.binary(table, labels="y", probabilities="p", groups=["site", "half"])
    groups = report["models"]["p"]["groups"]
    assert groups.keys() == {"site=web", "site=app", "site=007", "half=0", "half=1"}
    assert_close(groups["half=1"]["cost"], metrics.log_loss(LABELS[200:], DATA["old"][200:]))


def test_each_label_of_multi_label_data():
    labels, p = LABELS.reshape(-1, 4), DATA["old"].reshape(-1, 4)
    fields = {"labels": labels, "models": {"m": {"probabilities": p}}, "max_groups": 3}
    report = lossd.evaluations.binary(classes=[*"abcd"], **fields)
    model = report["models"]["m"]
    assert ([*model["classes"]], report["classes_omitted"]) == ([*"abc"], 1)
    assert_close(model["auc"], metrics.roc_auc_score(labels, p, average="micro"))
    for at, figures in enumerate(model["classes"].values()):
        assert figures["count"] == 100
        assert_close(figures["cost"], metrics.log_loss(labels[:, at], p[:, at]))
        assert_close(figures["auc"], metrics.roc_auc_score(labels[:, at], p[:, at]))


def test_each_class_that_occurs():
    random, names = np.random.default_rng(2), np.array(["zebra", "ant", "moth", "yak"])
    p, labels = random.dirichlet(np.ones(4), 400), random.choice([0, 1, 3], 400)
    by = {"sample_weight": DATA["weights"]}
    report = lossd.evaluations.categorical(
        labels=names[labels], classes=names, probabilities=p, weights=DATA["weights"], worst=1
    )
    (model,) = report["models"].values()
    assert [*model["classes"]] == ["zebra", "ant", "yak"]
    recalls = metrics.recall_score(labels, p.argmax(1), labels=[0, 1, 3], average=None, **by)
    for at, recall in zip([0, 1, 3], recalls, strict=True):
        rows, figures = labels == at, model["classes"][names[at]]
        assert figures["count"] == rows.sum()
        assert_close(figures["cost"], np.average(-np.log(p[rows, at]), 0, DATA["weights"][rows]))
        assert_close(figures["recall"], recall)
    (worst,) = model["worst"]
    assert worst["label"] == names[labels[worst["index"]]]
    assert worst["prediction"] == names[p[worst["index"]].argmax()]
    assert "auc" not in model


def test_two_classes_have_an_auc():
    models = {"m": {"logits": np.stack([DATA["weights"], DATA["weights"] + DATA["new"]], axis=1)}}
    model = lossd.evaluations.categorical(labels=LABELS, models=models)["models"]["m"]
    assert_close(model["auc"], metrics.roc_auc_score(LABELS, DATA["new"]))
