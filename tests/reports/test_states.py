"""A stored state opens in every later release, and a wrong one is refused by name."""

import base64
import json
import zlib
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lossd
from lossd.reports.kinds import KINDS
from lossd.reports.states import read_state
from tests.reports.data import assert_same_report, binary, merge, predictions
from tests.support import Server, answer, call, post, refusal

DATA = predictions(40)
STORED = sorted(Path(__file__).with_name("states").glob("*.json"))


@pytest.fixture(scope="module")
def state():
    return binary(DATA, "groups", "clusters", partial=True)["state"]


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_stored_state_opens_and_merges_with_a_new_one(path):
    stored = json.loads(path.read_text())
    evaluate, request = getattr(lossd.evaluations, stored["kind"]), stored["request"]
    fresh = evaluate(**request, partial=True)
    assert_same_report(merge(stored), evaluate(**request))
    assert_same_report(merge(stored, fresh), merge(fresh, fresh))


def test_the_stored_state_of_a_shard_with_no_rows_opens(state):
    stored = {"state": "lossd-state-1.3c6a7cc4.WyJlbXB0eSIsbnVsbF0K"}
    assert_same_report(merge(stored, {"state": state}), binary(DATA, "groups", "clusters"))


def test_every_kind_has_a_stored_state():
    assert {json.loads(path.read_text())["kind"] for path in STORED} == KINDS.keys()


def test_states_merge_over_http(client, state):
    merged = call(client, "evaluations/merge", states=[state, state])
    whole = binary(DATA, "groups", "clusters", rows=np.tile(np.arange(40), 2))
    assert_same_report(merged, whole)
    assert call(client, "evaluations/merge", states=[state], partial=True).keys() == {
        "state",
        "count",
    }


def test_a_shard_with_nothing_to_score_is_a_state_but_not_a_report(state):
    empty = binary(DATA, "groups", "clusters", weights=np.zeros(40), partial=True)
    assert merge(empty, {"state": state})["count"] == 80
    with pytest.raises(lossd.Error, match=r"/states: .*nothing to average"):
        merge(empty, empty)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda state: state[:-40], "damaged or cut short"),
        (lambda state: state[:-41], "damaged or cut short"),
        (lambda state: state[:-30] + state[-30:].swapcase().replace("a", "b"), "damaged"),
        (lambda state: state.replace("state-1.", "state-2."), "version 2, .* newer lossd"),
        (lambda state: state[1:], "is not a state"),
    ],
)
def test_a_damaged_or_newer_state_is_refused(state, damage, cause):
    with pytest.raises(lossd.Error, match=f"/states/1: .*{cause}"):
        lossd.evaluations.merge(states=[state, damage(state)])


def test_a_state_of_an_unknown_kind_is_not_called_damaged(state, monkeypatch):
    monkeypatch.delitem(KINDS, "binary")
    with pytest.raises(lossd.Error, match=r"/states/0: .* only a newer lossd"):
        merge({"state": state})


def test_an_oversized_state_is_refused(state):
    with Server(max_body_bytes=len(state) + 100) as server:
        assert call(server.client, "evaluations/merge", states=[state])["count"] == 40
        refusal(post(server.client, "evaluations/merge", states=[state, state]), 413)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"level": 0.9}, "`level`.* 0.9, .* 0.95"),
        ({"reference": "new"}, "`reference`"),
        ({"bins": 5}, "`bins`"),
        ({"groups": DATA["groups"]}, "`groups`"),
        ({"ids": DATA["clusters"]}, "`clusters`"),
        ({"weights": DATA["weights"] * 1e200}, "scale"),
    ],
)
def test_states_of_different_options_are_refused(change, named):
    with pytest.raises(lossd.Error, match=f"/states/1: .*{named}"):
        merge(binary(DATA, partial=True), binary(DATA, partial=True, **change))


def test_states_of_different_kinds_models_or_classes_are_refused():
    def shard(name="m", form="logits", classes=("a", "b")):
        models = {name: {form: [[0.4, 0.6]]}}
        return lossd.evaluations.categorical(
            labels=["a"], classes=classes, models=models, partial=True
        )

    others = {
        "kind": binary(DATA, partial=True),
        "models": shard(name="n"),
        "scores": shard(form="probabilities"),
        "classes": shard(classes=("b", "a")),
    }
    for name, other in others.items():
        with pytest.raises(lossd.Error, match=f"differs in `{name}`"):
            merge(shard(), other)


def test_shards_of_one_class_each_cannot_hide_a_wrong_positive_label():
    parts = [
        lossd.evaluations.binary(labels=[name], logits=[1.0], positive_label="spma", partial=True)
        for name in ("ham", "spam")
    ]
    assert merge(parts[0], parts[0])["count"] == 2
    with pytest.raises(lossd.Error, match=r"'spam'.*'ham'.*positive_label"):
        merge(*parts)


def edited(state, edit):
    """A state whose structure was changed by someone who also mended the checksum."""
    head, _, text = state.split(".")
    line, _, arrays = base64.urlsafe_b64decode(text).partition(b"\n")
    structure = json.loads(line)
    arrays = edit(structure, bytearray(arrays))
    payload = json.dumps(structure).encode() + b"\n" + arrays
    return f"{head}.{zlib.crc32(payload):08x}.{base64.urlsafe_b64encode(payload).decode()}"


def test_an_array_of_another_type_is_damage_even_with_a_right_checksum(state):
    def stored_as(dtype):
        def edit(structure, arrays):
            structure[:] = json.loads(json.dumps(structure).replace("<f8", dtype, 1))
            return arrays

        return {"state": edited(state, edit)}

    assert merge(stored_as("<f8"))["count"] == 40
    with pytest.raises(lossd.Error, match="/states/0: is damaged"):
        merge(stored_as(">f8"))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("options/models", []),
        ("options/level", 0.0),
        ("options/level", 1.0),
        ("options/margin", -1.0),
        ("options/worst", -1),
        ("options/worst", 1_001),
        ("options/max_groups", 0),
        ("options/max_groups", 10_001),
        ("groups/dropped", -1),
        ("calibration/bins", 0),
        ("calibration/bins", 1_001),
        ("discrimination/models/old/positives/cells", 1_023),
        ("discrimination/models/old/positives/cells", 2**15 + 1),
    ],
)
def test_a_setting_out_of_its_bounds_is_refused_before_it_is_used(state, path, value):
    *parents, name = path.split("/")

    def edit(structure, arrays):
        reduce(getitem, parents, structure[1])[name] = value
        return arrays

    with pytest.raises(lossd.Error, match="is damaged"):
        read_state(edited(state, edit))


@settings(max_examples=150)
@given(data=st.data())
def test_an_edited_state_never_breaks_the_service(client, state, data):
    extremes = st.sampled_from([0, -1, 3, 10**12, 1e308, -1e308, 5e-324, float("inf")])

    def edit(node, arrays):
        if data.draw(st.booleans()):
            at = 8 * data.draw(st.integers(0, len(arrays) // 8 - 1))
            arrays[at : at + 8] = np.array(data.draw(extremes)).tobytes()
            return arrays
        while True:
            key = data.draw(
                st.sampled_from([*node] if isinstance(node, dict) else range(len(node)))
            )
            if not (
                isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 9))
            ):
                node[key] = data.draw(extremes | st.sampled_from([None, "x", [], {}]))
                return arrays
            node = node[key]

    response = post(client, "evaluations/merge", states=[edited(state, edit), state])
    if response.is_success:
        assert answer(response)["models"].keys() == {"old", "new"}
    else:
        assert refusal(response)["pointer"].startswith("/states")
