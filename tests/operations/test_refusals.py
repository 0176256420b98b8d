"""A request that breaks one rule is refused at that field, and answered once it is mended."""

import base64
import math
import zlib

import numpy as np
import pytest

import lossd
from lossd import estimates, evaluations, information, losses
from lossd.reports import states
from tests.reports.data import leaves

LN2 = math.log(2)
EVEN = [[0.0, 0.0], [0.0, 0.0]]
DOCUMENTS = [[-LN2, -LN2], [-LN2]]


def check(function, fields, figure, expected, changes, pointer, cause):
    assert leaves(function(**fields))[figure] == pytest.approx(expected)
    with pytest.raises(lossd.Error, match=cause) as refusal:
        function(**fields | changes)
    assert refusal.value.errors[0]["pointer"] == pointer


def faults(*rows):
    return pytest.mark.parametrize(("changes", "pointer", "cause"), rows)


@faults(
    ({"labels": [[1, 0], [0, 1]], "ignore_index": 0}, "/ignore_index", "use a weight of 0"),
    ({"labels": [[0]], "logits": [[[0, 0]]], "shift": True}, "/shift", "two or more positions"),
    ({"logits": np.zeros((2, 1, 1, 1, 2))}, "/logits", "nests more than 4 deep"),
    ({"labels": [0, 1, 1]}, "/labels", "send a class for each record"),
    ({"classes": "ab"}, "/classes", "should be a list of class names"),
)
def test_categorical_loss(changes, pointer, cause):
    fields = {"labels": [0, 1], "logits": EVEN}
    check(losses.categorical_cross_entropy, fields, "/cost", LN2, changes, pointer, cause)


@faults(({"logits": EVEN}, "/logits", "two scores a record"))
def test_binary_loss(changes, pointer, cause):
    fields = {"labels": [0, 1], "logits": [0, 0]}
    check(losses.binary_cross_entropy, fields, "/cost", LN2, changes, pointer, cause)


@faults(({"quantile": [[0.25, 0.75]]}, "/quantile", "a flat list"))
def test_pinball(changes, pointer, cause):
    fields = {"labels": [1, 1], "predictions": EVEN, "quantile": [0.25, 0.75]}
    check(losses.pinball, fields, "/cost", 0.5, changes, pointer, cause)


@faults(
    ({"q": [[0.5, 0.5]] * 2}, "/q", r"has shape \[2, 2\], but `p` has \[2\]"),
    ({"pseudocount": 1}, "/pseudocount", "added to counts"),
    ({"classes": ["a", "b", "c"]}, "/classes", "lists 3 classes, but the rows have 2"),
)
def test_divergence(changes, pointer, cause):
    fields = {"p": [1, 0], "q": [0.5, 0.5], "classes": ["a", "b"]}
    check(information.kl_divergence, fields, "/mean", LN2, changes, pointer, cause)


@pytest.mark.parametrize(
    ("function", "fields", "figure", "expected"),
    [
        (estimates.bernoulli, {"successes": 1, "trials": 4, "candidates": [0.5] * 4}, "/mle", 0.25),
        (estimates.categorical, {"counts": [1, 1, 1, 5]}, "/mle", [1 / 8] * 3 + [5 / 8]),
        (estimates.categorical, {"observations": [0, 1, 1, 1]}, "/mle", [0.25, 0.75]),
        (estimates.gaussian, {"observations": [1, 2, 3, 6]}, "/mle/mean", 3),
    ],
)
def test_an_estimate_takes_a_flat_list(function, fields, figure, expected):
    *_, name = fields
    square = {name: np.reshape(fields[name], (2, 2))}
    check(function, fields, figure, expected, square, f"/{name}", "send a flat list")


def test_a_class_too_large_for_a_json_reader_is_text():
    assert list(estimates.categorical(observations=[2**53, 2**54])["classes"]) == [
        2**53,
        str(2**54),
    ]


def models(form="logits", **scores):
    return {"models": {name: {form: each} for name, each in scores.items()}}


@faults(({"classes": ["a", "b", "c"]}, "/classes", "lists 3 classes, but the rows have 2"))
def test_report_on_several_labels(changes, pointer, cause):
    fields = {"labels": [[0, 1], [1, 0]], "classes": ["a", "b"], **models(m=EVEN)}
    check(evaluations.binary, fields, "/models/m/cost", LN2, changes, pointer, cause)


