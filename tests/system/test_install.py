"""Install as a user would, with no pins, and use all three doors from outside the checkout."""

import json
import math
import sys

import pytest

from tests.service.process.traffic import LARGE, PATH, assert_scored
from tests.support import ROOT, Server
from tests.system.tools import run

PROGRAM = """
import sys, lossd
columns = {"labels": "y", "probabilities": "p"}
with lossd.Client(sys.argv[1], trust_env=False) as client:
    for door in (lossd, client):
        print(door.evaluations.binary("a.csv", **columns)["models"]["p"]["cost"])
"""
PLATFORMS = ["x86_64-manylinux_2_39", "x86_64-pc-windows-msvc", "aarch64-apple-darwin"]


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("lossd-*.whl"))


def git_url(_folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_lossd_answers(source, tmp_path, monkeypatch):
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", venv)
    run(venv / "bin/pip", "install", "--no-compile", "--prefer-binary", source(tmp_path))
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setattr("tests.support.LOSSD", str(venv / "bin/lossd"))
    imported = run(venv / "bin/python", "-c", "import lossd; print(lossd.__file__)")
    assert imported.startswith(str(venv))
    with Server(workers=2) as server:
        assert_scored(server.client.post(PATH, content=LARGE))
        for page in ("/", "/docs", "/openapi.json"):
            assert server.client.get(page).status_code == 200, page
        (tmp_path / "a.csv").write_text("y,p\n1,0.5\n0,0.75\n")
        costs = run(venv / "bin/python", "-c", PROGRAM, server.url).split()
    options = ["--labels", "y", "--probabilities", "p", "--json"]
    report = json.loads(run(venv / "bin/lossd", "evaluate", "binary", "a.csv", *options))
    costs = [*map(float, costs), report["models"]["p"]["cost"]]
    assert costs == pytest.approx([1.5 * math.log(2)] * 3)
    assert list(venv.glob("lib/*/site-packages/lossd/losses.pyi"))


@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_dependencies_have_wheels_for(platform, monkeypatch):
    """They are resolved here, and not run."""
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", "14.0")
    options = ["--python-platform", platform, "--python-version", "3.15", "--only-binary", ":all:"]
    pins = run(sys.executable, "-m", "uv", "pip", "compile", ROOT / "pyproject.toml", *options)
    assert "numpy==" in pins
    assert ("uvloop==" in pins) == ("windows" not in platform)
