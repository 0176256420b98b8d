"""Every format, and every layout within one, gives the numbers that JSON and a peer give."""

import io
import json
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import log_loss

from lossd.formats.document import Selection
from lossd.formats.registry import ARROW, CSV, JSON_LINES, NPZ, PARQUET, READERS, WRITERS
from lossd.inputs.roles import Kind, Role
from lossd.service.settings import Settings
from tests.formats.files import (
    BINARY,
    CATEGORICAL,
    FORMATS,
    as_arrow,
    as_jsonl,
    as_npz,
    as_parquet,
    send,
)
from tests.support import answer, assert_close, call

RANDOM = np.random.default_rng(5)
LABELS, WEIGHTS = np.arange(30) % 3, RANDOM.random(30)
# Eighths are exact in every type, down to float16.
LOGITS = RANDOM.integers(-40, 40, (30, 3)) / 8
COST = log_loss(LABELS, softmax(LOGITS, axis=1))
FIXED = pa.FixedSizeListArray.from_arrays(LOGITS.ravel(), 3)
NAMES = np.array(["zebra", "ant", "moth"])[LABELS]
CLASSES = "classes=zebra&classes=ant&classes=moth"


def by_own_names(fields):
    return {"columns": {name: name for name in fields}, "unused": []}


@pytest.mark.parametrize("media_type", FORMATS)
def test_binary_records(client, media_type):
    columns = {
        "labels": LABELS > 0,
        "logits": np.random.default_rng(0).normal(size=30),
        "weights": WEIGHTS,
    }
    result = answer(send(client, BINARY, FORMATS[media_type](columns), "", media_type))
    assert result == call(client, BINARY, **columns) | by_own_names(columns)
    expected = log_loss(LABELS > 0, expit(columns["logits"]), sample_weight=WEIGHTS)
    assert_close(result["cost"], expected)


@pytest.mark.parametrize("media_type", FORMATS)
def test_a_pattern_of_named_classes(client, media_type):
    columns = {"y": NAMES, "z_zebra": LOGITS[:, 0], "z_ant": LOGITS[:, 1], "z_moth": LOGITS[:, 2]}
    body = FORMATS[media_type](columns)
    result = answer(send(client, CATEGORICAL, body, "labels=y&logits=z_*", media_type))
    used = {"columns": {"labels": "y", "logits": [*columns][1:]}, "unused": []}
    assert result == call(client, CATEGORICAL, labels=LABELS, logits=LOGITS) | used
    assert_close(result["cost"], COST)


@pytest.mark.parametrize("media_type", FORMATS)
def test_booleans_are_names_under_a_positive_label(client, media_type):
    body = FORMATS[media_type]({"labels": [True, False], "probabilities": [0.25, 0.5]})
    result = answer(send(client, BINARY, body, "positive_label=False", media_type))
    assert_close(result["cost"], log_loss([0, 1], [0.25, 0.5]))


MATRICES = {
    "list": pa.array(LOGITS.tolist()),
    "large list of float32": pa.array(LOGITS.tolist(), pa.large_list(pa.float32())),
    "fixed-size list": FIXED,
    "float16": FIXED.cast(pa.list_(pa.float16(), 3)),
    "decimal": pa.array([list(map(Decimal, row)) for row in LOGITS]),
    "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(LOGITS),
    "a slice": pa.array([[0.0], *LOGITS.tolist()])[1:],
}
CONTAINERS = {
    "stream": (ARROW, as_arrow),
    "batches": (ARROW, lambda columns: as_arrow(columns, 7)),
    "zstd": (ARROW, lambda columns: as_arrow(columns, compression="zstd")),
    "file": (
        "application/vnd.apache.arrow.file",
        lambda columns: as_arrow(columns, 7, pa.ipc.new_file, compression="lz4"),
    ),
    "row groups": ("application/x-parquet", lambda columns: as_parquet(columns, row_group_size=7)),
    "version 2 pages": (
        PARQUET,
        lambda columns: as_parquet(columns, data_page_version="2.0", use_dictionary=False),
    ),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("matrix", MATRICES)
def test_each_layout_of_a_matrix(client, container, matrix):
    media_type, write = CONTAINERS[container]
    body = write({"labels": LABELS, "logits": MATRICES[matrix]})
    assert_close(answer(send(client, CATEGORICAL, body, "", media_type))["cost"], COST)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    "text_type", [pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())]
)
def test_each_layout_of_text(client, container, text_type):
    media_type, write = CONTAINERS[container]
    unused = [{"a": 1, "b": "x"}] * 30
    body = write({"meta": unused, "labels": pa.array(NAMES.tolist(), text_type), "logits": FIXED})
    assert_close(answer(send(client, CATEGORICAL, body, CLASSES, media_type))["cost"], COST)


