"""A text file read in blocks gives the rows of the whole, and a fault's true row."""

import csv
import io
import json

import numpy as np
import pytest

from lossd.errors import Error
from lossd.formats.binding.binder import bind_batches
from lossd.formats.query import read_query
from lossd.formats.tables.csv.blocks import csv_blocks
from lossd.formats.tables.jsonl.blocks import jsonl_blocks
from lossd.inputs.names import names_in
from lossd.inputs.roles import Kind, Role

FIELDS = {
    "labels": Role(Kind.LABELS),
    "logits": Role(Kind.NUMBERS, form_of="scores"),
    "weights": Role(Kind.NUMBERS),
    "ids": Role(Kind.IDS),
    "classes": Role(Kind.CLASSES),
}
BARE = ["so", '"', "né", '"Hi', "end", '"', "a,b"]
AWKWARD = [*BARE, "two\nlines", "}, {", "\t\t\n\n", "\\"]
COUNT = 300


def records(texts):
    return [{"ids": texts[at % len(texts)], "logits": at + 0.5} for at in range(COUNT)]


def as_csv(rows, **dialect):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def batches(body, query="", size=500):
    selection, file = read_query(query.encode(), FIELDS), io.BytesIO(body)
    is_json = body[:1] in b"[{"
    blocks = (
        jsonl_blocks(file, selection, FIELDS, size)
        if is_json
        else csv_blocks(file, selection, size)
    )
    return list(bind_batches(blocks, selection, FIELDS))


FILES = {
    "CSV": (AWKWARD, as_csv),
    "TSV": (AWKWARD, lambda rows: as_csv(rows, delimiter="\t", lineterminator="\n")),
    "bare quotes": (
        BARE,
        lambda rows: as_csv(rows, delimiter="\t", quoting=csv.QUOTE_NONE, quotechar=None),
    ),
    "JSON Lines": (AWKWARD, as_lines),
    "an array": (AWKWARD, json.dumps),
    "an indented array": (AWKWARD, lambda rows: json.dumps(rows, indent=1)),
}


@pytest.mark.parametrize("name", FILES)
def test_blocks_of_any_size_hold_every_row(name):
    texts, write = FILES[name]
    rows = records(texts)
    for size in range(200, 400, 13):
        parts = [values for values, _ in batches(write(rows).encode(), size=size)]
        assert len(parts) > 5
        assert [*np.concatenate([part["logits"] for part in parts])] == [x["logits"] for x in rows]
        assert [x for part in parts for x in names_in(part["ids"])] == [x["ids"] for x in rows]


def test_a_charset_and_a_decimal_mark_hold_for_every_block():
    body = ("ids;logits\n" + "é;0,5\n" * 99 + "é;1,250\n" * 200).encode("utf-16")
    last = batches(body, "charset=utf-16")[-1].values
    assert (names_in(last["ids"])[-1], last["logits"][-1]) == ("é", 1.25)


@pytest.mark.parametrize("write", [as_csv, as_lines, json.dumps])
def test_a_value_is_located_in_the_whole_file(write):
    values, origin = batches(write(records(AWKWARD)).encode())[-1]
    place = origin.locate(("logits", len(values["logits"]) - 1))
    assert place == f"column 'logits', data row {COUNT}"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("ids,logits\n" + "a,1\n" * 300 + "a\n", "Data row 301 has 1 cells"),
        ("ids,logits\n" + "a,1\n" * 300 + '"a,1\n' + "a,1\n" * 300, "opens at line 302"),
        ('{"logits": 1}\n' * 300 + "{\n", "Line 301"),
        ("[" + '{"logits": 1},' * 300 + "7]", "Record 301"),
        ("[" + '{"logits": 1},' * 300 + '{"logits": x}]', "Record 301"),
        ("[" + '{"logits": 1},' * 300, "Record 301"),
        ('{"logits": 1}\n' * 300 + '{"logits": 1, "weights": 2}', "in some parts of the data"),
    ],
    ids=range(7),
)
def test_a_late_fault_is_refused(body, words):
    with pytest.raises(Error, match=words):
        batches(body.encode())


def test_classes_are_chosen_once_and_judged_by_every_label():
    head = "labels,z_0,z_1,z_other,z_note\n" + "0,3,2,1,a\n" * 200 + "1,3,2,1,7\n" * 200
    parts = batches(f"{head}other,1,2,3,7".encode(), "logits=z_*")
    assert {tuple(values["classes"]) for values, _ in parts} == {("0", "1", "other")}
    with pytest.raises(Error, match="'z_other', which matches no label"):
        batches(head.encode(), "logits=z_*")


@pytest.mark.parametrize("body", [b"ids,logits\n", b"[]"])
def test_a_file_with_no_rows_has_no_blocks(body):
    assert batches(body) == []


@pytest.mark.parametrize("size", [1, 500, 100_000])
@pytest.mark.parametrize("ending", ["{},{},Total\n", "{},{},\n", "{},{},sum\n3,4,std\n"])
def test_totals_are_of_every_block(size, ending):
    rows = "".join(f"{at % 2},{at + 0.5},average\n" for at in range(COUNT))
    body = f"labels,logits,ids\n{rows}{ending.format(COUNT // 2, COUNT**2 / 2)}"
    with pytest.raises(Error, match=f"Data row {COUNT + 1} holds totals"):
        batches(body.encode(), size=size)
    # A record of a class so named may well lie near the mean.
    found = batches(f"labels,logits,ids\n{rows}1,{COUNT / 2},average\n".encode(), size=size)
    assert sum(each.values["logits"].size for each in found) == COUNT + 1
