"""Every request in the README and the docs runs, and gives the answer that is shown.

A `sh` block that calls `curl` on `localhost:8000` is run by bash, in a folder that the blocks of
its page share. A `json` block directly after it is its output: fields that are left out are not
compared, and numbers must agree to the digits shown. Without one, the output must not be a refusal.
"""

import json
import os
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ADDRESS = "localhost:8000"

_BLOCKS = re.compile(
    r"^```sh\n(?P<script>.*?)^```\n(?:\s*^```json\n(?P<shown>.*?)^```$)?", re.DOTALL | re.MULTILINE
)
_PROBLEM = re.compile(r'"type":\s*"about:blank"')


def requests_in(page):
    """Each request's line number, script, and shown answer or None."""
    text = page.read_text()
    return [
        (text.count("\n", 0, block.start()) + 1, block["script"], block["shown"])
        for block in _BLOCKS.finditer(text)
        if "curl" in block["script"] and f"{ADDRESS}/" in block["script"]
    ]


def run(script, port, folder):
    tools = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script.replace(ADDRESS, f"127.0.0.1:{port}")],
        cwd=folder,
        env={**os.environ, "PATH": tools, "no_proxy": "127.0.0.1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=120,
    )


def parse(text):
    return json.loads(text, parse_float=Decimal, parse_int=Decimal)


def differences(shown, actual, pointer=""):
    if isinstance(shown, dict) and isinstance(actual, dict):
        for name, value in shown.items():
            yield from differences(value, actual.get(name, "missing"), f"{pointer}/{name}")
    elif isinstance(shown, list) and isinstance(actual, list) and len(shown) == len(actual):
        for index, pair in enumerate(zip(shown, actual, strict=True)):
            yield from differences(*pair, f"{pointer}/{index}")
    elif not agrees(shown, actual):
        yield f"{pointer} is {actual}, but the page shows {shown}"


def agrees(shown, actual):
    if isinstance(shown, Decimal) and isinstance(actual, Decimal):
        return abs(shown - actual) <= Decimal("0.5").scaleb(shown.as_tuple().exponent)
    return type(shown) is type(actual) and shown == actual


@pytest.mark.parametrize("page", [*filter(requests_in, PAGES)], ids=lambda page: page.name)
def test_each_request_gives_the_answer_shown(server, tmp_path, page):
    for line, script, shown in requests_in(page):
        result = run(script, server.port, tmp_path)
        place = f"{page.name}, line {line}"
        assert result.returncode == 0, f"{place}: {result.stderr}"
        if shown is None:
            assert not _PROBLEM.search(result.stdout), f"{place}: {result.stdout}"
        else:
            assert not list(differences(parse(shown), parse(result.stdout))), place


def test_the_guide_shows_an_answer_to_every_request():
    answers = [shown for _, _, shown in requests_in(ROOT / "docs/likelihood.md")]
    assert answers
    assert all(answers)


@pytest.mark.parametrize(
    ("shown", "is_right"),
    [
        ('{"a": [0.667, 7.5e-5]}', True),
        ('{"b": {"c": "Infinity"}}', True),
        ('{"a": [0.666, 7.5e-5]}', False),
        ('{"a": [0.667, 7.6e-5]}', False),
        ('{"a": [0.667]}', False),
        ('{"b": {"c": 1}}', False),
        ('{"d": 1}', False),
    ],
)
def test_answers_are_compared_to_the_digits_shown(shown, is_right):
    actual = parse('{"a": [0.6666666, 0.00007501], "b": {"c": "Infinity"}}')
    assert (not list(differences(parse(shown), actual))) == is_right
