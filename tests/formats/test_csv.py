"""A CSV as people save it gives the clean file's result, or a message that names the cause."""

import csv
import io
from itertools import permutations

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
    "semicolons in every line": "labels,probabilities,x;y\n1,0.75,a;b\n0,0.125,c;d\n1,0.5,e;f",
    "lists with semicolons": "labels,probabilities,a;b;c\n1,0.75,1;2;3\n0,0.125,4;5;6\n1,0.5,7;8;9",
    "numpy.savetxt": "# " + CLEAN,
    "numpy.savetxt with spaces": "# labels probabilities\n1.0e+00 7.5e-01\n0 0.125\n1 0.5\n",
    "comments as wide as the header": "# run,seed,host\n# " + CLEAN,
    "a comment mark with no space": "#" + CLEAN,
    "R's row names": '"labels" "probabilities"\n"1" 1 0.75\n"2" 0 0.125\n"3" 1 0.5\n',
    "R's row names, unquoted": "labels,probabilities\nann,1,0.75\nbo,0,0.125\ncy,1,0.5\n",
    "other bytes in an unused column": CLEAN.replace("note", "noté")
    .replace(",b\n", ",é\0\n")
    .encode("cp1252"),
    "prose with line breaks": CLEAN.replace(",a\n", ',"so\nwell, yes, fine"\n'),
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
        (CLEAN.replace(".", ","), 400, "Data row 1 has 4 cells, where 3"),
        (CLEAN + "Source: us\n", 400, "Data row 4 has 1 cells"),
        (CLEAN.replace(",a\n", ',"a\n'), 400, "A quote opens at line 2"),
        ("1,0.75\n0,0.125", 400, "add a line of column names"),
        (CLEAN.replace("\n", ""), 400, "--data-binary"),
        ("labels,logits\n1,0,75\n2,0,5", 400, "such as a decimal comma"),
        ('t,labels,logits\n",1,2\nno,0,3\n",1,4', 400, "A quote opens at line 2"),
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


@pytest.mark.parametrize(
    ("body", "query"),
    [
        (CLEAN.replace(",", ":"), "separator=:"),
        (CLEAN.replace(",", " "), "separator=space"),
        (CLEAN.replace(",", "\t"), "separator=tab"),
        (ROWS, "header=false&labels=0&probabilities=1"),
        (EUROPEAN.split("\n", 1)[1], "header=false&labels=0&probabilities=1"),
        ("1,0.75,a;b\n0,0.125,c;d\n1,0.5,e;f", "header=false&labels=0&probabilities=1"),
        (CLEAN.encode("utf-16"), "charset=utf-16"),
        (CLEAN.replace("labels", "größe").encode("cp1252"), "charset=cp1252&labels=größe"),
        (CLEAN.replace("labels", "# of hits"), "labels=%23 of hits"),
    ],
)
def test_options_say_how_to_read(client, body, query):
    result = answer(send(client, BINARY, body, query))
    assert_close(result["cost"], log_loss([1, 0, 1], [0.75, 0.125, 0.5]))


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ("separator=;;", 422, "one ASCII character"),
        ("header=maybe", 422, "true or false"),
        ("charset=punycode", 415, "is not known"),
        ("charset=zlib", 415, "is not known"),
    ],
)
def test_a_bad_option_is_explained(client, query, status, words):
    assert words in refusal(send(client, BINARY, CLEAN, query), status)["detail"]


TOKENS = ["so", '"', "no", '"', '"', '."', '"Hi', 'said"', '"a" b', "end", '"']


@pytest.mark.parametrize("order", [*permutations(["ids", "labels", "logits"])])
@pytest.mark.parametrize("quoting", [csv.QUOTE_NONE, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_no_row_of_a_tsv_is_lost_to_a_quote(client, order, quoting):
    is_bare = quoting == csv.QUOTE_NONE
    tokens = TOKENS if is_bare else [*TOKENS, "\n", "a\tb", "\t\n"]
    marks = {"delimiter": "\t", "quoting": quoting, "quotechar": None if is_bare else '"'}
    writer = csv.DictWriter(body := io.StringIO(), order, **marks)
    writer.writeheader()
    writer.writerows({"ids": text, "labels": 1, "logits": at} for at, text in enumerate(tokens))
    report = answer(send(client, "evaluations/binary", body.getvalue(), "worst=99"))
    assert [record["id"] for record in report["models"]["logits"]["worst"]] == tokens


def with_notes(notes, order=("labels", "logits", "note"), **dialect):
    dialect = {"quoting": csv.QUOTE_NONNUMERIC, **dialect}
    writer = csv.DictWriter(body := io.StringIO(), order, **dialect)
    writer.writeheader()
    writer.writerows({"note": text, "labels": 1, "logits": at} for at, text in enumerate(notes))
    return body.getvalue()


BACKSLASHES = {"doublequote": False, "escapechar": "\\"}


@pytest.mark.parametrize("order", [("labels", "logits", "note"), ("note", "labels", "logits")])
@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize(
    "note", ['say "hi" now', '5" disk', '"', 'so "a", "b"', 'so ", b', '"a"\tb', 'a\n"b"', '\\"']
)
def test_a_quote_escaped_with_a_backslash_is_named(client, order, separator, note):
    body = with_notes(["a", note, "b"], order, delimiter=separator, **BACKSLASHES)
    detail = refusal(send(client, "evaluations/binary", body, "ids=note"), 400)["detail"]
    assert "backslash" in detail
    assert "line 3" in detail


def test_backslashes_in_an_unused_column_matter_only_if_they_move_cells(client):
    harmless = with_notes(['say "hi"', "b"], **BACKSLASHES)
    assert_close(answer(send(client, BINARY, harmless))["losses"], np.logaddexp(0, [0, -1]))
    # With one cell too many in each row, the first would pass for the row's name.
    shifted = 'id,logits,labels,x,note\n7,0.5,1,0,"\\"a\\",\\"b\\""\n8,0.25,0,1,"\\"a\\",\\"b\\""\n'
    assert "backslash" in refusal(send(client, BINARY, shifted), 400)["detail"]


@pytest.mark.parametrize("separator", ",\t")
def test_a_backslash_before_a_quote_may_be_text(client, separator):
    notes = ["C:\\", separator, '\\"', "\\", "\n", '{"a": "\\"b\\", c"}', 'x\\y"']
    body = with_notes(notes, delimiter=separator)
    report = answer(send(client, "evaluations/binary", body, "ids=note&worst=99"))
    assert [record["id"] for record in report["models"]["logits"]["worst"]] == notes


def test_a_row_of_totals_is_not_a_record(client):
    body = "item,labels,predictions\ntax,1,2\nnet,3,3\nTotal,{}\n"
    refused = send(client, "losses/squared-error", body.format("4,5"))
    assert "Data row 3 holds totals" in refusal(refused, 400)["detail"]
    assert answer(send(client, "losses/squared-error", body.format("7,9")))["count"] == 3


def test_plain_names_above_numbers_parted_by_spaces(client):
    body = "labels predictions\n1 1.5\n2 0.5\n"
    assert answer(send(client, "losses/squared-error", body))["cost"] == 1.25


def test_comments_and_cells_with_spaces_do_not_make_spaces_the_separator(client):
    body = "# Saved: Monday\n# By: Ann\nword,labels,predictions\nan oak,1,1.5\na yew,2,0.5\n"
    assert answer(send(client, "losses/squared-error", body))["cost"] == 1.25
