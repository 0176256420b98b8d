"""Each rule that decides a verdict, in the order in which they apply."""

import math

import numpy as np
import pytest
from scipy import special

import lossd
from lossd.reports.gates import is_not_worse
from tests.reports.data import binary, predictions

DATA = predictions(2000)
LABELS, LOGITS = DATA["labels"], DATA["new"]


def compare(reference, model, labels=LABELS, form="logits", **options):
    models = {"reference": {form: reference}, "model": {form: model}}
    report = lossd.evaluations.binary(labels=labels, models=models, **options)
    return {**report["comparisons"][0], "passes": is_not_worse(report, report["comparisons"][0])}


def test_a_clear_difference_is_better_one_way_and_worse_the_other():
    assert binary(DATA)["comparisons"][0]["verdict"] == "better"
    assert binary(DATA, reference="new")["comparisons"][0]["verdict"] == "worse"


@pytest.mark.parametrize(
    ("reference", "model", "verdict", "difference"),
    [(0.5, 0, "worse", math.inf), (0, 0.5, "better", -math.inf), (0, 0, "undecided", None)],
)
def test_an_infinite_cost_loses_to_any_finite_one(reference, model, verdict, difference):
    sides = [reference, 0.9, 0.9], [model, 0.9, 0.9]
    result = compare(*sides, [1, 1, 1], "probabilities", epsilon=0, groups=["a", "b", "b"])
    assert (result["verdict"], result.get("difference")) == (verdict, difference)
    assert result["passes"] == (verdict == "better")
    assert [group["verdict"] for group in result["groups"].values()] == [verdict, "same"]
    assert not result.keys() & {"interval", "p_value", "standard_error"}


@pytest.mark.parametrize("spread", [1, 8])
def test_a_model_is_the_same_as_logits_and_as_probabilities(spread):
    logits = (LOGITS * spread).clip(-25, 25)
    models = {"z": {"logits": logits}, "p": {"probabilities": special.expit(logits)}}
    (comparison,) = lossd.evaluations.binary(labels=LABELS, models=models)["comparisons"]
    assert comparison["verdict"] == "same"
    assert "p_value" not in comparison


def test_one_record_that_really_differs_gives_a_p_value():
    labels, logits = np.tile(LABELS, 3), np.tile(LOGITS, 3)
    assert "p_value" in compare(logits, logits + 1e-9 * (np.arange(6000) == 5999), labels)


@pytest.mark.parametrize("step", [1, -1])
def test_rounding_is_that_of_the_smaller_loss(step):
    # Rounding a probability can move a loss of 36 by 1.9, but one of 34.5 by only 0.4.
    sides = [[math.exp(-loss), 0.5, 0.5] for loss in (36, 34.5)][::step]
    assert "p_value" in compare(*sides, [1, 1, 0], "probabilities")


def test_the_margin_is_a_millionth_of_the_reference_s_cost_unless_it_is_sent():
    report = binary(DATA)
    assert report["margin"] == pytest.approx(report["models"]["old"]["cost"] * 1e-6)
    nudge = 2.0 * LABELS - 1
    assert compare(LOGITS, LOGITS + 1e-7 * nudge)["verdict"] == "same"
    assert compare(LOGITS, LOGITS + 1e-7 * nudge, margin=0)["verdict"] == "better"
    assert compare(LOGITS, LOGITS + 1e-5 * nudge)["verdict"] == "better"


def test_the_same_needs_the_whole_interval_or_every_record_within_the_margin():
    low, high = binary(DATA)["comparisons"][0]["interval"]
    for reference in ("old", "new"):
        for margin, is_same in ((-low * 1.01, True), (-(low + high) / 2, False)):
            (comparison,) = binary(DATA, reference=reference, margin=margin)["comparisons"]
            assert (comparison["verdict"] == "same") == is_same
    assert compare([1.0], [1.1], [1], margin=0.1)["verdict"] == "same"
    assert compare([1.0], [1.1], [1], margin=0.01)["verdict"] == "undecided"


def test_not_worse_passes_an_interval_that_ends_within_the_margin():
    noisy = LOGITS + 0.05 * np.random.default_rng(3).normal(size=2000)
    low, high = compare(noisy, LOGITS)["interval"]
    assert 0 < high < -low
    within, beyond = (compare(noisy, LOGITS, margin=high * share) for share in (1.001, 0.999))
    assert (within["verdict"], within["passes"], beyond["passes"]) == ("undecided", True, False)


@pytest.mark.parametrize("label", [0, 1])
def test_labels_of_one_class_decide_nothing(label):
    bolder = LOGITS + (2 * label - 1)
    result = compare(LOGITS, bolder, np.full(2000, label))
    assert result["p_value"] < 1e-10
    assert (result["verdict"], result["passes"]) == ("undecided", False)
    groups = np.where(label == LABELS, "one class", "rest")
    groups[:200] = "both"
    by_group = compare(DATA["new"] * 0, LOGITS, groups=groups)["groups"]
    assert (by_group["both"]["verdict"], by_group["one class"]["verdict"]) == (
        "better",
        "undecided",
    )


def test_the_verdict_rests_on_the_adjusted_p_value():
    rows = slice(150)
    alone = binary(DATA, rows=rows)["comparisons"][0]
    level = 1 - 1.5 * alone["p_value"]
    assert binary(DATA, rows=rows, level=level)["comparisons"][0]["verdict"] == "better"
    twice = {"a": {"logits": LOGITS[rows]}, "b": {"logits": LOGITS[rows]}}
    models = {"old": {"probabilities": DATA["old"][rows]}, **twice}
    report = lossd.evaluations.binary(labels=LABELS[rows], models=models, level=level)
    assert [each["verdict"] for each in report["comparisons"]] == ["undecided"] * 2
    both = np.tile(np.arange(150), 2)
    report = binary(DATA, rows=both, groups=np.arange(300) // 150, level=level)
    assert [x["verdict"] for x in report["comparisons"][0]["groups"].values()] == ["undecided"] * 2


def test_a_group_with_no_weight_is_undecided():
    report = binary(DATA, "groups", weights=DATA["groups"] != "web")
    assert report["comparisons"][0]["groups"]["web"] == {"verdict": "undecided"}
    assert report["models"]["old"]["groups"]["web"] == {"count": sum(DATA["groups"] == "web")}
