"""Standard errors, intervals and p-values, against statsmodels, SciPy and mpmath."""

import mpmath
import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests

import lossd
from tests.reports.data import assert_same_report, binary, losses, predictions
from tests.support import assert_close

DATA = predictions(400)
OLD, NEW = losses(DATA)


def clustered_error(values, weights, clusters):
    fit = sm.WLS(values, np.ones(len(values)), weights)
    return fit.fit(cov_type="cluster", cov_kwds={"groups": clusters}).bse[0]


def textbook_interval(values, weights, clusters, level=0.95):
    """Student's interval joined with Hall's, by the cube-root formula in mpmath."""
    totals = np.bincount(clusters, weights)
    shares, means = totals[totals > 0] / totals.sum(), np.bincount(clusters, weights * values)
    means = means[totals > 0] / totals[totals > 0]
    mean, count = shares @ means, max(2, 1 / (shares @ shares))
    parts = shares * (means - mean)
    scale = (count / (count - 1) * (parts @ parts)) ** 0.5
    skew, q = (parts**3).sum() / (parts @ parts) ** 1.5, stats.t.ppf(0.5 + level / 2, count - 1)

    def hall(z):
        with mpmath.workdps(50):
            cube = 1 + mpmath.mpf(skew) * (z - skew / 6)
            return float(3 / skew * (mpmath.sign(cube) * mpmath.cbrt(abs(cube)) - 1))

    return [mean - scale * max(q, hall(q)), mean - scale * min(-q, hall(-q))]


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("unit", ["clusters", "ids", None])
def test_errors_are_clustered_overall_and_in_each_group(unit, is_weighted):
    weights = DATA["weights"] if is_weighted else np.ones(400)
    clusters = DATA["clusters"] if unit else np.arange(400)
    report = binary(DATA, "groups", weights=weights, **({unit: clusters} if unit else {}))
    assert report["clusters"] == len(set(clusters))
    assert_close(report["total_weight"], weights.sum())
    for part, values in ((report["models"]["old"], OLD), (report["comparisons"][0], NEW - OLD)):
        assert_close(part["standard_error"], clustered_error(values, weights, clusters), 1e-11)
        assert_close(part["interval"], textbook_interval(values, weights, clusters), 1e-10)
        for name, group in part["groups"].items():
            rows = DATA["groups"] == name
            expected = textbook_interval(values[rows], weights[rows], clusters[rows])
            assert_close(group["interval"], expected, 1e-10)


def test_clusters_go_before_ids_and_a_record_with_no_id_stands_alone():
    expected = binary(DATA, "clusters", worst=0)
    assert_same_report(binary(DATA, "clusters", ids=np.arange(400), worst=0), expected)
    ids = [None if at % 2 else f"c{cluster}" for at, cluster in enumerate(DATA["clusters"])]
    clusters = np.where(np.arange(400) % 2, 1000 + np.arange(400), DATA["clusters"])
    assert_same_report(
        binary(DATA, "groups", ids=ids, worst=0), binary(DATA, "groups", clusters=clusters, worst=0)
    )


