"""An answer or a message repeats only so much of a caller's text, however much was sent."""

import pyarrow as pa
import pytest

import lossd
from tests.formats.files import as_arrow, as_csv

LONG = "x" * 5_000


@pytest.fixture(params=["plain", "coded"])
def describe(request, tmp_path):
    def column(name, texts):
        if request.param == "coded":
            path, body = "a.arrow", as_arrow({name: pa.array(texts).dictionary_encode()})
        else:
            path, body = "a.csv", as_csv({name: texts})
        (tmp_path / path).write_bytes(body)
        return lossd.files.describe(tmp_path / path)["columns"][0]

    return column


def test_a_summary_cuts_long_names_and_values_but_counts_them_whole(describe):
    column = describe(LONG, [f"{LONG}a", f"{LONG}b", f"{LONG}b"])
    assert (column["name"], column["distinct"]) == (LONG[:256], 2)
    assert column["values"] == [LONG[:80]] * 2


def test_a_summary_lists_a_hundred_values_or_none(describe):
    texts = [f"v{at}" for at in range(101)]
    assert set(describe("a", texts[:100])["values"]) == set(texts[:100])
    assert "values" not in describe("a", texts)


def test_the_name_of_an_unused_column_is_cut():
    table = pa.table({"labels": [1], "logits": [0.0], LONG: [0]})
    (name,) = lossd.losses.binary_cross_entropy(table)["unused"]
    assert LONG.startswith(name)
    assert 0 < len(name) < 300


def test_a_message_keeps_its_advice_after_a_long_value():
    with pytest.raises(lossd.Error, match=r"'x{40}\.\.\.' is not a model; they are 'm'"):
        lossd.evaluations.binary(labels=[1], logits={"m": [0]}, reference=LONG)


def test_long_lists_that_differ_are_shown_from_where_they_do():
    classes = [f"class {at}" for at in range(200)]
    states = [
        lossd.evaluations.categorical(
            labels=each[:1], logits=[[0] * 200], classes=each, partial=True
        )["state"]
        for each in (classes, [*classes[:50], "other", *classes[51:]])
    ]
    cause = r'\["other",.{,120}\.\.\. from item 50 on, and they have \["class 50",.{,120}\.\.\.$'
    with pytest.raises(lossd.Error, match=cause):
        lossd.evaluations.merge(states=states)


def test_long_names_of_groups_are_cut_but_kept_apart():
    report = lossd.evaluations.binary(labels=[1, 0], logits=[0, 0], groups=[f"{LONG}a", f"{LONG}b"])
    groups = report["models"]["logits"]["groups"]
    assert [group["count"] for group in groups.values()] == [1, 1]
    assert all(name.startswith(f"{LONG[:200]}…") and len(name) < 230 for name in groups)
