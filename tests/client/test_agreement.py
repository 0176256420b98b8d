"""Both clients give the library's answers and the library's refusals."""

import asyncio
from functools import partial

import ml_dtypes
import numpy as np
import pandas as pd
import pytest

import lossd
from lossd.operations.catalogue import OPERATIONS
from tests.library.samples import COLUMNS, assert_same, function_of, predictions, refused
from tests.support import call

BY_NAME = {operation.path.removeprefix("/v1/"): operation for operation in OPERATIONS}
FRAME = predictions()
RNG = np.random.default_rng(0)
VOCABULARY = 50_257
ODD_NAMES = ["a/b~c", "Infinity", "0", "", "模型 " + "x" * 150]


@pytest.fixture(scope="module", params=["Client", "AsyncClient"])
def remote(request, server):
    """Gives an operation's function over HTTP, as a plain call."""
    client = getattr(lossd, request.param)(server.url, trust_env=False)
    if request.param == "Client":
        with client:
            yield partial(function_of, root=client)
        return
    with asyncio.Runner() as runner:
        yield lambda each: lambda *x, **y: runner.run(function_of(each, client)(*x, **y))
        runner.run(client.aclose())


@pytest.mark.parametrize("name", [name for name in BY_NAME if BY_NAME[name].json_fields()])
def test_every_example(remote, client, name):
    operation = BY_NAME[name]
    expected = function_of(operation)(**operation.example)
    answer = remote(operation)(**operation.example)
    assert_same(answer, expected)
    assert repr(answer) == repr(expected)
    assert call(client, name, **operation.example) == as_json(expected)


def as_json(value):
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    return list(map(as_json, value)) if isinstance(value, list | tuple | np.ndarray) else value


ANSWERED = {
    "frame": ("evaluations/binary", FRAME, COLUMNS),
    "description": ("files/describe", FRAME, {}),
    "fit": ("estimates/logistic-regression", FRAME, {"labels": "y", "features": ["old", "new"]}),
    "odd names": (
        "evaluations/binary",
        None,
        {
            "labels": [1, 0, 1, 1, 0],
            "probabilities": {name: RNG.random(5) for name in ODD_NAMES} | {"sure": [0] * 5},
            "groups": ODD_NAMES,
            "ids": ODD_NAMES,
            "epsilon": 0,
        },
    ),
    "a vocabulary in bfloat16": (
        "losses/categorical-cross-entropy",
        None,
        {
            "labels": ["t5", "t50000"],
            "classes": [f"t{at}" for at in range(VOCABULARY)],
            "logits": RNG.normal(size=(2, VOCABULARY)).astype(ml_dtypes.bfloat16),
        },
    ),
    "strided": ("losses/huber", None, {"labels": np.eye(3).T[::2], "predictions": np.ones((2, 3))}),
    "documents": (
        "evaluations/tokens",
        None,
        {"log_probabilities": [[None, -1, -2], [None, -3]], "ids": [["a", " b", "c"], ["d", "e"]]},
    ),
    "forgiven gaps": (
        "losses/squared-error",
        pd.DataFrame({"labels": ["1", "?", None], "predictions": 3, "weights": [1, 0, 0]}),
        {},
    ),
}
REFUSED = {
    "missing": ("losses/huber", None, {}),
    "several": ("losses/huber", None, {"labels": [np.inf], "predictions": ["a"], "delta": np.nan}),
    "unknown": ("losses/huber", None, {"lables": [1]}),
    "no array": ("losses/huber", None, {"labels": 1, "predictions": np.empty((0, 2))}),
    "no option": ("losses/huber", None, {"labels": [1], "predictions": [1], "delta": object()}),
    "a prior": ("estimates/bernoulli", None, {"successes": 1, "trials": 2, "prior": {"a": 1}}),
    "no column": ("evaluations/binary", FRAME, {"probabilities": "old"}),
    "no model": ("evaluations/binary", FRAME, {"labels": "y"}),
    "a cell": ("losses/huber", pd.DataFrame({"labels": ["1", "50%"], "predictions": 3}), {}),
    "a row": ("losses/huber", None, {"labels": [[1, 2], [3]], "predictions": [[1, 2], [3, 4]]}),
    "half a character": ("evaluations/binary", None, {"labels": [1], "logits": {"\ud83d": [1]}}),
    "a long name": (
        "evaluations/binary",
        {"labels": [1, 0], ODD_NAMES[-1]: [0.5, 7], "a/b~c": [0.5, None]},
        {"probabilities": [ODD_NAMES[-1], "a/b~c"]},
    ),
}


@pytest.mark.parametrize("case", ANSWERED)
def test_answers(remote, case):
    name, table, keywords = ANSWERED[case]
    answer = remote(BY_NAME[name])(table, **keywords)
    assert_same(answer, function_of(BY_NAME[name])(table, **keywords))
    assert all(x.flags.writeable for x in answer.values() if isinstance(x, np.ndarray))


@pytest.mark.parametrize("case", REFUSED)
def test_refusals(remote, case):
    name, table, keywords = REFUSED[case]
    expected = refused(function_of(BY_NAME[name]), table, **keywords)
    error = refused(remote(BY_NAME[name]), table, **keywords)
    assert expected.errors
    assert (type(error), str(error), error.errors) == (
        type(expected),
        str(expected),
        expected.errors,
    )
