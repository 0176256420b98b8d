"""Each way in which a small file can stand for a large one is refused before it is unpacked.

Guards stand behind each other, so a refusal alone does not show that the first one works. The
memory that the refusal took does.
"""

import datetime
import io
import json
import tracemalloc
import zipfile
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np
import openpyxl
import pyarrow as pa
import pytest

from lossd.errors import TooLargeError
from lossd.formats.document import Selection
from lossd.formats.registry import (
    ARROW,
    CSV,
    JSON,
    JSON_LINES,
    NPZ,
    PARQUET,
    READERS,
    SAFETENSORS,
    WORKBOOK,
)
from lossd.formats.saved import read_saved
from lossd.formats.source import Budget, Reading
from lossd.formats.tables.arrow.messages import is_packed
from lossd.formats.tables.cells import plain, to_column
from lossd.formats.tables.integrity import refusing_faults, validate
from lossd.formats.tables.text import Notation
from lossd.inputs.roles import Kind, Role
from lossd.limits import Limits
from tests.formats.files import as_arrow, as_jsonl, as_npz, as_parquet, as_safetensors, as_workbook

LIMITS = Limits(body_bytes=100_000, numbers=10_000, json_answer_numbers=0)
CHEAP_BYTES = 5_000_000
NUMBERS = "limit of 10,000 numbers"


def read(media_type, body, kind=Kind.NUMBERS, limits=LIMITS, **columns):
    fields = dict.fromkeys(["a", *columns], Role(kind))
    return READERS[media_type](body, Selection({}, (*columns.items(),)), fields, limits).values["a"]


def bytes_to_refuse(media_type, body, cause, **options):
    """Measured on a second reading, as the first also loads the reader."""
    with pytest.raises(TooLargeError, match=cause):
        read(media_type, body, **options)
    pool = pa.default_memory_pool()
    before = pool.total_bytes_allocated()
    tracemalloc.start()
    try:
        with suppress(TooLargeError):
            read(media_type, body, **options)
        return tracemalloc.get_traced_memory()[1] + pool.total_bytes_allocated() - before
    finally:
        tracemalloc.stop()


def views(rows, items):
    """Rows that all share the same items."""
    return pa.ListViewArray.from_arrays([0] * rows, [len(items)] * rows, items)


def sparse_vector(size):
    return as_jsonl({"a": [{"type": 0, "size": size, "indices": [0], "values": [1.0]}]})


def long_line(size, before=0):
    return b'{"a": 1}\n' * before + json.dumps({"a": 1, "b": [[]] * size}).encode()


def padded_lines(count):
    return b'{"a": 1, "b": "%b"}\n' % (b"x" * 100) * count


def packed_batches(count):
    return as_arrow({"a": np.ones(10_000 * count, np.int8)}, 10_000, compression="zstd")


def wide_csv(width):
    return ",".join(["a", *(f"c{at}" for at in range(width))]).encode() + b"\n1" + b",0" * width


def many_arrays(count):
    return {"a": np.ones(1), **{f"b{at}": np.ones(0) for at in range(count)}}


def far_cell(row):
    workbook, sink = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"], workbook.active["A2"] = "a", 1
    workbook.active.cell(row, row, " ")
    workbook.save(sink)
    return sink.getvalue()


def shared_texts(rows):
    """As Excel saves a text that many cells hold: once."""
    packed = zipfile.ZipFile(io.BytesIO(as_workbook([["a", "b"], *[[1, "TEXT"]] * rows])))
    inline, shared = b't="inlineStr"><is><t>TEXT</t></is>', b't="s"><v>0</v>'
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        for name in set(packed.namelist()) - {"xl/sharedStrings.xml"}:
            archive.writestr(name, packed.read(name).replace(inline, shared))
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 20_000}</t></si></sst>")
    return sink.getvalue()


