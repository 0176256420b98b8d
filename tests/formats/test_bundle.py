"""The service reads a client's bundle within its limits, and refuses one that is damaged."""

import numpy as np
import pytest

import lossd
from lossd.errors import TooLargeError
from lossd.formats.bundle import read_bundle, write_bundle
from lossd.formats.document import Selection
from lossd.formats.registry import BUNDLE
from lossd.library.call import Call
from lossd.library.families import FAMILIES
from lossd.limits import UNLIMITED, Limits
from lossd.operations.run import run
from tests.support import refusal

TOKENS = FAMILIES["evaluations"]["tokens"]
REQUEST = {"log_probabilities": [[None, -1, -2], [None, -6]], "groups": ["a", "é"]}
BODY = b"".join(write_bundle(Call.of(TOKENS, None, REQUEST).selection.options))


def answer(body, limits=UNLIMITED):
    return run(TOKENS, *read_bundle(body, Selection({}), TOKENS.json_fields(), limits))


def with_header(edit):
    end = 8 + int.from_bytes(BODY[:8], "little")
    header = edit(BODY[8:end].decode()).encode()
    header += b" " * (-len(header) % 8)
    return len(header).to_bytes(8, "little") + header + BODY[end:]


def test_a_whole_bundle_is_answered():
    assert answer(with_header(str))["models"]["log_probabilities"]["cost"] == 3


def test_a_bundle_that_is_cut_short_or_runs_on_is_refused():
    for body in (*(BODY[:end] for end in range(len(BODY))), BODY + bytes(8)):
        with pytest.raises(lossd.Error, match="not a whole bundle"):
            answer(body)


@pytest.mark.parametrize("byte", [0, 9, ord("9"), 0x80, 0xFF])
def test_a_wrong_byte_is_refused_or_harmless(byte):
    refusals = 0
    for at in range(len(BODY)):
        try:
            assert answer(BODY[:at] + bytes([byte]) + BODY[at + 1 :])["count"] > 0
        except lossd.Error:
            refusals += 1
    assert refusals > len(BODY) / 2


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("float64", "object"),
        lambda text: text.replace("[5]", "[-1]"),
        lambda text: text.replace("[5]", f"[{10**30}]"),
        lambda text: text.replace("groups", "grupos"),
        lambda text: text.replace("groups", r"\ud800"),
        lambda text: text.replace('{"log_probabilities":{', r'{"\ud800":1,"log_probabilities":{'),
        lambda text: "[" * 100_000,
    ],
)
def test_a_wrong_header_is_refused(client, edit):
    response = client.post(TOKENS.path, content=with_header(edit), headers={"content-type": BUNDLE})
    assert response.status_code in (400, 422)
    refusal(response, response.status_code)


@pytest.mark.parametrize("values", [{"weights": np.ones(101)}, {"level": [[]] * 101}])
def test_arrays_and_the_header_count_towards_the_limit(values):
    with pytest.raises(TooLargeError):
        answer(b"".join(write_bundle(values)), Limits(10**6, 100, 100))
