"""The estimates, beside SciPy, statsmodels and scikit-learn."""

from functools import partial

import numpy as np
from scipy import optimize, special, stats
from sklearn.calibration import _sigmoid_calibration
from sklearn.linear_model import LogisticRegression
from statsmodels.api import OLS, Logit, add_constant
from statsmodels.stats.proportion import proportion_confint

from benchmarks import tasks
from benchmarks.calls import Task
from benchmarks.cases.case import Case, Figures, Maker


def _bernoulli(size: int) -> Case:
    task = tasks.estimate(size, "bernoulli", 2)

    def theirs() -> Figures:
        successes = task.arrays["observations"].sum()
        interval = proportion_confint(successes, size, method="wilson")
        return {"mle": successes / size, "interval": interval}

    return Case(task, "statsmodels", theirs)


def _categorical(size: int) -> Case:
    task = tasks.estimate(size, "categorical", 7)

    def theirs() -> Figures:
        counts = np.bincount(task.arrays["observations"])
        intervals = np.transpose(proportion_confint(counts, size, method="wilson"))
        return {"mle": counts / size, "intervals": intervals}

    return Case(task, "statsmodels", theirs)


def _gaussian(size: int) -> Case:
    task = tasks.estimate(size, "gaussian")

    def theirs() -> Figures:
        mean, std = stats.norm.fit(task.arrays["observations"])
        interval = stats.t.interval(0.95, size - 1, mean, std / (size - 1) ** 0.5)
        return {"mle": {"mean": mean, "std": std}, "interval": interval}

    return Case(task, "SciPy", theirs)


def _fit(name: str, size: int) -> Task:
    columns = 2 if size < 1_000 else 20
    return tasks.fit(size // columns, columns, name)


def _statsmodels(name: str, model: type, size: int) -> Case:
    task = _fit(name, size)

    def theirs() -> Figures:
        fit = model(task.arrays["labels"], add_constant(task.arrays["features"])).fit(disp=False)
        intervals = fit.conf_int()[1:]
        return {"coefficients": fit.params[1:], "intervals": intervals, "log_likelihood": fit.llf}

    return Case(task, "statsmodels", theirs, 1e-7)


def _newton_cholesky(size: int) -> Case:
    task = _fit("logistic-regression", size)
    model = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-8)

    def theirs() -> Figures:
        return {"coefficients": model.fit(*task.arrays.values()).coef_}

    return Case(task, "scikit-learn, with no intervals", theirs, 1e-5)


def _platt(size: int) -> Case:
    logits = tasks.logits(size)
    labels = tasks.random(1).binomial(1, special.expit(logits / 2 - 0.5))

    def theirs() -> Figures:
        slope, intercept = _sigmoid_calibration(logits, labels)
        return {"slope": -slope, "intercept": -intercept}

    task = Task("estimates/calibration", {"labels": labels, "logits": logits})
    # It softens the labels by about 1/n, so its fit differs by as much.
    return Case(task, "scikit-learn's sigmoid calibration", theirs, 30 / size)


def _temperature(size: int) -> Case:
    classes = 5 if size < 10_000 else 1_000
    logits = tasks.logits(size // classes, classes)
    labels = (logits / 2 + tasks.random(1).gumbel(size=logits.shape)).argmax(axis=1)
    rows = np.arange(len(labels))

    def cost(temperature: float) -> float:
        return -special.log_softmax(logits / temperature, axis=1)[rows, labels].mean()

    def theirs() -> Figures:
        best = optimize.minimize_scalar(cost, bounds=(0.1, 10), options={"xatol": 1e-4})
        return {"temperature": best.x, "cost_after": best.fun}

    task = Task("estimates/calibration", {"labels": labels, "logits": logits})
    return Case(task, "SciPy's `minimize_scalar`, to four digits", theirs, 1e-4)


CASES: dict[str, Maker] = {
    "bernoulli estimate": _bernoulli,
    "categorical estimate": _categorical,
    "gaussian estimate": _gaussian,
    "linear regression": partial(_statsmodels, "linear-regression", OLS),
    "logistic regression": partial(_statsmodels, "logistic-regression", Logit),
    "logistic regression, coefficients": _newton_cholesky,
    "Platt scaling": _platt,
    "temperature scaling": _temperature,
}
