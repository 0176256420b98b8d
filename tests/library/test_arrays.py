"""Whichever library holds an array, and however, it gives the same answer."""

from array import array
from decimal import Decimal

import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss

import lossd
from lossd.losses import binary_cross_entropy, categorical_cross_entropy, squared_error
from tests.library.samples import refused

LABELS, LOGITS = [1, 0, 1, 1], [2.0, -1.5, 0.25, -3.0]
COST = log_loss(LABELS, expit(LOGITS))

NUMBERS = {
    "list": list,
    "tuple": tuple,
    "array.array": lambda x: array("d", x),
    "scalars": lambda x: [np.float32(each) for each in x],
    "0-d arrays": lambda x: [np.array(each) for each in x],
    "decimals": lambda x: [Decimal(each) for each in x],
    "float16": lambda x: np.array(x, np.float16),
    "bfloat16": lambda x: np.array(x, ml_dtypes.bfloat16),
    "float8": lambda x: np.array(x, ml_dtypes.float8_e4m3fn),
    "long double": lambda x: np.array(x, np.longdouble),
    "big-endian": lambda x: np.array(x, ">f8"),
    "strided": lambda x: np.repeat(x, 2)[::2],
    "objects": lambda x: np.array(x, object),
    "unmasked": np.ma.array,
    "pandas": lambda x: pd.Series(x, index=[9, 3, 5, 1]),
    "pandas nullable": lambda x: pd.Series(x, dtype="Float64"),
    "pandas objects": lambda x: pd.Series(x, dtype=object),
    "pandas categories": pd.Categorical,
    "pandas frame": lambda x: pd.DataFrame({"x": x}),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow chunks": lambda x: pa.chunked_array([x[:1], x[1:]]),
}
NAMES = {
    "list": list,
    "objects": lambda x: np.array(x, object),
    "pandas": pd.Series,
    "pandas objects": lambda x: pd.Series(x, dtype=object),
    "pandas categories": lambda x: pd.Series(x, dtype="category"),
    "polars": pl.Series,
    "polars categories": lambda x: pl.Series(x, dtype=pl.Categorical),
    "arrow": pa.array,
}
FULL_NAMES = NAMES | {
    "numpy": np.array,
    "bytes": lambda x: np.array(x, "S"),
    "StringDType": lambda x: np.array(x, np.dtypes.StringDType()),
}
GAPS = {
    "None": [1.0, None, 3.0],
    "NaN": np.array([1.0, np.nan, 3.0]),
    "NA": [1.0, pd.NA, 3.0],
    "masked": np.ma.array([1.0, 2.0, 3.0], mask=[0, 1, 0]),
    "pandas": pd.Series([1, None, 3], dtype="Int64"),
    "polars": pl.Series([1.0, None, 3.0]),
    "arrow": pa.array([1.0, None, 3.0]),
}


def each(cases):
    return pytest.mark.parametrize("case", cases.values(), ids=cases)


@each(NUMBERS)
def test_numbers(case):
    answer = binary_cross_entropy(labels=case(LABELS), logits=case(LOGITS))
    assert answer["cost"] == pytest.approx(COST, rel=1e-14)
    np.testing.assert_allclose(answer["gradients"].ravel(), expit(LOGITS) - LABELS, rtol=1e-14)


@each(FULL_NAMES)
def test_names_keep_their_spelling(case):
    labels = case(["007", "7", "007", "007"])
    answer = binary_cross_entropy(labels=labels, logits=LOGITS, positive_label="007")
    assert answer["cost"] == pytest.approx(COST, rel=1e-14)


@each(NAMES | {"NaN among names": lambda x: [np.nan if name is None else name for name in x]})
def test_a_missing_group_is_blank(case):
    groups = case(["a", None, "a", "b"])
    report = lossd.evaluations.binary(labels=LABELS, logits=LOGITS, groups=groups)
    counts = {name: each["count"] for name, each in report["models"]["logits"]["groups"].items()}
    assert counts == {"a": 2, "(blank)": 1, "b": 1}


