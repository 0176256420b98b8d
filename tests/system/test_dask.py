"""A Dask frame is scored on a real cluster, which may lose a worker on the way."""

import math
import os
import signal

import dask.dataframe as dd
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import lossd
from tests.library.samples import COLUMNS, assert_same, parts, predictions, refused

FRAME = predictions(6_000)


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as local, Client(local) as client:
        yield client


def test_partitions_are_read_by_the_workers_alone(cluster, tmp_path):
    for number, part in enumerate([FRAME[:0], *parts(FRAME, 500)]):
        part.to_parquet(tmp_path / f"part.{number}.parquet")
    frame = dd.read_parquet(tmp_path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lossd.library.batches.read_table", None)  # In this process only.
        report = lossd.evaluations.binary(frame, **COLUMNS)
    assert_same(report, lossd.evaluations.binary(FRAME, **COLUMNS), 1e-9)


def test_a_worker_that_is_killed_midway_changes_nothing(cluster, tmp_path):
    mark, tables = tmp_path / "killed", parts(FRAME, 200)

    def load(number):
        if number == 20 and not mark.exists():
            mark.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return tables[number]

    workers = cluster.run(os.getpid).values()
    report = lossd.evaluations.binary(dd.from_map(load, range(30), meta=FRAME[:0]), **COLUMNS)
    assert int(mark.read_text()) in workers
    assert_same(report, lossd.evaluations.binary(FRAME, **COLUMNS), 1e-9)


def test_a_refusal_names_the_partition_and_its_row(cluster):
    frame = dd.from_pandas(FRAME.assign(new=FRAME.new.mask(FRAME.index == 4_002, 2)), 3)
    error = refused(lossd.evaluations.binary, frame, **COLUMNS)
    assert "partition 2: column 'new', data row 3: 2 is outside" in error.errors[0]["detail"]


def test_only_the_first_partition_with_rows_may_open_with_a_null(cluster):
    def score(*scores):
        frame = dd.from_map(lambda x: pd.DataFrame({"log_probabilities": x}, dtype=float), scores)
        return lossd.evaluations.tokens(frame)

    assert score([], [None, -1.0], [-2.0])["count"] == 2
    assert "partition 2" in str(refused(score, [], [None, -1.0], [None, -2.0]))


def test_a_doubtful_class_is_judged_on_every_partition(cluster):
    frame = pd.DataFrame({"labels": ["low", "low", "max"], "z_low": 1.0, "z_max": 1.0})

    def score(rows):
        return lossd.evaluations.categorical(dd.from_pandas(rows, len(rows)), logits="z_*")

    assert score(frame)["models"]["z_*"]["cost"] == pytest.approx(math.log(2))
    assert "'z_max', which matches no label" in str(refused(score, frame[:2]))
