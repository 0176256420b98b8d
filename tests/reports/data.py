"""Seeded predictions, and ways to cut them up and compare their reports."""

import numpy as np
from scipy import special

import lossd


def predictions(size, seed=0):
    """Every per-record field of a binary request, with the two models' scores beside them."""
    random = np.random.default_rng(seed)
    logits = 2 * random.normal(size=size)
    return {
        "labels": (random.random(size) < special.expit(logits)).astype(int),
        "old": special.expit(logits + random.normal(size=size)).round(2).clip(0.01, 0.99),
        "new": logits,
        "weights": random.uniform(0.1, 3, size),
        "frequencies": random.integers(0, 4, size),
        "groups": random.choice(["web", "app", "007"], size),
        "clusters": random.integers(size // 5 + 2, size=size),
    }


def binary(data, *used, rows=slice(None), **options):
    models = {"old": {"probabilities": data["old"][rows]}, "new": {"logits": data["new"][rows]}}
    fields = {name: data[name][rows] for name in ("labels", *used)}
    return lossd.evaluations.binary(models=models, **fields, **options)


def losses(data):
    old = -np.log(np.where(data["labels"], data["old"], 1 - data["old"]))
    return old, -special.log_expit(np.where(data["labels"], data["new"], -data["new"]))


def merge(*partials, **options):
    return lossd.evaluations.merge(states=[each["state"] for each in partials], **options)


def leaves(node, pointer=""):
    if hasattr(node, "items"):
        children = node.items()
    elif isinstance(node, list):
        children = enumerate(node)
    else:
        return {pointer: node}
    return {k: x for key, child in children for k, x in leaves(child, f"{pointer}/{key}").items()}


def assert_same_report(actual, expected, but=()):
    actual, expected = (
        {key: x for key, x in leaves(report).items() if not any(part in key for part in but)}
        for report in (actual, expected)
    )
    assert actual.keys() == expected.keys()
    for key, value in expected.items():
        if isinstance(value, float):
            np.testing.assert_allclose(actual[key], value, 1e-9, 1e-13, err_msg=key)
        else:
            assert actual[key] == value, key
