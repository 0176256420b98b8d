"""Each bounded field takes the value at its bound, and refuses the one beyond."""

import math

import pytest

from lossd.operations.catalogue import OPERATIONS
from tests.library.samples import function_of, refused

BY_NAME = {operation.path.removeprefix("/v1/"): operation for operation in OPERATIONS}


def ends(least, most=None):
    """For a closed range, each of its ends and the next value outside it."""
    for end, step in ((least, -1), (most, 1)):
        if end is not None:
            yield end, end + step if type(end) is int else math.nextafter(end, step * math.inf)


def models(*names):
    return {name: {"logits": [0]} for name in names}


POSITIVE = [(1e-9, 0)]
BOUNDS = {
    "losses/binary-cross-entropy": {
        "epsilon": ends(0.0, 0.5),
        "label_smoothing": ends(0.0, 1.0),
        "include": [(["losses"] * 8, ["losses"] * 9)],
    },
    "losses/categorical-cross-entropy": {
        "temperature": POSITIVE,
        "ignore_index": ends(-(2**53), 2**53),
    },
    "losses/focal": {"gamma": ends(0.0, 100.0)},
    "losses/huber": {"delta": POSITIVE},
    "losses/tweedie-deviance": {"power": ends(0.0, 100.0)},
    "information/entropy": {
        "pseudocount": ends(0.0, 1e100),
        "include": [(["values"], ["values"] * 2)],
    },
    "information/kl-divergence": {
        "temperature": ends(1e-6, 1e6),
        "include": [(["values"] * 2, ["values"] * 3)],
    },
    "information/drift": {"bins": ends(2, 1_000), "pseudocount": ends(0.0, 1e100)},
    "estimates/bernoulli": {
        "successes": ends(0, 2**53),
        "trials": ends(1, 2**53),
        "prior/alpha": [*POSITIVE, *ends(None, 1e100)],
        "prior/beta": [*POSITIVE, *ends(None, 1e100)],
    },
    "estimates/gaussian": {"std": POSITIVE, "prior/std": POSITIVE},
    "estimates/linear-regression": {"noise_std": POSITIVE},
    "estimates/logistic-regression": {"prior/std": POSITIVE},
    "estimates/calibration": {
        "epsilon": ends(0.0, 0.5),
        "include": [(["probabilities"], ["probabilities"] * 2)],
    },
    "evaluations/binary": {
        "worst": ends(0, 1_000),
        "max_groups": ends(1, 10_000),
        "bins": ends(1, 1_000),
        "margin": ends(0.0),
        "level": [*POSITIVE, (1 - 1e-9, 1)],
        "models": [
            (models("m"), {}),
            (models(*map(str, range(32))), models(*map(str, range(33)))),
            (models("m" * 200), models("m" * 201)),
        ],
    },
    "evaluations/tokens": {"vocabulary_size": ends(2, 2**53)},
}
# In place of an example that would not go with every bound.
REQUESTS = {
    "information/entropy": {"p_counts": [1, 3]},
    "information/kl-divergence": {"p_logits": [0, 1], "q_logits": [1, 0]},
    "estimates/bernoulli": {"successes": 1, "trials": 2**53, "prior": {"alpha": 1, "beta": 1}},
    "evaluations/binary": {"labels": [1], "models": models("m")},
    "evaluations/tokens": {"labels": [1], "log_probabilities": [-1]},
}


@pytest.mark.parametrize(
    ("name", "path", "within", "beyond"),
    [
        (name, path, *pair)
        for name in BOUNDS
        for path in BOUNDS[name]
        for pair in BOUNDS[name][path]
    ],
)
def test_a_bound(name, path, within, beyond):
    function, request = function_of(BY_NAME[name]), REQUESTS.get(name, BY_NAME[name].example)
    field, _, member = path.partition("/")

    def sending(value):
        return request | {field: request[field] | {member: value} if member else value}

    assert function(**sending(within))["count"] > 0
    assert refused(function, **sending(beyond)).errors[0]["pointer"].startswith(f"/{path}")
