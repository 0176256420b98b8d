"""Install as a user would, with no pins, and serve from outside the checkout."""

import sys

import pytest

from tests.service.process.traffic import LARGE, PATH, assert_scored
from tests.support import ROOT, Server
from tests.system.tools import run


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("lossd-*.whl"))


def git_url(_folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_lossd_serves(source, tmp_path, monkeypatch):
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", venv)
    run(venv / "bin/pip", "install", "--no-compile", "--only-binary=:all:", source(tmp_path))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tests.support.LOSSD", str(venv / "bin/lossd"))
    assert run(venv / "bin/python", "-c", "import lossd; print(lossd.__file__)").startswith(
        str(venv)
    )
    with Server(workers=2) as server:
        assert_scored(server.client.post(PATH, content=LARGE))
        for page in ("/", "/docs", "/openapi.json"):
            assert server.client.get(page).status_code == 200, page
