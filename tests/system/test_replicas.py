"""Real nginx, on deploy/nginx.conf with only its addresses changed, in front of two replicas."""

import math
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from lossd.service.settings import Settings
from tests.service.process.traffic import (
    LARGE,
    PATH,
    SMALL,
    assert_scored,
    batch,
    in_flight,
    metric,
)
from tests.support import Server, answer, assert_close, refusal, wait_until
from tests.system.proxy import nginx


@pytest.fixture
def replicas():
    with Server(drain_seconds=1) as first, Server() as second:
        yield first, second


@pytest.fixture
def proxy(replicas, tmp_path):
    with (
        nginx(replicas, tmp_path) as url,
        httpx.Client(base_url=url, timeout=60, trust_env=False) as client,
    ):
        yield client


# No proxy can send a request elsewhere once part of its answer has gone out. So the replica that is
# killed gives answers of one piece, and only the one that stops in good order gives long ones.
@pytest.mark.parametrize(
    ("stop", "large"),
    [("kill", batch(200_000, include=[])), ("terminate", LARGE)],
    ids=["kill", "terminate"],
)
def test_no_request_is_lost_when_a_replica_stops_under_load(replicas, proxy, stop, large):
    victim, survivor = replicas
    with ThreadPoolExecutor(6) as clients:
        posts = [clients.submit(proxy.post, PATH, content=body) for body in [SMALL, large] * 60]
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
