"""Under default settings, conclusions are wrong no more often than their level says."""

from functools import partial

import numpy as np
import pytest

from tests.reports import simulations
from tests.reports.simulations import COVERAGE, EQUAL_MODELS, called_better, coverage, t_interval


@pytest.mark.parametrize("case", COVERAGE)
def test_intervals_hold_the_true_cost(case):
    assert coverage(*COVERAGE[case], runs=600)[0] >= 0.92


@pytest.mark.parametrize("case", EQUAL_MODELS)
def test_an_equal_model_is_seldom_called_better(case):
    assert called_better(*EQUAL_MODELS[case], runs=400)[0] <= 0.045


def test_a_better_model_is_found():
    assert called_better(partial(simulations.noisy, noises=[0.7, 0.3]), 2_000, runs=400)[0] >= 0.97


def test_on_easy_data_an_interval_is_hardly_wider_than_the_t_interval():
    random = np.random.default_rng(2)
    for _ in range(50):
        draw = simulations.calibrated(random, 1_000)
        width = np.ptp(draw.report()["models"]["m0"]["interval"])
        assert 1 <= width / 2 / t_interval(draw.losses[0])[1] <= 1.05


def test_the_expected_ece_is_what_a_calibrated_model_scores():
    random = np.random.default_rng(3)
    models = [simulations.calibrated(random, 100).report()["models"]["m0"] for _ in range(300)]
    found, expected = (np.mean([each[name] for each in models]) for name in ("ece", "expected_ece"))
    assert found == pytest.approx(expected, rel=0.05)
