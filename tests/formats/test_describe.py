import numpy as np
import pytest

from lossd.formats.registry import ARROW, JSON, NPZ
from tests.formats.files import DESCRIBE, TABLES, as_arrow, as_csv, as_npz, send
from tests.support import answer, refusal


def columns_of(client, *request):
    return answer(send(client, DESCRIBE, *request))["columns"]


@pytest.mark.parametrize("media_type", TABLES)
def test_every_table_is_described_alike(client, media_type):
    columns = {
        "": [0, 1, 2],
        "id": ["007", "8", None],
        "p": [-np.inf, 0.5, 0.5],
        "ok": [False, True, True],
    }
    result = answer(send(client, DESCRIBE, TABLES[media_type](columns), "", media_type))
    assert (result["count"], result["column_count"]) == (3, 4)
    index, code, number, flag = result["columns"]
    assert index["is_index"]
    assert code == {
        "name": "id",
        "type": "text",
        "distinct": 2,
        "values": ["007", "8"],
        "empty": 1,
        "is_index": False,
    }
    assert (number["type"], number["min"], number["max"]) == ("number", -np.inf, 0.5)
    assert (number["distinct"], number["values"][0]) == (2, "0.5")
    assert (flag["type"], flag["values"]) == ("boolean", ["true", "false"])


def test_values_are_spelled_as_a_query_must_spell_them(client):
    label, number = columns_of(client, "y;p\nNo;0,5\nYes;NA\nYES;1,5")
    assert (label["type"], label["values"]) == ("boolean", ["Yes", "No"])
    assert (number["type"], number["max"], number["empty"]) == ("number", 1.5, 1)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int8, np.uint64])
def test_values_go_by_frequency_and_then_by_first_appearance(client, dtype):
    numbers = np.array([9, 7, -0.0, 8, 7, 0.0, 3, 3, 3]).astype(dtype)
    (column,) = columns_of(client, as_arrow({"x": numbers}), "", ARROW)
    assert column["values"] == ["3", "7", "0", "9", "8"]


def test_a_list_column(client):
    (column,) = columns_of(client, as_arrow({"z": [[1.0], None]}), "", ARROW)
    assert (column["type"], column["empty"]) == ("list", 1)


def test_the_answer_is_bounded(client):
    many, long = columns_of(client, as_csv({"n": range(101), "text": ["x" * 999] * 101}))
    assert "values" not in many
    assert len(long["values"][0]) <= 80
    wide = answer(send(client, DESCRIBE, as_csv({f"c{at}": range(20) for at in range(2_001)})))
    assert (wide["column_count"], len(wide["columns"])) == (2_001, 2_000)
    assert sum(len(column.get("values", ())) for column in wide["columns"]) <= 20_000


@pytest.mark.parametrize(("body", "media_type"), [("{}", JSON), (as_npz({"a": [1]}), NPZ)])
def test_only_tables_are_described(client, body, media_type):
    refusal(send(client, DESCRIBE, body, "", media_type), 415)
