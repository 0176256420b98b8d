"""Workbooks, safetensors and forms."""

import datetime
import gzip
import io
import json
import re
import zipfile

import httpx
import ml_dtypes
import numpy as np
import openpyxl
import pytest
import safetensors

from lossd.errors import InvalidError, TooLargeError, UnreadableError, UnsupportedError
from lossd.formats.document import Selection
from lossd.formats.registry import FORM, READERS, SAFETENSORS, WORKBOOK
from lossd.inputs.flaws import settled
from lossd.inputs.names import name_at
from lossd.inputs.roles import Kind, Role
from lossd.limits import Limits
from tests.formats.files import BINARY, as_csv, as_parquet, as_safetensors, as_workbook, send
from tests.support import answer, assert_close

FIELDS = {"x": Role(Kind.NUMBERS), "g": Role(Kind.IDS), "unit": Role(Kind.TEXT)}
LIMITS = Limits(body_bytes=200_000, numbers=50_000, json_answer_numbers=0)


def read(media_type, body, columns=(), **options):
    return READERS[media_type](body, Selection(options, columns), FIELDS, LIMITS).values


def test_a_sheet_as_people_lay_it_out():
    rows = [[], [None, "Scores, May"], [], [None, "x", "g"], [None, 1 / 3, "007"], []]
    rows += [[None, 1e-300, 7], [None, "2.5", 'a "b",\nc'], [None, 4, datetime.date(2024, 5, 1)]]
    values = read(WORKBOOK, as_workbook(rows))
    assert_close(values["x"], [1 / 3, 1e-300, 2.5, 4], rtol=1e-15)
    assert [name_at(values["g"], at) for at in range(4)] == ["007", "7", 'a "b",\nc', "2024-05-01"]


def test_choosing_a_sheet():
    body = as_workbook([["x"], [1]], Results=[["x"], [2]], Bare=[[3], [4]], Blank=[])
    assert read(WORKBOOK, body)["x"].tolist() == [1]
    assert read(WORKBOOK, body, sheet="results")["x"].tolist() == [2]
    assert read(WORKBOOK, body, (("x", "0"),), sheet="Bare", header=False)["x"].tolist() == [3, 4]
    for name in ("Blank", "Other"):
        with pytest.raises(InvalidError, match="'Sheet', 'Results'"):
            read(WORKBOOK, body, sheet=name)
    workbook = openpyxl.load_workbook(io.BytesIO(body))
    workbook["Sheet"].sheet_state, workbook.active = "hidden", 1
    workbook.save(sink := io.BytesIO())
    assert read(WORKBOOK, sink.getvalue())["x"].tolist() == [2]


def test_an_error_in_a_cell_is_named():
    with pytest.raises(InvalidError, match="#DIV/0!"):
        settled(read(WORKBOOK, as_workbook([["x"], [1], ["#DIV/0!"]]))["x"], None)


def test_a_workbook_that_unpacks_past_the_limit():
    sink = io.BytesIO(as_workbook([["x"], [1]]))
    with zipfile.ZipFile(sink, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 200_001)
    with pytest.raises(TooLargeError):
        read(WORKBOOK, sink.getvalue())


@pytest.mark.parametrize("body", [b"", b"x\n1\n", as_workbook([["x"], [1]])[:-30]])
def test_what_is_no_workbook(body):
    with pytest.raises(UnreadableError, match="workbook"):
        read(WORKBOOK, body)


@pytest.mark.parametrize(
    "dtype", ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
)
def test_safetensors_of_each_type(dtype):
    array = np.arange(6).reshape(2, 3).astype(dtype)
    values = read(SAFETENSORS, as_safetensors({"other": np.ones(3, "u1"), "x": array}))
    np.testing.assert_array_equal(values["x"], array, strict=True)


def test_bfloat16_is_scored_where_it_lies(client):
    logits = np.array([-1.5, 0.25, 300], ml_dtypes.bfloat16)
    body = as_safetensors({"labels": [0, 1, 0], "logits": logits, "x": logits})
    assert dict(safetensors.deserialize(body))["x"]["dtype"] == "BF16"
    array = read(SAFETENSORS, body)["x"]
    assert array.dtype == ml_dtypes.bfloat16
    assert np.shares_memory(array, np.frombuffer(body, np.uint8))
    losses = answer(send(client, BINARY, body, "", SAFETENSORS))["losses"]
    assert_close(losses, np.logaddexp(0, [-1.5, -0.25, 300]))


def entry(shape=(1,), offsets=(0, 8), dtype="F64"):
    return json.dumps({"dtype": dtype, "shape": shape, "data_offsets": offsets})


def with_header(header):
    return len(header).to_bytes(8, "little") + header.encode() + np.float64(2).tobytes()


