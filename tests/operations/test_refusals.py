"""A request that breaks one rule is refused at that field, and answered once it is mended."""

import math

import numpy as np
import pytest

import lossd
from lossd import estimates, evaluations, information, losses
from lossd.errors import InvalidError
from lossd.library.families import FAMILIES
from lossd.operations.refusals import located
from lossd.operations.run import run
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
    ({"classes": ["a", None]}, "/classes/1", "should be a name"),
    ({"class_weights": [1, 1, 1]}, "/class_weights", "a list of 2"),
    ({"labels": [[1.5, -0.5], [0, 1]]}, "/labels/0/0", "1.5"),
)
def test_categorical_loss(changes, pointer, cause):
    fields = {"labels": [0, 1], "logits": EVEN}
    check(losses.categorical_cross_entropy, fields, "/cost", LN2, changes, pointer, cause)


@faults(({"logits": EVEN}, "/logits", "two scores a record"))
def test_binary_loss(changes, pointer, cause):
    fields = {"labels": [0, 1], "logits": [0, 0]}
    check(losses.binary_cross_entropy, fields, "/cost", LN2, changes, pointer, cause)


@faults(
    ({"quantile": [[0.25, 0.75]]}, "/quantile", "a flat list"),
    ({"labels": [[1, 1], [1, 1]], "predictions": EVEN * 2}, "/predictions", "for 2 quantiles"),
)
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


def models(form="logits", **scores):
    return {"models": {name: {form: each} for name, each in scores.items()}}


@faults(({"classes": ["a", "b", "c"]}, "/classes", "lists 3 classes, but the rows have 2"))
def test_report_on_several_labels(changes, pointer, cause):
    fields = {"labels": [[0, 1], [1, 0]], "classes": ["a", "b"], **models(m=EVEN)}
    check(evaluations.binary, fields, "/models/m/cost", LN2, changes, pointer, cause)


@faults(
    (models("probabilities", m=[[0.5, 0.5], [0.9, 0.9]]), "/models/m/probabilities/1", "1.8"),
    (models(m=[[0], [0]]), "/models/m/logits", "one class in each row"),
    (models(m=EVEN, n=[[0, 0, 0]] * 2), "/models/n/logits", r"the first model has \[2, 2\]"),
)
def test_categorical_report(changes, pointer, cause):
    fields = {"labels": [0, 0], **models(m=EVEN, n=EVEN)}
    check(evaluations.categorical, fields, "/models/m/cost", LN2, changes, pointer, cause)


@faults(
    ({"models": {"m": {"predictions": [0, 0], "std": [1, 1, 1]}}}, "/models/m/std", "shape"),
    ({"delta": 1}, "/delta", "not an option"),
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
    (models("log_probabilities", m=[[None], None]), "/models/m/log_probabilities/1", "null"),
    ({"labels": np.ones((2, 1, 1, 1, 1))}, "/labels", "nests more than 4 deep"),
    (models(m=np.zeros((2, 0))), "/models/m/logits", "is empty"),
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


@faults(({"logits": [[1, 0]] * 3 + [[-math.inf] * 2]}, "/logits/3", "-Infinity for every class"))
def test_temperature(changes, pointer, cause):
    # Right three times in four, so the best odds are 3 to 1.
    fields = {"labels": [0, 0, 0, 1], "logits": [[1, 0]] * 4}
    check(estimates.calibration, fields, "/temperature", 1 / math.log(3), changes, pointer, cause)


def test_frequencies_whose_sum_overflows_are_refused():
    fields, huge = {"labels": [1, 0], "logits": {"m": [0, 0]}}, {"frequencies": [1e308] * 2}
    check(evaluations.binary, fields, "/models/m/cost", LN2, huge, "/frequencies", "exact count")


def test_ragged_rows_are_padded_only_to_four_times_their_size():
    def cost(width):
        rows = [[0] * width, *[[0]] * 99_999]
        weights = np.arange(100_000) == 0
        return losses.squared_error(labels=rows, predictions=rows, weights=weights)["cost"]

    assert cost(4) == 0
    with pytest.raises(lossd.Error, match="too many are like it to pad"):
        cost(5)


def test_a_long_name_and_a_long_detail_are_cut_short():
    with pytest.raises(lossd.Error) as refusal:
        losses.huber(labels=[1], predictions=[1], **{"x" * 5_000: 1})
    assert len(refusal.value.errors[0]["pointer"]) < 60
    (fault,) = located(InvalidError("x" * 5_000)).errors
    assert len(fault["detail"]) < 1_250


def test_an_array_of_no_dimensions_is_no_column():
    huber = FAMILIES["losses"]["huber"]
    with pytest.raises(lossd.Error, match="/labels: should be an array"):
        run(huber, {"labels": np.array(1.0), "predictions": np.ones(1)})
