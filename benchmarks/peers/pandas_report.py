"""The report on two binary classifiers from pandas, scikit-learn and SciPy, in lossd's layout."""

import io
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import metrics

BINS = WORST = 10


def evaluate(csv: bytes, reference: str, model: str) -> dict[str, Any]:
    frame = pd.read_csv(io.BytesIO(csv), engine="pyarrow", dtype={"groups": "category"})
    labels = frame["labels"]
    losses = {
        name: -np.log(frame[name].where(labels == 1, 1 - frame[name]))
        for name in (reference, model)
    }
    paired = stats.ttest_rel(losses[model], losses[reference])
    comparison = {
        "difference": losses[model].mean() - losses[reference].mean(),
        "interval": list(paired.confidence_interval()),
        "p_value": paired.pvalue,
    }
    return {
        "baseline_cost": stats.entropy(labels.value_counts()),
        "models": {
            name: _losses(each, frame["groups"]) | _classifier(labels, frame[name])
            for name, each in losses.items()
        },
        "comparisons": [comparison],
    }


def _losses(losses: pd.Series, groups: pd.Series) -> dict[str, Any]:
    cost, error = losses.mean(), losses.sem()
    # Counted for the work's sake but not returned: the choice of bins is anyone's.
    np.histogram(losses)
    return {
        "cost": cost,
        "standard_error": error,
        "interval": list(stats.t.interval(0.95, len(losses) - 1, cost, error)),
        "worst": [{"index": index, "loss": loss} for index, loss in losses.nlargest(WORST).items()],
        "groups": losses.groupby(groups).agg(count="size", cost="mean").to_dict("index"),
    }


def _classifier(labels: pd.Series, probabilities: pd.Series) -> dict[str, Any]:
    bins = (probabilities * BINS).astype(int).clip(upper=BINS - 1)
    calibration = (
        pd.DataFrame({"p": probabilities, "y": labels})
        .groupby(bins)
        .agg(count=("p", "size"), predicted=("p", "mean"), observed=("y", "mean"))
    )
    gaps = (calibration["predicted"] - calibration["observed"]).abs()
    return {
        "brier": metrics.brier_score_loss(labels, probabilities),
        "accuracy": metrics.accuracy_score(labels, probabilities > 0.5),
        "auc": metrics.roc_auc_score(labels, probabilities),
        "ece": np.average(gaps, weights=calibration["count"]),
        "calibration": calibration.to_dict("records"),
    }
