"""The positional argument: a frame, a mapping or a file, whose columns the keywords name."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import lossd
from lossd.evaluations import binary
from tests.library.samples import COLUMNS, assert_same, predictions, refused

FRAME = predictions(200)


def saved(path):
    FRAME.to_parquet(path)
    return path


TABLES = {
    "pandas": lambda _: FRAME,
    "pandas index": lambda _: FRAME.set_index("site"),
    "polars": lambda _: pl.from_pandas(FRAME),
    "polars lazy": lambda _: pl.from_pandas(FRAME).lazy(),
    "arrow": lambda _: pa.Table.from_pandas(FRAME),
    "arrow batch": lambda _: pa.RecordBatch.from_pandas(FRAME),
    "lists": lambda _: FRAME.to_dict("list"),
    "columns": lambda _: dict(FRAME.items()),
    "records": lambda _: FRAME.to_dict("records"),
    "structured": lambda _: FRAME.to_records(index=False),
    "path": lambda folder: saved(folder / "a.parquet"),
    "text path": lambda folder: str(saved(folder / "[a].parquet")),
}


@pytest.fixture(params=TABLES)
def table(request, tmp_path):
    return TABLES[request.param](tmp_path)


def test_keywords_name_columns(table):
    report = binary(table, **COLUMNS)
    assert report["columns"] == COLUMNS
    for name, model in report["models"].items():
        assert model["cost"] == pytest.approx(log_loss(FRAME.y, FRAME[name]), rel=1e-12)
        assert model["auc"] == pytest.approx(roc_auc_score(FRAME.y, FRAME[name]), rel=1e-12)
        assert model["groups"]["north"]["count"] == (FRAME.site == "north").sum()


def test_an_array_may_stand_beside_a_table(table):
    weights = np.arange(200.0)
    expected = pytest.approx(log_loss(FRAME.y, FRAME.old, sample_weight=weights), rel=1e-12)
    keywords = {"labels": "y", "probabilities": "old", "weights": weights}
    assert lossd.losses.binary_cross_entropy(table, **keywords)["cost"] == expected
    assert binary(table, **keywords)["models"]["old"]["cost"] == expected


def test_every_table_is_described(table):
    columns = {column["name"]: column for column in lossd.files.describe(table)["columns"]}
    assert (columns["site"]["distinct"], columns["old"]["max"]) == (3, FRAME.old.max())


def test_every_way_of_giving_models_agrees():
    old, new = FRAME.old.to_numpy(), FRAME.new.to_numpy()
    models = {"old": {"probabilities": old}, "new": {"probabilities": new}}
    expected = binary(labels=FRAME.y, models=models)["models"]
    assert expected["new"]["cost"] == pytest.approx(log_loss(FRAME.y, new))
    for report in (
        binary(labels=FRAME.y, probabilities={"old": old, "new": new}),
        binary(labels=FRAME.y, models={"old": models["old"]}, probabilities={"new": new}),
        binary(FRAME, labels="y", probabilities=FRAME.columns[1:3]),
        binary(FRAME, labels="y", models={"old": models["old"]}, probabilities="new"),
        binary({"labels": FRAME.y, "models": models, "other": None}),
    ):
        assert_same(report["models"], expected)
    assert list(models) == ["old", "new"]
    assert list(models["old"]) == ["probabilities"]


def test_a_model_given_twice_is_refused():
    twice = {"models": {"a": {"logits": [1.0]}}, "logits": {"a": [2.0]}}
    assert "more than once" in str(refused(binary, labels=[1], **twice))


def test_an_option_in_a_mapping_is_not_passed_over():
    request = {"labels": [1], "probabilities": [0.5], "unit": "bits"}
    assert lossd.losses.binary_cross_entropy(request)["cost"] == 1
    assert "both" in str(refused(lossd.losses.binary_cross_entropy, request, unit="nats"))


def test_an_unused_column_is_never_converted():
    class Unreadable:
        def __array__(self, *_, **__):
            raise AssertionError

    table = {"labels": [1, 2], "predictions": [1, 4], "images": Unreadable()}
    answer = lossd.losses.squared_error(table)
    assert (answer["cost"], answer["unused"]) == (2, ["images"])


def test_a_column_of_mixed_types_is_read_as_text():
    frame = pd.DataFrame({"labels": [1, 0, 1], "logits": 0.0, "groups": [7, "a", None]})
    assert set(binary(frame)["models"]["logits"]["groups"]) == {"7", "a", "(blank)"}


def test_a_refusal_names_the_column_and_the_row():
    frame = FRAME.assign(new=FRAME.new.mask(FRAME.index == 4, 1.5))
    (fault,) = refused(binary, frame, **COLUMNS).errors
    assert fault["pointer"] == "/models/new/probabilities/4"
    assert fault["detail"].startswith("column 'new', data row 5: 1.5 is outside")


def test_options_for_reading_reach_the_reader(tmp_path):
    (tmp_path / "a.csv").write_text("1|3\n2|2\n")
    options = {"header": False, "separator": "|", "labels": "0", "predictions": "1"}
    assert lossd.losses.squared_error(tmp_path / "a.csv", **options)["cost"] == 2


@pytest.mark.parametrize("function", [partial(binary, **COLUMNS), lossd.losses.brier])
@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (np.zeros(3), "goes by keyword"),
        ([1, 0], "goes by keyword"),
        (7, "not int"),
        ("nowhere.csv", "nowhere.csv: There is no such file"),
        ("s3://bucket/a.csv", "local files"),
        ("a\0.csv", "no such file"),
        (__file__, "should end in one of"),
    ],
)
def test_what_is_no_table_is_refused(function, table, cause):
    assert cause in str(refused(function, table))


def test_half_a_surrogate_pair_is_spelled_out_in_a_refusal():
    assert r"/x\ud800: is not a field" in str(refused(lossd.losses.brier, **{"x\ud800": 1}))