@each(GAPS)
def test_a_gap_is_refused_only_if_its_record_counts(case):
    error = refused(squared_error, labels=[0, 0, 0], predictions=case)
    assert error.errors[0]["pointer"] == "/predictions/1"
    assert squared_error(labels=[0, 0, 0], predictions=case, weights=[1, 0, 1])["cost"] == 5


ROWS = [[2.0, 0.5, -1.0], [0.0, 1.0, 3.0]]
MATRICES = {
    "arrays": lambda x: [np.array(row) for row in x],
    "bfloat16 arrays": lambda x: [np.array(row, ml_dtypes.bfloat16) for row in x],
    "fortran": np.asfortranarray,
    "pandas frame": pd.DataFrame,
    "pandas lists": pd.Series,
    "pandas arrays": lambda x: pd.Series([np.array(row) for row in x]),
    "polars frame": lambda x: pl.DataFrame(x, orient="row"),
    "polars lists": pl.Series,
    "polars arrays": lambda x: pl.Series(np.array(x)),
    "arrow lists": pa.array,
    "arrow table": lambda x: pa.table(list(np.transpose(x)), names=list("abc")),
}


@each(MATRICES)
def test_rows_of_scores(case):
    expected = log_loss([0, 2], np.exp(ROWS) / np.exp(ROWS).sum(1, keepdims=True), labels=range(3))
    answer = categorical_cross_entropy(labels=range(0, 3, 2), logits=case(ROWS))
    assert answer["cost"] == pytest.approx(expected, rel=1e-14)


@each({name: MATRICES[name] for name in ("arrays", "pandas lists", "arrow lists")} | {"list": list})
def test_documents_of_unequal_length(case):
    report = lossd.evaluations.tokens(log_probabilities=case([[-1.0, -2.0, -3.0], [-6.0]]))
    assert (report["count"], report["models"]["log_probabilities"]["cost"]) == (4, 3)


def test_long_integer_ids_stay_apart():
    ids = [2**63 + 1, 2**63 + 2, -1, 5]
    report = lossd.evaluations.binary(labels=LABELS, logits=LOGITS, ids=ids)
    assert report["clusters"] == 4


def test_options_may_be_numpy_values():
    answer = categorical_cross_entropy(
        labels=np.array(["b", "a"]),
        logits=np.zeros((2, 2)),
        classes=pd.Index(["a", "b"]),
        class_weights=(1, np.float32(3)),
        label_smoothing=np.float32(0),
        ignore_index=np.int64(-1),
        unit=np.str_("bits"),
        include="losses",
        weights=None,
    )
    assert answer["losses"].tolist() == [3, 1]
    assert "gradients" not in answer
    prior = {"alpha": np.int8(2), "beta": np.array(2.0)}
    estimate = lossd.estimates.bernoulli(successes=np.int64(7), trials=10, prior=prior)
    assert estimate["map"] == pytest.approx(8 / 12)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (np.array([1j, 2]), "complex128"),
        (np.array([1, 2], "m8[s]"), "timedelta64"),
        ([1, object()], "holds object"),
        ([1, {"a": 2}], "object"),
        ([1, "two"], "'two'"),
        ([[1, 2], [3]], "rectangular"),
        ([1, 10**400], "not finite"),
        ([], "is empty"),
        (np.empty(0), "is empty"),
        ("p", "to name a column, give a table"),
        ({1, 2}, "should be an array"),
        (iter([1, 2]), "should be an array"),
        (np.float64(2), "should be an array"),
    ],
)
def test_what_is_no_array_of_numbers_is_refused(value, cause):
    error = refused(squared_error, labels=[1, 2], predictions=value)
    assert isinstance(error, ValueError)
    assert error.errors[0]["pointer"].startswith("/predictions")
    assert cause in error.errors[0]["detail"]
    assert error.errors[0]["detail"] in str(error)


def test_a_misspelt_keyword_is_refused_with_the_right_one():
    assert "did you mean `labels`" in str(refused(squared_error, lables=[1], predictions=[1]))


def test_a_column_that_is_no_array_is_refused():
    error = refused(squared_error, {"labels": [1, 2], "p": {1, 2}}, predictions="p")
    assert "should be an array, not set" in str(error)
