import json
import math

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.service.process.traffic import PATH
from tests.support import Server, assert_close


def open_example(page, url, path=PATH):
    page.goto(f"{url}/docs")
    operation = page.locator(".opblock", has=page.locator(f"[data-path='{path}']"))
    operation.locator(".opblock-summary-control").click()
    expect(operation.locator("textarea.body-param__text")).to_contain_text("[")
    return operation


def example_of(operation):
    return json.loads(operation.locator("textarea.body-param__text").input_value())


def execute(operation, status):
    operation.get_by_role("button", name="Execute").click()
    response = operation.locator(".live-responses-table .response")
    expect(response.locator(".response-col_status")).to_have_text(str(status))
    return json.loads(response.locator(".highlight-code pre").inner_text())


@pytest.mark.parametrize("prefix", ["", "/tools/lossd"])
def test_an_example_runs(page, prefix):
    with Server(root_path=prefix) as server:
        operation = open_example(page, server.url + prefix)
        example = example_of(operation)
        expected = server.client.post(PATH, json=example).json()
        assert execute(operation, 200) == expected
        expect(operation.locator(".request-url pre")).to_contain_text(f"{server.url}{prefix}/v1/")
        page.get_by_role("link", name="Evaluate a file").click()
        expect(page).to_have_url(f"{server.url}{prefix}/")


def test_an_example_runs_once_the_key_is_entered(page):
    with Server(api_key="open-sesame") as server:
        operation = open_example(page, server.url)
        assert "API key" in execute(operation, 401)["detail"]
        page.get_by_role("button", name="Authorize", exact=True).click()
        dialog = page.locator(".modal-ux")
        dialog.get_by_role("textbox").fill("open-sesame")
        dialog.locator("button.authorize").click()
        dialog.get_by_role("button", name="Close").click()
        assert execute(operation, 200)["cost"] > 0


def choose_body(operation, media_type):
    operation.get_by_label("Request content type").select_option(media_type)


def test_a_file_and_its_query_are_sent_only_while_their_type_is_chosen(page, server):
    operation = open_example(page, server.url)
    example = example_of(operation)
    labels = operation.locator("tr[data-param-name=labels]")
    expect(labels).to_be_hidden()

    choose_body(operation, "text/csv")
    table = {"name": "scores.csv", "mimeType": "text/csv", "buffer": b"y,logits\n1,0\n"}
    operation.locator("input[type=file]").set_input_files(table)
    labels.get_by_role("button", name="Add string item").click()
    labels.get_by_role("textbox").fill("y")
    expect(labels.get_by_role("textbox")).to_have_value("y")
    labels.get_by_role("textbox").blur()
    assert_close(execute(operation, 200)["cost"], math.log(2))

    choose_body(operation, "application/json")
    expect(labels).to_be_hidden()
    operation.get_by_role("button", name="Clear").click()
    assert execute(operation, 200) == server.client.post(PATH, json=example).json()


def test_a_binary_answer_downloads_whole(page, server):
    operation = open_example(page, server.url)
    example = example_of(operation)
    operation.get_by_label("Media Type").first.select_option("application/x-npz")
    operation.get_by_role("button", name="Execute").click()
    with page.expect_download() as download:
        operation.get_by_role("link", name="Download file").click()
    assert download.value.suggested_filename == "answer.npz"
    with np.load(download.value.path()) as arrays:
        assert arrays["losses"].tolist() == server.client.post(PATH, json=example).json()["losses"]


def test_a_file_whose_columns_need_no_naming_is_sent_with_no_query(page, server):
    operation = open_example(page, server.url, "/v1/information/entropy")
    choose_body(operation, "application/x-ndjson")
    table = {"name": "p.jsonl", "mimeType": "text/plain", "buffer": b'{"p": [0.5, 0.5]}'}
    operation.locator("input[type=file]").set_input_files(table)
    assert_close(execute(operation, 200)["mean"], math.log(2))
