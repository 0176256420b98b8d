"""A flat list of token scores is one document, however it travels, and only its first is null."""

import json

import pytest

import lossd
from lossd.client.shards import rows_of
from lossd.formats.bundle import unpack, write_bundle
from lossd.formats.source import Reading
from lossd.library.arrays import to_column
from lossd.operations.evaluations.tokens import EvaluateTokens
from lossd.operations.run import run


def test_a_later_batch_may_not_open_with_one(server):
    batch = {"log_probabilities": [None, -1.0, -3.0]}
    with lossd.Client(server.url, trust_env=False) as client:
        assert client.evaluations.tokens(iter([batch]))["count"] == 2
        with pytest.raises(lossd.Error, match=r"batch 2: .* row 1: null is not a number"):
            client.evaluations.tokens(iter([batch, batch]))


@pytest.mark.parametrize("as_files", [False, True])
def test_a_later_batch_that_is_shaped_like_a_request_may_not_either(tmp_path, as_files):
    def request(*scores):
        return {"models": {"model": {"log_probabilities": scores}}}

    batches = [request(None, -1.0), request(None, -3.0)]
    for number, batch in enumerate(batches):
        (tmp_path / f"{number}.json").write_text(json.dumps(batch))
    with pytest.raises(lossd.Error, match=r"(batch 2|1\.json): null is not a number"):
        lossd.evaluations.tokens(tmp_path if as_files else batches)


def test_a_later_shard_may_not_open_with_one():
    values = {"log_probabilities": to_column([None, -2.0, None, -4.0], Reading.NUMBERS)}

    def report(start):
        shard = unpack(b"".join(write_bundle(rows_of(values, start, start + 2))))
        return run(EvaluateTokens, {"models": {"model": shard}})

    assert report(0)["count"] == 1
    with pytest.raises(lossd.Error, match="log_probabilities/0"):
        report(2)
