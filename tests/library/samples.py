"""Seeded predictions, and a comparison of whole answers."""

import numpy as np
import pandas as pd
import pytest

import lossd

COLUMNS = {"labels": "y", "probabilities": ["old", "new"], "groups": "site"}
# What a merge keeps only roughly.
_ROUGH = {"auc", "average_precision", "miscalibration", "discrimination"}


def predictions(count=600, seed=0):
    """Two binary models, of which `new` is clearly the better."""
    rng = np.random.default_rng(seed)
    logits = 2 * rng.normal(size=count)

    def noisy(spread):
        return 1 / (1 + np.exp(-logits - spread * rng.normal(size=count)))

    labels = (rng.random(count) < noisy(0)).astype(int)
    sites = rng.choice(["north", "south", "east"], count)
    return pd.DataFrame({"y": labels, "old": noisy(2), "new": noisy(0.2), "site": sites})


def parts(frame, size):
    return [frame.iloc[start : start + size] for start in range(0, len(frame), size)]


def function_of(operation, root=lossd):
    family, name = operation.path.split("/")[2:]
    return getattr(getattr(root, family), name.replace("-", "_"))


def refused(function, *table, **keywords):
    with pytest.raises(lossd.Error) as caught:
        function(*table, **keywords)
    return caught.value


def assert_same(actual, expected, rtol=0.0, path=()):
    """The same keys, types and values. With a tolerance, as a merge promises them."""
    if isinstance(expected, dict):
        assert list(actual) == list(expected), path
        for key in expected.keys() - ({"histogram"} if rtol else set()):
            assert_same(actual[key], expected[key], rtol, (*path, key))
    elif isinstance(expected, list | tuple):
        assert type(actual) is type(expected), path
        for at, pair in enumerate(zip(actual, expected, strict=True)):
            assert_same(*pair, rtol, (*path, at))
    elif isinstance(expected, np.ndarray):
        assert type(actual) is np.ndarray, path
        np.testing.assert_allclose(actual, expected, rtol=rtol, strict=True, err_msg=str(path))
    elif isinstance(expected, float):
        slack = 0 if not rtol else 1e-4 if path[-1] in _ROUGH else 1e-15
        assert isinstance(actual, float), path
        assert actual == pytest.approx(expected, rel=rtol, abs=slack), path
    else:
        assert (type(actual), actual) == (type(expected), expected), path