# The format, a file of any size, a size that fits and its sum, a size that does not, and why.
GROWING = {
    "a sparse vector": (JSON_LINES, sparse_vector, 10_000, 1, 5_000_000, NUMBERS),
    "a long first line": (JSON_LINES, long_line, 1_000, 1, 20_000, "A line, once read"),
    "a long later line": (
        JSON_LINES,
        lambda size: long_line(size, before=1_000),
        1_000,
        1_001,
        200_000,
        "A line, once read",
    ),
    "many CSV rows": (CSV, lambda rows: b"a\n" + b"1\n" * rows, 9_000, 9_000, 2_000_000, NUMBERS),
    "many short lines": (JSON_LINES, lambda n: b'{"a":1}\n' * n, 9_000, 9_000, 70_000, NUMBERS),
    "many long lines": (JSON_LINES, padded_lines, 9_000, 9_000, 200_000, NUMBERS),
    "a long JSON list": (JSON, lambda n: b'{"a":[%b1]}' % (b"1," * n), 9, 10, 2_000_000, NUMBERS),
    "many Parquet lists": (
        PARQUET,
        lambda n: as_parquet({"a": [np.ones(100)] * n}),
        9,
        900,
        20_000,
        NUMBERS,
    ),
    "many Parquet rows": (
        PARQUET,
        lambda n: as_parquet({"a": np.ones(n)}),
        9,
        9,
        2_000_000,
        NUMBERS,
    ),
    "many Arrow batches": (ARROW, packed_batches, 1, 10_000, 40, NUMBERS),
    "a wide CSV": (CSV, wide_csv, 200, 1, 10_000, "So wide a table"),
    "a wide Arrow table": (
        ARROW,
        lambda width: as_arrow({name: [1] for name in many_arrays(width)}),
        200,
        1,
        250,
        "so many columns",
    ),
    "text that grows as UTF-8": (
        CSV,
        lambda size: ("a,b\n" + f"1,{'é' * 100}\n" * size).encode("cp1252"),
        300,
        300,
        400,
        "as UTF-8",
    ),
    "a long listing": (NPZ, lambda count: as_npz(many_arrays(count)), 50, 1, 200, "listing"),
    "a long header": (SAFETENSORS, lambda n: as_safetensors(many_arrays(n)), 50, 1, 200, "header"),
    "a far cell": (WORKBOOK, far_cell, 90, 1, 110, NUMBERS),
    "shared texts": (WORKBOOK, shared_texts, 4, 4, 500, "unpacked workbook"),
}


@pytest.mark.parametrize(
    ("media_type", "write", "small", "total", "large", "cause"), GROWING.values(), ids=GROWING
)
def test_a_file_is_read_within_the_limits_and_refused_cheaply_past_them(
    media_type, write, small, total, large, cause
):
    assert read(media_type, write(small)).sum() == total
    assert bytes_to_refuse(media_type, write(large), cause) < CHEAP_BYTES


def test_a_sheet_too_large_to_lay_out():
    assert bytes_to_refuse(WORKBOOK, far_cell(16_000), "far from the rest") < CHEAP_BYTES


def test_booleans_are_counted_before_they_are_written_out_as_names():
    body = as_safetensors({"a": np.ones(2_000_000, bool)})
    assert bytes_to_refuse(SAFETENSORS, body, NUMBERS, kind=Kind.NAMES) < CHEAP_BYTES


def test_a_vector_as_text_is_counted_before_its_numbers_are_parsed():
    def parsed(size):
        return to_column(
            pa.array([f"[{'1 ' * size}]"]), Reading.NUMBERS, Notation(), Budget(LIMITS)
        )

    assert parsed(10_000).sum() == 10_000
    with pytest.raises(TooLargeError, match=NUMBERS):
        parsed(10_001)


def test_the_keys_that_lines_lack_are_counted_before_they_are_filled():
    body = as_jsonl({f"a{at}": [1.0] for at in range(200)}) + b"{}\n" * 9_000
    assert bytes_to_refuse(JSON_LINES, body, NUMBERS, a="a*") < CHEAP_BYTES


