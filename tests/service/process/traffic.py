"""Traffic that an ordinary client does not make, and what an operator sees of it."""

import json
import os
import re
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import httpx
import numpy as np
import psutil
from prometheus_client.parser import text_string_to_metric_families

from lossd.service.http.admission import QUICK
from tests.support import assert_close, wait_until

PATH = "/v1/losses/binary-cross-entropy"


def batch(records, **options):
    """A body in which every record costs log 2."""
    return json.dumps({"labels": [1] * records, "logits": [0.0] * records, **options}).encode()


SMALL = batch(4)
LARGE = batch(200_000)
"""Too much for the event loop, but quick."""
LONG = LARGE.ljust(QUICK.body_bytes + 1)


def assert_scored(response):
    assert response.status_code == 200, response.text
    assert_close(response.json()["cost"], np.log(2))


def in_chunks(body, size=1 << 16):
    return (body[start : start + size] for start in range(0, len(body), size))


class Upload:
    """A POST whose last byte is held back until `finish`."""

    def __init__(self, connection, body, path=PATH):
        self.connection, self._body = connection, body
        connection.request("POST", path, body[:-1], {"Content-Length": len(body)})

    def finish(self):
        self.connection.send(self._body[-1:])
        return self

    def response(self):
        raw = self.connection.getresponse()
        return httpx.Response(raw.status, headers=raw.getheaders(), content=raw.read())


def hooked(folder, code):
    """A `wrapper` for a server that runs some code before it starts."""
    (folder / "sitecustomize.py").write_text(code)
    return "env", f"PYTHONPATH={folder}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"


def connect(server):
    return closing(HTTPConnection("127.0.0.1", server.port, timeout=60))


@contextmanager
def upload(server, body):
    """An unfinished upload that the server has accepted. Leaving hangs up."""
    before = in_flight(server)
    with connect(server) as connection:
        started = Upload(connection, body)
        wait_until(lambda: in_flight(server) > before)
        yield started


def samples(server):
    families = text_string_to_metric_families(server.client.get("/metrics").text)
    return [sample for family in families for sample in family.samples]


def metric(server, name, **labels):
    """The sum of the samples with this name and these labels."""
    return sum(
        sample.value
        for sample in samples(server)
        if sample.name == f"lossd_{name}" and labels.items() <= sample.labels.items()
    )


def in_flight(server):
    return metric(server, "requests_in_flight")


def log_entries(server):
    return [json.loads(line) for line in server.log().splitlines()]


def workers(server, count):
    """The workers' processes, once that many are serving."""

    def serving():
        started = (e["pid"] for e in log_entries(server) if "startup complete" in e["message"])
        pids = list(filter(psutil.pid_exists, started))
        return len(pids) == count and pids

    return [psutil.Process(pid) for pid in wait_until(serving)]


def kill(process):
    """Kill a worker, and wait for its supervisor to notice."""
    process.kill()
    wait_until(lambda: not psutil.pid_exists(process.pid))


def peak_bytes(server):
    """The sum of the most memory that each of a server's processes has had resident."""
    root = psutil.Process(server.process.pid)
    processes = [root, *root.children(recursive=True)]
    statuses = "".join(Path(f"/proc/{each.pid}/status").read_text() for each in processes)
    return 1024 * sum(map(int, re.findall(r"VmHWM:\s+(\d+) kB", statuses)))
