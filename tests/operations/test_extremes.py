"""Valid requests of extreme values are answered rightly, and no request at all gives a 500."""

import math
import sys

import mpmath
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from mpmath import mp, mpf

from lossd.operations.evaluations import EVALUATIONS
from lossd.operations.information import MEASURES
from lossd.operations.losses import LOSSES, REGRESSION_LOSSES
from tests import oracles
from tests.support import answer, call, post, refusal

HUGE = sys.float_info.max
UNIT = [0.0, -0.0, 5e-324, 1e-300, 1e-17, 0.3, 0.5, 1 - 2**-53, 1.0]
AT_LEAST_ZERO = [*UNIT, 2.0, 745.0, 1e100, HUGE]
POSITIVE = AT_LEAST_ZERO[2:]
FINITE = [*AT_LEAST_ZERO, *(-x for x in AT_LEAST_ZERO)]
EXTENDED = [*FINITE, math.inf, -math.inf]
RECORDS = 3

one_of = st.sampled_from


def column(values):
    return st.lists(
        values if isinstance(values, st.SearchStrategy) else one_of(values),
        min_size=RECORDS,
        max_size=RECORDS,
    )


def pairs(values, is_valid):
    return column(st.tuples(one_of(values), one_of(values)).filter(lambda row: is_valid(*row)))


ROWS = {
    "probabilities": column(one_of(UNIT).map(lambda p: (p, 1 - p))),
    "logits": pairs(EXTENDED, lambda a, b: a != b or math.isfinite(a)),
    "counts": pairs(AT_LEAST_ZERO, lambda a, b: a or b),
}
WEIGHTS = st.none() | column(AT_LEAST_ZERO).filter(any)


def times(factor, other):
    return factor * other if factor and other else mpf(0)


def surprises(form, row):
    """−log of each class's probability, which holds where e^−1e308 cannot be written out."""
    if form != "logits":
        return [-mp.log(p) for p in oracles.divided(row)]
    gap = mpf(row[1]) - mpf(row[0])
    return [max(z, 0) + mp.log1p(exp(-abs(z))) for z in (gap, -gap)]


def binary_surprises(form, score):
    return surprises(form, (0, score) if form == "logits" else (1 - mpf(score), score))


def exp(x):
    return mp.exp(x) if abs(x) < 1e5 else mp.inf if x > 0 else mpf(0)


def dot(targets, values):
    return mp.fsum(map(times, targets, values, strict=True))


def assert_near(got, expected):
    """Where a value is within a few factors of overflowing or vanishing, it may do either."""
    if expected > HUGE / 1e3:
        assert got > HUGE / 1e4
    else:
        assert math.isclose(got, expected, rel_tol=1e-10, abs_tol=1e-290), (got, expected)


def assert_mean(got, losses, weights):
    """A loss that overflows makes the mean infinite, however small its weight."""
    weights = weights or [1] * RECORDS
    if any(weight and loss > HUGE / 1e3 for weight, loss in zip(weights, losses, strict=True)):
        assert got >= 0
    else:
        # Weights 1e300 apart cannot share a sum, so the least are lost.
        slack = 1e-300 * max(
            abs(loss) for weight, loss in zip(weights, losses, strict=True) if weight
        )
        expected = dot(oracles.divided(weights), losses)
        assert abs(got - expected) <= 1e-10 * abs(expected) + slack + 1e-290, (got, expected)


def check_loss(client, name, fields, losses, weights):
    include = ["losses", "gradients", "hessians"]
    for got, loss in zip(
        call(client, f"losses/{name}", **fields, include=include)["losses"], losses, strict=True
    ):
        assert_near(got, loss)
    assert_mean(
        call(client, f"losses/{name}", **fields, weights=weights, include=include)["cost"],
        losses,
        weights,
    )


def binary_loss(name, y, form, score, gamma):
    targets, logs = [1 - mpf(y), mpf(y)], binary_surprises(form, score)
    q, p = (exp(-x) for x in logs)
    if name == "hinge":
        return dot(targets, [max(0, 1 + mpf(score)), max(0, 1 - mpf(score))])
    if name == "brier":
        return (targets[0] * p - targets[1] * q) ** 2
    return times(dot(targets, [p, q]) ** gamma, dot(targets, logs))