@pytest.mark.parametrize("media_type", [JSON_LINES, PARQUET, ARROW])
def test_nested_lists_with_masked_logits(client, media_type):
    fields = {"labels": [[0, 1], [1, -100]], "logits": [[[1, -np.inf], [2, 0.5]]] * 2}
    result = answer(send(client, CATEGORICAL, FORMATS[media_type](fields), "", media_type))
    assert result == call(client, CATEGORICAL, **fields) | by_own_names(fields)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("dtype", ["<f2", ">f4", np.longdouble])
@pytest.mark.parametrize("order", ["C", "F"])
def test_each_layout_of_an_npz(client, save, dtype, order):
    logits = LOGITS.reshape(5, 6, 3).astype(dtype, order)
    arrays = {"labels": NAMES.reshape(5, 6), "logits": logits, "unused": np.array([{}])}
    response = send(client, CATEGORICAL, as_npz(arrays, save), CLASSES, NPZ)
    assert_close(answer(response)["cost"], COST)


def test_streams_with_one_head_keep_their_own_numbers(client):
    for logits in np.random.default_rng(0).normal(size=(3, 2)):
        response = send(client, BINARY, as_arrow({"labels": [0, 1], "logits": logits}), "", ARROW)
        assert_close(answer(response)["cost"], log_loss([0, 1], expit(logits)))


def test_json_lines_that_are_long_or_change_type(client):
    logits = np.random.default_rng(0).normal(size=(2, 60_000))
    body = as_jsonl({"labels": [0, 1], "logits": logits.tolist()})
    result = answer(send(client, CATEGORICAL, body, "include=", JSON_LINES))
    assert_close(result["cost"], -np.log(softmax(logits, axis=1).diagonal()).mean())

    lines = b'{"labels": 1, "predictions": 3}\n' * 40_000 + b'{"labels": "1", "predictions": 1.5}'
    result = answer(send(client, "losses/absolute-error", lines, "include=", JSON_LINES))
    assert result["total"] == 80_000.5


@pytest.mark.parametrize("rows", [10, 300_000])
@pytest.mark.parametrize("media_type", [ARROW, NPZ])
def test_numbers_are_views_of_the_body(media_type, rows):
    body = bytearray(FORMATS[media_type]({"p": np.ones(rows, np.float32)}))
    values = READERS[media_type](
        body, Selection({}), {"p": Role(Kind.NUMBERS)}, Settings().limits
    ).values
    assert values["p"].dtype == np.float32
    assert np.shares_memory(values["p"], np.frombuffer(body, np.uint8))


@pytest.mark.parametrize("media_type", [ARROW, NPZ])
def test_answers_are_written_without_a_copy(media_type):
    losses = np.ones((1000, 3))
    chunks = [memoryview(chunk) for chunk in WRITERS[media_type]({"count": 1, "losses": losses})]
    assert all(chunk.ndim == 1 and chunk.format == "B" for chunk in chunks)
    assert any(np.shares_memory(losses, np.frombuffer(chunk, np.uint8)) for chunk in chunks)


def read_arrow(content):
    table = pa.ipc.open_stream(content).read_all()
    table.validate(full=True)
    return json.loads(table.schema.metadata[b"summary"]) | table.to_pydict()


def read_npz(content):
    arrays = {name: array.tolist() for name, array in np.load(io.BytesIO(content)).items()}
    summary = json.loads(arrays.pop("summary"))
    assert summary.items() <= arrays.items()
    return arrays


@pytest.mark.parametrize(("accept", "read"), [(ARROW, read_arrow), (NPZ, read_npz)])
@pytest.mark.parametrize("include", [[], ["losses"], ["losses", "gradients", "probabilities"]])
@pytest.mark.parametrize("records", [(30,), (5, 6)])
def test_binary_answers_hold_what_json_does(client, accept, read, include, records):
    labels, logits = LABELS.reshape(records).tolist(), LOGITS.reshape(*records, 3).tolist()
    fields = {"labels": labels, "logits": logits, "include": include}
    response = client.post(f"/v1/{CATEGORICAL}", json=fields, headers={"Accept": accept})
    assert response.headers["content-type"] == accept
    assert read(response.content) == call(client, CATEGORICAL, **fields)


def test_one_distribution_is_one_row_of_arrow(client):
    fields = {"labels": [0], "logits": [1, 2, 3]}
    response = client.post(f"/v1/{CATEGORICAL}", json=fields, headers={"Accept": ARROW})
    expected = call(client, CATEGORICAL, **fields)
    assert read_arrow(response.content) == expected | {"gradients": [expected["gradients"]]}


def test_a_report_is_all_summary(client):
    request = (client, "evaluations/binary", "labels,probabilities\n1,0.5\n0,0.25", "", CSV)
    assert read_arrow(send(*request, ARROW).content) == send(*request).json()
