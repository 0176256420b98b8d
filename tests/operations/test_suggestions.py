"""However wide a table is, only so many of its columns are weighed against each other."""

import numpy as np
import pytest
from scipy.special import expit

import lossd

RANDOM = np.random.default_rng(0)
SCORES = RANDOM.normal(0, 2, 200)
LABELS = (RANDOM.random(200) < expit(SCORES)) * 1


@pytest.mark.parametrize(
    ("field", "name", "labels", "scores"),
    [
        ("probabilities", "prob", LABELS, expit(SCORES)),
        ("logits", "logit", LABELS, SCORES),
        ("predictions", "pred", 300 + 50 * SCORES, 301 + 49 * SCORES),
    ],
)
def test_at_most_64_models_are_suggested(field, name, labels, scores):
    table = {"y_true": labels} | {f"{name}_m{at}": scores for at in range(100, 170)}
    assert len(lossd.files.describe(table)["suggested"][field]) == 64
