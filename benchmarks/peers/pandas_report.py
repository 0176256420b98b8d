"""lossd's reports from pandas, scikit-learn and SciPy, in its layout."""

import io
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special, stats
from sklearn import metrics

BINS = WORST = 10
QUANTILES = (0, 0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 0.999, 1)


def binary_from_csv(csv: bytes, reference: str, model: str) -> dict[str, Any]:
    frame = pd.read_csv(io.BytesIO(csv), engine="pyarrow", dtype={"groups": "category"})
    return binary(frame, reference, model)


def binary(frame: pd.DataFrame, *models: str) -> dict[str, Any]:
    labels = frame["labels"]
    losses = {name: -np.log(frame[name].where(labels == 1, 1 - frame[name])) for name in models}
    report = _report(losses, frame["groups"])
    for name, model in report["models"].items():
        model |= _classifier(labels, frame[name])
    return report | {"baseline_cost": stats.entropy(labels.value_counts())}


def regression(frame: pd.DataFrame, *models: str) -> dict[str, Any]:
    labels, groups = frame["labels"], frame["groups"]
    errors = {name: frame[name] - labels for name in models}
    report = _report({name: each**2 for name, each in errors.items()}, groups)
    for name, model in report["models"].items():
        model["mae"] = metrics.mean_absolute_error(labels, frame[name])
        model["r2"] = metrics.r2_score(labels, frame[name])
        model["bias"] = errors[name].mean()
        for group, bias in errors[name].groupby(groups).mean().items():
            model["groups"][group]["bias"] = bias
    return report


def categorical(labels: np.ndarray, probabilities: np.ndarray) -> dict[str, Any]:
    losses = pd.Series(-np.log(probabilities[np.arange(len(labels)), labels]))
    model = _losses(losses, pd.Series(labels))
    is_right = probabilities.argmax(axis=1) == labels
    model |= {
        "classes": model.pop("groups"),
        "accuracy": is_right.mean(),
        "brier": metrics.brier_score_loss(labels, probabilities),
        "ece": _calibration(pd.Series(is_right), pd.Series(probabilities.max(axis=1)))["ece"],
    }
    return {"models": {"model": model}}


def tokens(frame: pd.DataFrame, reference: str, model: str) -> dict[str, Any]:
    frame = frame.assign(gain=np.exp(frame[model]) - np.exp(frame[reference]))
    report = _text(frame, frame.groupby("groups").sum(), reference, model)
    gains = frame["gain"].to_numpy()
    quantiles = dict(zip(QUANTILES, np.quantile(gains, QUANTILES), strict=True))
    delta_p = {"mean": gains.mean(), "rms": np.mean(gains**2) ** 0.5, "quantiles": quantiles}
    report["models"][model]["divergence"] = {"delta_p": delta_p}
    return report


def documents(frame: pd.DataFrame, *models: str) -> dict[str, Any]:
    return _text(frame, frame, *models)


def _text(frame: pd.DataFrame, documents: pd.DataFrame, *models: str) -> dict[str, Any]:
    stats.ttest_rel(*(documents[name] for name in models)).confidence_interval()
    figures = {}
    for name in models:
        stats.ttest_1samp(documents[name], 0).confidence_interval()
        np.histogram(frame[name])
        frame[name].nsmallest(WORST)
        bits = -documents[name].sum() / np.log(2)
        figures[name] = {"bits_per_byte": bits / documents["bytes"].sum()}
    return {"models": figures}


def drift(frame: pd.DataFrame) -> dict[str, Any]:
    samples = dict(iter(frame.groupby("groups")["values"]))
    reference = samples.pop(0)
    # NumPy's bins hold their lower edge, and lossd's their upper.
    inner = np.nextafter(np.quantile(reference, np.arange(1, BINS) / BINS), np.inf)
    edges = [-np.inf, *inner, np.inf]
    before, figures = np.histogram(reference, edges)[0], {}
    for name, values in samples.items():
        after = np.histogram(values, edges)[0]
        p, q = before + 0.5, after + 0.5
        figures[name] = {"psi": stats.entropy(p, q) + stats.entropy(q, p)}
        stats.chi2_contingency([before, after])  # Timed, though its p-value is not quite lossd's.
    return {"samples": figures}


def _report(losses: dict[str, pd.Series], groups: pd.Series) -> dict[str, Any]:
    reference, model = losses.values()
    differences = model - reference
    _intervals(differences, groups)
    comparison = {
        "difference": differences.mean(),
        "standard_error": differences.sem(),
        "groups": differences.groupby(groups).agg(difference="mean").to_dict("index"),
    }
    models = {name: _losses(each, groups) for name, each in losses.items()}
    return {"models": models, "comparisons": [comparison]}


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
    best = optimize.isotonic_regression(labels.to_numpy()[probabilities.argsort()]).x
    recalibrated = special.entr([best, 1 - best]).sum() / len(best)
    return {
        "brier": metrics.brier_score_loss(labels, probabilities),
        "accuracy": metrics.accuracy_score(labels, probabilities > 0.5),
        "auc": metrics.roc_auc_score(labels, probabilities),
        "average_precision": metrics.average_precision_score(labels, probabilities),
        "discrimination": stats.entropy(labels.value_counts()) - recalibrated,
        **_calibration(labels, probabilities),
    }


def _calibration(labels: pd.Series, probabilities: pd.Series) -> dict[str, Any]:
    bins = (probabilities * BINS).astype(int).clip(upper=BINS - 1)
    calibration = (
        pd.DataFrame({"p": probabilities, "y": labels})
        .groupby(bins)
        .agg(count=("p", "size"), predicted=("p", "mean"), observed=("y", "mean"))
    )
    gaps = (calibration["predicted"] - calibration["observed"]).abs()
    return {
        "ece": np.average(gaps, weights=calibration["count"]),
        "calibration": calibration.to_dict("records"),
    }
