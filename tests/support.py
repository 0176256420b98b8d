"""What the tests share: a real server, and checked calls to it."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import psutil

ROOT = Path(__file__).parent.parent
LOSSD = str(Path(sys.executable).with_name("lossd"))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    """Poll for a condition. The bound is there to end a hung test, not to time a good one."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Server:
    """`lossd serve` in a process of its own. Keyword arguments are `LOSSD_*` settings."""

    def __init__(self, *, wrapper=(), **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        settings = {"workers": 1, "drain_seconds": 0, "port": self.port, **settings}
        self._command = [*wrapper, LOSSD, "serve"]
        self._env = {name: value for name, value in os.environ.items() if "LOSSD_" not in name}
        self._env |= {f"LOSSD_{name.upper()}": str(value) for name, value in settings.items()}
        self._env["PYTHONWARNINGS"] = "error::RuntimeWarning"

    def __enter__(self):
        self._log = tempfile.NamedTemporaryFile()
        self.process = subprocess.Popen(self._command, env=self._env, stderr=self._log)
        self.client = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        wait_until(self._is_up)
        return self

    def __exit__(self, *_):
        self.client.close()
        self.process.terminate()
        self.process.wait(60)
        self._log.close()

    def _is_up(self):
        assert self.process.poll() is None, self.log()
        try:
            return self.client.get("/healthz").is_success
        except httpx.TransportError:
            return False

    def log(self):
        return Path(self._log.name).read_text()


def post(client, path, **fields):
    """Send fields as JSON, as Python's `json` writes it. NumPy arrays are welcome."""
    return client.post(f"/v1/{path}", content=json.dumps(fields, default=lambda x: x.tolist()))


def _refuse_constant(token):
    raise AssertionError(f"a bare {token} is not JSON")


def _restored(value):
    assert value is not None, "an answer holds null"
    if isinstance(value, dict):
        return {name: _restored(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_restored(item) for item in value]
    return float(value) if value in ("Infinity", "-Infinity") else value


def answer(response):
    """A 200's JSON, with infinities as floats. It must be strict JSON with no null."""
    assert response.status_code == 200, response.text
    return _restored(json.loads(response.text, parse_constant=_refuse_constant))


def call(client, path, **fields):
    return answer(post(client, path, **fields))


def refusal(response, status=422):
    """A well-formed problem document of this status; for a 422, its first error."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert len(response.content) < 4096
    problem = response.json()
    assert problem["status"] == status
    return problem["errors"][0] if status == 422 else problem


def assert_close(actual, expected, rtol=1e-13, atol=1e-300):
    np.testing.assert_allclose(actual, np.array(expected, float), rtol=rtol, atol=atol)
    assert np.shape(actual) == np.shape(expected)
