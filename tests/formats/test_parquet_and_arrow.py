"""What pyarrow reads is read, and no row of it is lost."""

import io
import struct
import subprocess
import sys
import uuid
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lossd
from lossd.errors import Error, UnreadableError
from lossd.formats.document import Selection
from lossd.formats.registry import ARROW, PARQUET, READERS, is_packed_arrow
from lossd.inputs.flaws import values_of
from lossd.inputs.names import name_at
from lossd.inputs.roles import Kind, Role
from lossd.limits import UNLIMITED, Limits
from tests.formats.files import DESCRIBE, as_arrow, as_parquet, send
from tests.support import answer, refusal

as_feather = partial(as_arrow, new_writer=pa.ipc.new_file)
WRITERS = [(PARQUET, as_parquet), (ARROW, as_arrow), (ARROW, as_feather)]


def read(media_type, body, kind=Kind.NUMBERS, limits=UNLIMITED):
    return READERS[media_type](body, Selection({}), {"a": Role(kind)}, limits).values["a"]


def read_names(media_type, body):
    column = values_of(read(media_type, body, Kind.IDS))
    return [name_at(column, at) for at in range(column.size)]


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY", "PLAIN"])
def test_text_in_every_encoding(encoding):
    texts = ["a"] * 500 + ["ab"] * 500
    body = as_parquet({"a": texts}, use_dictionary=False, column_encoding=encoding)
    assert read_names(PARQUET, body) == texts


@pytest.mark.parametrize(("media_type", "write"), WRITERS)
@pytest.mark.parametrize("arrow_type", [pa.uuid(), pa.binary(16)])
def test_uuids(media_type, write, arrow_type):
    ids = [uuid.uuid5(uuid.NAMESPACE_OID, str(at)) for at in range(5)]
    column = pa.array([each.bytes for each in ids] + [None], arrow_type)
    assert read_names(media_type, write({"a": column})) == [*map(str, ids), ""]


@pytest.mark.parametrize(
    "frequency", ["Y", "Y-JUN", "Q", "Q-JAN", "M", "2M", "W", "W-WED", "D", "h", "min", "s", "ms"]
)
def test_periods_are_named_as_pandas_names_them(frequency):
    periods = pd.PeriodIndex(["2024-02-29 13:45", "1969-07-20", "2024-12-31"], freq=frequency)
    table = pa.table(pd.DataFrame({"a": periods}))
    for media_type, write in WRITERS:
        assert read_names(media_type, write(table)) == [str(period) for period in periods]


@pytest.mark.parametrize(("media_type", "write"), WRITERS)
def test_periods_where_pandas_is_not_loaded(client, media_type, write):
    months = pd.PeriodIndex(["2024-01", "2024-02"], freq="M")
    body = write(pd.DataFrame({"labels": [0, 1], "p": [0.2, 0.6], "groups": months}))
    report = answer(send(client, "evaluations/binary", body, "probabilities=p", media_type))
    assert sorted(report["models"]["p"]["groups"]) == ["2024-01", "2024-02"]


def test_categorical_periods(client):
    months = pd.Categorical(pd.PeriodIndex(["2024-02", None, "2024-01", "2024-02"], freq="M"))
    frame = pd.DataFrame({"labels": [0, 1, 1, 0], "logits": [0.0] * 4, "groups": months})
    frame.to_feather(sink := io.BytesIO())
    sent = answer(send(client, "evaluations/binary", sink.getvalue(), "", ARROW))
    for report in (sent, lossd.evaluations.binary(frame)):
        counts = {name: x["count"] for name, x in report["models"]["logits"]["groups"].items()}
        assert counts == {"2024-01": 1, "2024-02": 2, "(blank)": 1}


def test_periods_of_an_unknown_frequency(client):
    marks = {"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": '{"freq": "X"}'}
    table = pa.table([[1]], pa.schema([pa.field("a", pa.int64(), metadata=marks)]))
    response = send(client, DESCRIBE, as_arrow(table), "", ARROW)
    assert "a frequency that is not pandas'" in refusal(response, 400)["detail"]


def test_a_footer_that_declares_more_rows_than_there_are():
    body = as_parquet({"a": np.arange(37.0)})
    # In Thrift, the file's count of rows (zigzag 37), and then its list of one row group.
    damaged = body.replace(b"\x16\x4a\x19\x1c", b"\x16\x4c\x19\x1c")
    with pytest.raises(UnreadableError, match="rows that it declares"):
        read(PARQUET, damaged)


def test_a_batch_that_declares_more_rows_than_its_buffers_hold():
    body = as_arrow({"a": np.ones(37), "b": np.zeros(37)})
    with pytest.raises(UnreadableError, match="too small"):
        read(ARROW, body.replace(struct.pack("<q", 37), struct.pack("<q", 38)))


def test_a_stream_on_disk_that_is_cut_in_its_first_batch(tmp_path):
    (path := tmp_path / "a.arrows").write_bytes(as_arrow({"labels": [1], "logits": [0.0]})[:-12])
    with pytest.raises(UnreadableError, match="as Arrow IPC"):
        lossd.evaluations.binary(path)


def test_a_footer_with_a_field_from_a_later_version():
    body = as_parquet({"a": [1.5, 2.5]})
    # Before the footer's closing 0, Thrift's field 1000 (zigzag d0 0f): the text "new".
    addition = b"\x08\xd0\x0f\x03new"
    length = int.from_bytes(body[-8:-4], "little") + len(addition)
    newer = body[:-9] + addition + b"\0" + length.to_bytes(4, "little") + b"PAR1"
    assert read(PARQUET, newer).tolist() == [1.5, 2.5]


