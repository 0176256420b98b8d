"""The losses against scikit-learn and scoringrules, and the options that reshape a request."""

import numpy as np
import pytest
import scoringrules
from scipy.special import log_softmax, softmax
from sklearn import metrics
from sklearn.datasets import load_diabetes
from sklearn.linear_model import GammaRegressor

import lossd
from lossd.errors import InvalidError
from lossd.operations.losses import REGRESSION_LOSSES
from tests.support import assert_close

FEATURES, LABELS = load_diabetes(return_X_y=True)
PREDICTIONS = GammaRegressor(alpha=1e-4).fit(FEATURES, LABELS).predict(FEATURES)
RECORDS = {"labels": LABELS, "predictions": PREDICTIONS}
WEIGHTS = np.linspace(0, 2, LABELS.size)
QUANTILES = [0.1, 0.5, 0.9]
BANDS = PREDICTIONS[:, None] + [-70, 0, 70]
LOGITS = np.random.default_rng(0).normal(size=(2, 4, 5)) * 3
TOKENS = np.array([[1, 4, 0, -100], [-100, 2, 2, 3]])


@pytest.mark.parametrize("power", [0, 1, 1.5, 2, 3])
def test_tweedie_deviance(power):
    expected = metrics.mean_tweedie_deviance(
        LABELS, PREDICTIONS, power=power, sample_weight=WEIGHTS
    )
    answer = lossd.losses.tweedie_deviance(**RECORDS, power=power, weights=WEIGHTS)
    assert_close(answer["cost"], expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("power", "label", "prediction", "pointer"),
    [
        (0.5, 1, 1, "/power"),
        (1, -1, 1, "/labels/0"),
        (1, 1, 0, "/predictions/0"),
        (2, 0, 1, "/labels/0"),
    ],
)
def test_tweedie_domains(power, label, prediction, pointer):
    with pytest.raises(lossd.Error) as refused:
        lossd.losses.tweedie_deviance(labels=[label], predictions=[prediction], power=power)
    assert refused.value.errors[0]["pointer"] == pointer


def test_gaussian_crps():
    answer = lossd.losses.gaussian_crps(**RECORDS, std=PREDICTIONS / 3)
    assert_close(answer["losses"], scoringrules.crps_normal(LABELS, PREDICTIONS, PREDICTIONS / 3))


def test_hinge():
    labels, logits = LABELS > 140, (PREDICTIONS - 140) / 30
    answer = lossd.losses.hinge(labels=labels, logits=logits)
    assert_close(answer["cost"], metrics.hinge_loss(labels, logits))


def pinball_costs(**options):
    return [
        metrics.mean_pinball_loss(LABELS, band, alpha=quantile, **options)
        for band, quantile in zip(BANDS.T, QUANTILES, strict=True)
    ]


def test_several_quantiles():
    fields = {"labels": LABELS, "predictions": BANDS, "quantile": QUANTILES}
    assert_close(lossd.losses.pinball(**fields)["losses"].mean(axis=0), pinball_costs())
    fields["labels"] = [None, *LABELS[1:]]
    answer = lossd.losses.pinball(**fields, weights=WEIGHTS, skip_unlabelled=True)
    assert_close(answer["cost"], np.mean(pinball_costs(sample_weight=WEIGHTS)))
    with pytest.raises(lossd.Error, match="for 2 quantiles"):
        lossd.losses.pinball(labels=LABELS, predictions=BANDS, quantile=[0.1, 0.9])


def test_a_report_takes_any_loss_with_its_own_options():
    pinball, poisson = REGRESSION_LOSSES["pinball"], REGRESSION_LOSSES["poisson-nll"]
    losses = pinball.record_losses(LABELS, BANDS, {"quantile": np.array(QUANTILES)}, None)
    assert_close(losses.mean(), np.mean(pinball_costs()))
    for options, path in [({"delta": 1.0}, ("delta",)), ({}, ("models", "m", 0))]:
        with pytest.raises(InvalidError) as refused:
            poisson.record_losses(LABELS, -PREDICTIONS, options, None, "models", "m")
        assert refused.value.path == path


def test_shift_scores_each_position_against_the_next_label():
    weights, logits = np.arange(8.0).reshape(2, 4), LOGITS.copy()
    logits[:, -1] = logits[0, 2] = np.nan
    loss = lossd.losses.categorical_cross_entropy
    answer = loss(labels=TOKENS, logits=logits, weights=weights, shift=True)
    by_hand = loss(labels=TOKENS[:, 1:], logits=LOGITS[:, :-1], weights=weights[:, 1:])
    assert answer["count"] == 5
    assert_close(answer["cost"], by_hand["cost"])
    for name in ("losses", "gradients"):
        assert_close(answer[name][:, :-1], by_hand[name])
        assert not answer[name][:, -1].any()
    logits[1, 0, 3] = np.nan
    with pytest.raises(lossd.Error, match="/logits/1/0/3"):
        loss(labels=TOKENS, logits=logits, shift=True)
    with pytest.raises(lossd.Error, match="/labels/0/1"):
        loss(labels=TOKENS + 1, logits=LOGITS, shift=True)


def test_temperature_divides_the_logits():
    targets = np.eye(5)[TOKENS[0, :3]]
    loss = lossd.losses.categorical_cross_entropy
    include = ["losses", "gradients", "hessians"]
    answer = loss(labels=targets, logits=LOGITS[0, :3], temperature=2.5, include=include)
    p = softmax(LOGITS[0, :3] / 2.5, axis=1)
    assert_close(answer["losses"], -(targets * log_softmax(LOGITS[0, :3] / 2.5, axis=1)).sum(1))
    assert_close(answer["gradients"], (p - targets) / 2.5)
    assert_close(answer["hessians"], p * (1 - p) / 2.5**2)
    with pytest.raises(lossd.Error, match="/temperature"):
        loss(labels=targets, probabilities=p, temperature=2.5)
