"""A file on disk is read in batches that together are its rows, in bounded memory."""

import gzip
import json
import subprocess
import sys
from functools import partial

import numpy as np
import pyarrow as pa
import pytest

import lossd
from lossd.errors import InvalidFieldsError, UnreadableError, UnsupportedError
from lossd.formats import batches
from lossd.formats.document import Selection
from lossd.formats.files import read_batches, read_file
from lossd.inputs.names import factorize, names_in
from lossd.inputs.roles import Kind, Role
from lossd.operations.catalogue import OPERATIONS
from lossd.operations.run import run
from tests.formats.files import (
    BINARY,
    as_arrow,
    as_csv,
    as_jsonl,
    as_npz,
    as_parquet,
    as_safetensors,
)

FIELDS = {"x": Role(Kind.NUMBERS), "g": Role(Kind.NAMES)}
NOTHING = Selection({})
BINARY_WRITERS = {
    "one_group.parquet": as_parquet,
    "many_groups.parquet": partial(as_parquet, row_group_size=70),
    "one_batch.arrow": as_arrow,
    "many_batches.feather": partial(
        as_arrow, batch_rows=70, new_writer=pa.ipc.new_file, compression="lz4"
    ),
    "stored.npz": as_npz,
    "deflated.npz": partial(as_npz, save=np.savez_compressed),
    "a.safetensors": as_safetensors,
}
WRITERS = BINARY_WRITERS | {"a.csv": as_csv, "a.jsonl": as_jsonl}
OPERATION = {operation.path: operation for operation in OPERATIONS}


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "WHOLE_ROWS", 500)
    monkeypatch.setattr(batches, "BATCH_ROWS", 200)


def saved(folder, name, columns):
    body = WRITERS[name.removesuffix(".gz")](columns)
    (folder / name).write_bytes(gzip.compress(body) if name.endswith(".gz") else body)
    return folder / name


def texts(column):
    codes, distinct = factorize(column)
    return np.array(names_in(distinct))[codes].tolist()


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("ending", ["", ".gz"])
@pytest.mark.parametrize("name", WRITERS)
def test_the_batches_are_the_rows_in_order(tmp_path, name, ending):
    columns = {"x": np.arange(2_001) / 4, "g": np.arange(2_001) // 300}
    if "safetensors" not in name:
        columns["g"] = np.char.add("site ", columns["g"].astype(str))
    path, advances = saved(tmp_path, name + ending, columns), []
    parts = [values for values, _ in read_batches(path, NOTHING, FIELDS, advances.append)]
    assert np.concatenate([part["x"] for part in parts]).tolist() == columns["x"].tolist()
    assert [x for part in parts for x in texts(part["g"])] == columns["g"].astype(str).tolist()
    assert sum(advances) == path.stat().st_size
    assert min(advances) >= 0
    if name in BINARY_WRITERS:
        assert max(part["x"].size for part in parts) < 400
        assert max(advances) < path.stat().st_size / 2
    assert read_file(path, NOTHING, FIELDS).values["x"].tolist() == columns["x"].tolist()


@pytest.mark.parametrize("name", BINARY_WRITERS)
def test_a_million_rows_are_one_batch(tmp_path, name):
    write = {
        "many_groups.parquet": partial(as_parquet, row_group_size=9_999),
        "many_batches.feather": partial(WRITERS[name], batch_rows=9_999),
    }.get(name, WRITERS[name])
    (tmp_path / name).write_bytes(write({"x": np.zeros(1_000_000)}))
    sizes = [values["x"].size for values, _ in read_batches(tmp_path / name, NOTHING, FIELDS)]
    assert sizes == [1_000_000]


@pytest.mark.parametrize("name", ["one_group.parquet", "one_batch.arrow", "stored.npz"])
def test_wide_rows_come_fewer_at_a_time(tmp_path, monkeypatch, name):
    monkeypatch.setattr(batches, "WHOLE_BYTES", 200_000)
    monkeypatch.setattr(batches, "BATCH_BYTES", 80_000)
    rows = np.arange(100_000.0).reshape(100, 1_000)
    path = saved(tmp_path, name, {"x": rows if "npz" in name else rows.tolist(), "g": range(100)})
    parts = [values["x"] for values, _ in read_batches(path, NOTHING, FIELDS)]
    assert max(map(len, parts)) < 20
    assert (np.concatenate(parts) == rows).all()


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("name", WRITERS)
def test_an_error_names_the_row_of_the_file(tmp_path, name):
    labels = np.where(np.arange(2_000) == 1_234, 7, 1)
    path = saved(tmp_path, name, {"labels": labels, "logits": np.zeros(2_000)})
    operation = OPERATION[f"/v1/{BINARY}"]
    with pytest.raises(InvalidFieldsError, match=r"data row 1235\b|index \[1234\]"):
        [run(operation, *x) for x in read_batches(path, NOTHING, operation.file_fields())]


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize(("shape", "is_cut"), [((1_000,), False), ((10, 100), True)])
def test_linked_rows_are_cut_only_between_sequences(tmp_path, shape, is_cut):
    path = saved(tmp_path, "a.safetensors", {"x": np.zeros((*shape, 3)), "g": np.zeros(shape)})
    fields = FIELDS | {"shift": Role(Kind.FLAG, links_rows=True)}
    assert (len(list(read_batches(path, Selection({"shift": True}), fields))) > 1) == is_cut


def test_a_dictionary_that_batches_share_does_not_part_them(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "WHOLE_BYTES", 100_000)
    monkeypatch.setattr(batches, "BATCH_BYTES", 10_000)
    ids = pa.array(map(str, range(5_000))).dictionary_encode()
    path = saved(tmp_path, "many_batches.feather", {"g": ids})
    assert len(list(read_batches(path, NOTHING, FIELDS))) == 1


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("name", ["one_group.parquet", "one_batch.arrow", "many_batches.feather"])
def test_hundreds_of_columns_in_batches(tmp_path, name):
    matrix = np.arange(700 * 300.0).reshape(700, 300)
    path = saved(tmp_path, name, {f"z{at}": matrix[:, at] for at in range(300)})
    parts = [values["x"] for values, _ in read_batches(path, Selection({}, (("x", "z*"),)), FIELDS)]
    assert len(parts) > 1
    assert (np.concatenate(parts) == matrix).all()


def test_a_large_dictionary_is_not_taken_for_wide_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "WHOLE_BYTES", 200_000)
    monkeypatch.setattr(batches, "BATCH_BYTES", 10_000)
    ids = pa.array(map(str, range(5_000))).dictionary_encode()
    path = saved(tmp_path, "one_group.parquet", {"g": ids})
    ((values, _),) = read_batches(path, NOTHING, FIELDS)
    assert len(values["g"].words) <= 5_001


