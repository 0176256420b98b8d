"""Files, folders, globs and iterators give the report of all their rows, a batch at a time."""

import errno
import io
import json
import threading
import weakref
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import lossd
from lossd.evaluations import binary, categorical
from lossd.library import streaming
from tests.library.samples import COLUMNS, assert_same, parts, predictions, refused

FRAME = predictions()


@pytest.fixture(params=[1, 3], autouse=True)
def cores(request, monkeypatch):
    monkeypatch.setattr(streaming, "usable_cpus", lambda: request.param)
    return request.param


@pytest.fixture
def folder(tmp_path):
    """As Spark leaves one, with more than nine parts, an empty part and its own notes."""
    (tmp_path / "day").mkdir()
    for number, part in enumerate([*parts(FRAME, 50), FRAME[:0]]):
        part.to_parquet(tmp_path / "day" / f"part-{number}.parquet", index=False)
    for note in ("_SUCCESS", ".part-0.parquet", "README.md"):
        (tmp_path / "day" / note).write_text("?")
    (tmp_path / "latest").symlink_to(tmp_path / "day")
    return tmp_path


DATA_SETS = {
    "folder": lambda folder: folder,
    "glob": lambda folder: f"{folder}/*/part-*.parquet",
    "glob of everything": lambda folder: f"{folder}/day/[!R]*",
    "deep glob": lambda folder: f"{folder}/**/*.parquet",
    "paths": lambda folder: [folder / "day" / f"part-{number}.parquet" for number in range(12)],
    "path generator": lambda folder: (folder / f"day/part-{at}.parquet" for at in range(12)),
    "frames": lambda _: [FRAME[:0], *parts(FRAME, 250)],
    "frame iterator": lambda _: iter(parts(FRAME, 70)),
    "mappings": lambda _: (part.to_dict("list") for part in [FRAME[:0], *parts(FRAME, 70)]),
    "arrow reader": lambda _: pa.Table.from_pandas(FRAME).to_reader(100),
}


@pytest.mark.parametrize("name", DATA_SETS)
def test_a_data_set_gives_the_report_of_the_whole(name, folder):
    assert_same(binary(DATA_SETS[name](folder), **COLUMNS), binary(FRAME, **COLUMNS), 1e-9)


def test_a_small_file_is_exact(tmp_path):
    FRAME.to_parquet(tmp_path / "a.parquet")
    assert_same(binary(tmp_path, **COLUMNS), binary(FRAME, **COLUMNS))


def test_states_of_streams_merge():
    halves = [binary(parts(half, 100), **COLUMNS, partial=True) for half in parts(FRAME, 300)]
    merged = lossd.evaluations.merge(states=[half["state"] for half in halves])
    assert_same(merged["models"], binary(FRAME, **COLUMNS)["models"], 1e-9)


@pytest.mark.parametrize("most_bytes", [1, 1 << 20])
def test_a_data_loader_may_reuse_its_buffers(monkeypatch, most_bytes):
    monkeypatch.setattr(streaming, "_MOST_BYTES", most_bytes)

    def loader():
        labels, scores = np.empty(100), np.empty(100)
        for part in parts(FRAME, 100):
            labels[:], scores[:] = part.y, part.old
            yield {"labels": labels, "models": {"old": {"probabilities": scores}}}
            labels[:] = scores[:] = 0.5

    expected = binary(FRAME, labels="y", probabilities="old")["models"]
    assert_same(binary(loader())["models"], expected, 1e-9)


def test_a_batch_is_let_go_before_the_next_is_made():
    def loader():
        for _ in range(5):
            logits = np.zeros((2, 3, 7), np.float32)
            earlier = weakref.ref(logits)
            yield {"logits": logits, "labels": np.ones((2, 3), int)}
            del logits
            assert earlier() is None

    assert categorical(loader())["models"]["logits"]["cost"] == pytest.approx(np.log(7))


def test_every_core_works_and_the_reader_stays_just_ahead(monkeypatch, cores):
    together, scored = threading.Barrier(cores), []

    def tally(*arguments, real=streaming.tally):
        together.wait(60)
        scored.append(True)
        return real(*arguments)

    def frames():
        for number, part in enumerate(parts(FRAME, 50)):
            assert number - len(scored) <= cores
            yield part

    monkeypatch.setattr(streaming, "tally", tally)
    assert binary(frames(), **COLUMNS)["count"] == 600


@pytest.mark.parametrize(("batches", "most_ahead"), [(1.5, 0), (2.5, 2)])
def test_batches_in_flight_keep_within_their_bytes(monkeypatch, batches, most_ahead):
    batch, landed = {"labels": np.ones(100), "logits": np.ones(100)}, []

    def add(*arguments, real=streaming.Total.add):
        landed.append(True)
        return real(*arguments)

    def loader():
        for number in range(6):
            assert number - len(landed) <= most_ahead
            yield batch

    monkeypatch.setattr(streaming, "_MOST_BYTES", batches * 1_600)
    monkeypatch.setattr(streaming.Total, "add", add)
    assert binary(loader())["count"] == 600


def test_the_first_fault_is_told_with_its_file_and_row(folder):
    bad = FRAME[:50].assign(new=np.where(np.arange(50) == 6, 2.0, 0.5))
    bad.to_parquet(folder / "day/part-10.parquet")
    (folder / "day/part-11.parquet").write_text("cut short")
    (fault,) = refused(binary, folder, **COLUMNS).errors
    assert "part-10.parquet: column 'new', data row 7: 2 is outside" in fault["detail"]
    (folder / "day/part-10.parquet").unlink()
    assert "part-11.parquet: " in str(refused(binary, folder, **COLUMNS))


