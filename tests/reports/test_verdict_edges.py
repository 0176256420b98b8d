"""Verdicts and gates at the edges of their rules, on losses that are written out."""

import math

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

import lossd
from lossd.kernel.evaluation.significance import holm
from lossd.reports.accumulators.paired import interval
from lossd.reports.gates import is_not_worse
from tests.support import assert_close

BASE = np.linspace(1, 2, 33)
GAPS = np.linspace(0.125, 0.375, 33)


def report_on(*losses, **options):
    """The first model is the reference. Each loss, or each row of them, is a cluster."""
    rows = [-np.reshape(each, (len(each), -1)) for each in losses]
    models = {str(at): {"log_probabilities": each} for at, each in enumerate(rows)}
    options.setdefault("clusters", np.arange(len(rows[0])))
    return lossd.evaluations.tokens(models=models, **options)


def compare(reference, model, **options):
    return report_on(reference, model, **options)["comparisons"][0]


def test_each_model_is_judged_by_its_own_losses():
    report = report_on(BASE, BASE, BASE + GAPS, BASE - GAPS)
    assert [each["verdict"] for each in report["comparisons"]] == ["same", "worse", "better"]


@pytest.mark.parametrize(("gap", "verdict"), [(0.25, "worse"), (-0.25, "better")])
def test_a_difference_that_never_varies_is_certain(gap, verdict):
    result = compare(BASE, BASE + gap)
    assert (result["verdict"], result["p_value"], result["interval"]) == (verdict, 0, [gap, gap])


def test_differences_that_cancel_in_every_cluster_are_no_evidence():
    result = compare([[1.0, 2.0]] * 4, [[2.0, 1.0]] * 4)
    assert (result["verdict"], result["p_value"]) == ("same", 1)


def test_skew_cannot_take_a_p_value_over_one():
    assert compare(np.full(33, 40.0), [*[41.0] * 32, 8.125])["p_value"] == 1


def test_a_p_value_just_on_the_level_decides_nothing():
    model = BASE + GAPS - 0.245
    p_value = compare(BASE, model)["p_value"]
    assert 0.5 < p_value < 1
    assert compare(BASE, model, level=1 - p_value)["verdict"] == "undecided"
    assert compare(BASE, model, level=0.999 - p_value)["verdict"] == "worse"


@pytest.mark.parametrize(("sign", "verdict"), [(1, "worse"), (-1, "better")])
def test_an_interval_that_ends_on_the_margin_is_within_it(sign, verdict):
    model = BASE + sign * GAPS
    end = max(map(abs, compare(BASE, model)["interval"]))
    assert compare(BASE, model, margin=end)["verdict"] == "same"
    assert compare(BASE, model, margin=np.nextafter(end, 0))["verdict"] == verdict


def test_one_record_on_the_margin_is_the_same_and_passes_with_no_interval():
    report = report_on([1.0], [1.25], margin=0.25)
    (result,) = report["comparisons"]
    assert (result["verdict"], "interval" in result) == ("same", False)
    assert is_not_worse(report, result)


def test_not_worse_takes_an_interval_that_ends_on_the_margin_in_a_report_with_no_auc():
    model = BASE + GAPS - 0.26
    low, high = compare(BASE, model)["interval"]
    assert 0 < high < -low
    for margin, passes in ((high, True), (np.nextafter(high, 0), False)):
        report = report_on(BASE, model, margin=margin)
        (result,) = report["comparisons"]
        assert (result["verdict"], is_not_worse(report, result)) == ("undecided", passes)


@pytest.mark.parametrize("loss", [0.0, 1.0])
def test_a_last_digit_is_no_evidence_even_with_no_margin(loss):
    losses = np.full(33, loss)
    result = compare(losses, losses * (1 + 2**-52), margin=0, weights=np.ones((33, 1)))
    assert "p_value" not in result
    assert result["verdict"] != "worse"


def test_negative_costs_have_a_positive_margin_and_their_own_rounding():
    model = {"predictions": BASE * 1e-3, "std": 0.01}
    report = lossd.evaluations.regression(
        labels=np.zeros(33), loss="gaussian-nll", models={"a": model, "b": model}
    )
    cost = np.mean((BASE / 10) ** 2) / 2 + math.log(0.01 * math.sqrt(2 * math.pi))
    assert report["margin"] == pytest.approx(-cost * 1e-6)
    assert report["comparisons"][0]["verdict"] == "same"
    assert "p_value" not in report["comparisons"][0]


@pytest.mark.parametrize("scale", [1, 1e200])
@pytest.mark.parametrize("first", [1, math.inf])
def test_an_infinite_reference_leaves_other_groups_to_be_decided(first, scale):
    reference, model = [math.inf, *BASE * scale], [first, *(BASE + GAPS) * scale]
    report = report_on(reference, model, groups=["infinite", *["finite"] * 33])
    assert report["margin"] == 0
    assert report["comparisons"][0]["groups"]["finite"]["verdict"] == "worse"


@pytest.mark.parametrize("other", [0, 1])
def test_a_soft_label_holds_both_classes(other):
    labels = np.resize([0.5, other], 33)
    models = {"far": {"logits": BASE * (2 - 4 * other)}, "near": {"logits": np.zeros(33)}}
    report = lossd.evaluations.binary(labels=labels, models=models)
    assert report["comparisons"][0]["verdict"] == "better"


def test_an_interval_stays_within_the_range_of_its_measure():
    groups = report_on([0.125, 5, 0.125, 5], groups=[*"aabb"])["models"]["0"]["groups"]
    assert groups["a"]["interval"][0] == 0
    assert interval(-0.5, 1.5, 0, 1) == {"interval": [0, 1]}


def test_holm_counts_only_the_tests_that_were_made():
    made = [0.011, 0.6, 0.01, 0.04, 0.7]
    adjusted = holm(np.array([np.nan, *made]))
    assert np.isnan(adjusted[0])
    assert_close(adjusted[1:], multipletests(made, method="holm")[1])
