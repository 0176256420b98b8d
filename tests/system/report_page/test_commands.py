"""Each piece of code that the page offers is run, and must give the page's figures."""

import json
import os
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect
from sklearn.metrics import log_loss, mean_pinball_loss

from tests.support import Server
from tests.system.report_page.driver import (
    LABELS,
    SCORES,
    as_csv,
    button,
    control,
    downloaded,
    expect_cost,
    section,
    upload,
)
from tests.system.tools import run


def reports(page, folder, key=""):
    """The answers of the Python, of the command and of curl."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    where = {"cwd": folder, "env": os.environ | {"PATH": path, "LOSSD_API_KEY": key}}
    for name, program, ending in [
        ("Python", sys.executable, "\nimport json\nprint(json.dumps(report, default=list))"),
        ("Terminal", "sh", " --json"),
        ("curl", "sh", ""),
    ]:
        page.get_by_role("radio", name=name).check()
        code = page.text_content("#code")
        assert not key or key not in page.content()
        assert code.replace("\n", "").isprintable()
        yield json.loads(run(program, "-c", code + ending, **where).splitlines()[-1])


def test_the_example_gives_the_page_s_figures(home, tmp_path):
    button(home, "Try an example").click()
    link = home.get_by_role("link", name="save the example")
    (tmp_path / link.get_attribute("download")).write_bytes(downloaded(home, link))
    for report in reports(home, tmp_path):
        assert [*report["models"]] == ["p_linear", "p_boosted", "p_forest"]
        for name, figures in report["models"].items():
            expect_cost(home, name, figures["cost"])
            expect(section(home, "Groups")).to_contain_text(
                f"{figures['groups']['trial']['cost']:.4f}"
            )


def test_odd_names_are_quoted_and_the_key_is_never_shown(page, tmp_path):
    file, model = '-it\'s a "$HOME"; [1],\\.csv', "--p 'new' \"&\" `$HOME` \\ #1\t\x1bé!"
    labels = ["-yes" if label else "no way" for label in LABELS]
    content = as_csv({"label": labels, model: SCORES, "weights": range(8)})
    (tmp_path / file).write_bytes(content)
    with Server(api_key="open-sesame") as server:
        page.goto(server.url)
        upload(page, content, file)
        for key, prompt in (("wrong", "needs its API key"), ("open-sesame", "not accepted")):
            expect(page.locator("#key-form")).to_contain_text(prompt)
            expect(page.get_by_label("API key")).to_be_focused()
            page.keyboard.type(f"{key}\n")
        control(page, "Kind of prediction").select_option("binary")
        page.get_by_role("checkbox", name="--p").check()
        control(page, "Positive label").select_option("-yes")
        control(page, "Weights").select_option("")
        expect(section(page, "Models")).to_contain_text(f"{log_loss(LABELS, SCORES):.4f}")
        for report in reports(page, tmp_path, "open-sesame"):
            assert report["models"][model]["cost"] == pytest.approx(log_loss(LABELS, SCORES))


def test_numbers_flags_and_the_way_of_reading_are_passed_on(home, tmp_path):
    content = b"3.5|2.5\n|9.5\n1.5|4.5\n"
    (tmp_path / "bare.csv").write_bytes(content)
    upload(home, content, "bare.csv")
    expect(home.locator("#problem")).to_contain_text("set “First row” to Data")
    control(home, "First row").select_option("Data")
    expect(section(home, "File")).to_contain_text("3 rows")
    control(home, "Kind of prediction").select_option("regression")
    control(home, "Labels").select_option("0")
    home.get_by_role("checkbox", name="1").check()
    control(home, "Skip empty labels").select_option("Yes")
    control(home, "Loss").select_option("pinball")
    control(home, "Quantile").fill(".9")
    home.keyboard.press("Enter")
    expected = mean_pinball_loss([3.5, 1.5], [2.5, 4.5], alpha=0.9)
    expect_cost(home, "1", expected)
    for report in reports(home, tmp_path):
        assert report["models"]["1"]["cost"] == pytest.approx(expected)
