"""How the tests work the report page, and the small tables that they give it."""

import csv
import io
import re
from pathlib import Path

import numpy as np
from playwright.sync_api import expect
from scipy import special

LABELS = [1, 0, 0, 1, 0, 0, 1, 0]
SCORES = [0.9, 0.2, 0.4, 0.6, 0.1, 0.7, 0.3, 0.25]
# What JavaScript writes for a value that the page has failed to put in words.
RAW_VALUE = re.compile("NaN|undefined|Infinity|null|false")


def study(count=400, seed=0):
    """Labels, their true log odds, and the generator that drew them."""
    random = np.random.default_rng(seed)
    log_odds = 2 * random.normal(size=count)
    return (random.random(count) < special.expit(log_odds)).astype(int), log_odds, random


def as_csv(columns, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return text.getvalue().encode()


def upload(page, columns, name="predictions.csv"):
    content = columns if isinstance(columns, bytes) else as_csv(columns)
    page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": content})


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return Path(download.value.path()).read_bytes()


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def control(page, name):
    return page.locator("#choices, #reading").get_by_label(name, exact=True)


def section(page, name):
    return page.get_by_role("region", name=name, exact=True)


def table(page, name):
    return page.get_by_role("table", name=name, exact=True)


def row(page, table_name, name):
    heading = page.get_by_role("rowheader", name=name, exact=True)
    return table(page, table_name).get_by_role("row").filter(has=heading)


def headline(page):
    return section(page, "Summary").get_by_role("heading")


def expect_cost(page, model, cost):
    expect(row(page, "Models", model).get_by_role("cell").first).to_have_text(f"{cost:.4f}")


def expect_columns(page, role, names):
    expect(page.locator(f"dt:text-is('{role}') + dd")).to_have_text(names)
