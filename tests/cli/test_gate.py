"""A release passes only on a whole report, in which every model meets the requirement."""

import json

import pytest

from lossd.cli.main import main

MODELS = "--labels y --logits old --logits {} --logits {}"


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("y,old,good,fine,bad\n" + "1,0,2,1,-1\n0,0,-3,-2,2\n" * 20)
    return lambda line: (main(["evaluate", *line.split()]), *capsys.readouterr())


@pytest.mark.parametrize("requirement", ["better", "not-worse"])
@pytest.mark.parametrize("models", [("bad", "good"), ("good", "bad"), ("good", "fine")])
def test_one_worse_model_fails_the_gate_wherever_it_stands(evaluate, models, requirement):
    status, _, err = evaluate(f"binary a.csv {MODELS.format(*models)} --require {requirement}")
    assert (status, err.count("\n"), err.count("'bad' is not shown")) == (models.count("bad"),) * 3


def test_a_state_is_no_report_to_save_as_a_page(evaluate, tmp_path):
    status, _, err = evaluate("binary a.csv --labels y --logits old --partial --html a.html")
    assert (status, (tmp_path / "a.html").exists()) == (2, False)
    assert "--partial gives a state" in err


def test_a_report_is_no_state_to_merge(evaluate, tmp_path):
    for name, option in (("state", "--partial"), ("report", "--json")):
        _, out, _ = evaluate(f"binary a.csv --labels y --logits old {option}")
        (tmp_path / f"{name}.json").write_text(out)
    assert json.loads(evaluate("merge state.json --json")[1])["count"] == 40
    status, _, err = evaluate("merge state.json report.json")
    assert (status, "report.json: It holds no state" in err) == (2, True)


def test_an_empty_url_is_not_taken_for_no_service(evaluate):
    status, out, err = evaluate("binary a.csv --labels y --logits old --url=")
    assert (status, out, "http://" in err) == (2, "", True)
