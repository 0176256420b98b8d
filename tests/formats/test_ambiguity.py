"""Files that could be misread give the right number, or a refusal that names the cause."""

import io
import math

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

from tests.support import answer, assert_close, refusal

BINARY = "/v1/losses/binary-cross-entropy"
CATEGORICAL = "/v1/losses/categorical-cross-entropy"


def send(client, target, body, media_type="text/csv"):
    return client.post(target, content=body, headers={"content-type": media_type})


def send_parquet(client, target, **columns):
    pyarrow.parquet.write_table(pa.table(columns), sink := io.BytesIO())
    return send(client, target, sink.getvalue(), "application/vnd.apache.parquet")


@pytest.mark.parametrize(
    "body",
    [
        "labels,probabilities\n1.00,0.25\n1,0.25",
        "labels,probabilities\n1.000e+00,0.25\n1.0,0.25",
        "labels;probabilities\n1,0;0,25\n1,0;0,25",
        "Report, May\nlabels,probabilities\n1,0.25\n0,0.75",
        "labels, probabilities\n1,0.25\n0,0.75",
    ],
)
def test_another_spelling_gives_the_same_cost(client, body):
    assert_close(answer(send(client, f"{BINARY}?positive_label=1", body))["cost"], math.log(4))


def test_typed_labels_match_however_the_number_is_spelled(client):
    columns = {"labels": [1.0, 2.0], "p_1.0": [0.25, 0.75], "p_2.0": [0.75, 0.25]}
    for target in (
        f"{BINARY}?positive_label=1.0&probabilities=p_1.0",
        f"{CATEGORICAL}?probabilities=p_*",
    ):
        assert_close(answer(send_parquet(client, target, **columns))["cost"], math.log(4))


@pytest.mark.parametrize(
    ("target", "body", "cause"),
    [
        (f"{BINARY}?positive_label=1", "labels,logits\nTrue,1\nTrue,2", "looks like"),
        (f"{BINARY}?positive_label=1", "labels,logits\n1,1\nTrue,2", "looks like"),
        (f"{BINARY}?positive_label=yes", "labels,logits\nyes,1\nnull,2", "missing value"),
        (BINARY, "labels,logits\n1,True\n0,False", "booleans"),
        (f"{BINARY}?class_weights=1,3", "labels,logits\n1,1", "repeat the name"),
        (CATEGORICAL, "labels,logits\n0,1\n1,2\n0,3", "one score a row"),
        ("/v1/evaluations/categorical?logits=a", "labels,a\n0,1\n1,3", "one score a row"),
    ],
)
def test_what_is_ambiguous_is_refused(client, target, body, cause):
    assert cause in refusal(send(client, target, body))["detail"]


def test_an_option_saved_as_an_array_is_not_passed_over(client):
    np.savez(body := io.BytesIO(), labels=[1], logits=[[1, 2]], classes=[1, 0])
    error = refusal(send(client, CATEGORICAL, body.getvalue(), "application/x-npz"))
    assert error["pointer"] == "/classes"
    got = send(client, f"{CATEGORICAL}?classes=1&classes=0", body.getvalue(), "application/x-npz")
    assert_close(answer(got)["cost"], math.log(1 + math.e))


def test_a_duration_is_not_a_number(client):
    columns = {"labels": pa.array([1000], pa.duration("ms")), "predictions": [1.0]}
    error = refusal(send_parquet(client, "/v1/losses/squared-error", **columns))
    assert "duration" in error["detail"]


def test_classes_choose_a_distribution_s_columns(client):
    target = "/v1/information/entropy?p_counts=*&classes=a&classes=b"
    assert_close(answer(send(client, target, "id,a,b\n7,5,5"))["mean"], math.log(2))


def test_include_may_be_a_list_with_commas(client):
    got = answer(send(client, f"{BINARY}?include=losses,hessians", "labels,logits\n1,0"))
    assert got["hessians"] == [0.25]
