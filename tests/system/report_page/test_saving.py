"""A saved report opens offline, and is the same file from the page and from the command."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy import special
from sklearn.metrics import log_loss

import lossd
from lossd.operations.catalogue import OPERATIONS
from lossd.service.saved import saved_report
from tests.support import LOSSD, call
from tests.system.report_page.driver import (
    LABELS,
    RAW_VALUE,
    SCORES,
    as_csv,
    button,
    downloaded,
    expect_columns,
    expect_cost,
    headline,
    row,
    section,
    study,
    upload,
)
from tests.system.tools import run

EVALUATIONS = [each for each in OPERATIONS if "/evaluations/" in each.path]
MARKED_UP = "</script><b>$&</b><!--<script>"


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a saved report. A request for anything else, or an error, fails the test."""
    faults, path = [], tmp_path / "opened.html"

    def open_offline(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda x: x.url.startswith(("file:", "data:")) or faults.append(x.url))
        yield open_offline
    assert not faults


def test_the_page_and_the_command_save_one_file_in_which_text_stays_text(home, opened, tmp_path):
    labels, log_odds, _ = study()
    shares = {"p_poor": 0.1, "p_fair": 0.4, f"p {MARKED_UP}": 1}
    models = {name: special.expit(log_odds * share) for name, share in shares.items()}
    best = f"p {MARKED_UP}"
    ids = [f"{MARKED_UP}{at}" for at in range(labels.size)]
    content = as_csv({"label": labels, **models, "id": ids, "notes": ids})
    upload(home, content, "<i>.csv")
    expect(headline(home)).to_have_text(f"{best} is the best model.")
    on_the_page = home.inner_text("#report tbody >> nth=0")
    from_page = downloaded(home, button(home, "Save")).decode()

    (tmp_path / "<i>.csv").write_bytes(content)
    options = ["--labels=label", "--ids=id", *(f"--probabilities={name}" for name in models)]
    run(LOSSD, "evaluate", "binary", "<i>.csv", *options, "--html", "out.html", cwd=tmp_path)
    from_command = (tmp_path / "out.html").read_text(encoding="utf-8")

    # The command asks once, so it has no verdict between the two that beat the reference.
    for html, conclusion in [
        (from_page, f"{best} is the best model."),
        (from_command, f"{best} and p_fair beat p_poor."),
    ]:
        page = opened(html)
        expect(headline(page)).to_have_text(conclusion)
        expect_cost(page, best, log_loss(labels, models[best]))
        assert page.inner_text("#report tbody >> nth=0") == on_the_page
        expect_columns(page, "Left out", "notes")
        expect(section(page, "Worst records")).to_contain_text(MARKED_UP)
        expect(page).to_have_title("<i>.csv: lossd report")
        expect(page.locator(".js-plotly-plot")).to_have_count(4)
        expect(page.locator("b")).to_have_count(0)
    contents = re.compile(r'(?<=type="application/json">)[^<]*')
    assert len({contents.sub("", html) for html in (from_page, from_command)}) == 1


@pytest.mark.parametrize("operation", EVALUATIONS, ids=lambda each: each.path)
def test_every_kind_of_report_is_drawn(client, opened, operation):
    report = call(client, operation.path.removeprefix("/v1/"), **operation.example)
    page = opened(saved_report(report, []))
    for name, figures in report["models"].items():
        cost = row(page, "Models", name).get_by_role("cell").first.inner_text()
        assert float(cost) == pytest.approx(figures["cost"], rel=1e-3)
    expect(page.locator(".histogram.js-plotly-plot")).to_have_count(len(report["models"]))
    expect(page.locator("#report")).not_to_contain_text(RAW_VALUE)


def test_a_saved_file_keeps_the_whole_of_its_table_s_name(home):
    upload(home, {"label": LABELS, "p": SCORES}, "run.v2.csv")
    with home.expect_download() as download:
        button(home, "Save").click()
    assert download.value.suggested_filename == "run.v2-report.html"


def test_a_bound_is_never_shown_as_a_cost(opened):
    def completion(logprob):
        listed = [{"token": "b", "bytes": [98], "logprob": np.log(0.75)}]
        token = {"token": "a", "bytes": [97], "logprob": logprob, "top_logprobs": listed}
        return {"choices": [{"logprobs": {"content": [token]}}]}

    models = {"whole": completion(-2.0), "cut": completion(-9999.0)}
    page = opened(saved_report(lossd.evaluations.completions(models=models), []))
    expect(headline(page)).to_have_text("The models cannot be ranked.")
    cells = row(page, "Models", "cut").get_by_role("cell")
    expect(cells).to_contain_text(["–", f"≥ {np.log(4):.4f}"])
    page = opened(saved_report(lossd.evaluations.completions(models={"cut": models["cut"]}), []))
    expect(headline(page)).to_have_text(f"cut costs at least {np.log(4):.4f} nats.")
