"""No request gives a 500, a NaN or a null: each example, with its values replaced by extremes."""

import math
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lossd.operations.evaluations import EVALUATIONS
from lossd.operations.information import MEASURES
from lossd.operations.losses import LOSSES
from tests.support import answer, post, refusal

HUGE = sys.float_info.max
UNIT = [0.0, -0.0, 5e-324, 1e-300, 1e-17, 0.3, 0.5, 1 - 2**-53, 1.0]
AT_LEAST_ZERO = [*UNIT, 2.0, 745.0, 1e100, HUGE]
FINITE = [*AT_LEAST_ZERO, *(-x for x in AT_LEAST_ZERO)]
EXTENDED = [*FINITE, math.inf, -math.inf]
SHAPE = (3, 2)

junk = st.recursive(
    st.sampled_from([*EXTENDED, math.nan, 10**400, None, True, "", "x" * 5000, "\0é"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=5,
)


def array(values, shape):
    size = math.prod(shape)
    items = st.lists(st.sampled_from(values), min_size=size, max_size=size)
    return items.map(lambda flat: np.reshape(flat, shape).tolist())


def scores(name, has_classes):
    shape = SHAPE if has_classes else SHAPE[:1]
    if name in ("probabilities", "p", "q"):
        rows = array(UNIT, SHAPE[:1])
        return rows.map(lambda ps: [[p, 1 - p] for p in ps]) if has_classes else rows
    if name == "log_probabilities":
        return array([-x for x in [*AT_LEAST_ZERO, math.inf]], shape)
    if name.endswith(("_counts", "rates")) and name != "log_rates":
        return array(AT_LEAST_ZERO, shape)
    return array(FINITE if name == "predictions" else EXTENDED, shape)


@st.composite
def requests(draw, operation):
    fields = operation.json_fields()
    has_classes = "classes" in fields or "p" in fields

    def one_of(names):
        name = draw(st.sampled_from(names))
        return {name: draw(scores(name, has_classes))}

    if "models" in fields:
        body = {"models": {name: one_of(operation.score_fields) for name in "ab"}}
    elif "p" in fields:
        body = one_of(["p", "p_logits", "p_counts"])
        body |= one_of(["q", "q_logits", "q_counts"]) if "q" in fields else {}
    else:
        body = one_of(getattr(operation, "score_fields", ["probabilities"]))
    if "labels" in fields:
        soft = (
            scores("p", has_classes) if "logits" in operation.score_fields else array(FINITE, (3,))
        )
        body["labels"] = draw(array([0, 1], (3,)) | soft)
    options = {
        "weights": array(AT_LEAST_ZERO, (3,)),
        "bytes": array(AT_LEAST_ZERO, (3,)),
        "std": array(AT_LEAST_ZERO[2:], (3,)),
        "groups": array(EXTENDED, (3,)),
        "ids": array(EXTENDED, (3,)),
        "class_weights": array(AT_LEAST_ZERO[:-1], (2,)),
        "epsilon": st.sampled_from(UNIT[:-2]),
        "unit": st.just("bits"),
        "gamma": st.sampled_from([*UNIT, 2, 100]),
        "delta": st.sampled_from(AT_LEAST_ZERO),
    }
    for name in sorted(fields.keys() - body.keys()):
        is_fraction = name in ("label_smoothing", "quantile", "level", "pseudocount")
        strategy = st.sampled_from(UNIT) if is_fraction else options.get(name)
        if strategy is not None and draw(st.booleans()):
            body[name] = draw(strategy)
    if operation in LOSSES:
        body["include"] = ["losses", "gradients", "hessians"]
    return body


def assert_answered_or_refused(response):
    if response.is_success:
        answer(response)
    else:
        refusal(response, 400 if response.status_code == 400 else 422)


each_operation = pytest.mark.parametrize("operation", [*LOSSES, *MEASURES, *EVALUATIONS])


@each_operation
@settings(max_examples=60)
@given(data=st.data())
def test_extreme_values(client, operation, data):
    body = data.draw(requests(operation))
    assert_answered_or_refused(post(client, operation.path.removeprefix("/v1/"), **body))


@each_operation
@settings(max_examples=25)
@given(data=st.data())
def test_any_value_in_any_field(client, operation, data):
    name = data.draw(st.sampled_from(list(operation.json_fields())))
    body = operation.example | {name: data.draw(junk)}
    assert_answered_or_refused(post(client, operation.path.removeprefix("/v1/"), **body))
