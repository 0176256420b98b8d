"""Reports and fits print as tables, whatever their names hold."""

from xml.etree import ElementTree

import numpy as np
import pytest
import statsmodels.api as sm

import lossd
from lossd.library.display.tables import Table, as_text, figure
from lossd.library.families import FAMILIES
from tests.library.samples import COLUMNS, function_of, predictions

FRAME = predictions()


def cells(answer):
    """Each row of the notebook's tables."""
    page = ElementTree.fromstring(answer._repr_html_())
    return [[cell.text or "" for cell in row] for row in page.iter("tr")]


@pytest.mark.parametrize("kind", FAMILIES["evaluations"])
def test_every_kind_shows_its_models_and_verdicts(kind):
    operation = FAMILIES["evaluations"][kind]
    report = function_of(operation)(**operation.example)
    lines = [line.split() for line in str(report).splitlines()]
    for rows in (lines, cells(report)):
        for name, model in report["models"].items():
            cost = model.get("cost", model.get("cost_at_least"))
            assert any(row[:1] == [name] and figure(cost) in row for row in rows)
        for comparison in report["comparisons"]:
            assert [comparison["model"], comparison["verdict"]] in [row[:2] for row in rows]


def test_divergence_is_shown():
    rng = np.random.default_rng(0)
    logits = {name: rng.normal(size=(4, 5, 6)) for name in ("full", "half", "quarter")}
    report = lossd.evaluations.tokens(logits=logits, labels=rng.integers(0, 6, (4, 5)))
    kl = report["models"]["half"]["divergence"]["kl"]
    assert ["half", "kl", figure(kl["mean"])] in [row[:3] for row in cells(report)]
    assert "difference in kl from half" in str(report)


def test_a_fit_names_its_coefficients():
    fit = lossd.estimates.linear_regression(FRAME, labels="y", features=["new", "old"])
    peer = sm.OLS(FRAME.y, sm.add_constant(FRAME[["new", "old"]])).fit()
    assert [row[0] for row in cells(fit)] == ["feature", "(intercept)", "new", "old"]
    shown = np.array([row[1:3] for row in cells(fit)[1:]], float)
    np.testing.assert_allclose(shown, np.transpose([peer.params, peer.bse]), rtol=1e-4)
    assert "features[0]" in str(
        lossd.estimates.linear_regression(labels=FRAME.y, features=FRAME.new)
    )


def test_names_stay_text():
    name = "<b>\x1b[2J\r\n\u202e&"
    frame = FRAME.rename(columns={"old": name}).assign(site=name)
    report = lossd.evaluations.binary(
        frame, **COLUMNS | {"probabilities": [name, "new"]}, ids="site"
    )
    escaped = r"<b>\x1b[2J\r\n\u202e&"
    assert str(report).replace("\n", "").isprintable()
    assert escaped in str(report)
    assert cells(report)[1][0] == escaped
    assert "<b>" not in report._repr_html_()


def test_many_groups_are_cut_short_and_said_to_be():
    report = lossd.evaluations.binary(FRAME.assign(site=FRAME.index % 50), **COLUMNS)
    assert "By group: 20 of 50" in str(report)
    assert "new against old, by group: 20 of 50" in str(report)


def test_three_of_each_models_worst_records_are_shown():
    rows = cells(lossd.evaluations.binary(FRAME, **COLUMNS))
    heading = next(at for at, row in enumerate(rows) if "index" in row)
    assert [row[0] for row in rows[heading + 1 :]] == ["old"] * 3 + ["new"] * 3


def test_a_long_name_keeps_both_its_ends():
    shown = as_text([Table("", [{"name": "a" * 30 + "z" * 30}])], 100)
    assert shown.split()[-1] == "a" * 21 + "..." + "z" * 24


def test_columns_line_up_and_fold_to_the_width():
    rows = [{"name": "北京", "a": 1.5, "interval": [-0.25, 1e-9]}, {"name": "e\u0301", "a": 12_000}]
    assert as_text([Table("Title", rows)], 20).splitlines() == [
        "Title",
        "name       a",
        "北京  1.5000",
        "e\u0301     12,000",
        "",
        "name              interval",
        "北京  [-0.2500, 1.000e-09]",
        "e\u0301",
    ]


def test_a_table_that_wraps_names_its_rows_again():
    table = Table("", [{"model": "a", "divergence": "kl", "mean": 1, "rms": 2}], naming=2)
    assert as_text([table], 24).endswith("model  divergence  rms\na      kl            2")


def test_an_interval_stands_by_its_cost_though_the_first_model_has_none():
    scores = {"a": [0.0, 0.1, 0.5], "b": [0.6, 0.5, 0.4]}
    report = lossd.evaluations.binary(labels=[1, 0, 1], probabilities=scores, epsilon=0)
    assert str(report).splitlines()[1].split()[:3] == ["model", "cost", "interval"]


def test_a_token_takes_no_commas():
    report = lossd.evaluations.tokens(labels=[2_345], logits=np.arange(3_000.0)[None])
    assert str(report).split()[-2:] == ["2345", "2999"]
