"""A CSV as people save it gives the clean file's result, or a message that names the cause."""

import numpy as np
import pytest
from sklearn.metrics import log_loss

from tests.formats.files import BINARY, send
from tests.support import answer, assert_close, refusal

CLEAN = "labels,probabilities,note\n1,0.75,a\n0,0.125,b\n1,0.5,c\n"
HEADER, ROWS = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

MESSY = {
    "index column": ",labels,probabilities\n7,1,0.75\n8,0,0.125\n9,1,0.5",
    "all quoted": '"labels","probabilities"\n"1","0.75"\n"0","0.125"\n"1","0.5"',
    "quoted separators": CLEAN.replace(",a\n", ',"x,""y"";\n\nz"\n'),
    "inch marks": CLEAN.replace(",a\n", ',5" disk\n'),
    "true and false": CLEAN.replace("\n1,", "\nTRUE,").replace("\n0,", "\nFalse,"),
    "yes and no": CLEAN.replace("\n1,", "\nYes,").replace("\n0,", "\nno,"),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": 'labels,probabilities\n1,"0,75"\n0,"0,125"\n1,"0,5"',
    "semicolons and points": CLEAN.replace(",", ";"),
    "bars": CLEAN.replace(",", "|"),
    "declared separator": "sep=;\r\n" + EUROPEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("b\n", "b\n\n,,\n  \n") + ",,\n\n",
    "title": "Predictions, March\n\n" + CLEAN,
    "padded title": "Predictions;;\nRun:;12;\n;;\n" + EUROPEAN,
    "header in another case": HEADER.upper() + "\n" + ROWS,
    "spaces": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators on rows": HEADER + "\n" + ROWS.replace("\n", ",\n"),
    "trailing separator on the header": HEADER + ",\n" + ROWS,
    "unused repeated names": CLEAN.replace("\n", ",note\n"),
    "unused gaps": CLEAN.replace(",a\n", ",\n").replace(",b\n", ",#N/A\n"),
    "exponents": CLEAN.replace("0.75", "+7.5E-1"),
    "a cell longer than a block": CLEAN.replace(",b\n", f",{'b' * 3_000_000}\n"),
}


@pytest.mark.parametrize("name", MESSY)
def test_messy_files_give_the_clean_result(client, name):
    result = answer(send(client, BINARY, MESSY[name]))
    assert result["count"] == 3
    assert_close(result["cost"], log_loss([1, 0, 1], [0.75, 0.125, 0.5]))


@pytest.mark.parametrize("spelling", ["-inf", "-Inf", "-Infinity", "-INF", "−∞"])
def test_spellings_of_infinity(client, spelling):
    assert answer(send(client, BINARY, f"labels,logits\n1,{spelling}"))["cost"] == np.inf


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("0,,b", "'probabilities', data row 2: is empty"),
        (",0.125,b", "'labels', data row 2: is empty"),
        (",,b", "data row 2: is empty"),
        ("0,NA,b", "data row 2: 'NA' marks a missing value"),
        ("#N/A,0.125,b", "data row 2: '#N/A' marks a missing value"),
        ("0,nan,b", "data row 2: NaN"),
        ("0,12.5%,b", "is a percentage"),
        ('0,"1,234",b', "thousands separator"),
        ("0,1 234.5,b", "thousands separator"),
        ("cat,0.125,b", "data row 2: 'cat' is not a number; send"),
        (HEADER, "data row 2: 'probabilities' is not a number"),
    ],
)
def test_a_bad_cell_is_named(client, row, words):
    assert words in refusal(send(client, BINARY, CLEAN.replace("0,0.125,b", row)))["detail"]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (EUROPEAN.replace("0,125", "1.250"), 422, "thousands separator"),
        (CLEAN.replace("note", "labels"), 422, "more than one column is named 'labels'"),
        (HEADER, 422, "has no rows"),
        (CLEAN.replace(".", ","), 400, "Data row 1 of the CSV has 4 cells, where 3"),
        (CLEAN + "Source: us\n", 400, "Data row 4 of the CSV has 1 cells"),
        (CLEAN.replace(",a\n", ',"a\n'), 400, "A quote opens at line 2"),
        ("1,0.75\n0,0.125", 400, "add a line of column names"),
        ("\n\n", 400, "is empty"),
        (CLEAN.encode("utf-16"), 400, "not UTF-8"),
        (CLEAN.encode("utf-16-le"), 400, "not UTF-8"),
        ("labels,logits\n1,2\né,3".encode("cp1252"), 400, "column 'labels', data row 2. Name"),
    ],
)
def test_a_bad_file_is_explained(client, body, status, words):
    assert words in refusal(send(client, BINARY, body), status)["detail"]


def test_a_missing_label_is_not_the_negative_class(client):
    response = send(client, BINARY, "labels,logits\nup,1\nNA,2", "positive_label=up")
    assert "marks a missing value" in refusal(response)["detail"]


def test_one_column(client):
    result = answer(send(client, "information/surprise", "probabilities\n0,5\n0,25\n", "unit=bits"))
    assert result["values"] == [1, 2]
    gap = send(client, "information/surprise", "probabilities\n0.5\n\n0.25\n")
    assert "data row 2: is empty" in refusal(gap)["detail"]