@faults(
    (models(m=[[0], [0]]), "/models/m/logits", "one class in each row"),
    (models(m=EVEN, n=[[0, 0, 0]] * 2), "/models/n/logits", r"the first model has \[2, 2\]"),
)
def test_categorical_report(changes, pointer, cause):
    fields = {"labels": [0, 0], **models(m=EVEN, n=EVEN)}
    check(evaluations.categorical, fields, "/models/m/cost", LN2, changes, pointer, cause)


@faults(
    ({"models": {"m": {"predictions": [0, 0], "std": [1, 1, 1]}}}, "/models/m/std", "shape"),
)
def test_regression_report(changes, pointer, cause):
    model = {"predictions": [0, 0], "std": [1, 1]}
    fields = {"labels": [0, 0], "loss": "gaussian-nll", "models": {"m": model}}
    expected = math.log(2 * math.pi) / 2
    check(evaluations.regression, fields, "/models/m/cost", expected, changes, pointer, cause)


@faults(
    ({"weights": [[1, 1], [1], [1]]}, "/weights", "has 3 documents, but the scores have 2"),
    ({"labels": [["a", "b"], ["c"]]}, "/labels/0/0", "'a' is text"),
    ({"labels": [[1, True], [1]]}, "/labels/0/1", "true is not a number"),
    ({"kl": [[0, 0], [0]]}, "/kl", "each model's name to its array"),
    ({"bytes": [[0, 0], [0]]}, "/bytes", "no length to divide by"),
)
def test_token_report(changes, pointer, cause):
    fields = {"bytes": [[1, 1], [1]], **models("log_probabilities", m=DOCUMENTS)}
    check(evaluations.tokens, fields, "/models/m/bits_per_byte", 1, changes, pointer, cause)


@faults(
    ({"models": [1]}, "/models", "map each model's name to its fields"),
    ({"models": {1: {"logits": [0]}, "1": {"logits": [0]}}}, "/models/1", "more than once"),
    ({"labels": {1}}, "/labels", "should be an array, not set"),
    ({"positive_label": math.nan}, "/positive_label", "should be a name, a finite number"),
    ({"groups": {"site": ["a"], "day": []}}, "/groups/day", "is empty"),
    ({"level": 1j}, "/level", "cannot be of the type complex"),
)
def test_keywords(changes, pointer, cause):
    fields = {"labels": [1], "logits": {"m": [0]}}
    check(evaluations.binary, fields, "/models/m/cost", LN2, changes, pointer, cause)


@pytest.mark.parametrize(
    ("field", "most", "beyond"),
    [
        ("worst", 1_000, 1_001),
        ("max_groups", 10_000, 10_001),
        ("bins", 1_000, 1_001),
        ("margin", 0, -1e-9),
        ("level", 1e-9, 0),
        ("level", 1 - 1e-9, 1),
        ("models", *({f"m{at}": {"logits": [0]} for at in range(size)} for size in (32, 33))),
    ],
)
def test_the_bounds_of_a_report_s_options(field, most, beyond):
    fields = {"labels": [1], **models(m0=[0]), field: most}
    check(evaluations.binary, fields, "/models/m0/cost", LN2, {field: beyond}, f"/{field}", None)


@faults(({"logits": [[1, 0]] * 3 + [[-math.inf] * 2]}, "/logits/3", "-Infinity for every class"))
def test_temperature(changes, pointer, cause):
    # Right three times in four, so the best odds are 3 to 1.
    fields = {"labels": [0, 0, 0, 1], "logits": [[1, 0]] * 4}
    check(estimates.calibration, fields, "/temperature", 1 / math.log(3), changes, pointer, cause)


def test_a_state_of_an_unknown_kind_is_not_called_damaged(monkeypatch):
    state = evaluations.binary(labels=[1], logits=[0], partial=True)["state"]
    assert evaluations.merge(states=[state])["count"] == 1
    monkeypatch.delitem(states.KINDS, "binary")
    with pytest.raises(lossd.Error, match=r"/states/0: .* only a newer lossd"):
        evaluations.merge(states=[state])


def test_a_state_s_array_of_another_type_is_damaged_even_with_a_right_checksum():
    state = evaluations.binary(labels=[1], logits=[0], partial=True)["state"]
    head, _, text = state.split(".")

    def merged(stored_type):
        payload = base64.urlsafe_b64decode(text).replace(b'"<f8"', stored_type, 1)
        encoded = base64.urlsafe_b64encode(payload).decode()
        return evaluations.merge(states=[f"{head}.{zlib.crc32(payload):08x}.{encoded}"])

    assert merged(b'"<f8"')["models"]["logits"]["cost"] == pytest.approx(LN2)
    with pytest.raises(lossd.Error, match="/states/0: is damaged"):
        merged(b'">f8"')