@pytest.fixture(autouse=True)
def _many_digits():
    with mpmath.workdps(2 * oracles.DIGITS):
        yield


quick = settings(max_examples=40, phases=[Phase.generate])


@pytest.mark.parametrize("name", ["binary-cross-entropy", "brier", "focal", "hinge"])
@quick
@given(data=st.data(), labels=column([0, 1]) | column([0, 1e-17, 0.25, 1]), weights=WEIGHTS)
def test_binary_losses(client, name, data, labels, weights):
    form = data.draw(one_of(["logits"] if name == "hinge" else ["logits", "probabilities"]))
    scores = data.draw(column(EXTENDED if form == "logits" else UNIT))
    gamma = data.draw(one_of([0, 0.3, 1, 2, 100])) if name == "focal" else 0
    options = {"binary-cross-entropy": {"epsilon": 0}, "focal": {"epsilon": 0, "gamma": gamma}}
    # Beside a soft label, p − y is exact only to the rounding of p.
    labels = list(map(round, labels)) if name == "brier" else labels
    losses = [binary_loss(name, y, form, x, gamma) for y, x in zip(labels, scores, strict=True)]
    check_loss(
        client, name, {"labels": labels, form: scores, **options.get(name, {})}, losses, weights
    )


@quick
@given(data=st.data(), form=one_of(["logits", "probabilities"]), weights=WEIGHTS)
def test_categorical_cross_entropy(client, data, form, weights):
    rows, labels = data.draw(ROWS[form]), data.draw(column([0, 1]) | ROWS["probabilities"])
    targets = [oracles.divided(y) if isinstance(y, tuple) else [1 - y, y] for y in labels]
    logs = [[mp.inf if x > HUGE else x for x in surprises(form, row)] for row in rows]
    fields = {"labels": labels, form: rows, "epsilon": 0}
    check_loss(
        client,
        "categorical-cross-entropy",
        fields,
        list(map(dot, targets, logs, strict=True)),
        weights,
    )


def crps(z):
    if abs(z) > 100:
        return abs(z) - 1 / mp.sqrt(mp.pi)
    with mpmath.workdps(30):
        return z * mp.erf(z / mp.sqrt(2)) + 2 * mp.npdf(z) - 1 / mp.sqrt(mp.pi)


# Each loss of a residual r, with its option x and the values to try for that.
OF_RESIDUALS = {
    "squared-error": (lambda r, x: r**2, None, [0]),
    "absolute-error": (lambda r, x: abs(r), None, [0]),
    "log-cosh": (lambda r, x: abs(r) + mp.log((1 + exp(-2 * abs(r))) / 2), None, [0]),
    "huber": (lambda r, x: min(abs(r), x) * (abs(r) - min(abs(r), x) / 2), "delta", POSITIVE),
    "pinball": (lambda r, x: max(-x * r, (1 - x) * r), "quantile", UNIT),
    "gaussian-nll": (
        lambda r, x: (r / x) ** 2 / 2 + mp.log(x * mp.sqrt(2 * mp.pi)),
        "std",
        POSITIVE,
    ),
    "gaussian-crps": (lambda r, x: x * crps(r / x), "std", POSITIVE),
}


@pytest.mark.parametrize(
    "name", sorted(REGRESSION_LOSSES.keys() - {"poisson-nll", "tweedie-deviance"})
)
@quick
@given(data=st.data(), weights=WEIGHTS)
def test_losses_of_residuals(client, name, data, weights):
    loss, option, values = OF_RESIDUALS[name]
    x = data.draw(one_of(values))
    labels, predictions = np.transpose(data.draw(pairs(FINITE, lambda a, b: math.isfinite(a - b))))
    losses = [loss(mpf(b) - mpf(a), mpf(x)) for a, b in zip(labels, predictions, strict=True)]
    fields = {"labels": labels, "predictions": predictions} | ({option: x} if option else {})
    check_loss(client, name, fields, losses, weights)


