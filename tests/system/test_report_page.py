import csv
import io
import json
import os
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect
from scipy import special, stats
from sklearn.metrics import log_loss, roc_auc_score

from tests.support import Server
from tests.system.tools import run

expect.set_options(timeout=30_000)

LABELS = [1, 0, 0, 1, 0, 0, 1, 0]
SCORES = [0.9, 0.2, 0.4, 0.6, 0.1, 0.7, 0.3, 0.25]


@pytest.fixture
def home(page, server):
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(server.url)
    yield page
    assert not errors


def as_csv(columns):
    text = io.StringIO()
    csv.writer(text).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return text.getvalue().encode()


def upload(page, columns, name="predictions.csv"):
    content = columns if isinstance(columns, bytes) else as_csv(columns)
    page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": content})


def section(page, name):
    return page.get_by_role("region", name=name, exact=True)


def row(page, table, name):
    heading = page.get_by_role("rowheader", name=name, exact=True)
    return section(page, table).get_by_role("row").filter(has=heading)


def expect_cost(page, model, cost):
    expect(row(page, "Models", model).get_by_role("cell").first).to_have_text(f"{cost:.4f}")


@pytest.mark.parametrize("prefix", ["", "/tools/lossd"])
def test_the_example_agrees_with_scikit_learn(page, prefix):
    with Server(root_path=prefix) as server:
        page.goto(f"{server.url}{prefix}/")
        page.get_by_role("button", name="Try an example").click()
        expect(section(page, "File")).to_contain_text("synthetic")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download it").click()
        records = list(csv.DictReader(Path(download.value.path()).read_text().splitlines()))
        labels = [record["outcome"] == "churned" for record in records]
        for model in ("p_linear", "p_boosted", "p_forest"):
            scores = [float(record[model]) for record in records]
            expect_cost(page, model, log_loss(labels, scores))
            expect(row(page, "Models", model)).to_contain_text(
                f"{roc_auc_score(labels, scores):.4f}"
            )
        expect_cost(page, "Baseline", log_loss(labels, [np.mean(labels)] * len(labels)))
        expect(section(page, "Models")).to_contain_text(re.compile("exact cost is ∞.*on epsilon"))
        expect(section(page, "Comparisons")).to_contain_text("p_boosted is better than p_linear")
        expect(section(page, "Comparisons")).to_contain_text("p_forest is worse than p_linear")
        expect(page.locator(".js-plotly-plot")).to_have_count(4)


def test_the_positive_label_and_the_scale_can_be_changed(home):
    upload(home, {"label": ["sick" if label else "well" for label in LABELS], "p": SCORES})
    expect_cost(home, "p", log_loss(LABELS, SCORES))
    home.get_by_label("Scores of p").select_option("logits")
    expect_cost(home, "p", log_loss(LABELS, special.expit(SCORES)))
    home.get_by_label("Positive label").select_option("well")
    expect_cost(home, "p", log_loss(LABELS, special.expit(np.negative(SCORES))))


@pytest.mark.parametrize("prefix", ["", "logit_"])
def test_class_columns_are_found_even_for_a_class_that_is_never_the_label(home, prefix):
    logits = np.random.default_rng(0).normal(size=(8, 3))
    classes = ["zebra", "ant", "moth"]
    scores = {prefix + name: logits[:, at] for at, name in enumerate(classes)}
    upload(home, {"": range(8), "label": np.take(classes, LABELS), **scores, "weight": SCORES})
    expected = log_loss(LABELS, special.softmax(logits, axis=1), labels=range(3))
    expect_cost(home, "logit_*" if prefix else "Your model", expected)
    expect(section(home, "Models")).to_contain_text("never a label: moth.")


def test_the_form_shows_a_column_that_the_api_uses_unasked(home):
    weights = range(1, 9)
    upload(home, {"label": LABELS, "p": SCORES, "Weights": weights})
    expect_cost(home, "p", log_loss(LABELS, SCORES, sample_weight=weights))
    expect(home.get_by_label("Weights", exact=True).locator(":checked")).to_have_text("Weights")


def test_tokens_give_the_perplexity_of_the_corpus(home):
    upload(home, {"doc": LABELS, "n_bytes": [3] * 8, "logprob": np.log(SCORES)})
    expect(row(home, "Models", "logprob")).to_contain_text(f"{1 / stats.gmean(SCORES):.4f}")
    expect(row(home, "Models", "logprob")).to_contain_text(f"{-np.log2(SCORES).mean() / 3:.4f}")
    expect(row(home, "Groups", "1")).to_contain_text(f"{1 / stats.gmean(SCORES[::3]):.4f}")


def test_a_dropped_parquet_file_is_read(home):
    content = io.BytesIO()
    pq.write_table(pa.table({"label": np.array(LABELS, bool), "p": SCORES}), content)
    transfer = home.evaluate_handle(
        """(bytes) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "scores.parquet"));
            return transfer;
        }""",
        list(content.getvalue()),
    )
    home.dispatch_event("body", "drop", {"dataTransfer": transfer})
    expect_cost(home, "p", log_loss(LABELS, SCORES))