@pytest.mark.parametrize(
    "body",
    [
        b"",
        with_header("[]"),
        with_header(f'{{"x": {entry(shape=[2])}}}'),
        with_header(f'{{"x": {entry(shape=[-1, -1])}}}'),
        with_header(f'{{"x": {entry(shape="")}}}'),
        with_header(f'{{"x": {entry(shape=[2], offsets=[0, 16])}}}'),
        with_header(f'{{"x": {entry()}, "y": {entry()}}}'),
        with_header(f'{{"x": {entry()}}}') * 2,
    ],
)
def test_safetensors_that_its_own_package_refuses(body):
    with pytest.raises(safetensors.SafetensorError):
        safetensors.deserialize(body)
    with pytest.raises(UnreadableError):
        read(SAFETENSORS, body)


def test_a_safetensors_header():
    scalar = f'{{"__metadata__": {{"format": "pt"}}, "x": {entry(shape=[])}}}  '
    assert read(SAFETENSORS, with_header(scalar))["x"].tolist() == [2]
    with pytest.raises(UnreadableError, match="named once"):
        read(SAFETENSORS, with_header(f'{{"x": {entry()}, "x": {entry(dtype="I64")}}}'))
    with pytest.raises(InvalidError, match="C64"):
        read(SAFETENSORS, with_header(f'{{"x": {entry(dtype="C64")}}}'))


def form(files, **options):
    return httpx.Request("POST", "http://localhost", data=options, files=files).read()


COLUMNS = {"a": [1.5, 2.5], "b": [3, 4]}
UPLOADS = {
    "données.CSV": as_csv(COLUMNS),
    "a.tsv.gz": gzip.compress(b"a\tb\r\n1.5\t3\r\n2.5\t4\r\n"),
    "a.parquet": as_parquet(COLUMNS),
    "a.xlsx": as_workbook([["a", "b"], [1.5, 3], [2.5, 4]]),
    "a.json": b'[{"a": 1.5, "b": 3}, {"a": 2.5, "b": 4}]',
}


@pytest.mark.parametrize("name", UPLOADS)
def test_a_form_is_read_by_its_files_name(name):
    values = read(FORM, form({"file": (name, UPLOADS[name])}, x=["b", "a"]), unit="bits")
    assert (values["x"].tolist(), values["unit"]) == ([[3, 1.5], [4, 2.5]], "bits")


FILE = ("a.csv", b"x\n1\n2\n")


@pytest.mark.parametrize(
    ("body", "error", "words"),
    [
        (form({"a": FILE, "b": FILE}), UnreadableError, "more than one file"),
        (form({"x": (None, "a")}), UnreadableError, "no file"),
        (form({"a": FILE})[:-41], UnreadableError, "cut short"),
        (FILE[1], UnreadableError, "boundary"),
        (form({"a": ("a.pdf", b"")}), UnsupportedError, r"\.csv"),
        (form({"a": FILE}, unit="nats"), InvalidError, "both"),
        (form({"a": FILE}, units="nats"), InvalidError, "did you mean"),
        (form({"a": ("a.csv.gz", gzip.compress(b" " * 200_001))}), TooLargeError, "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_form_that_is_refused(body, error, words):
    with pytest.raises(error, match=words):
        read(FORM, body, unit="bits")


def test_a_form_over_http(client):
    files = {"file": ("scores.csv", b"y,z\n0,1\n1,2\n")}
    response = client.post(f"/v1/{BINARY}?labels=y", data={"logits": "z"}, files=files)
    assert_close(answer(response)["losses"], np.logaddexp(0, [1, -2]))


def test_a_cell_merged_down_a_column_belongs_to_each_row():
    rows = [[], [None, "g", "x"], [None, "a", 1], [None, None, 2], [None, None, 3], [None, "b", 4]]
    workbook = openpyxl.load_workbook(io.BytesIO(as_workbook(rows)))
    workbook.active.merge_cells("B3:B4")
    workbook.save(sink := io.BytesIO())
    groups = read(WORKBOOK, sink.getvalue())["g"]
    names = settled(groups, np.array([True, True, False, True]))
    assert [name_at(names, at) for at in range(4)] == ["a", "a", "", "b"]


def test_a_formula_that_was_never_worked_out_is_not_zero():
    def with_results(*results):
        plain = zipfile.ZipFile(io.BytesIO(as_workbook([["x"], [5], ["=0"], ["=1"]])))
        with zipfile.ZipFile(sink := io.BytesIO(), "w") as archive:
            for name in plain.namelist():
                part = plain.read(name)
                for result in results:
                    part = re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>%d</v>" % result, part, count=1)
                archive.writestr(name, part)
        return read(WORKBOOK, sink.getvalue())["x"].tolist()

    assert with_results(0, 0) == [5]
    assert with_results(0, 1) == [5, 0, 1]


def test_a_json_file_may_hold_a_record_a_line(client):
    lines = b'{"labels": 1, "logits": 0}\n{"labels": 0, "logits": 0}\n'
    sent = client.post(f"/v1/{BINARY}", files={"file": ("part-0.json", lines)})
    assert_close(answer(sent)["losses"], [np.log(2)] * 2)
    lone = {"file": ("part-1.json", b'{"y": 1, "logits": 0}\n')}
    assert_close(answer(client.post(f"/v1/{BINARY}?labels=y", files=lone))["losses"], [np.log(2)])
