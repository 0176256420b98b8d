"""A file that is too large once unpacked, or damaged, is refused and harms nothing."""

import io
import random
import struct
import zipfile
from functools import partial

import numpy as np
import pyarrow as pa
import pytest

from lossd.errors import TooLargeError, UnreadableError
from lossd.formats.document import Selection
from lossd.formats.registry import ARROW, CSV, JSON_LINES, NPZ, PARQUET, READERS
from lossd.inputs.roles import Kind, Role
from lossd.limits import Limits
from tests.formats.files import (
    BINARY,
    CATEGORICAL,
    DESCRIBE,
    FORMATS,
    as_arrow,
    as_jsonl,
    as_npz,
    as_parquet,
    send,
)
from tests.support import answer, refusal

LIMITS = Limits(body_bytes=100_000, numbers=10_000, json_answer_numbers=0)
RECORDS = {"labels": [0, 1] * 20, "logits": np.linspace(-1, 1, 40)}
REPEATED_TEXT = pa.DictionaryArray.from_arrays([0] * 1_000, ["x" * 1_000])
_, VIEW, TEXT = pa.array(["x" * 1_000], pa.string_view()).buffers()
SHARED_VIEWS = pa.Array.from_buffers(
    pa.string_view(), 1_000, [None, pa.py_buffer(VIEW.to_pybytes()[:16] * 1_000), TEXT]
)
as_zstd_arrow = partial(as_arrow, compression="zstd")
as_deflated_npz = partial(as_npz, save=np.savez_compressed)


def read(media_type, body, kind=Kind.NAMES):
    assert len(body) <= LIMITS.body_bytes
    return READERS[media_type](body, Selection({}), {"a": Role(kind)}, LIMITS).values["a"]


@pytest.mark.parametrize("media_type", FORMATS)
def test_the_limit_on_numbers(media_type):
    def zeros(count):
        body = FORMATS[media_type]({"a": np.zeros(count, np.int8)})
        return body.replace(b": ", b":") if media_type == JSON_LINES else body

    assert read(media_type, zeros(10_000), Kind.NUMBERS).size == 10_000
    with pytest.raises(TooLargeError):
        read(media_type, zeros(10_001), Kind.NUMBERS)


@pytest.mark.parametrize(
    ("media_type", "write", "column"),
    [
        (ARROW, as_zstd_arrow, ["x" * 1_000] * 1_000),
        (ARROW, as_arrow, REPEATED_TEXT),
        (ARROW, as_arrow, pa.nulls(10**7)),
        (ARROW, as_arrow, SHARED_VIEWS),
        (ARROW, partial(as_arrow, batch_rows=1), range(100)),
        (PARQUET, as_parquet, REPEATED_TEXT),
        (PARQUET, partial(as_parquet, use_dictionary=False), ["x" * 1_000] * 1_000),
        (PARQUET, as_parquet, [[0] * 20_000]),
        (JSON_LINES, as_jsonl, [[0] * 1_000] * 11),
        (NPZ, as_deflated_npz, ["x" * 1_000] * 1_000),
    ],
)
def test_a_small_file_that_unpacks_to_a_large_one(media_type, write, column):
    with pytest.raises(TooLargeError):
        read(media_type, write({"a": column}))


def test_a_small_body_that_unpacks_to_a_fair_size_is_scored(client):
    body = as_deflated_npz({"labels": np.zeros(500_000), "logits": np.zeros(500_000)})
    assert answer(send(client, BINARY, body, "include=", NPZ))["count"] == 500_000


def test_a_zip_member_that_is_larger_than_it_declares():
    body = bytearray(as_deflated_npz({"a": np.zeros(1_000_000)}))
    struct.pack_into("<I", body, body.rindex(b"PK\1\2") + 24, 1_000)
    with pytest.raises(UnreadableError, match="larger than the listing says"):
        read(NPZ, body)


def test_an_npy_header_that_declares_more_than_follows():
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive, archive.open("a.npy", "w") as member:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(UnreadableError, match="size that its header declares"):
        read(NPZ, sink.getvalue())


def test_arrow_offsets_that_point_outside_the_text():
    body = as_arrow({"a": ["ab", "cd", "ef"]})
    broken = body.replace(struct.pack("<4i", 0, 2, 4, 6), struct.pack("<4i", 0, 2**30, 4, 6))
    with pytest.raises(UnreadableError):
        read(ARROW, broken)


@pytest.mark.parametrize(
    ("logits", "words"),
    [(np.array([1, None]), "pickled"), (np.array([1j, 2]), "real numbers")],
)
def test_an_npz_of_other_things(client, logits, words):
    response = send(client, BINARY, as_npz({"labels": [0, 1], "logits": logits}), "", NPZ)
    assert words in refusal(response, 400)["detail"]


@pytest.mark.parametrize("media_type", [JSON_LINES, PARQUET, ARROW, NPZ])
def test_a_file_cut_short(client, media_type):
    body = FORMATS[media_type](RECORDS)
    for size in (0, 5, len(body) // 2 + 3, len(body) - 8):
        refusal(send(client, BINARY, body[:size], "", media_type), 400)


def test_a_second_arrow_stream_is_not_dropped(client):
    refusal(send(client, BINARY, as_arrow(RECORDS) * 2, "", ARROW), 400)


@pytest.mark.parametrize("line", ['{"labels": 1,', "[1, 2]", '{"labels": 1, "labels": 0}'])
def test_a_bad_json_line_is_numbered(client, line):
    body = '{"labels": 1, "logits": 0}\n' * 999 + line
    assert "Line 1000 " in refusal(send(client, BINARY, body, "", JSON_LINES), 400)["detail"]


PLAIN = {"labels": ["a", "b"] * 3, "z_a": np.arange(6.0), "z_b": np.arange(6)}
NESTED = PLAIN | {"weights": [[1.5]] * 6, "group": pa.array(["x"] * 6).dictionary_encode()}
SEEDS = [
    (CSV, FORMATS[CSV](PLAIN)),
    (JSON_LINES, as_jsonl(NESTED)),
    (PARQUET, as_parquet(NESTED, compression="none", store_schema=False)),
    (ARROW, as_arrow({"labels": [0, 1], "z_0": [1.0, 2], "z_1": [3.0, 4]})),
    (ARROW, as_zstd_arrow(NESTED)),
    (NPZ, as_deflated_npz(PLAIN)),
]


@pytest.mark.parametrize(("media_type", "body"), SEEDS, ids=[seed[0] for seed in SEEDS])
def test_random_damage_is_never_the_servers_fault(client, media_type, body):
    answer(send(client, CATEGORICAL, body, "logits=z_*", media_type))
    chance = random.Random(6)
    for _ in range(120):
        damaged = bytearray(body)
        for _ in range(chance.randint(1, 3)):
            damaged[chance.randrange(len(body))] = chance.choice(b'\0\1\x7f\x80\xff",;\n[{9')
        path, query = chance.choice([(CATEGORICAL, "logits=z_*"), (DESCRIBE, "")])
        response = send(client, path, bytes(damaged), query, media_type)
        assert response.status_code in (200, 400, 413, 415, 422), bytes(damaged)
