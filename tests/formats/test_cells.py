"""Gaps, bad values and vectors in the cells of every kind of table."""

import math

import pyarrow as pa
import pytest

from lossd.formats.registry import ARROW, CSV, JSON_LINES, PARQUET
from tests.formats.files import BINARY, CATEGORICAL, TABLES, send
from tests.support import answer, assert_close, call, post, refusal

COST = -(math.log(0.8) + math.log(0.7)) / 2
ROWS = [[0.8, 0.2], [0.3, 0.7]]
PRINTED = ["[[{} {}]]", "DenseVector([{}, {}])", "[np.float32({}), np.float32({})]"]
each_table = pytest.mark.parametrize("media_type", TABLES)
each_nested = pytest.mark.parametrize("media_type", [JSON_LINES, PARQUET, ARROW])


def table(client, path, media_type, query="", **columns):
    return send(client, path, TABLES[media_type](columns), query, media_type)


@each_table
@pytest.mark.parametrize(
    ("field", "cells", "cause"),
    [
        ("probabilities", [None, 0.8, 0.3], "is empty"),
        ("probabilities", ["NA", "0.8", "0.3"], "marks a missing value"),
        ("probabilities", ["12%", "0.8", "0.3"], "is a percentage"),
        ("probabilities", [-1, 0.8, 0.3], "is outside"),
        ("labels", [None, 1, 0], "`skip_unlabelled`"),
        ("labels", [None, True, False], "`skip_unlabelled`"),
        ("labels", ["?", "1", "0"], "is not a number"),
        ("labels", [-100, 1, 0], "is outside"),
    ],
)
def test_a_bad_cell_matters_only_if_its_row_counts(client, media_type, field, cells, cause):
    columns = {"labels": [1, 1, 0], "probabilities": [0.5, 0.8, 0.3], field: cells}
    forgiven = table(client, BINARY, media_type, **columns, weights=[False, True, True])
    assert_close(answer(forgiven)["cost"], COST)
    error = refusal(table(client, BINARY, media_type, **columns, weights=[1, 1, 0]))
    assert error["pointer"] == f"/{field}/0"
    assert "data row 1" in error["detail"]
    assert cause in error["detail"]


def test_the_first_flaw_that_counts_is_the_one_named(client):
    body = b"labels,probabilities,weights\n1,,0\n1,0.8,1\n1,two,1\n1,,1\n"
    assert "data row 3: 'two' is not a number" in refusal(send(client, BINARY, body))["detail"]
    body = b"labels,probabilities,weights\n?,0.5,0\n1,0.8,1\nx,0.5,1\n"
    assert "data row 3: 'x' is not a number" in refusal(send(client, BINARY, body))["detail"]


@pytest.mark.parametrize("field", ["weights", "class_weights"])
def test_a_missing_weight_does_not_excuse_itself(client, field):
    fields = {"labels": [1, 0], "logits": [0, 1], "weights": [0, 1], field: [None, 1]}
    assert refusal(post(client, BINARY, **fields))["pointer"] == f"/{field}/0"


@each_table
def test_names_in_rows_that_do_not_count_are_no_classes(client, media_type):
    columns = {"labels": ["?", "oak", "yew", None], "probabilities": [0.5, 0.8, 0.3, None]}
    query = "positive_label=oak&skip_unlabelled=true"
    got = answer(table(client, BINARY, media_type, query, **columns, weights=[0, 1, 1, 1]))
    assert (got["count"], got["skipped"]) == (3, 1)
    assert_close(got["cost"], COST)


@pytest.mark.parametrize("padding", [None, [None, None], [0.0, 0.0], [1.0], [], [9.0, 9.0, 9.0]])
def test_an_ignored_row_may_be_anything(client, padding):
    fields = {"labels": [0, -100, 1], "probabilities": [ROWS[0], padding, ROWS[1]]}
    for media_type in (JSON_LINES, PARQUET, ARROW):
        assert_close(answer(table(client, CATEGORICAL, media_type, **fields))["cost"], COST)
    assert_close(call(client, CATEGORICAL, **fields)["cost"], COST)
    error = refusal(post(client, CATEGORICAL, **fields | {"labels": [0, 0, 1]}))
    assert error["pointer"].startswith("/probabilities/1")
    batch = {name: [values, values] for name, values in fields.items()}
    assert_close(answer(table(client, CATEGORICAL, ARROW, **batch))["cost"], COST)
    assert_close(call(client, CATEGORICAL, **batch)["cost"], COST)
    error = refusal(post(client, CATEGORICAL, **batch | {"labels": [[0, -100, 1], [0, 0, 1]]}))
    assert error["pointer"].startswith("/probabilities/1/1")


def test_one_long_row_does_not_pad_the_others(client):
    count = 100_000
    fields = {"labels": [0] + [-100] * count, "logits": [[0] * count] + [None] * count}
    assert refusal(post(client, CATEGORICAL, **fields))["pointer"] == "/logits/1"


@pytest.mark.parametrize("media_type", [CSV, PARQUET])
@pytest.mark.parametrize("form", ["[{},{}]", "[{}, {}]", "[{}  {} ]", "{{{},{}}}", *PRINTED])
def test_a_vector_as_text(client, media_type, form):
    cells = ["", *(form.format(*row) for row in ROWS)]
    fields = {"labels": [-100, 0, 1], "probabilities": cells}
    assert_close(answer(table(client, CATEGORICAL, media_type, **fields))["cost"], COST)
    fields["probabilities"][2] = cells[2][:-1]
    assert "data row 3" in refusal(table(client, CATEGORICAL, media_type, **fields))["detail"]


