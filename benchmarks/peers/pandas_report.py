"""The report on two binary classifiers from pandas, scikit-learn and SciPy, in lossd's layout."""

import io
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special, stats
from sklearn import metrics

BINS = WORST = 10


def evaluate(csv: bytes, reference: str, model: str) -> dict[str, Any]:
    frame = pd.read_csv(io.BytesIO(csv), engine="pyarrow", dtype={"groups": "category"})
    labels = frame["labels"]
    losses = {
        name: -np.log(frame[name].where(labels == 1, 1 - frame[name]))
        for name in (reference, model)
    }
    differences = losses[model] - losses[reference]
    _intervals(differences, frame["groups"])
    comparison = {
        "difference": losses[model].mean() - losses[reference].mean(),
        "standard_error": differences.sem(),
        "groups": differences.groupby(frame["groups"]).agg(difference="mean").to_dict("index"),
    }
    return {
        "baseline_cost": stats.entropy(labels.value_counts()),
        "models": {
            name: _losses(each, frame["groups"]) | _classifier(labels, frame[name])
            for name, each in losses.items()
        },
        "comparisons": [comparison],
    }


def _intervals(values: pd.Series, groups: pd.Series) -> None:
    """Plain t intervals, for the work's sake. lossd's are wider, so they are not compared."""
    stats.ttest_1samp(values, 0).confidence_interval()
    by_group = values.groupby(groups).agg(["size", "mean", "sem"])
    stats.t.interval(0.95, by_group["size"] - 1, by_group["mean"], by_group["sem"])


def _losses(losses: pd.Series, groups: pd.Series) -> dict[str, Any]:
    cost, error = losses.mean(), losses.sem()
    # Counted for the work's sake but not returned: the choice of bins is anyone's.
    np.histogram(losses)
    _intervals(losses, groups)
    return {
        "cost": cost,
        "standard_error": error,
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
    best = optimize.isotonic_regression(labels.to_numpy()[probabilities.argsort()]).x
    recalibrated = special.entr([best, 1 - best]).sum() / len(best)
    gaps = (calibration["predicted"] - calibration["observed"]).abs()
    return {
        "brier": metrics.brier_score_loss(labels, probabilities),
        "accuracy": metrics.accuracy_score(labels, probabilities > 0.5),
        "auc": metrics.roc_auc_score(labels, probabilities),
        "average_precision": metrics.average_precision_score(labels, probabilities),
        "discrimination": stats.entropy(labels.value_counts()) - recalibrated,
        "ece": np.average(gaps, weights=calibration["count"]),
        "calibration": calibration.to_dict("records"),
    }