def test_the_labels_of_one_row_are_one_cluster():
    report = lossd.evaluations.binary(
        labels=DATA["labels"].reshape(-1, 4), models={"m": {"logits": DATA["new"].reshape(-1, 4)}}
    )
    expected = clustered_error(NEW, np.ones(400), np.arange(400) // 4)
    assert report["clusters"] == 100
    assert_close(report["models"]["m"]["standard_error"], expected, 1e-11)


@pytest.mark.parametrize("shape", [(400,), (1, 400), (400, 1)])
def test_one_document_is_cut_into_sixteen_runs(shape):
    report = lossd.evaluations.tokens(models={"m": {"log_probabilities": -NEW.reshape(shape)}})
    expected = clustered_error(NEW, np.ones(400), np.arange(400) // 25)
    assert report["clusters"] == 16
    assert_close(report["models"]["m"]["standard_error"], expected, 1e-11)


def test_runs_are_cut_by_the_tokens_that_rows_stand_for():
    frequencies = np.repeat([4, 1], [80, 320])
    report = lossd.evaluations.tokens(log_probabilities=-NEW, frequencies=frequencies)
    expected = clustered_error(NEW.repeat(frequencies), np.ones(640), np.arange(640) // 40)
    assert_close(report["models"]["log_probabilities"]["standard_error"], expected, 1e-11)


@pytest.mark.parametrize("used", [(), ("weights",), ("clusters",), ("weights", "clusters")])
@pytest.mark.parametrize("binning", ["width", "mass"])
def test_frequencies_give_the_report_of_the_expanded_table(used, binning):
    copies = np.arange(400).repeat(DATA["frequencies"])
    assert_same_report(
        binary(DATA, "frequencies", "groups", *used, worst=0, binning=binning),
        binary(DATA, "groups", *used, rows=copies, worst=0, binning=binning),
    )


@pytest.mark.parametrize(
    ("frequencies", "cause"),
    [([1, 0.5], "whole number"), ([[1, 2], [1, 1]], "within a row"), ([2**53, 8], r"2\^53")],
)
def test_frequencies_must_count_rows(frequencies, cause):
    models = {"m": {"logits": np.eye(2)}}
    with pytest.raises(lossd.Error, match=cause):
        lossd.evaluations.binary(labels=np.eye(2), models=models, frequencies=frequencies)


@pytest.mark.parametrize("seed", range(12))
def test_the_interval_and_the_p_value_agree_and_are_no_bolder_than_the_t_test(seed):
    data = predictions(30, seed)
    (comparison,), test = binary(data)["comparisons"], stats.ttest_rel(*losses(data)[::-1])
    (low, high), plain = comparison["interval"], test.confidence_interval()
    assert low <= plain.low + 1e-12
    assert high >= plain.high - 1e-12
    assert comparison["p_value"] >= test.pvalue - 1e-12
    if comparison["p_value"] < 1:
        touching = binary(data, level=1 - comparison["p_value"])["comparisons"][0]["interval"]
        assert min(map(abs, touching)) < 1e-9


def test_p_values_are_adjusted_as_holm_does():
    random = np.random.default_rng(1)
    models = {f"m{at}": {"logits": DATA["new"] + random.normal(size=400) * 0.4} for at in range(9)}
    models = {"reference": {"logits": DATA["new"]}, "copy": {"logits": DATA["new"]}, **models}
    copy, *tested = lossd.evaluations.binary(labels=DATA["labels"], models=models)["comparisons"]
    expected = multipletests([each["p_value"] for each in tested], method="holm")[1]
    assert_close([each["adjusted_p_value"] for each in tested], expected)
    assert "adjusted_p_value" not in copy


def test_one_cluster_has_no_error_and_an_interval_stays_above_zero():
    report = binary(DATA, "groups", clusters=np.zeros(400))
    (comparison,), model = report["comparisons"], report["models"]["new"]
    for part in (model, model["groups"]["web"], comparison, comparison["groups"]["web"]):
        assert not part.keys() & {"standard_error", "interval", "p_value"}
    assert comparison["verdict"] == "undecided"
    assert binary(DATA, rows=slice(3))["models"]["new"]["interval"][0] == 0


@pytest.mark.parametrize("scale", [1e-250, 1e250])
def test_errors_scale_with_the_losses_and_not_with_the_weights(scale):
    def model(values, weights):
        models = {"m": {"log_probabilities": -values.reshape(-1, 4)}}
        return lossd.evaluations.tokens(models=models, weights=weights.reshape(-1, 4))["models"][
            "m"
        ]

    expected = textbook_interval(NEW, DATA["weights"], np.arange(400) // 4)
    assert_close(
        model(NEW * scale, DATA["weights"])["interval"], np.multiply(expected, scale), 1e-10
    )
    assert_close(model(NEW, DATA["weights"] * scale)["interval"], expected, 1e-10)


def test_the_largest_weights_go_with_frequencies():
    heavy = binary(DATA, "frequencies", weights=DATA["weights"] * 5e307)
    assert_same_report(heavy, binary(DATA, "frequencies", "weights"), but=["total_weight"])


def test_a_group_too_light_to_square_has_no_interval_and_no_verdict():
    weights = np.where(DATA["groups"] == "web", 1e-200, 1.0)
    group = binary(DATA, "groups", weights=weights)["comparisons"][0]["groups"]["web"]
    difference = pytest.approx((NEW - OLD)[DATA["groups"] == "web"].mean())
    assert group == {"verdict": "undecided", "difference": difference}
