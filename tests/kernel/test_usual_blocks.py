"""A block with no extreme record takes a quicker formula, which must be as accurate."""

import mpmath
import numpy as np
import pytest
from mpmath import mp, mpf
from scipy import special

import lossd
from lossd.kernel.elementary import log1p
from tests import oracles
from tests.support import assert_close


@pytest.mark.parametrize("class_count", [2, 7, 70])
def test_class_indices_from_logits(class_count):
    rng = np.random.default_rng(class_count)
    logits = rng.uniform(-1, 1, (20, class_count)) * np.geomspace(0.01, 28, 20)[:, None]
    labels = np.where(np.arange(20) % 2, logits.argmax(axis=1), logits.argmin(axis=1))
    include = ["losses", "gradients", "hessians", "probabilities"]
    got = lossd.losses.categorical_cross_entropy(labels=labels, logits=logits, include=include)
    with mpmath.workdps(60):
        p = np.array([oracles.softmax(row) for row in logits])
        assert_close(got["losses"], [-mp.log(row[y]) for row, y in zip(p, labels, strict=True)])
        assert_close(got["gradients"], p - np.eye(class_count)[labels])
        assert_close(got["hessians"], p * (1 - p))
        assert_close(got["probabilities"], p)


@pytest.mark.parametrize("label", [0, 1])
def test_focal_loss_of_hard_labels(label):
    logits = np.array([-300, -30, -2, -1e-3, 0, 0.4, 5, 40, 200])
    got = lossd.losses.focal(labels=np.full(logits.size, label), logits=logits, gamma=1.5)

    def focal(z):
        miss = oracles.sigmoid(-z if label else z)
        return -(miss**1.5) * mp.log(1 - miss)

    losses, gradients, _ = np.transpose([oracles.with_derivatives(focal, z) for z in logits])
    assert_close(got["losses"], losses, atol=1e-300)
    assert_close(got["gradients"], gradients, atol=1e-300)


def test_log1p_is_right_to_its_last_digit():
    sizes = np.geomspace(1e-300, 1e300, 601) * np.random.default_rng(0).uniform(0.5, 1, 601)
    near_one = np.geomspace(2**-53, 0.9, 200)
    addends = np.concatenate([sizes, near_one, -near_one, near_one - 1])
    with mpmath.workdps(40):
        assert_close(log1p(addends), [*map(mp.log1p, addends)], rtol=3e-16, atol=0)


def test_poisson_nll_of_small_counts():
    counts = np.repeat([0, 1, 2, 11, 12, 300, 1023], 5)
    rates = np.maximum(counts, 1) * np.tile([1e-30, 0.95, 1, 1.03, 1e9], 7)
    with mpmath.workdps(60):
        pairs = zip(counts.tolist(), map(mpf, rates), strict=True)
        expected = [rate - y * mp.log(rate) + mp.loggamma(y + 1) for y, rate in pairs]
    assert_close(lossd.losses.poisson_nll(labels=counts, rates=rates)["losses"], expected)


@pytest.mark.parametrize("power", [1, 1.2, 1.5, 1.51, 2, 3, 4.1, 30])
def test_tweedie_deviance_across_the_edge_of_its_series(power):
    gaps = np.geomspace(1e-3, 0.3, 60)
    labels = 1.7 * (1 + np.concatenate([gaps, -gaps]))
    means = np.full_like(labels, 1.7)
    got = lossd.losses.tweedie_deviance(labels=labels, predictions=means, power=power)
    with mpmath.workdps(60):
        assert_close(got["losses"], [oracles.tweedie(y, mpf(1.7), power) for y in labels])


@pytest.mark.parametrize("name", ["kl", "js"])
@pytest.mark.parametrize("class_count", [2, 70])
def test_divergences_of_close_rows(name, class_count):
    rng = np.random.default_rng(class_count)
    p = special.softmax(5 * rng.normal(size=(20, class_count)), axis=1)
    q = p * (1 + rng.uniform(-1, 1, p.shape) * np.geomspace(1e-9, 1.9e-3, 20)[:, None])
    got = getattr(lossd.information, f"{name}_divergence")(p_counts=p, q_counts=q)["values"]
    with mpmath.workdps(60):
        exact = [[oracles.divided(row) for row in side] for side in (p, q)]
        assert_close(got, [*map(getattr(oracles, name), *exact, strict=True)], rtol=1e-12)
