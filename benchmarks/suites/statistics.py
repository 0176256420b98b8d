"""Calibration, drift and the regression report, beside the calls that they replace."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special, stats
from sklearn import metrics
from sklearn.calibration import _sigmoid_calibration

import lossd
from benchmarks import tasks
from benchmarks.calls import BenchmarkError
from benchmarks.plan import Plan
from benchmarks.report import Row, Table, at_least, milliseconds
from benchmarks.timing import in_process, medians

RECORDS = 1_000_000

Figures = Callable[[], Mapping[str, Any]]


class Pair(NamedTuple):
    ours: Figures
    peer: str
    theirs: Figures
    tolerance: float = 1e-9
    """How nearly the peer's figures must equal ours, relative to their size."""


def _platt(records: int) -> Pair:
    logits = tasks.logits(records)
    labels = tasks.random(1).binomial(1, special.expit(logits / 2 - 0.5))

    def theirs() -> dict[str, float]:
        slope, intercept = _sigmoid_calibration(logits, labels)
        return {"slope": -slope, "intercept": -intercept}

    # It softens the labels by about 1/n, so its fit differs by as much.
    return Pair(
        lambda: lossd.estimates.calibration(labels=labels, logits=logits),
        "the fit inside scikit-learn's `CalibratedClassifierCV`",
        theirs,
        tolerance=1e-3,
    )


def _temperature(records: int) -> Pair:
    logits = tasks.logits(records // 20, 1_000)
    labels = (logits / 2 + tasks.random(1).gumbel(size=logits.shape)).argmax(axis=1)
    rows = np.arange(len(labels))

    def cost(temperature: float) -> float:
        return -special.log_softmax(logits / temperature, axis=1)[rows, labels].mean()

    def theirs() -> dict[str, float]:
        best = optimize.minimize_scalar(cost, bounds=(0.1, 10), options={"xatol": 1e-4})
        return {"temperature": best.x, "cost_after": best.fun}

    return Pair(
        lambda: lossd.estimates.calibration(labels=labels, logits=logits),
        "SciPy's bounded `minimize_scalar` over `log_softmax`, to four digits",
        theirs,
        tolerance=1e-4,
    )


def _drift(records: int) -> Pair:
    weeks = tasks.random(1).integers(10, size=records)
    frame = pd.DataFrame({"week": weeks, "score": tasks.logits(records) + weeks / 100})

    def ours() -> dict[str, Any]:
        answer = lossd.information.drift(frame, values="score", groups="week", reference=0)
        return {week: each["psi"] for week, each in answer["samples"].items()}

    def theirs() -> dict[str, Any]:
        samples = dict(iter(frame.groupby("week")["score"]))
        reference = samples.pop(0)
        # NumPy's bins hold their lower edge, and lossd's their upper.
        inner = np.nextafter(np.quantile(reference, np.arange(1, 10) / 10), np.inf)
        edges = [-np.inf, *inner, np.inf]
        before, figures = np.histogram(reference, edges)[0], {}
        for week, values in samples.items():
            after = np.histogram(values, edges)[0]
            psi = stats.entropy(after + 0.5, before + 0.5) + stats.entropy(
                before + 0.5, after + 0.5
            )
            figures[str(week)] = psi
            stats.chi2_contingency([before, after])  # Timed, though its p-value is not quite ours.
        return figures

    return Pair(ours, "pandas `groupby`, `numpy.histogram` and `chi2_contingency`", theirs)


def _regression_report(records: int) -> Pair:
    labels, rng = tasks.logits(records), tasks.random(1)
    models = {"old": 1.0, "new": 0.99}
    frame = pd.DataFrame({name: rng.normal(labels, noise) for name, noise in models.items()})
    frame = frame.assign(y=labels, site=pd.Categorical(rng.integers(20, size=records).astype(str)))

    def ours() -> dict[str, Any]:
        report = lossd.evaluations.regression(
            frame, labels="y", predictions=[*models], groups="site"
        )
        (comparison,) = report["comparisons"]
        figures = {"paired": [comparison["difference"], comparison["standard_error"]]}
        figures["paired by site"] = _by_site(comparison, "difference")
        for name, model in report["models"].items():
            figures[name] = [
                model[x] for x in ("cost", "standard_error", "rmse", "mae", "bias", "r2")
            ]
            figures[f"{name} by site"] = [_by_site(model, "cost"), _by_site(model, "bias")]
            figures[f"{name} worst"] = [record["index"] for record in model["worst"]]
            figures[f"{name} histogram"] = model["histogram"]["counts"]
        return figures

    def theirs() -> dict[str, Any]:
        y, errors = frame["y"], {name: frame[name] - frame["y"] for name in models}
        losses = {name: error**2 for name, error in errors.items()}
        losses["paired"] = losses["new"] - losses["old"]
        biases = {f"{name} bias": error for name, error in errors.items()}
        sites = pd.DataFrame(losses | biases, copy=False).groupby(frame["site"])
        means = sites.mean()
        # What the intervals are made from, overall and in each site.
        sites[[*losses]].agg(["sem", "skew"])
        pd.DataFrame(losses, copy=False).skew()
        figures = {"paired": [losses["paired"].mean(), losses["paired"].sem()]}
        figures["paired by site"] = means["paired"]
        for name in models:
            loss, cost = losses[name], metrics.mean_squared_error(y, frame[name])
            mae, r2 = metrics.mean_absolute_error(y, frame[name]), metrics.r2_score(y, frame[name])
            figures[name] = [cost, loss.sem(), cost**0.5, mae, errors[name].mean(), r2]
            figures[f"{name} by site"] = [means[name], means[f"{name} bias"]]
            figures[f"{name} worst"] = loss.nlargest(10).index
            figures[f"{name} histogram"] = np.histogram(loss, 20, (0, loss.max()))[0]
        return figures

    return Pair(ours, "scikit-learn's metrics and pandas", theirs)


def _by_site(part: Mapping[str, Any], figure: str) -> list[float]:
    return [group[figure] for _, group in sorted(part["groups"].items())]


CASES: dict[str, Callable[[int], Pair]] = {
    "regression report, 2 models and 20 groups": _regression_report,
    "Platt scaling": _platt,
    "temperature scaling, a twentieth as many rows of 1,000 classes": _temperature,
    "drift, 10 samples": _drift,
}


def run(plan: Plan) -> Iterator[Table]:
    records = RECORDS // 10 if plan.quick else RECORDS
    yield Table(
        "Statistics",
        f"In one process, on one thread, from {records:,} records to figures that agree.",
        [
            {"Work": case, **_cells(plan, pair(records))}
            for case, pair in CASES.items()
            if plan.begins(case)
        ],
    )


def _cells(plan: Plan, pair: Pair) -> Row:
    answer = pair.ours()
    for name, value in pair.theirs().items():
        if not np.allclose(value, answer[name], rtol=pair.tolerance, atol=0):
            raise BenchmarkError(f"{pair.peer} disagrees on {name}: {value} against {answer[name]}")
    timers = {"lossd": in_process(pair.ours), "Peer": in_process(pair.theirs)}
    ours, theirs = medians(plan, timers).values()
    cells = {"Against": pair.peer, "lossd": milliseconds(ours), "Peer": milliseconds(theirs)}
    return cells | at_least(theirs / ours, 2)