def test_a_few_texts_stay_coded(tmp_path):
    path = saved(tmp_path, "one_group.parquet", {"g": ["north", "south"] * 5_000})
    ((values, _),) = read_batches(path, NOTHING, FIELDS)
    assert len(values["g"].words) < 10
    assert texts(values["g"]) == ["north", "south"] * 5_000


def test_a_json_file_is_a_request_or_records(tmp_path):
    operation, path = OPERATION["/v1/evaluations/binary"], tmp_path / "a.json"
    request = {"labels": [0, 1], "models": {"m": {"probabilities": [0.5, 0.25]}}}
    records = [{"labels": 0, "m": 0.5}, {"labels": 1, "m": 0.25}]
    for content, columns in [(request, ()), (records, (("probabilities", "m"),))]:
        path.write_text(json.dumps(content))
        (document,) = read_batches(path, Selection({}, columns), operation.file_fields())
        assert run(operation, *document)["models"]["m"]["cost"] == pytest.approx(np.log(8) / 2)


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_is_missing_or_cut_short(tmp_path, name):
    packed = saved(tmp_path, name + ".gz", {"x": np.arange(999.0)})
    packed.write_bytes(packed.read_bytes()[:-20])
    for path, words in [(packed, "gzip"), (tmp_path / name, "No such file")]:
        with pytest.raises(UnreadableError, match=words):
            list(read_batches(path, NOTHING, FIELDS))


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "one_group.parquet", "one_batch.arrow"])
def test_a_file_with_no_rows_has_no_batches(tmp_path, name):
    assert not list(read_batches(saved(tmp_path, name, {"x": np.zeros(0)}), NOTHING, FIELDS))


def test_a_name_that_gives_no_format(tmp_path):
    with pytest.raises(UnsupportedError, match=r"\.parquet"):
        read_file(tmp_path / "a.pickle", NOTHING, FIELDS)


GROWTH = """
import sys, pathlib, pyarrow as pa
from lossd.formats.document import Selection
from lossd.formats.files import read_batches
from lossd.inputs.roles import Kind, Role

def peak():
    return int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) << 10

def globals_of_arrow():
    return pa.cpu_count(), pa.io_thread_count(), pa.default_memory_pool().backend_name

before, settings = peak(), globals_of_arrow()
for path in map(pathlib.Path, sys.argv[1:]):
    batches = read_batches(path, Selection({}), {"x": Role(Kind.NUMBERS)})
    print(int(sum(values["x"].sum() for values, _ in batches)), peak() - before)
assert globals_of_arrow() == settings
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak from /proc")
def test_memory_is_far_less_than_the_file(tmp_path):
    ones = {"x": np.ones(40_000_000)}
    names = ["one_batch.arrow", "deflated.npz", "a.safetensors"]
    paths = [saved(tmp_path, name, ones) for name in names] + [tmp_path / "a.parquet"]
    paths[-1].write_bytes(as_parquet(ones, row_group_size=40_000_000))
    output = subprocess.check_output([sys.executable, "-c", GROWTH, *paths], text=True)
    for path, line in zip(paths, output.splitlines(), strict=True):
        total, growth = map(int, line.split())
        assert total == 40_000_000
        assert growth < ones["x"].nbytes / 2, path.name
        path.unlink()


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("in_one_file", [True, False])
def test_only_the_first_batch_of_a_flat_list_may_open_with_a_null(tmp_path, in_one_file):
    def report(gap, **others):
        scores = pa.array(np.arange(-600.0, 0), mask=np.arange(600) == gap)
        table = pa.table({"log_probabilities": scores, **others})
        parts = saved(tmp_path, "one_batch.arrow", table) if in_one_file else table.to_batches(200)
        return lossd.evaluations.tokens(parts)["models"]["log_probabilities"]

    assert report(0)["cost"] == np.mean(range(1, 600))
    with pytest.raises(InvalidFieldsError, match=r"(row 201|batch 2: .* row 1): is empty"):
        report(200)
    forgiven = report(200, weights=np.arange(600) != 200)
    assert forgiven["cost"] == pytest.approx(np.mean([x for x in range(1, 601) if x != 400]))


def test_each_batch_s_documents_may_open_with_a_null():
    table = pa.table({"log_probabilities": [[None, -1.0], [None, -2.0, -6.0]]})
    report = lossd.evaluations.tokens(table.to_batches(1))
    assert report["models"]["log_probabilities"]["cost"] == 3
