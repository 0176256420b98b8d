import re
from importlib.metadata import distribution
from urllib.parse import urljoin

import pytest

from tests.support import Server, refusal

_REFERENCE = re.compile(r'(?:\b(?:src|href)=|\bfrom |\bimport\()"([^"]+)"')


@pytest.mark.parametrize("prefix", ["", "/tools/lossd"])
def test_all_that_the_page_names_is_relative_and_needs_no_key(prefix):
    with Server(root_path=prefix, api_key="open-sesame") as server:
        root = f"{server.url}{prefix}/"
        assert server.client.get(prefix, follow_redirects=True).url.path == f"{prefix}/"
        pending, seen = {root}, set()
        while pending:
            seen.add(url := pending.pop())
            assert url.startswith(root)
            response = server.client.get(url)
            assert response.status_code == 200, url
            if url.endswith(".js"):
                assert "javascript" in response.headers["content-type"]
            if not url.endswith(("plotly.min.js", "swagger-ui-bundle.js")):
                pending |= {urljoin(url, name) for name in _REFERENCE.findall(response.text)} - seen
    assert {f"{root}docs/docs.js", f"{root}web/plotly.min.js"} < seen


def test_the_policy_allows_no_other_origin(client):
    policy = client.get("/").headers["content-security-policy"]
    directives = {name: sources for name, *sources in map(str.split, policy.split(";"))}
    assert directives["default-src"] == ["'self'"]
    assert "script-src" not in directives
    sources = {source for listed in directives.values() for source in listed}
    assert sources <= {"'self'", "'none'", "'unsafe-inline'", "data:"}


def test_plotly_comes_from_the_installed_package(client):
    installed = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    assert client.get("/web/plotly.min.js").content == installed.read_bytes()


@pytest.mark.parametrize("path", ["/", "/web/main.js", "/web/plotly.min.js"])
def test_an_unchanged_file_is_not_sent_twice(client, path):
    headers = client.head(path).headers
    assert headers["cache-control"] == "no-cache"
    assert client.get(path, headers={"if-none-match": headers["etag"]}).status_code == 304


@pytest.mark.parametrize("path", ["missing.js", "styles", "", "%2e%2e/main.py", "%00"])
def test_nothing_else_is_served(client, path):
    assert "nothing at this path" in refusal(client.get(f"/web/{path}"), 404)["detail"]