def test_columns_count_once_for_each_field_that_takes_them():
    body = as_arrow({f"z{at}": np.ones(20) for at in range(300)})
    roomy = replace(LIMITS, body_bytes=10**6)
    assert read(ARROW, body, limits=roomy, a="z*").sum() == 6_000
    with pytest.raises(TooLargeError, match=NUMBERS):
        read(ARROW, body, limits=roomy, a="z*", b="z*")


def test_a_summary_counts_the_rows_of_every_column():
    assert read(ARROW, as_arrow({"x": runs(5_000), "y": runs(5_000)}), Kind.TABLE)["count"] == 5_000
    with pytest.raises(TooLargeError, match=NUMBERS):
        read(ARROW, as_arrow({"x": runs(5_001), "y": runs(5_001)}), Kind.TABLE)


def test_empty_lists_in_saved_answers_count_as_the_memory_that_they_take():
    def saved(count):
        body = json.dumps([[]] * count).encode()
        return read_saved(body, Selection({}), {"a": Role(Kind.SAVED)}, LIMITS).values["a"]

    assert saved(1_000) == {"default": [[]] * 1_000}
    with pytest.raises(TooLargeError, match=NUMBERS):
        saved(2_000)


def test_each_arrow_batch_is_unpacked_under_the_cap():
    pool, growths = pa.default_memory_pool(), []

    class Watched(Limits):
        @contextmanager
        def unpacking(self):
            before = pool.total_bytes_allocated()
            yield
            growths.append(pool.total_bytes_allocated() - before)

    read(ARROW, packed_batches(3), limits=Watched(10**6, 10**6, 0))
    assert sum(growth >= 10_000 for growth in growths) == 3


def test_arrow_s_want_of_memory_is_no_fault_of_the_file():
    with pytest.raises(MemoryError), refusing_faults("Parquet"):
        raise OSError("Couldn't deserialize thrift: std::bad_alloc")


def runs(size):
    return pa.RunEndEncodedArray.from_arrays([size], [1.0])


def tensors(size):
    return pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((1, size)))


@pytest.mark.parametrize(
    "column",
    [
        runs,
        tensors,
        lambda size: pa.array([[1] * size]),
        lambda size: views(size, np.ones(1)),
        lambda size: pa.ListViewArray.from_arrays([0], [1], np.ones(size)),
        lambda size: pa.DictionaryArray.from_arrays([0] * size, ["x"]),
        lambda size: pa.DictionaryArray.from_arrays([0], pa.nulls(size)),
    ],
)
def test_an_arrow_column_counts_as_all_that_it_stands_for(column):
    validate(column(10_000), Budget(LIMITS))
    with pytest.raises(TooLargeError, match=NUMBERS):
        validate(column(10_001), Budget(LIMITS))


@pytest.mark.parametrize(
    ("column", "text", "most"),
    [
        (lambda rows: pa.DictionaryArray.from_arrays([0] * rows, ["x" * 100]), "x" * 100, 1_000),
        (lambda rows: pa.array([datetime.date(2020, 1, 2)] * rows), "2020-01-02", 3_125),
    ],
)
def test_cells_that_are_written_out_as_text_count_as_that_text(column, text, most):
    assert plain(column(most), Budget(LIMITS)).to_pylist() == [text] * most
    with pytest.raises(TooLargeError, match="limit of 100,000 bytes"):
        plain(column(most + 1), Budget(LIMITS))


@pytest.mark.parametrize(
    ("media_type", "body"),
    [
        (ARROW, as_arrow({"a": [{"x": "y" * 200_000}]}, compression="zstd")),
        (
            PARQUET,
            as_parquet({"a": ["y" * 2_000] * 5_000}, use_dictionary=False, row_group_size=100),
        ),
    ],
    ids=["Arrow", "Parquet"],
)
def test_few_cells_that_unpack_past_the_limit(media_type, body):
    assert bytes_to_refuse(media_type, body, "unpacked file") < CHEAP_BYTES


def test_an_arrow_stream_with_too_many_batches_to_look_through_is_taken_as_packed():
    assert not is_packed(as_arrow({"a": np.ones(4_000)}, batch_rows=1))
    assert is_packed(as_arrow({"a": np.ones(5_000)}, batch_rows=1))