def test_infinite_and_undefined_figures_are_put_in_words(home):
    upload(home, {"label": [1, 1], "a": [0.5, 0.8], "same": [0.5, 0.8], "sure": [0, 0.9]})
    home.get_by_label("Epsilon").fill("0")
    home.keyboard.press("Enter")
    expect(row(home, "Models", "sure").get_by_role("cell").first).to_have_text("∞")
    expect(section(home, "Comparisons")).to_contain_text("same has the same losses as a")
    expect(section(home, "Comparisons")).to_contain_text("sure is worse than a")
    expect(home.locator("#report")).not_to_contain_text(re.compile("NaN|undefined|Infinity|AUC"))


def test_omitted_groups_are_counted(home):
    upload(home, {"label": LABELS * 126, "p": SCORES * 126, "group": range(1_008)})
    expect(section(home, "Groups")).to_contain_text("leaves out 8 groups")


def test_text_from_the_file_stays_text(home):
    marked_up = "<b>x</b> &amp; %{y}"
    names = [marked_up, "__proto__", "1", "Infinity"]
    models = dict.fromkeys(names, SCORES)
    upload(home, {"label": LABELS, **models, "group": names * 2, "id": ["<i>7</i>"] * 8})
    expect(section(home, "Models").get_by_role("rowheader")).to_have_text([*names, "Baseline"])
    for at, name in enumerate(names):
        expected = log_loss(LABELS[at::4], SCORES[at::4], labels=[0, 1])
        expect(row(home, "Groups", name)).to_contain_text(f"{expected:.4f}")
    expect(section(home, "Worst records")).to_contain_text("<i>7</i>")
    diagram = home.locator(".reliability.js-plotly-plot")
    diagram.evaluate("(plot) => Plotly.Fx.hover(plot, [{ curveNumber: 1, pointNumber: 0 }])")
    expect(diagram.locator(".hovertext")).to_contain_text(marked_up)


def test_a_refusal_names_its_cause(home):
    upload(home, {"label": [1, 0, 1], "p": [0.5, 0.2, 2.5]})
    expect(home.locator("#problem")).to_contain_text("2.5 is outside [0, 1]")
    home.get_by_label("Scores of p").select_option("logits")
    expect_cost(home, "p", log_loss([1, 0, 1], special.expit([0.5, 0.2, 2.5])))
    expect(home.locator("#problem")).to_be_empty()


def test_a_slow_answer_gives_way_to_a_later_one(home):
    home.route("**/v1/evaluations/*unit=nats", lambda _: None)
    with home.expect_request("**/v1/evaluations/*") as slow:
        upload(home, {"label": LABELS, "p": SCORES})
    with home.expect_event("requestfailed") as abandoned:
        home.get_by_label("Unit").select_option("bits")
    assert abandoned.value.url == slow.value.url
    expect_cost(home, "p", log_loss(LABELS, SCORES) / np.log(2))
    expect(home.locator("#problem")).to_be_empty()


def test_the_key_is_asked_for_and_the_command_runs_without_showing_it(page, tmp_path):
    file, model = "it's a $HOME; file.csv", "p 'new' & [$HOME] #1"
    content = as_csv({"label": LABELS, model: SCORES})
    (tmp_path / file).write_bytes(content)
    with Server(api_key="open-sesame") as server:
        page.goto(server.url)
        upload(page, content, file)
        for key, prompt in (("wrong", "needs its API key"), ("open-sesame", "not accepted")):
            expect(page.locator("#key-form")).to_contain_text(prompt)
            expect(page.get_by_label("API key")).to_be_focused()
            page.keyboard.type(f"{key}\n")
        expect_cost(page, model, log_loss(LABELS, SCORES))
        assert "open-sesame" not in page.content()
        environment = {"PATH": os.environ["PATH"], "LOSSD_API_KEY": "open-sesame"}
        output = run("sh", "-c", page.inner_text("#curl"), cwd=tmp_path, env=environment)
    assert json.loads(output)["models"][model]["cost"] == pytest.approx(log_loss(LABELS, SCORES))


def test_it_works_by_keyboard_on_a_narrow_screen(home):
    def tab_to(control):
        for _ in range(20):
            home.keyboard.press("Tab")
            if control.evaluate("(node) => node === document.activeElement"):
                return
        pytest.fail("Tab does not reach the control")

    home.set_viewport_size({"width": 320, "height": 640})
    tab_to(home.get_by_role("button", name="Try an example"))
    home.keyboard.press("Enter")
    expect(home.locator(".js-plotly-plot")).to_have_count(4)
    assert home.evaluate("document.documentElement.scrollWidth") == 320
    tab_to(box := home.get_by_role("checkbox", name="p_forest"))
    home.keyboard.press("Space")
    expect(home.locator(".js-plotly-plot")).to_have_count(3)
    expect(box).to_be_focused()


def test_the_plots_follow_the_colour_scheme(home):
    upload(home, {"label": LABELS, "p": SCORES})
    for scheme in ("light", "dark"):
        home.emulate_media(color_scheme=scheme)
        colour = home.locator("#file-facts").evaluate("(node) => getComputedStyle(node).color")
        expect(home.locator(".xtick text").first).to_have_css("fill", colour)
