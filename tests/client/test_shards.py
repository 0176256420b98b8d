"""What is past a service's limits goes in shards, and gives the same report."""

import asyncio

import numpy as np
import pytest

import lossd
from tests.library.samples import COLUMNS, assert_same, parts, predictions, refused
from tests.support import Server

FRAME = predictions(3_000)
RNG = np.random.default_rng(0)


@pytest.fixture(scope="module", params=[{"max_body_bytes": 20_000}, {"max_numbers": 2_500}])
def small(request):
    with Server(api_key="key", **request.param) as server:
        yield server


@pytest.fixture
def remote(small):
    with lossd.Client(small.url, api_key="key\n", trust_env=False) as client:
        yield client


def test_a_frame_a_file_and_an_iterator(remote, tmp_path):
    FRAME.to_parquet(tmp_path / "a.parquet")
    expected = lossd.evaluations.binary(FRAME, **COLUMNS)
    for table in (FRAME, tmp_path, iter(parts(FRAME, 1_700))):
        assert_same(remote.evaluations.binary(table, **COLUMNS), expected, 1e-9)


def test_the_async_client(small):
    async def main():
        async with lossd.AsyncClient(small.url, api_key="key", trust_env=False) as client:
            calls = (client.evaluations.binary(x, **COLUMNS) for x in (FRAME, parts(FRAME, 900)))
            return await asyncio.gather(*calls)

    assert_same(asyncio.run(main()), [lossd.evaluations.binary(FRAME, **COLUMNS)] * 2, 1e-9)


def test_documents_of_unequal_length(remote):
    documents = [[None, *-RNG.random(length)] for length in RNG.integers(1, 200, 60)]
    expected = lossd.evaluations.tokens(log_probabilities=documents)
    assert_same(remote.evaluations.tokens(log_probabilities=documents), expected, 1e-9)


def test_logits_are_cut_between_documents_but_never_across_a_shift(remote):
    request = {"logits": RNG.normal(size=(20, 25, 20)), "labels": RNG.integers(0, 20, (20, 25))}
    expected = lossd.evaluations.tokens(**request, shift=True)
    assert_same(remote.evaluations.tokens(**request, shift=True), expected, 1e-9)
    flat = {name: np.concatenate(rows) for name, rows in request.items()}
    assert "`shift`" in str(refused(remote.evaluations.tokens, **flat, shift=True))


def test_saved_answers_are_cut_between_answers(remote):
    class FromSdk:
        def __init__(self, logprob):
            content = [{"token": "a", "logprob": logprob, "bytes": [97], "top_logprobs": []}] * 5
            self.model_dump = lambda **_: {"choices": [{"logprobs": {"content": content}}]}

    models = {name: [FromSdk(-x) for x in RNG.random(90).tolist()] for name in "ab"}
    expected = lossd.evaluations.completions(models=models)
    assert expected["count"] == 450
    assert_same(remote.evaluations.completions(models=models), expected, 1e-9)


def test_a_list_of_options_is_not_cut(remote):
    request = {"labels": FRAME.y, "predictions": FRAME[["old", "new"]], "quantile": [0.1, 0.9]}
    expected = lossd.evaluations.regression(**request, loss="pinball")
    assert_same(remote.evaluations.regression(**request, loss="pinball"), expected, 1e-9)


@pytest.mark.parametrize("cell", ["7", "n/a", "50%"])
def test_a_fault_in_a_later_shard_has_its_true_row(remote, tmp_path, cell):
    frame = FRAME.assign(new=FRAME.new.astype(str).mask(FRAME.index == 2_900, cell))
    frame.to_csv(tmp_path / "a.csv")
    error = refused(remote.evaluations.binary, tmp_path, **COLUMNS)
    assert error.errors == refused(lossd.evaluations.binary, tmp_path, **COLUMNS).errors
    assert error.errors[0]["pointer"] == "/models/new/probabilities/2900"


def test_what_cannot_be_split_is_refused(remote):
    wide = {"labels": [0, 1], "logits": np.zeros((2, 5_000))}
    assert "limit" in str(refused(remote.evaluations.categorical, **wide))
    assert "limit" in str(refused(remote.losses.huber, labels=FRAME.y, predictions=FRAME.old))
    uneven = {"labels": FRAME.y, "probabilities": FRAME.old[:-1]}
    assert "limit" in str(refused(remote.evaluations.binary, **uneven))


def test_the_key_is_needed(small):
    with lossd.Client(small.url, api_key="wrong", trust_env=False) as client:
        assert "key" in str(refused(client.losses.huber, labels=[1], predictions=[1]))
