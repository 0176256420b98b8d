"""A bundle's layout must be one that the client could have written, even if its bytes add up."""

import json

import numpy as np
import pytest

import lossd
from lossd.formats.bundle import read_bundle, unpack, write_bundle
from lossd.formats.document import Selection
from lossd.library.families import FAMILIES
from lossd.limits import UNLIMITED
from lossd.operations.run import run


def bundle(layout, placeholder=None):
    """Each array in the layout is replaced by its own layout, and its bytes follow."""
    chunks = []

    def described(array):
        chunks.append(array.tobytes() + bytes(-array.nbytes % 8))
        return ["array", array.dtype.name, array.shape]

    header = json.dumps([{"a": placeholder}, [[["a"], layout]]], default=described).encode()
    header += b" " * (-len(header) % 8)
    return len(header).to_bytes(8, "little") + header + b"".join(chunks)


PAIR = np.array([1.0, 2.0])


def ragged(values=PAIR, lengths=(2, 0)):
    return ["ragged", values, np.array(lengths), None]


def flawed(values=PAIR, is_flawed=(1, 0), is_missing=(1, 0)):
    return ["flawed", values, np.array(is_flawed, bool), np.array(is_missing, bool), None]


def names(first_text=0):
    codes, text = np.zeros(2, np.uint8), np.frombuffer(b"x", np.uint8)
    return ["names", codes, np.array([0, 1]), text, False, first_text]


@pytest.mark.parametrize("layout", [PAIR, ragged(), flawed(), flawed(ragged()), names(1)])
def test_a_sound_layout_is_read(layout):
    assert unpack(bundle(layout))["a"].size == 2


UNSOUND = {
    "in place of a value": bundle(PAIR, placeholder=1),
    "too many axes": bundle(np.ones([1] * 9)),
    "a negative length": bundle(ragged(lengths=[2, -1, 1])),
    "lengths in rows": bundle(ragged(lengths=[[1, 1]])),
    "lengths of another kind": bundle(["ragged", PAIR, ["names", "int64", [1]], None])
    + np.int64(2).tobytes(),
    "flaws inside rows": bundle(ragged(flawed())),
    "flaws inside flaws": bundle(flawed(flawed())),
    "no flaw": bundle(flawed(is_flawed=[0, 0], is_missing=[0, 0])),
    "a gap that is no flaw": bundle(flawed(is_missing=[0, 1])),
    "text past the end": bundle(names(2)),
}


@pytest.mark.parametrize("body", UNSOUND.values(), ids=UNSOUND)
def test_an_unsound_layout_is_refused(body):
    with pytest.raises(lossd.Error, match="not a whole bundle"):
        unpack(body)


def test_a_bundle_takes_no_query():
    body, fields = b"".join(write_bundle({"unit": "bits"})), FAMILIES["information"]["entropy"]
    assert read_bundle(body, Selection({}), fields.json_fields(), UNLIMITED).values == {
        "unit": "bits"
    }
    with pytest.raises(lossd.Error, match="takes no query"):
        read_bundle(body, Selection({"unit": "nats"}), fields.json_fields(), UNLIMITED)


def test_numpy_s_scalars_travel_as_python_s():
    sent = {"a": [np.longdouble(0.5), np.float32(2), np.int8(3), np.True_]}
    assert unpack(b"".join(write_bundle(sent))) == {"a": [0.5, 2, 3, True]}


def test_a_value_that_has_no_layout_is_not_sent_as_null():
    with pytest.raises(lossd.Error, match="type complex, which cannot be sent") as refusal:
        write_bundle({"a": [1, 1j]})
    assert refusal.value.path == ("a", 1)


@pytest.mark.parametrize(("field", "cause"), [("weights", "number"), ("labels", "token id")])
def test_names_are_no_numbers(field, cause):
    def count(layout):
        values = {"models": {"m": {"log_probabilities": -PAIR}}, field: unpack(bundle(layout))["a"]}
        return run(FAMILIES["evaluations"]["tokens"], values)["count"]

    assert count(PAIR) == 2
    with pytest.raises(lossd.Error, match=f"/{field}/0: 'x' is not a {cause}"):
        count(names())
