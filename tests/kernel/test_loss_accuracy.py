"""Every loss, gradient and Hessian is within 1e-13 of mpmath, tails included."""

import mpmath
import numpy as np
import pytest
from mpmath import mp, mpf

from tests import oracles
from tests.oracles import sigmoid, tweedie, with_derivatives
from tests.support import assert_close, call

OUTPUTS = ["losses", "gradients", "hessians"]

_magnitudes = np.concatenate([np.geomspace(1e-20, 745, 25), np.linspace(0.3, 690, 12)])
LOGITS = np.concatenate([[0.0], _magnitudes, -_magnitudes])
_tails = np.geomspace(1e-300, 0.4, 25)
PROBABILITIES = np.concatenate([_tails, 1 - np.geomspace(2e-16, 0.4, 20), np.arange(1, 10) / 10])


def cross_entropy(y, p):
    return oracles.cross_entropy([mpf(y), 1 - mpf(y)], [p, 1 - p])


def focal(gamma):
    return lambda y, p: (y * (1 - p) + (1 - mpf(y)) * p) ** mpf(gamma) * cross_entropy(y, p)


BINARY = [
    ("binary-cross-entropy", {}, cross_entropy),
    ("brier", {}, lambda y, p: (p - y) ** 2),
    *[("focal", {"gamma": gamma}, focal(gamma)) for gamma in (0, 0.3, 1, 2, 5)],
]
BINARY_IDS = [f"{name}{options.get('gamma', '')}" for name, options, _ in BINARY]


def check(answer, expected, hessian_terms=0.0):
    losses, gradients, hessians = np.transpose(expected)
    assert_close(answer["losses"], losses)
    assert_close(answer["gradients"], gradients)
    # Where a Hessian crosses zero, it is measured against its largest term.
    near = np.isclose(answer["hessians"], hessians, rtol=1e-13, atol=1e-300 + 1e-13 * hessian_terms)
    assert near.all(), np.flatnonzero(~near)


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize(("name", "options", "loss"), BINARY, ids=BINARY_IDS)
def test_binary_losses_from_logits(client, name, options, loss, label):
    labels = np.full(LOGITS.size, label)
    got = call(client, f"losses/{name}", labels=labels, logits=LOGITS, include=OUTPUTS, **options)
    expected = [with_derivatives(lambda z: loss(label, sigmoid(z)), z) for z in LOGITS]
    check(got, expected, 0.1 * (abs(LOGITS) < 4) * (name != "binary-cross-entropy"))


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize(("name", "options", "loss"), BINARY, ids=BINARY_IDS)
def test_binary_losses_from_probabilities(client, name, options, loss, label):
    # mpmath needs twice the digits of the smallest step, so the very tail is checked below.
    points = PROBABILITIES[PROBABILITIES > 1e-200]
    fields = {"labels": np.full(points.size, label), "probabilities": points}
    fields |= {} if name == "brier" else {"epsilon": 0}
    got = call(client, f"losses/{name}", include=OUTPUTS, **fields, **options)
    check(got, [with_derivatives(lambda p: loss(label, p), p, min(p, 1 - p)) for p in points])


@pytest.mark.parametrize("gamma", [0, 0.3, 2])
@pytest.mark.parametrize("label", [0.15, 0.75])
def test_focal_loss_of_soft_labels(client, label, gamma):
    loss, logits = focal(gamma), LOGITS[::3]
    fields = {"include": OUTPUTS, "gamma": gamma, "labels": np.full(logits.size, label)}
    expected = [with_derivatives(lambda z: loss(label, sigmoid(z)), z) for z in logits]
    check(call(client, "losses/focal", logits=logits, **fields), expected, abs(logits) < 4)
    points = PROBABILITIES[PROBABILITIES > 1e-100][::2]
    fields |= {"labels": np.full(points.size, label), "probabilities": points, "epsilon": 0}
    expected = [with_derivatives(lambda p: loss(label, p), p, min(p, 1 - p)) for p in points]
    check(call(client, "losses/focal", **fields), expected, 1.0)


@pytest.mark.parametrize("label", [0, 1])
def test_hinge(client, label):
    fields = {"labels": np.full(LOGITS.size, label), "logits": LOGITS}
    got = call(client, "losses/hinge", include=OUTPUTS, **fields)
    check(got, [with_derivatives(lambda z: max(0, 1 - (2 * label - 1) * z), z) for z in LOGITS])


def test_the_smallest_probabilities(client):
    points = [5e-324, 1e-310, 1e-250]
    fields = {"labels": [1, 1, 1], "probabilities": points, "epsilon": 0}
    got = call(client, "losses/binary-cross-entropy", **fields)
    assert_close(got["losses"], [-mp.log(p) for p in points])
    assert_close(got["gradients"], [-1 / mpf(p) for p in points])


def class_rows(class_count):
    rng = np.random.default_rng(class_count)
    scales = np.geomspace(1e-3, 300, 24)[:, None]
    logits = rng.normal(size=(24, class_count)) * scales + rng.normal(size=(24, 1)) * 50
    logits[0, 1] = logits[0].max()
    logits = np.concatenate([logits, logits])
    return logits, np.concatenate([logits[:24].argmax(1), rng.integers(class_count, size=24)])