def test_views():
    texts = pa.array([b"x", b"y"], pa.binary_view())
    assert read_names(ARROW, as_arrow({"a": texts})) == ["x", "y"]
    for view in (pa.list_view, pa.large_list_view):
        column = pa.array([[1, 2], [3, 4]], view(pa.int8()))
        assert read(ARROW, as_arrow({"a": column})).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("compression", ["uncompressed", "lz4", "zstd"])
def test_what_polars_saves(compression):
    frame = pl.DataFrame({"a": ["north", "a text that is too long to lie in its view"] * 50})
    for method, media_type in [("ipc", ARROW), ("ipc_stream", ARROW), ("parquet", PARQUET)]:
        getattr(frame, f"write_{method}")(sink := io.BytesIO(), compression=compression)
        assert read_names(media_type, sink.getvalue()) == frame["a"].to_list()
        if media_type == ARROW:
            assert is_packed_arrow(sink.getvalue()) == (compression != "uncompressed")


def test_lists_of_coded_text_in_many_row_groups():
    words = pa.array(["x", "y", "z", "w"] * 50).dictionary_encode()
    lists = pa.ListArray.from_arrays(np.arange(0, 201, 2, dtype=np.int32), words)
    assert read_names(PARQUET, as_parquet({"a": lists}, row_group_size=7)) == words.to_pylist()


@pytest.mark.parametrize(
    ("media_type", "write"), [*WRITERS, (ARROW, partial(as_arrow, batch_rows=2))]
)
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_hundreds_of_columns(media_type, write, dtype):
    matrix = np.arange(5 * 300).reshape(300, 5).T
    columns = {f"z{at}": matrix[:, at].astype("i4" if at == 7 else dtype) for at in range(300)}

    def read_matrix():
        selection, fields = Selection({}, (("a", "z*"),)), {"a": Role(Kind.NUMBERS)}
        return READERS[media_type](write(columns), selection, fields, UNLIMITED).values["a"]

    assert read_matrix().tolist() == matrix.tolist()
    columns["z9"] = pa.array(columns["z9"], mask=np.arange(5) == 3)
    assert read_matrix().first().path == (3, 9)


def test_a_stream_may_stop_between_batches_and_nowhere_else():
    numbers = [1.5, 2.5, 3.5, 4.5]
    body = as_arrow({"a": numbers}, batch_rows=2)
    read_at = {}
    for size in range(len(body) + 1):
        try:
            read_at[size] = read(ARROW, body[:size]).tolist()
        except Error:
            continue
    schema, first = list(pa.ipc.MessageReader.open_stream(body))[:2]
    first_batch = len(schema.serialize()) + len(first.serialize())
    assert read_at.pop(len(schema.serialize())) == []
    assert read_at == {first_batch: numbers[:2], len(body) - 8: numbers, len(body): numbers}


@pytest.mark.parametrize(
    ("media_type", "write"),
    [
        *WRITERS,
        (PARQUET, partial(as_parquet, write_page_index=True)),
        (ARROW, lambda columns: as_arrow(columns)[:-8]),
    ],
)
@pytest.mark.parametrize("sizes", [(3, 3), (3, 900), (900, 3)])
def test_two_files_joined_end_to_end(media_type, write, sizes):
    first, second = (write({"a": np.arange(size, dtype=float)}) for size in sizes)
    assert read(media_type, second).size == sizes[1]
    with pytest.raises(UnreadableError):
        read(media_type, first + second)


def test_text_that_looks_like_a_joint():
    texts = ["PAR1PAR1", "ARROW1ARROW1"]
    assert read_names(PARQUET, as_parquet({"a": texts}, compression="none")) == texts
    assert read_names(ARROW, as_feather({"a": texts})) == texts


def test_a_dictionary_that_grows_is_packed():
    parts = [pa.array(list(letters)).dictionary_encode() for letters in ("ab", "abc")]
    assert is_packed_arrow(as_arrow({"a": pa.chunked_array(parts)}, emit_dictionary_deltas=True))
    assert not is_packed_arrow(as_arrow({"a": pa.chunked_array(parts)}))


@pytest.mark.parametrize(
    ("media_type", "write"),
    [(PARQUET, as_parquet), (ARROW, partial(as_feather, compression="zstd", batch_rows=500))],
)
def test_a_summary_of_long_texts_that_unpack_past_the_limit(media_type, write):
    prompts = [f"{'é' * 500}{at % 1_500}" for at in range(3_000)]
    columns = {"prompt": prompts, "pair": [prompts[0], "short", None] * 1_000}
    limits = Limits(body_bytes=1_000_000, numbers=100_000, json_answer_numbers=0)
    values, _ = READERS[media_type](write(columns), Selection({}), {"t": Role(Kind.TABLE)}, limits)
    prompt, pair = values["t"]["columns"]
    assert prompt["distinct"] == 1_500
    assert (pair["values"], pair["empty"]) == (["é" * 80, "short"], 1_000)


def test_damaged_metadata_is_refused_and_ends_no_process(tmp_path):
    body = as_parquet({"labels": ["no", "yes"], "logits": [0.5, 1.5]}, store_schema=False)
    # The counts of null and present cells, a Thrift list of two integers, become a list of one.
    damaged = body.replace(b"\x26\x00\x04", b"\x16\x80\x04")
    assert damaged != body
    (tmp_path / "a.parquet").write_bytes(damaged)
    script = "import sys, lossd; lossd.losses.binary_cross_entropy(sys.argv[1])"
    command = [sys.executable, "-c", script, tmp_path / "a.parquet"]
    assert b"UnreadableError" in subprocess.run(command, capture_output=True).stderr
