"""Every example in the README and the docs runs, and gives the answer that is shown.

A `sh` block that calls `curl` on `localhost:8000`, or `lossd evaluate`, is run by bash, in a folder
that the blocks of its page share. The `python` blocks of the README and docs/python.md run there
too, as one program. A block directly after an example is its output. In `json`, fields that are
left out are not compared, and numbers must agree to the digits shown. In `text`, the lines shown
must be printed in that order, and `...` stands for others. No output may be a refusal unless shown.
"""

import io
import json
import os
import re
import subprocess
import sys
from contextlib import redirect_stdout
from decimal import Decimal
from pathlib import Path

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ADDRESS = "localhost:8000"

PYTHON_PAGES = {"README.md", "python.md"}

_BLOCKS = re.compile(
    r"^```(?P<language>sh|python)\n(?P<script>.*?)^```\n"
    r"(?:\s*^```(?P<form>json|text)\n(?P<shown>.*?)^```$)?",
    re.DOTALL | re.MULTILINE,
)
_PROBLEM = re.compile(r'"type":\s*"about:blank"')


def examples_in(page):
    def is_run(script, language, **_):
        if language == "python":
            return page.name in PYTHON_PAGES
        return "lossd evaluate" in script or ("curl" in script and f"{ADDRESS}/" in script)

    return [block for block in _BLOCKS.finditer(page.read_text()) if is_run(**block.groupdict())]


def run_shell(script):
    tools = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        env={**os.environ, "PATH": tools},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=120,
    )
    assert result.returncode == 0, f"{script}\n{result.stderr}"
    return result.stdout


def run_python(script, names):
    with redirect_stdout(io.StringIO()) as output:
        exec(script, names)
    return output.getvalue()


def is_printed(shown, output):
    lines = (line.split() for line in output.splitlines())
    return all(line.split() in lines for line in shown.splitlines() if line.strip(" ."))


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


@pytest.mark.parametrize("page", [*filter(examples_in, PAGES)], ids=lambda page: page.name)
def test_each_example_gives_the_answer_shown(server, tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("COLUMNS", "100")
    names = {}
    for block in examples_in(page):
        script = block["script"].replace(ADDRESS, f"127.0.0.1:{server.port}")
        output = run_shell(script) if block["language"] == "sh" else run_python(script, names)
        if block["form"] == "json":
            assert not list(differences(parse(block["shown"]), parse(output))), script
        elif block["form"] == "text":
            assert is_printed(block["shown"], output), f"{script}\n{output}"
        else:
            assert not _PROBLEM.search(output), f"{script}\n{output}"


def test_text_is_compared_line_by_line():
    assert is_printed("a  1\n...\nc 3", "a 1\nb 2\nc 3")
    assert not is_printed("c 3\na 1", "a 1\nb 2\nc 3")
    assert not is_printed("a 2", "a 1\nb 2")


def test_the_guide_shows_an_answer_to_every_request():
    answers = [block["shown"] for block in examples_in(ROOT / "docs/likelihood.md")]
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