@pytest.mark.parametrize("one_hot", [False, True])
@pytest.mark.parametrize("class_count", [2, 10, 70])
def test_categorical_cross_entropy_from_logits(client, class_count, one_hot):
    logits, classes = class_rows(class_count)
    targets = np.eye(class_count, dtype=int)[classes]
    fields = {"labels": targets if one_hot else classes, "logits": logits}
    include = [*OUTPUTS, "probabilities"]
    got = call(client, "losses/categorical-cross-entropy", include=include, **fields)
    with mpmath.workdps(oracles.DIGITS):
        p = np.array([oracles.softmax(row) for row in logits])
        assert_close(got["losses"], [-mp.log(row[y]) for row, y in zip(p, classes, strict=True)])
        assert_close(got["gradients"], p - targets)
        assert_close(got["hessians"], p * (1 - p))
        assert_close(got["probabilities"], p)


@pytest.mark.parametrize("row_sum", [1.0, 0.97])
@pytest.mark.parametrize("class_count", [2, 10, 70])
def test_categorical_cross_entropy_from_probabilities(client, class_count, row_sum):
    logits, classes = class_rows(class_count)
    masses = np.exp(np.maximum(logits - logits.max(1, keepdims=True), -340))
    rows = masses / masses.sum(1, keepdims=True) * row_sum
    fields = {"labels": classes, "probabilities": rows, "epsilon": 0}
    got = call(client, "losses/categorical-cross-entropy", include=OUTPUTS, **fields)
    with mpmath.workdps(oracles.DIGITS):
        p = np.array([oracles.divided(row) for row in rows])
        targets = np.eye(class_count, dtype=int)[classes]
        assert_close(got["losses"], [-mp.log(row[y]) for row, y in zip(p, classes, strict=True)])
        assert_close(got["gradients"], -targets / p)
        assert_close(got["hessians"], targets / p**2)


REGRESSION = {
    "squared-error": ({}, lambda r: r**2),
    "absolute-error": ({}, abs),
    "huber": ({"delta": 1.5}, lambda r: r**2 / 2 if abs(r) <= 1.5 else 1.5 * (abs(r) - 0.75)),
    "pinball": ({"quantile": 0.9}, lambda r: max(-mpf(0.9) * r, (1 - mpf(0.9)) * r)),
    "gaussian-nll": ({"std": 0.7}, lambda r: -mp.log(mp.npdf(r, 0, 0.7))),
    "log-cosh": ({}, lambda r: mp.log(mp.cosh(r))),
    "gaussian-crps": ({"std": 0.7}, lambda r: 0.7 * normal_crps(r / 0.7)),
}


def normal_crps(z):
    return z * (2 * mp.ncdf(z) - 1) + 2 * mp.npdf(z) - 1 / mp.sqrt(mp.pi)


@pytest.mark.parametrize("power", [1, 1 + 1e-9, 1.5, 2 - 1e-9, 2, 3, 7.5])
def test_tweedie_deviance(client, power):
    factors = [1 + 1e-12, 1 - 1e-6, 1.01, 1.04, 0.8, 1.27, 1.3, 0.4, 30, 1e-9, 1e12, 1e-23, 1e23]
    pairs = [(y, y * factor) for y in (1e-7, 3.7, 1e9) for factor in factors]
    pairs += [(0, 1e-9), (0, 5.0)] if power < 2 else []
    labels, means = np.transpose(pairs)
    fields = {"labels": labels, "predictions": means, "power": power}
    got = call(client, "losses/tweedie-deviance", include=OUTPUTS, **fields)
    expected = [with_derivatives(lambda x, y=y: tweedie(y, x, power), m, m) for y, m in pairs]
    check(got, expected, 2 * means**-power)


@pytest.mark.parametrize("name", REGRESSION)
def test_regression_losses(client, name):
    options, loss = REGRESSION[name]
    offsets = np.geomspace(1e-12, 1e12, 15)
    predictions = 3.7 + np.concatenate([offsets, -offsets])
    fields = {"labels": np.full(30, 3.7), "predictions": predictions}
    got = call(client, f"losses/{name}", include=OUTPUTS, **fields, **options)
    check(got, [with_derivatives(lambda x: loss(x - mpf(3.7)), x) for x in predictions])


@pytest.mark.parametrize("count", [0, 1, 2, 2.5, 11, 12, 40, 1e3, 1e6, 1e9, 1e12])
@pytest.mark.parametrize("field", ["rates", "log_rates"])
def test_poisson_nll(client, field, count):
    around = max(count, 1) * (1 + np.array([0, 1e-9, 1e-3, -0.1, 0.13, -0.4, 0.6, 20]))
    rates = np.concatenate([around, np.geomspace(1e-140, 1e140, 9)])
    scores = rates if field == "rates" else np.log(rates)
    fields = {"labels": np.full(rates.size, count), field: scores}
    got = call(client, "losses/poisson-nll", include=OUTPUTS, **fields)
    with mpmath.workdps(60):
        y, rate = mpf(count), np.array([mpf(x) if field == "rates" else mp.exp(x) for x in scores])
        losses = [x - y * mp.log(x) + mp.loggamma(y + 1) for x in rate]
        if field == "rates":
            assert_close(got["losses"], losses)
            assert_close(got["gradients"], 1 - y / rate)
            assert_close(got["hessians"], y / rate**2)
        else:
            assert_close(got["losses"], losses)
            # The gradient crosses zero at y.
            assert_close(got["gradients"], rate - y, atol=1e-13 * count)
            assert_close(got["hessians"], rate)
