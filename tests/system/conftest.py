from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.system.tools import program

expect.set_options(timeout=30_000)

_OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


# Playwright holds this thread's event loop while it runs, so it must not outlast the module.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=program("chromium"), args=_OFFLINE_FLAGS
        )
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A new page. It fails the test if it asks for anything outside the first origin it opens."""
    origins = []

    def keep_to_one_origin(route):
        origins.append(urlsplit(route.request.url)[:2])
        if origins[-1] == origins[0]:
            route.continue_()
        else:
            route.abort()

    with browser.new_context() as context:
        context.route("**", keep_to_one_origin)
        yield context.new_page()
    assert len(set(origins)) <= 1, "the page called another origin"
