"""Estimates from files and frames, and their answers in the binary formats."""

import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from statsmodels.stats.proportion import proportion_confint

import lossd
from tests.support import answer, assert_close

GRADES = sm.datasets.spector.load().data
ARROW, NPZ = "application/vnd.apache.arrow.stream", "application/x-npz"


def upload(client, name, query, frame=GRADES, accept="application/json"):
    headers = {"content-type": "text/csv", "accept": accept}
    body = frame.to_csv(index=False)
    return client.post(f"/v1/estimates/{name}?{query}", content=body, headers=headers)


def test_a_file_is_fitted_under_a_prior_from_the_query(client):
    got = answer(upload(client, "logistic-regression", "labels=GRADE&features=*&prior.std=2"))
    peer = LogisticRegression(alpha=0.25, solver="newton-cholesky", tol=1e-12)
    peer.fit(GRADES[["GPA", "TUCE", "PSI"]], GRADES["GRADE"])
    assert got["columns"]["features"] == ["GPA", "TUCE", "PSI"]
    assert_close(got["coefficients"], peer.coef_[0], 1e-8)


def test_a_frame_is_fitted_in_the_order_of_its_named_columns_without_its_unlabelled_rows():
    frame = GRADES.assign(frequencies=9)
    frame.loc[3, ["GPA", "TUCE"]] = np.nan
    peer = smf.ols("GPA ~ PSI + TUCE", frame).fit()
    fields = {"labels": "GPA", "features": ["PSI", "TUCE"]}
    got = lossd.estimates.linear_regression(frame, **fields, skip_unlabelled=True)
    assert (got["count"], got["skipped"], got["columns"]["features"]) == (31, 1, ["PSI", "TUCE"])
    assert_close([got["intercept_interval"], *got["intervals"]], peer.conf_int(), 1e-11)
    with pytest.raises(lossd.Error, match="data row 4"):
        lossd.estimates.linear_regression(frame, **fields)


def test_a_rate_is_estimated_from_a_column(client):
    query = "observations=GRADE&prior.alpha=2&prior.beta=3&candidates=0.25&candidates=0.5"
    got = answer(upload(client, "bernoulli", query))
    assert (got["mle"], got["map"]) == (11 / 32, 12 / 35)
    expected = stats.bernoulli.logpmf(GRADES[["GRADE"]], [0.25, 0.5]).sum(axis=0)
    assert_close(got["candidates"]["log_likelihoods"], expected)


def test_a_mean_is_estimated_from_a_column(client):
    got = answer(upload(client, "gaussian", "observations=GPA&candidates=3&level=0.9"))
    assert_close(got["interval"], stats.ttest_1samp(GRADES["GPA"], 0).confidence_interval(0.9))
    assert_close(got["candidates"]["sum_squared_errors"], [((GRADES["GPA"] - 3) ** 2).sum()])


def test_shares_of_a_column_have_wilsons_intervals(client):
    frame = pd.DataFrame({"sky": ["sun"] * 7 + ["rain"] * 2 + ["fog"]})
    got = answer(upload(client, "categorical", "observations=sky&prior.alpha=2&level=0.8", frame))
    assert got["classes"] == ["fog", "rain", "sun"]
    assert_close(got["map"], np.array([2, 3, 8]) / 13)
    assert_close(got["intervals"], np.transpose(proportion_confint([1, 2, 7], 10, 0.2, "wilson")))


def test_a_temperature_is_fitted_to_a_column_for_each_class(client):
    frame = pd.DataFrame({"pet": ["cat", "cat", "cat", "dog", None], "z_dog": 0, "z_cat": 5})
    query = "labels=pet&logits=z_*&skip_unlabelled=true"
    got = answer(upload(client, "calibration", query, frame))
    assert (got["count"], got["skipped"]) == (4, 1)
    assert_close(got["temperature"], 5 / special.logit(0.75))


def test_the_logits_of_an_ignored_record_are_not_checked():
    logits = [[5, 0]] * 4 + [[np.nan, np.nan]]
    got = lossd.estimates.calibration(labels=[0, 0, 0, 1, -100], logits=logits)
    assert_close(got["temperature"], 5 / special.logit(0.75))
    with pytest.raises(lossd.Error, match="/logits/4/0"):
        lossd.estimates.calibration(labels=[0, 0, 0, 1, 0], logits=logits)


def test_nan_is_no_class():
    with pytest.raises(lossd.Error, match="/observations/1: NaN"):
        lossd.estimates.categorical(observations=np.array([1, np.nan]))


def from_arrow(content):
    table = pa.ipc.open_stream(content).read_all()
    return json.loads(table.schema.metadata[b"summary"]) | table.to_pydict()


def from_npz(content):
    with np.load(io.BytesIO(content)) as arrays:
        named = {name: arrays[name].tolist() for name in arrays.files}
    return json.loads(named.pop("summary")) | named


@pytest.mark.parametrize(("accept", "read"), [(ARROW, from_arrow), (NPZ, from_npz)])
@pytest.mark.parametrize(
    ("name", "query"),
    [
        ("bernoulli", "observations=GRADE&candidates=0.5"),
        ("categorical", "observations=TUCE&prior.alpha=2"),
        ("categorical", "counts=TUCE"),
        ("gaussian", "observations=GPA&candidates=3"),
        ("linear-regression", "labels=GPA&features=*"),
        ("calibration", "labels=GRADE&logits=GPA&include=probabilities"),
    ],
)
def test_a_binary_answer_holds_what_json_does(client, name, query, accept, read):
    response = upload(client, name, query, accept=accept)
    assert response.headers["content-type"] == accept
    assert read(response.content) == answer(upload(client, name, query))
