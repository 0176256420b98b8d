import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import spatial, stats
from statsmodels.stats.multitest import multipletests

import lossd
from lossd.operations.information.drift import Drift
from tests.support import assert_close, call

drift = lossd.information.drift


def between(reference, sample, **options):
    groups = np.repeat(["old", "new"], [len(reference), len(sample)])
    return drift(values=np.concatenate([reference, sample]), groups=groups, **options)


def figures(reference, sample, **options):
    return between(reference, sample, **options)["samples"]["new"]


def from_counts(reference, sample, **options):
    columns = (np.arange(len(counts)).repeat(counts) for counts in (reference, sample))
    return figures(*columns, categorical=True, **options)


def test_ages_by_party_agree_with_pandas_and_scipy():
    survey = sm.datasets.anes96.load().data
    ages = survey["age"] + np.random.default_rng(0).random(len(survey))
    got = drift(values=ages, groups=survey["PID"], reference=1, bins=5, unit="bits")
    edges = np.quantile(ages[survey["PID"] == 1], [0.2, 0.4, 0.6, 0.8])
    table = pd.crosstab(survey["PID"], pd.cut(ages, [-np.inf, *edges, np.inf])).to_numpy()
    assert (got["reference"], got["count"]) == ("1", len(survey))
    assert_close(got["edges"], edges)
    assert got["reference_counts"] == table[1].tolist()
    assert sorted(got["samples"]) == list("023456")
    for name, sample in got["samples"].items():
        p, q = table[int(name)] + 0.5, table[1] + 0.5
        assert sample["counts"] == table[int(name)].tolist()
        assert_close(sample["kl"], stats.entropy(p, q, base=2), 1e-12)
        assert_close(sample["psi"], (p / p.sum() - q / q.sum()) @ np.log2(p / q), 1e-12)
        assert_close(sample["js"], spatial.distance.jensenshannon(p, q, 2) ** 2, 1e-12)
        pair = table[[1, int(name)]]
        g = stats.chi2_contingency(pair, lambda_=0).statistic / (1 + 1 / table[1].sum())
        expected = max([stats.chi2_contingency(pair).pvalue, stats.chi2.sf(g, 4)])
        assert_close(sample["p_value"], expected, 1e-10)
    p_values, adjusted = zip(
        *((x["p_value"], x["adjusted_p_value"]) for x in got["samples"].values()), strict=True
    )
    assert_close(adjusted, multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize(
    ("reference", "sample"), [([30, 3, 0], [8, 1, 2]), ([9000, 700], [880, 95])]
)
def test_the_expected_psi_is_the_mean_over_every_deal(reference, sample):
    totals, size = np.add(reference, sample), sum(sample)
    rest = np.indices(totals[1:] + 1).reshape(len(totals) - 1, -1).T
    tables = np.column_stack([size - rest.sum(axis=1), rest])
    chances = stats.multivariate_hypergeom.pmf(tables, totals, size)
    p, q = (x / x.sum(axis=1, keepdims=True) for x in (tables + 0.5, totals - tables + 0.5))
    expected = chances @ ((p - q) * np.log(p / q)).sum(axis=1)
    assert_close(from_counts(reference, sample)["expected_psi"], expected, 1e-8)


@pytest.mark.parametrize(
    ("reference", "sample"), [([40, 2], [9, 3]), ([300, 1], [20, 1]), ([3, 3], [3, 3])]
)
def test_sparse_counts_get_fishers_test(reference, sample):
    exact = stats.fisher_exact([reference, sample]).pvalue
    assert_close(from_counts(reference, sample)["p_value"], exact, 0.3)


def test_a_sparse_table_far_from_chance_gets_a_bound_that_holds():
    exact = stats.fisher_exact([[5000, 0], [90, 10]]).pvalue
    assert exact < from_counts([5000, 0], [90, 10])["p_value"] < 200 * exact < 1e-12


def zipf(categories):
    shares = 1 / np.arange(1, categories + 1) ** 1.5
    return lambda rng, size: rng.choice(categories, size, p=shares / shares.sum())


NO_DRIFT = {
    "normal": (lambda rng, size: rng.normal(size=size), 400, 100, False),
    "a small reference": (lambda rng, size: rng.normal(size=size), 100, 2000, False),
    "heavy ties": (lambda rng, size: rng.poisson(0.3, size), 400, 100, False),
    "one rare value": (lambda rng, size: rng.random(size) < 0.002, 1000, 100, False),
    "rare categories": (zipf(40), 2000, 100, True),
    "more categories than are tested apart": (zipf(1000), 2000, 100, True),
}


@pytest.mark.parametrize("case", NO_DRIFT)
def test_false_alarms_keep_to_the_level_and_psi_to_its_expectation(case):
    draw, old, new, categorical = NO_DRIFT[case]
    rng = np.random.default_rng(0)
    trials = [figures(draw(rng, old), draw(rng, new), categorical=categorical) for _ in range(600)]
    trials = pd.DataFrame(trials)
    assert (trials["p_value"] < 0.05).mean() <= 0.07
    assert_close(trials["psi"].mean(), trials["expected_psi"].mean(), 0.1)


def test_a_tiny_reference_raises_no_more_false_alarms():
    rng = np.random.default_rng(0)
    chances = [figures(rng.normal(size=20), rng.normal(size=500))["p_value"] for _ in range(150)]
    assert np.mean(np.less(chances, 0.05)) <= 0.07


@pytest.mark.parametrize(("old", "new"), [(20, 500), (20, 20), (20, 100), (33, 40)])
def test_the_expected_psi_holds_for_a_tiny_reference(old, new):
    rng = np.random.default_rng(0)
    references, samples = rng.normal(size=(2000, old)), rng.normal(size=(2000, new))
    edges = np.quantile(references, np.arange(1, 10) / 10, axis=1).T[:, None]
    p, q = (
        (np.diff((x[..., None] <= edges).sum(1), prepend=0, append=len(x.T)) + 0.5) / (len(x.T) + 5)
        for x in (samples, references)
    )
    simulated = ((p - q) * np.log(p / q)).sum(axis=1).mean()
    assert_close(figures(references[0], samples[0])["expected_psi"], simulated, 0.07)


def test_well_filled_categories_get_pearsons_test():
    table = [[50, 30, 20], [30, 35, 10]]
    assert_close(from_counts(*table)["p_value"], stats.chi2_contingency(table).pvalue)


def test_a_shift_of_seven_tenths_of_a_deviation_is_found():
    rng = np.random.default_rng(0)
    found = [figures(rng.normal(0, 1, 400), rng.normal(0.7, 1, 100))["p_value"] for _ in range(200)]
    assert np.mean(np.less(found, 0.05)) >= 0.9


def test_rare_categories_do_not_hide_a_shift_in_the_common_ones():
    rng, draw = np.random.default_rng(0), zipf(1000)
    sample = draw(rng, 200)
    sample[:50] = 2
    assert figures(draw(rng, 5000), sample, categorical=True)["p_value"] < 1e-3


@pytest.mark.parametrize(("common", "rare"), [(0, 1), (1, 0)])
def test_a_value_that_fills_the_quantiles_has_a_bin_of_its_own(common, rare):
    got = figures([common] * 400, [common] * 80 + [rare] * 20)
    assert sorted(filter(None, got["counts"])) == [20, 80]
    assert got["p_value"] < 1e-9


def test_unseen_categories_and_missing_values_are_bins(client):
    values, groups = ["b", "a", "b", "c", None, "", "a", "z"], [1, 1, 1, 2, 2, 2, 2, 3]
    got = call(client, "information/drift", values=values, groups=groups)
    assert got["bins"] == ["a", "b", "c", "z", "(missing)"]
    assert (got["reference_counts"], got["samples"]["2"]["counts"]) == (
        [1, 2, 0, 0, 0],
        [1, 0, 1, 0, 2],
    )
    assert_close(
        got["samples"]["2"]["kl"], stats.entropy([1.5, 0.5, 1.5, 2.5], [1.5, 2.5, 0.5, 0.5])
    )


@pytest.mark.parametrize("gap", [None, np.nan, "", "NA"])
def test_a_missing_number_is_a_bin_however_it_is_written(gap, tmp_path):
    source = {"x": [1, 2, 3, -np.inf, gap, 9, gap], "week": [7, 7, 7, 8, 8, 8, 8]}
    if isinstance(gap, str):
        pd.DataFrame(source).to_csv(source := tmp_path / "weeks.csv", index=False)
    got = drift(source, values="x", groups="week", reference=7, bins=2)
    assert got["bins"] == ["(-Infinity, 2]", "(2, Infinity)", "(missing)"]
    assert got["samples"]["8"]["counts"] == [1, 1, 2]


def test_samples_with_one_bin_between_them_do_not_differ():
    for value in (3.0, np.nan):
        got = figures([value] * 3, [value] * 2)
        assert [got[name] for name in ("psi", "expected_psi", "p_value")] == [0, 0, 1]


def test_with_no_pseudocount_an_unseen_category_is_infinitely_far():
    got = from_counts([5, 0], [4, 1], pseudocount=0)
    assert got["kl"] == got["psi"] == got["expected_psi"] == np.inf


def test_text_is_read_as_numbers_unless_it_is_all_whole_numerals():
    assert between(["1.5", "2.5"], ["Infinity"], bins=2)["edges"] == [2]
    assert between(["02134", "10001"], ["9_4"])["bins"] == ["02134", "10001", "9_4"]


def test_a_large_request_is_not_estimated_to_hold_more_samples_than_it_may():
    def seconds(size):
        return Drift(values=np.zeros(size), groups=np.zeros(size)).estimated_seconds()

    assert seconds(100_000) < 2 * seconds(10_000)


MEASURED = [f"{x}.5" for x in range(30)]


@pytest.mark.parametrize(
    ("fields", "pointer", "words"),
    [
        ({"values": [1, 2], "groups": ["a", "a"]}, "/groups", "another sample"),
        ({"values": [1, 2, 3], "groups": ["a", "b"]}, "/groups", "for each record"),
        ({"values": [1, 2], "groups": ["a", "b"], "reference": "c"}, "/reference", "'a', 'b'"),
        ({"values": [*MEASURED, "1O.5"], "groups": [0] + [1] * 30}, "/values/30", "`categorical`"),
        ({"values": np.ones(1001), "groups": np.arange(1001)}, "/groups", "limit is 1,000"),
        (
            {"values": np.arange(100_002), "groups": np.arange(100_002) % 2, "categorical": True},
            "/values",
            "limit is 100,000",
        ),
        (
            {"values": np.arange(3000), "groups": np.arange(3000) % 1000, "categorical": True},
            "/values",
            "counts in all",
        ),
    ],
)
def test_a_bad_request_is_told_its_fault(fields, pointer, words):
    with pytest.raises(lossd.Error) as caught:
        drift(**fields)
    assert caught.value.errors[0]["pointer"] == pointer
    assert words in str(caught.value)
