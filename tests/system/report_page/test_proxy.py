"""The page behind real nginx, on deploy/nginx.conf, under a path prefix."""

import io
import re

import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.metrics import log_loss, roc_auc_score

from tests.support import Server
from tests.system.proxy import nginx
from tests.system.report_page.driver import button, downloaded, expect_cost, headline, row, section

PREFIX = "/tools/lossd"


@pytest.mark.parametrize("upstream", ["http://lossd", "http://lossd/"], ids=["kept", "stripped"])
def test_the_example_agrees_with_scikit_learn_and_saves(page, tmp_path, upstream):
    with Server(root_path=PREFIX) as server, nginx([server], tmp_path, PREFIX, upstream) as url:
        page.goto(url)
        button(page, "Try an example").click()
        expect(section(page, "File")).to_contain_text("synthetic")
        example = downloaded(page, page.get_by_role("link", name="Download it"))
        frame = pd.read_csv(io.BytesIO(example))
        labels = frame["outcome"] == "churned"
        for model in ("p_linear", "p_boosted", "p_forest"):
            expect_cost(page, model, log_loss(labels, frame[model]))
            auc = roc_auc_score(labels, frame[model])
            expect(row(page, "Models", model)).to_contain_text(f"{auc:.4f}")
        expect_cost(page, "Baseline", log_loss(labels, [labels.mean()] * len(labels)))
        expect(headline(page)).to_have_text("p_boosted is the best model.")
        expect(section(page, "Models")).to_contain_text(re.compile("exact cost is ∞.*on epsilon"))
        expect(page.locator(".js-plotly-plot")).to_have_count(4)
        page.get_by_role("radio", name="curl").check()
        expect(page.locator("#code")).to_contain_text(f"{url}/v1/evaluations/binary?")
        assert b'"source":"synthetic-churn.csv"' in downloaded(page, button(page, "Save"))