@quick
@given(data=st.data(), form=one_of(["rates", "log_rates"]), weights=WEIGHTS)
def test_poisson_nll(client, data, form, weights):
    labels = data.draw(column([0, 0.3, 1, 2, 745, 1e100]))
    scores = data.draw(column(AT_LEAST_ZERO if form == "rates" else EXTENDED[:-2] + EXTENDED[-1:]))
    logs = [mp.log(x) if form == "rates" else mpf(x) for x in scores]
    losses = [
        mp.inf if x > 1e5 else exp(x) - times(y, x) + mp.loggamma(mpf(y) + 1)
        for y, x in zip(labels, logs, strict=True)
    ]
    check_loss(client, "poisson-nll", {"labels": labels, form: scores}, losses, weights)


@quick
@given(data=st.data(), power=one_of([1, 1.5, 2, 3]), weights=WEIGHTS)
def test_tweedie_deviance(client, data, power, weights):
    labels = data.draw(column((AT_LEAST_ZERO if power < 2 else POSITIVE[1:])[:-1]))
    means = data.draw(column(POSITIVE[1:-1]))
    losses = [oracles.tweedie(y, mpf(x), power) for y, x in zip(labels, means, strict=True)]
    fields = {"labels": labels, "predictions": means, "power": power}
    check_loss(client, "tweedie-deviance", fields, losses, weights)


@pytest.mark.parametrize("name", ["entropy", "cross-entropy", "kl-divergence", "js-divergence"])
@quick
@given(data=st.data())
def test_measures(client, name, data):
    fields, logs = {}, []
    for side in "p" if name == "entropy" else "pq":
        form = data.draw(one_of(list(ROWS)))
        # A probability that underflows has no say in a sum, so these stay in range.
        rows = data.draw(ROWS[form].filter(lambda rows, form=form: is_in_range(form, rows)))
        fields[side if form == "probabilities" else f"{side}_{form}"] = rows
        logs.append([surprises(form, row) for row in rows])
    values = call(client, f"information/{name}", **fields)["values"]
    for got, of_p, of_q in zip(values, logs[0], logs[-1], strict=True):
        p, q = ([exp(-x) for x in side] for side in (of_p, of_q))
        expected = dot(p, of_q) - (dot(p, of_p) if name == "kl-divergence" else 0)
        expected = oracles.js(p, q) if name == "js-divergence" else expected
        assert got >= 0
        assert got == expected or abs(got - expected) <= 1e-10 * expected + 1e-30


def is_in_range(form, rows):
    return all(x < 700 or x == mp.inf for row in rows for x in surprises(form, row))


@pytest.mark.parametrize("kind", ["binary", "categorical", "tokens"])
@quick
@given(data=st.data(), labels=column([0, 1]), weights=WEIGHTS, names=st.none() | column(EXTENDED))
def test_reports(client, kind, data, labels, weights, names):
    models, losses = {}, {}
    for model in "ab":
        form = data.draw(one_of(["logits", "probabilities"]))
        if kind == "tokens":
            losses[model] = data.draw(column([*POSITIVE, math.inf]))
            models[model] = {"log_probabilities": np.negative(losses[model])}
            continue
        is_binary = kind == "binary"
        scores = data.draw(
            column(EXTENDED if form == "logits" else UNIT) if is_binary else ROWS[form]
        )
        logs = [(binary_surprises if is_binary else surprises)(form, x) for x in scores]
        models[model] = {form: scores}
        losses[model] = [row[y] for row, y in zip(logs, labels, strict=True)]
    fields = {} if kind == "tokens" else {"labels": labels, "epsilon": 0}
    fields |= {"weights": weights, data.draw(one_of(["groups", "ids"])): names}
    report = call(client, f"evaluations/{kind}", models=models, **fields)
    for model in "ab":
        assert_mean(report["models"][model]["cost"], losses[model], weights)


junk = st.recursive(
    one_of([*EXTENDED, math.nan, 10**400, None, True, "", "x" * 5000, "\0é", "1,["]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=5,
)


@pytest.mark.parametrize("operation", [*LOSSES, *MEASURES, *EVALUATIONS])
@settings(max_examples=25)
@given(data=st.data())
def test_any_value_in_any_field_is_answered_or_refused(client, operation, data):
    path = operation.path.removeprefix("/v1/")
    assert call(client, path, **operation.example)["count"]
    name = data.draw(one_of(list(operation.json_fields())))
    response = post(client, path, **operation.example | {name: data.draw(junk)})
    if response.is_success:
        answer(response)
    else:
        refusal(response, 400 if response.status_code == 400 else 422)