def test_a_row_deep_in_a_file_is_counted_from_its_start(tmp_path):
    logits = np.zeros(2_500_000, np.float32)
    logits[2_400_000] = np.nan
    pd.DataFrame({"labels": True, "logits": logits}).to_parquet(tmp_path / "a.parquet")
    (fault,) = refused(binary, tmp_path).errors
    assert fault["pointer"] == "/models/logits/logits/2400000"
    assert "data row 2400001" in fault["detail"].replace(",", "")


def test_a_bad_option_is_not_blamed_on_a_file(folder):
    assert str(refused(binary, folder, **COLUMNS, level=2)) == "/level: should be less than 1"


def test_classes_keep_the_first_tables_order():
    first = {"labels": ["cat"], "p_cat": [0.8], "p_dog": [0.2]}
    second = {"labels": ["dog"], "p_dog": [0.6], "p_cat": [0.4]}
    report = categorical([first, second], probabilities="p_*")
    assert report["models"]["p_*"]["cost"] == pytest.approx(-np.log([0.8, 0.6]).mean())


@pytest.mark.parametrize("step", [1, -1])
def test_a_column_in_only_some_tables_is_refused(step):
    tables = [FRAME, FRAME.assign(weights=2.0)][::step]
    assert str(refused(binary, tables, **COLUMNS)).startswith("/weights: batch 2: has a column")


def test_data_sets_that_cannot_be_scored_are_refused(tmp_path, folder):
    (tmp_path / "empty").mkdir()
    assert "no rows" in str(refused(binary, iter([]), **COLUMNS))
    assert "no rows" in str(refused(binary, [FRAME[:0]], **COLUMNS))
    assert "holds no file" in str(refused(binary, tmp_path / "empty", **COLUMNS))
    assert "beside" in str(refused(binary, parts(FRAME, 300), **COLUMNS, weights=np.ones(300)))
    assert "Only an evaluation" in str(refused(lossd.losses.brier, folder))


def test_a_folder_that_cannot_be_listed_is_named(folder, monkeypatch):
    def denied(_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(Path, "iterdir", denied)
    assert str(refused(binary, folder, **COLUMNS)) == f"{folder}: Permission denied."


def test_an_iterators_own_error_passes_through():
    def failing():
        yield FRAME
        raise KeyError("the loader's")

    with pytest.raises(KeyError, match="the loader's"):
        binary(failing(), **COLUMNS)
    assert not [each for each in threading.enumerate() if each.name.startswith("lossd")]


def saved(folder, tables):
    for number, table in enumerate(tables):
        table.to_csv(folder / f"{number}.csv", index=False)
    return folder


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_doubtful_class_is_judged_on_every_part(tmp_path, on_disk):
    tables = [pd.DataFrame({"labels": [y], "z_low": 1.0, "z_max": 2.0}) for y in ("low", "max")]

    def score(tables):
        return categorical(saved(tmp_path, tables) if on_disk else tables, logits="z_*")

    assert "'z_max', which matches no label" in str(refused(score, tables[:1] * 2))
    assert score(tables)["models"]["z_*"]["cost"] == pytest.approx(np.log1p(np.exp([1, -1])).mean())


def test_columns_that_pair_by_position_keep_their_order():
    table = pd.DataFrame({"labels": [1], "p_x": 0.1, "p_z": 0.9})
    error = refused(binary, [table, table.iloc[:, ::-1]], probabilities="p_*")
    assert "batch 2: takes 'p_z', 'p_x' here, but 'p_x', 'p_z'" in str(error)


def test_partitions_are_columns_when_they_are_named(tmp_path):
    frame = FRAME.assign(site=FRAME.site.replace({"east": "a/b c", "south": None}))
    frame.to_parquet(folder := tmp_path / "weights=balanced", partition_cols=["site", "y"])
    report, whole = (binary(table, **COLUMNS, worst=0) for table in (folder, frame))
    assert whole["models"]["old"]["groups"].keys() == {"north", "a/b c", "(blank)"}
    for name, group in whole["models"]["old"]["groups"].items():
        assert_same(report["models"]["old"]["groups"][name], group, 1e-9)


def test_a_files_own_column_goes_before_its_folders(tmp_path):
    (folder := tmp_path / "site=all").mkdir()
    assert len(binary(saved(folder, [FRAME]), **COLUMNS)["models"]["old"]["groups"]) == 3


def test_no_row_is_counted_twice(folder):
    assert binary([folder / "day", folder / "latest"], **COLUMNS)["count"] == 600
    (unfinished := folder / "day/_temporary/0").mkdir(parents=True)
    FRAME[:7].to_parquet(unfinished / "part-0.parquet")
    assert binary(f"{folder}/**/*.parquet", **COLUMNS)["count"] == 600
    assert binary(f"{folder}/day/_temporary/*", **COLUMNS)["count"] == 7
    (folder / "day/_delta_log").mkdir()
    assert "Delta table" in str(refused(binary, folder, **COLUMNS))


def test_a_part_that_cannot_be_unpacked_is_not_left_out(folder):
    FRAME.to_csv(folder / "day/part-13.csv.bz2")
    assert "part-13.csv.bz2: " in str(refused(binary, folder, **COLUMNS))


def test_a_request_in_a_data_set_may_ask_for_a_state(tmp_path):
    request = {"labels": [1, 0], "models": {"m": {"logits": [0.0, 0.0]}}, "partial": True}
    (tmp_path / "a.json").write_text(json.dumps(request))
    states = [binary(table)["state"] for table in (iter([request]), tmp_path)]
    assert lossd.evaluations.merge(states=states)["count"] == 4


def test_an_open_file_is_not_taken_for_a_list_of_paths():
    assert "not StringIO" in str(refused(binary, io.StringIO(FRAME.to_csv()), **COLUMNS))
