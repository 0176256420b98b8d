import json

import pytest
from playwright.sync_api import expect

from tests.service.process.traffic import PATH
from tests.support import Server

expect.set_options(timeout=30_000)


def open_example(page, url):
    page.goto(f"{url}/docs")
    operation = page.locator(".opblock", has=page.locator(f"[data-path='{PATH}']"))
    operation.locator(".opblock-summary-control").click()
    expect(operation.locator("textarea")).to_contain_text("labels")
    return operation


def execute(operation, status):
    operation.get_by_role("button", name="Execute").click()
    response = operation.locator(".live-responses-table .response")
    expect(response.locator(".response-col_status")).to_have_text(str(status))
    return json.loads(response.locator(".highlight-code pre").inner_text())


@pytest.mark.parametrize("prefix", ["", "/tools/lossd"])
def test_an_example_runs(page, prefix):
    with Server(root_path=prefix) as server:
        operation = open_example(page, server.url + prefix)
        example = json.loads(operation.locator("textarea").input_value())
        expected = server.client.post(PATH, json=example).json()
        assert execute(operation, 200) == expected
        expect(operation.locator(".request-url pre")).to_contain_text(f"{server.url}{prefix}/v1/")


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
