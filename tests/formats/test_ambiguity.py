"""Files that could be misread give the right number, or a refusal that names the cause."""

import math

import pyarrow as pa
import pytest

from lossd.formats.registry import NPZ, PARQUET
from tests.formats.files import BINARY, CATEGORICAL, as_npz, as_parquet, send
from tests.support import answer, assert_close, refusal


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
    assert_close(answer(send(client, BINARY, body, "positive_label=1"))["cost"], math.log(4))


def test_typed_labels_match_however_the_number_is_spelled(client):
    columns = {"labels": [1.0, 2.0], "p_1.0": [0.25, 0.75], "p_2.0": [0.75, 0.25]}
    for path, query in [
        (BINARY, "positive_label=1.0&probabilities=p_1.0"),
        (CATEGORICAL, "probabilities=p_*"),
    ]:
        got = answer(send(client, path, as_parquet(columns), query, PARQUET))
        assert_close(got["cost"], math.log(4))


@pytest.mark.parametrize(
    ("path", "query", "body", "cause"),
    [
        (BINARY, "positive_label=1", "labels,logits\nTrue,1\nTrue,2", "looks like"),
        (BINARY, "positive_label=1", "labels,logits\n1,1\nTrue,2", "looks like"),
        (BINARY, "positive_label=yes", "labels,logits\nyes,1\nnull,2", "missing value"),
        (BINARY, "", "labels,logits\n1,True\n0,False", "booleans"),
        (BINARY, "class_weights=1,3", "labels,logits\n1,1", "repeat the name"),
        (CATEGORICAL, "", "labels,logits\n0,1\n1,2\n0,3", "one score a row"),
        ("evaluations/categorical", "logits=a", "labels,a\n0,1\n1,3", "one score a row"),
    ],
)
def test_what_is_ambiguous_is_refused(client, path, query, body, cause):
    assert cause in refusal(send(client, path, body, query))["detail"]


def test_an_option_saved_as_an_array_is_not_passed_over(client):
    body = as_npz({"labels": [1], "logits": [[1, 2]], "classes": [1, 0]})
    error = refusal(send(client, CATEGORICAL, body, "", NPZ))
    assert error["pointer"] == "/classes"
    got = send(client, CATEGORICAL, body, "classes=1&classes=0", NPZ)
    assert_close(answer(got)["cost"], math.log(1 + math.e))


def test_a_duration_is_not_a_number(client):
    columns = {"labels": pa.array([1000], pa.duration("ms")), "predictions": [1.0]}
    error = refusal(send(client, "losses/squared-error", as_parquet(columns), "", PARQUET))
    assert "duration" in error["detail"]


def test_classes_choose_a_distribution_s_columns(client):
    sent = send(client, "information/entropy", "id,a,b\n7,5,5", "p_counts=*&classes=a&classes=b")
    assert_close(answer(sent)["mean"], math.log(2))


def test_include_may_be_a_list_with_commas(client):
    got = answer(send(client, BINARY, "labels,logits\n1,0", "include=losses,hessians"))
    assert got["hessians"] == [0.25]
