"""The report on models whose tokenisers differ."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import lossd
from tests.reports.data import assert_same_report, merge
from tests.support import assert_close

documents = lossd.evaluations.documents
COSTS = {"small": 0.9, "large": 0.7}


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    sizes = random.integers(200, 900, 30)
    columns = {"bytes": sizes, "words": sizes // 6, "w": random.random(30)}
    return pd.DataFrame(
        columns | {m: -sizes * random.normal(x, 0.05, 30) for m, x in COSTS.items()}
    )


@pytest.mark.parametrize("weights", [None, "w"])
def test_costs_are_per_byte_and_paired_by_document(table, weights):
    report = documents(table, log_likelihoods=[*COSTS], weights=weights, unit="bits")
    w = table.w if weights else 1
    nats, size, words = ((w * table[name]).sum() for name in ("large", "bytes", "words"))
    model, (comparison,) = report["models"]["large"], report["comparisons"]
    assert_close([model["cost"], model["bits_per_byte"]], [-nats / size / np.log(2)] * 2)
    assert_close(model["byte_perplexity"], np.exp(-nats / size))
    assert_close(model["word_perplexity"], np.exp(-nats / words))
    gaps = ((table.small - table.large) / table.bytes / np.log(2)).to_numpy()
    fit = sm.WLS(gaps, np.ones(30), (w * table.bytes).to_numpy())
    fit = fit.fit(cov_type="cluster", cov_kwds={"groups": np.arange(30)})
    assert_close([comparison["difference"], comparison["standard_error"]], [*fit.params, *fit.bse])
    assert (report["count"], report["clusters"], comparison["verdict"]) == (30, 30, "better")


def test_shards_give_the_whole_report(table):
    parts = [table[:1], table[1:20], table[20:]]
    states = [documents(part, log_likelihoods=[*COSTS], partial=True) for part in parts]
    whole = documents(table, log_likelihoods=[*COSTS])
    assert_same_report(merge(*states), whole, but=["histogram", "columns", "unused"])


@pytest.mark.parametrize("rows", [1, 7])
def test_a_stream_gives_the_whole_report(table, rows):
    table = table.assign(site=np.arange(30) % 3)
    options = {"log_likelihoods": [*COSTS], "weights": "w", "groups": "site", "unit": "bits"}
    streamed = documents((table[at : at + rows] for at in range(0, 30, rows)), **options)
    assert_same_report(streamed, documents(table, **options), but=["histogram"])


def test_an_empty_document_adds_nothing():
    models = {"m": {"log_likelihoods": [-6, 0, -5, None]}}
    report = documents(models=models, bytes=[3, 0, 0, 1], weights=[1, 1, 0, 0])
    assert report["models"]["m"]["cost"] == 2


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"bytes": [3, 0]}, "log_likelihoods/1: is not 0, but its document has no bytes"),
        ({"bytes": [3]}, "has shape"),
        ({"bytes": [3, 4], "words": [0, 0]}, "/words: are all 0"),
        ({"bytes": [3, 1e200], "weights": [1, 1e200]}, "/weights/1: times its bytes"),
        ({}, "/bytes: is required"),
    ],
)
def test_a_refusal_names_the_cause(fields, cause):
    with pytest.raises(lossd.Error, match=cause):
        documents(models={"m": {"log_likelihoods": [-6, -2]}}, **fields)