def test_labels_in_brackets_are_vectors_only_if_they_hold_probabilities(client):
    one_hot = table(
        client, CATEGORICAL, CSV, labels=["[1, 0]", "[0, 1]"], probabilities=list(map(str, ROWS))
    )
    assert_close(answer(one_hot)["cost"], COST)
    bands = table(client, "estimates/categorical", CSV, observations=["[0,1]", "[2,9]"])
    assert answer(bands)["classes"] == ["[0,1]", "[2,9]"]


@each_nested
def test_spark_vectors(client, media_type):
    def vectors(index):
        dense = {"type": 1, "size": None, "indices": None, "values": [0.8, 0.2, 0.0]}
        return [dense, {"type": 0, "size": 3, "indices": [0, index], "values": [0.3, 0.7]}]

    for cells, cost in [(vectors(2), COST), (vectors(2)[:1], -math.log(0.8))]:
        sent = table(
            client, CATEGORICAL, media_type, labels=[0, 2][: len(cells)], probabilities=cells
        )
        assert_close(answer(sent)["cost"], cost)
    error = refusal(table(client, CATEGORICAL, media_type, labels=[0, 2], probabilities=vectors(3)))
    assert "data row 2: is a vector with an index past its size" in error["detail"]


@each_nested
def test_labels_with_scores(client, media_type):
    def scored(*rows):
        cells = [[{"label": name, "score": p} for name, p in row.items()] for row in rows]
        return table(client, CATEGORICAL, media_type, labels=["oak", "yew"], probabilities=cells)

    first = {"oak": 0.8, "yew": 0.2}
    assert_close(answer(scored(first, {"yew": 0.7, "oak": 0.3}))["cost"], COST)
    for second in ({"yew": 0.7, "fir": 0.3}, {"oak": 1.0}):
        assert "data row 2: should score each" in refusal(scored(first, second))["detail"]


def test_a_label_is_read_from_the_words_that_a_dictionary_uses(client):
    labels = pa.DictionaryArray.from_arrays([2, 1], ["unused", "0", "1"])
    sent = table(client, BINARY, ARROW, labels=labels, probabilities=[0.8, 0.3])
    assert_close(answer(sent)["cost"], COST)


def test_an_empty_name_is_skipped_as_null_is(client):
    fields = {"labels": ["oak", "", None, "yew"], "probabilities": [0.8, 0.5, 0.5, 0.3]}
    got = call(client, BINARY, **fields, positive_label="oak", skip_unlabelled=True)
    assert_close(got["cost"], COST)


def test_json_as_r_writes_it(client):
    fields = {"labels": ["a", "b"], "logits": [1, -2]}
    options = {"positive_label": "a", "gamma": 3, "unit": "bits", "skip_unlabelled": True}
    expected = call(client, "losses/focal", **fields, **options, include=["losses"])
    boxed = {name: [value] for name, value in options.items()}
    assert call(client, "losses/focal", **fields, **boxed, include="losses") == expected
    assert refusal(post(client, "losses/focal", **fields, gamma=[1, 2]))["pointer"] == "/gamma"


@each_nested
def test_a_malformed_vector_matters_only_if_its_row_counts(client, media_type):
    def spark(indices, values):
        return {"type": 0, "size": 2, "indices": indices, "values": values}

    def scored(row):
        return [{"label": f"LABEL_{at}", "score": p} for at, p in enumerate(row)][::-1]

    sparse = [spark([0, 1], row) for row in ROWS]
    for cells, cause in [
        ([spark([0], [0.5, 0.5]), *sparse], "is a vector"),
        ([spark([0, 2], [0.5, 0.5]), *sparse], "is a vector"),
        ([scored([1.0]), *map(scored, ROWS)], "should score each"),
    ]:
        columns = {"labels": [0, 0, 1], "probabilities": cells}
        forgiven = table(client, CATEGORICAL, media_type, **columns, weights=[0, 1, 1])
        assert_close(answer(forgiven)["cost"], COST)
        error = refusal(table(client, CATEGORICAL, media_type, **columns, weights=[1, 1, 0]))
        assert f"data row 1: {cause}" in error["detail"]


@each_nested
def test_a_null_document_matters_only_if_it_counts(client, media_type):
    def scored(weights):
        columns = {"log_probabilities": [[None, -1.0, -2.0], None, [-6.0]], "weights": weights}
        return table(client, "evaluations/tokens", media_type, **columns)

    for weights in ([1, 0, 1], [[1, 1, 1], [0], [1]]):
        assert_close(answer(scored(weights))["models"]["log_probabilities"]["cost"], 3)
    assert "data row 2: is empty" in refusal(scored([1, 1, 0]))["detail"]
    assert "data row 2: is null in some" in refusal(scored([[1, 1], [0, 1], [1]]))["detail"]


def test_nearly_every_row_may_be_null(client):
    fields = {"labels": [0] + [-100] * 1000, "logits": [[0] * 100] + [None] * 1000}
    assert_close(answer(post(client, CATEGORICAL, **fields, include=[]))["cost"], math.log(100))


def test_list_views_may_share_only_numbers(client):
    def scored(starts, items):
        views = pa.ListViewArray.from_arrays(starts, [2, 2], items)
        return table(client, CATEGORICAL, ARROW, labels=[0, 1], probabilities=views)

    assert_close(answer(scored([2, 0], ["0.3", "0.7", "0.8", "0.2"]))["cost"], COST)
    assert_close(answer(scored([0, 0], [0.5, 0.5]))["cost"], math.log(2))
    assert "share items" in refusal(scored([0, 0], ["0.5", "0.5"]), 400)["detail"]
