"""A shard with no rows is a valid state, through every door."""

import pytest

import lossd
from lossd.evaluations import binary
from tests.library.samples import COLUMNS, assert_same, predictions, refused
from tests.support import answer

FRAME = predictions(50)


def assert_adds_nothing(empty):
    assert empty["count"] == 0
    full = binary(FRAME, **COLUMNS, partial=True)["state"]
    merged = lossd.evaluations.merge(states=[empty["state"], full, empty["state"]])
    assert_same(merged["models"], binary(FRAME, **COLUMNS)["models"], 1e-9)


@pytest.mark.parametrize(
    ("path", "body", "media_type"),
    [
        ("binary?labels=y&probabilities=p&groups=g&groups=y", "y,p,g\n", "text/csv"),
        ("categorical?labels=y&logits=z_*", "y,z_a,z_b\n", "text/csv"),
        ("categorical?labels=y&probabilities=p_*", "y,p_a,p_b\n", "text/csv"),
        ("categorical?labels=y&probabilities=p", "y,p\n", "text/csv"),
        ("binary?worst=1", '{"labels": [], "models": {"m": {"logits": [ ]}}}', "application/json"),
        ("tokens?worst=1", '{"models": {"m": {"log_probabilities": []}}}', "application/json"),
    ],
)
def test_over_http(client, path, body, media_type):
    def send(query):
        headers = {"content-type": media_type}
        return client.post(f"/v1/evaluations/{path}{query}", content=body, headers=headers)

    assert_adds_nothing(answer(send("&partial=true")))
    assert send("").status_code == 422


def test_in_process_and_through_the_client(server, tmp_path):
    FRAME[:0].to_parquet(tmp_path / "a.parquet")
    with lossd.Client(server.url, trust_env=False) as client:
        for score in (binary, client.evaluations.binary):
            for table in (FRAME[:0], tmp_path, iter([])):
                assert_adds_nothing(score(table, **COLUMNS, partial=True))
            assert_adds_nothing(score(labels=[], logits=[], partial=True))


@pytest.mark.parametrize(
    ("keywords", "pointer"),
    [
        ({"labels": [], "logits": [1.0]}, "/labels"),
        ({"logits": []}, "/labels"),
        ({"labels": [], "logits": [], "level": 2}, "/level"),
    ],
)
def test_another_fault_is_still_refused(keywords, pointer):
    errors = refused(binary, **keywords, partial=True).errors
    assert pointer in [error["pointer"] for error in errors]


def test_empty_states_merge_into_a_state_but_not_a_report():
    states = [binary(labels=[], logits=[], partial=True)["state"]] * 2
    assert_adds_nothing(lossd.evaluations.merge(states=states, partial=True))
    assert "nothing to average" in str(refused(lossd.evaluations.merge, states=states))
