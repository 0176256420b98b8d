"""A file that is too large once unpacked, or damaged, is refused and harms nothing."""

import csv
import io
import json
import random
import struct
import zipfile
from functools import partial

import numpy as np
import pyarrow as pa
import pytest
import safetensors.numpy

from lossd.errors import TooLargeError, UnreadableError
from lossd.formats.document import Selection
from lossd.formats.registry import (
    ARROW,
    CSV,
    JSON_LINES,
    NPZ,
    PARQUET,
    READERS,
    SAFETENSORS,
    WORKBOOK,
)
from lossd.inputs.roles import Kind, Role
from lossd.limits import Limits
from tests.formats.files import (
    BINARY,
    DESCRIBE,
    FORMATS,
    as_arrow,
    as_jsonl,
    as_npz,
    as_parquet,
    as_safetensors,
    as_workbook,
    send,
)
from tests.support import answer, assert_close, refusal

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
        (ARROW, as_arrow, pa.nulls(10**7)),
        (ARROW, as_arrow, SHARED_VIEWS),
        (ARROW, partial(as_arrow, batch_rows=1), range(100)),
        (PARQUET, partial(as_parquet, store_schema=False), REPEATED_TEXT),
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
    for size in (0, 5, len(body) // 2 + 3, len(body) - 9):
        refusal(send(client, BINARY, body[:size], "", media_type), 400)


@pytest.mark.parametrize("line", ['{"labels": 1,', "[1, 2]", '{"labels": 1, "labels": 0}'])
def test_a_bad_json_line_is_numbered(client, line):
    body = '{"labels": 1, "logits": 0}\n' * 999 + line
    assert "Line 1000 " in refusal(send(client, BINARY, body, "", JSON_LINES), 400)["detail"]


CLEAN = {"labels": [0, 1, 1, 0, 1, 0], "logits": [-1.25, 0.5, 2.75, 3.5, -0.125, 1.625]}
CHECKED = {
    "npz": (NPZ, as_npz(CLEAN)),
    "deflated npz": (NPZ, as_deflated_npz(CLEAN)),
    "parquet": (PARQUET, as_parquet(CLEAN, write_page_checksum=True, store_schema=False)),
    "workbook": (WORKBOOK, as_workbook([list(CLEAN), *zip(*CLEAN.values(), strict=True)])),
}


def by_pyarrow(body):
    return pa.ipc.open_stream(body).read_all().to_pydict()


def by_json(body):
    rows = [json.loads(line) for line in body.splitlines() if line.strip()]
    return {name: [row[name] for row in rows] for name in CLEAN}


def by_csv(body):
    rows = list(csv.reader(io.StringIO(body.decode(errors="replace"))))
    rows = [row for row in rows[-len(CLEAN["labels"]) - 1 :] if row and row[0][:1].isdigit()]
    return {name: [row[at] for row in rows] for at, name in enumerate(CLEAN)}


UNCHECKED = {
    "csv": (CSV, FORMATS[CSV](CLEAN), by_csv),
    "jsonl": (JSON_LINES, as_jsonl(CLEAN), by_json),
    "arrow": (ARROW, as_arrow(CLEAN), by_pyarrow),
    "zstd arrow": (ARROW, as_zstd_arrow(CLEAN), by_pyarrow),
    "safetensors": (SAFETENSORS, as_safetensors(CLEAN), safetensors.numpy.load),
}


def scored_when_damaged(client, media_type, body):
    """Each copy with one byte changed that is not refused, and its losses."""
    chance, statuses = random.Random(6), set()
    for _ in range(150):
        damaged = bytearray(body)
        damaged[chance.randrange(len(body))] = chance.choice(b'\0\1\x7f\x80\xff",;\n[{9')
        described = send(client, DESCRIBE, bytes(damaged), "", media_type)
        assert described.status_code in (200, 400, 413, 415, 422), bytes(damaged)
        response = send(client, BINARY, bytes(damaged), "", media_type)
        statuses.add(response.status_code)
        if response.is_success:
            yield bytes(damaged), answer(response)["losses"]
    assert {200, 400} <= statuses <= {200, 400, 413, 422}


def expected_losses(columns):
    labels, logits = (np.array(columns[name], float) for name in CLEAN)
    return labels * np.logaddexp(0, -logits) + (1 - labels) * np.logaddexp(0, logits)


@pytest.mark.parametrize(("media_type", "body"), CHECKED.values(), ids=CHECKED)
def test_random_damage_under_a_checksum_never_changes_the_answer(client, media_type, body):
    for _, losses in scored_when_damaged(client, media_type, body):
        assert_close(losses, expected_losses(CLEAN))


@pytest.mark.parametrize(("media_type", "body", "peer"), UNCHECKED.values(), ids=UNCHECKED)
def test_random_damage_with_no_checksum_is_read_as_a_peer_reads_it(client, media_type, body, peer):
    for damaged, losses in scored_when_damaged(client, media_type, body):
        assert_close(losses, expected_losses(peer(damaged)))
