"""Real nginx, on deploy/nginx.conf with only its addresses changed, in front of two replicas."""

import math
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from lossd.service.settings import Settings
from tests.service.process.traffic import LARGE, PATH, SMALL, assert_scored, in_flight, metric
from tests.support import ROOT, Server, answer, assert_close, free_port, refusal, wait_until
from tests.system.tools import answers, program

MAIN_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr info;
events {}
http {
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    access_log /dev/stderr;
    include lossd.conf;
}
"""


@pytest.fixture
def replicas():
    with Server(drain_seconds=1) as first, Server() as second:
        yield first, second


@pytest.fixture
def proxy(replicas, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    config = (ROOT / "deploy/nginx.conf").read_text()
    (line,) = (line for line in config.splitlines() if "replica:8000" in line)
    servers = (line.replace("replica:8000", f"127.0.0.1:{each.port}") for each in replicas)
    config = config.replace(line, "\n".join(servers)).replace("listen 8080", f"listen {address}")
    assert address in config
    (tmp_path / "lossd.conf").write_text(config)
    (tmp_path / "nginx.conf").write_text(MAIN_CONFIG)
    command = [program("nginx"), "-p", tmp_path, "-c", "nginx.conf"]
    with (tmp_path / "log").open("a") as log, subprocess.Popen(command, stderr=log) as nginx:
        try:
            wait_until(lambda: answers(f"http://{address}/healthz"))
            with httpx.Client(base_url=f"http://{address}", timeout=60, trust_env=False) as client:
                yield client
        finally:
            nginx.terminate()


@pytest.mark.parametrize("stop", ["kill", "terminate"])
def test_no_request_is_lost_when_a_replica_stops_under_load(replicas, proxy, stop):
    victim, survivor = replicas
    with ThreadPoolExecutor(6) as clients:
        posts = [clients.submit(proxy.post, PATH, content=body) for body in [SMALL, LARGE] * 60]
        wait_until(lambda: metric(victim, "requests_total") >= 10 and in_flight(victim))
        getattr(victim.process, stop)()
        served_before = metric(survivor, "requests_total")
    for post in posts:
        assert_scored(post.result())
    victim.process.wait(60)
    assert metric(survivor, "requests_total") > served_before


def test_the_proxy_passes_the_largest_body_and_refuses_a_larger_one(proxy):
    largest = SMALL.ljust(Settings().max_body_bytes)
    assert_scored(proxy.post(PATH, content=largest))
    assert "proxy" in refusal(proxy.post(PATH, content=largest + b" "), 413)["detail"]


def test_the_proxy_passes_a_long_list_of_columns(proxy):
    names = [f"logit_of_class_{at}" for at in range(2_000)]
    table = f"labels,{','.join(names)}\n0{',0' * len(names)}\n"
    query = {"logits": names}
    response = proxy.post(
        "/v1/losses/categorical-cross-entropy",
        params=query,
        content=table,
        headers={"content-type": "text/csv"},
    )
    assert_close(answer(response)["cost"], math.log(len(names)))


def test_the_proxy_logs_no_query_even_when_a_request_fails(replicas, proxy, tmp_path):
    query = {"positive_label": "confidential"}
    proxy.post(PATH, params=query, content=LARGE)
    for replica in replicas:
        replica.process.kill()
        replica.process.wait(60)
    assert proxy.post(PATH, params=query, content=SMALL).status_code == 502
    assert "confidential" not in (tmp_path / "log").read_text()
