"""Seeded populations whose true costs are known, to count how often a conclusion is wrong.

Each scenario draws one data set of a given size. The benchmarks run them too, for the docs.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

import lossd

POPULATION = 2_000_000


class Draw(NamedTuple):
    losses: np.ndarray
    """A row for each model, by NumPy alone."""
    report: Callable[[], dict]
    weights: np.ndarray | None = None


def classifiers(random, truth, *models, **fields):
    labels = random.random(truth.size) < special.expit(truth)
    losses = -special.log_expit(np.where(labels, 1, -1) * np.array(models))
    named = {f"m{at}": {"logits": logits} for at, logits in enumerate(models)}
    report = partial(lossd.evaluations.binary, labels=labels, models=named, worst=0, **fields)
    return Draw(losses, report, fields.get("weights"))


def calibrated(random, size):
    truth = 2 * random.normal(size=size)
    return classifiers(random, truth, truth)


def overconfident(random, size):
    truth = 2 * random.normal(size=size)
    return classifiers(random, truth, np.where(abs(truth) > 2, 36 * np.sign(truth), truth))


def customers(random, size):
    ids = np.arange(size) // 20
    truth = 2 * random.normal(size=size // 20)[ids] + 0.5 * random.normal(size=size)
    return classifiers(random, truth, truth + random.normal(size=size // 20)[ids], ids=ids)


def rare_positives(random, size):
    truth = random.normal(size=size) - 5.08
    return classifiers(random, truth, truth)


def uneven_weights(random, size, unevenness=1.0):
    truth = 2 * random.normal(size=size)
    return classifiers(random, truth, 1.5 * truth, weights=random.lognormal(0, unevenness, size))


def documents(random, size, is_named=True, unevenness=0.5):
    """A document has 300 tokens on average, and a difficulty of its own."""
    lengths = 1 + (300 * random.lognormal(-(unevenness**2) / 2, unevenness, size // 300)).astype(
        int
    )
    names = np.arange(lengths.size).repeat(lengths)
    losses = random.exponential(random.lognormal(1, 0.15, lengths.size)[names])
    fields = {"models": {"m0": {"log_probabilities": -losses}}, "worst": 0}
    report = partial(lossd.evaluations.tokens, groups=names if is_named else None, **fields)
    return Draw(losses[None], report)


COVERAGE = {
    "A calibrated model, 1,000 records": (calibrated, 1_000),
    "An overconfident model, 200 records": (overconfident, 200),
    "200 customers with 20 rows each": (customers, 4_000),
    "1% positives, 1,000 records": (rare_positives, 1_000),
    "Log-normal weights (σ = 1), 500 records": (uneven_weights, 500),
    "Tokens of 30 documents": (documents, 9_000),
    "The same, with the documents not named": (partial(documents, is_named=False), 9_000),
    "8 documents of very uneven length": (partial(documents, unevenness=1.2), 2_400),
}
BEYOND_REACH = {
    "1% positives, 200 records": (rare_positives, 200),
    "Log-normal weights (σ = 1.5), 500 records": (partial(uneven_weights, unevenness=1.5), 500),
}
"""Where a sample may hold none of the records that matter."""


def repeated_ids(random, size):
    ids = np.arange(size) // 10
    truth = 2 * random.normal(size=size)
    return classifiers(
        random, truth, *(truth + random.normal(size=(2, size // 10))[:, ids]), ids=ids
    )


def timid_and_bold(random, size, rate, is_timid_first=False):
    """Constant forecasts, one too low and one too high, whose expected costs are equal."""

    def cost(p):
        return -rate * np.log(p) - (1 - rate) * np.log1p(-p)

    bold = optimize.brentq(lambda p: cost(p) - cost(rate / 3), rate, 0.5)
    forecasts = [rate / 3, bold] if is_timid_first else [bold, rate / 3]
    truth, *models = (np.full(size, special.logit(p)) for p in (rate, *forecasts))
    return classifiers(random, truth, *models)


def noisy(random, size, noises):
    truth = 2 * random.normal(size=size)
    return classifiers(random, truth, *(truth + x * random.normal(size=size) for x in noises))


EQUAL_MODELS = {
    "100 ids with 10 rows each": (repeated_ids, 1_000),
    "1% positives, 500 records": (partial(timid_and_bold, rate=0.01), 500),
    "The same, with the models swapped": (
        partial(timid_and_bold, rate=0.01, is_timid_first=True),
        500,
    ),
    "0.1% positives, 5,000 records": (partial(timid_and_bold, rate=0.001), 5_000),
    "Any of 16 models, 500 records": (partial(noisy, noises=[0.5] * 16), 500),
}


def coverage(scenario, size, runs):
    """How often lossd's 95% interval holds the true cost, and how often the t interval does."""
    random = np.random.default_rng(0)
    truth = np.mean([scenario(random, POPULATION).losses.mean() for _ in range(3)])
    held = []
    for _ in range(runs):
        draw = scenario(random, size)
        low, high = draw.report()["models"]["m0"]["interval"]
        mean, half_width = t_interval(draw.losses[0], draw.weights)
        held.append([low <= truth <= high, abs(mean - truth) <= half_width])
    return np.mean(held, axis=0)


def called_better(scenario, size, runs):
    """How often any model is called better than the first: by lossd, and by paired t tests."""
    random, calls = np.random.default_rng(1), []
    for _ in range(runs):
        draw = scenario(random, size)
        verdicts = [each["verdict"] for each in draw.report()["comparisons"]]
        ends = [sum(t_interval(losses - draw.losses[0])) for losses in draw.losses[1:]]
        calls.append(["better" in verdicts, min(ends) < 0])
    return np.mean(calls, axis=0)


def t_interval(values, weights=None):
    """The mean, and half the width of the interval that takes the records to be independent."""
    shares = np.full(values.size, 1 / values.size) if weights is None else weights / weights.sum()
    mean, degrees = shares @ values, values.size - 1
    error = np.linalg.norm(shares * (values - mean)) * (values.size / degrees) ** 0.5
    return mean, special.stdtrit(degrees, 0.975) * error
