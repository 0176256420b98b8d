from functools import partial

import mpmath
import numpy as np
import pytest
from ml_dtypes import bfloat16
from scipy import special, stats

import lossd
from tests import oracles
from tests.support import assert_close, call, post, refusal

DIVERGENCES = {"kl-divergence": oracles.kl, "js-divergence": oracles.js}


def measure(client, name, **fields):
    return call(client, f"information/{name}", **fields)


def exactly(field, rows):
    return [(oracles.softmax if field.endswith("logits") else oracles.divided)(row) for row in rows]


def as_field(field, logits, offset):
    if field.endswith("logits"):
        return logits + offset
    return special.softmax(logits, axis=1) * (1 + offset if field.endswith("counts") else 1)


@pytest.mark.parametrize("name", DIVERGENCES)
@pytest.mark.parametrize("class_count", [2, 10, 300])
@pytest.mark.parametrize(
    "fields",
    [("p", "q"), ("p_logits", "q_logits"), ("p_counts", "q_counts"), ("p", "q_logits")],
    ids="-".join,
)
def test_divergences_keep_nine_digits_down_to_1e_12(client, name, class_count, fields):
    rng = np.random.default_rng(class_count)
    logits = rng.normal(size=(30, class_count)) * 2
    nudged = logits + rng.normal(size=logits.shape) * np.geomspace(1e-6, 3, 30)[:, None]
    p, q = as_field(fields[0], logits, 0), as_field(fields[1], nudged, 137.1)
    got = np.array(measure(client, name, **dict(zip(fields, (p, q), strict=True)))["values"])
    with mpmath.workdps(50):
        truths = map(DIVERGENCES[name], exactly(fields[0], p), exactly(fields[1], q), strict=True)
        expected = np.array(list(truths), float)
    assert expected.min() < 1e-11
    assert (got >= 0).all()
    assert_close(got[expected >= 1e-12], expected[expected >= 1e-12], rtol=1e-9)


@pytest.mark.parametrize("name", DIVERGENCES)
def test_divergences_of_confident_rows_keep_their_tails(client, name):
    p, q = [[69, 0, 1], [300, 0, -5], [40, 0, 0]], [[70, 0, 1], [300, 0.001, -5], [0, 40, 0]]
    with mpmath.workdps(oracles.DIGITS):
        expected = list(
            map(DIVERGENCES[name], exactly("logits", p), exactly("logits", q), strict=True)
        )
    assert_close(measure(client, name, p_logits=p, q_logits=q)["values"], expected, rtol=1e-11)


@pytest.mark.parametrize("name", DIVERGENCES)
@pytest.mark.parametrize("kind", ["", "_logits", "_counts"])
def test_equal_inputs_diverge_by_exactly_zero(client, name, kind):
    rows = as_field(kind, np.random.default_rng(0).normal(size=(50, 7)) * 9, 3.3)
    other = np.concatenate([rows[:-1], np.roll(rows[-1:], 1)])
    values = measure(client, name, **{f"p{kind}": rows, f"q{kind}": other})["values"]
    assert values[:-1] == [0] * 49
    assert values[-1] > 0


def test_js_is_exact_across_the_edge_of_its_series(client):
    gaps = np.linspace(0.01, 0.2, 20)
    p, q = [[9, 0]] * 20, [[9, gap] for gap in gaps]
    with mpmath.workdps(50):
        expected = list(map(oracles.js, exactly("logits", p), exactly("logits", q), strict=True))
    got = measure(client, "js-divergence", p_logits=p, q_logits=q)["values"]
    assert_close(got, expected, rtol=1e-12)


def test_the_measures_agree_with_scipy_and_with_each_other(client):
    p, q = np.random.default_rng(1).dirichlet(np.full(6, 0.4), size=(2, 5, 3))
    entropy = measure(client, "entropy", p=p)["values"]
    kl = measure(client, "kl-divergence", p=p, q=q)["values"]
    assert_close(entropy, stats.entropy(p, axis=-1))
    assert_close(kl, stats.entropy(p, q, axis=-1))
    assert_close(measure(client, "cross-entropy", p=p, q=q)["values"], np.add(entropy, kl))


def test_entropy_keeps_its_tail(client):
    rows = [[69, 0], [0, -700], [5, 5]]
    with mpmath.workdps(oracles.DIGITS):
        expected = [oracles.cross_entropy(p, p) for p in exactly("logits", rows)]
    assert_close(measure(client, "entropy", p_logits=rows)["values"], expected)


def test_the_mean_loss_of_one_hot_labels_is_the_nll_over_n(client):
    labels, q = np.array([0, 2, 2, 1, 2]), np.array([0.2, 0.3, 0.5])
    expected = -np.log(q[labels].prod()) / 5
    fields = {"labels": np.eye(3)[labels], "probabilities": np.tile(q, (5, 1))}
    assert_close(call(client, "losses/categorical-cross-entropy", **fields)["cost"], expected)
    assert_close(measure(client, "cross-entropy", p_counts=[1, 1, 3], q=q)["mean"], expected)


@pytest.mark.parametrize("name", ["cross-entropy", "kl-divergence"])
def test_a_class_that_q_rules_out_is_infinite_even_where_p_underflows(client, name):
    got = measure(client, name, p_logits=[[0, -900], [0, -np.inf]], q=[[1, 0], [1, 0]])
    assert got["values"] == [np.inf, 0]


def test_disjoint_distributions_are_one_bit_apart(client):
    assert measure(client, "js-divergence", p=[1, 0, 0], q=[0, 1, 0], unit="bits")["values"] == [1]


def test_a_mask_drops_rows_that_are_only_padding(client):
    logits = [[[0, 0], [-np.inf, -np.inf]], [[0, 0], [0, -np.inf]]]
    got = measure(client, "entropy", p_logits=logits, weights=[[1, 0], [1, 2]], unit="bits")
    assert (got["mean"], got["total"], got["total_weight"], got["count"]) == (0.5, 2, 4, 4)
    assert (
        refusal(post(client, "information/entropy", p_logits=logits))["pointer"] == "/p_logits/0/1"
    )


@pytest.mark.parametrize("count", [9e29, 1e40])
def test_a_speck_beside_huge_counts_is_still_possible(client, count):
    p, q = [0.8, 0.1, 0.1], [count, count, 1e-290]
    with mpmath.workdps(50):
        expected = oracles.kl(oracles.divided(p), oracles.divided(q))
    assert_close(measure(client, "kl-divergence", p=p, q_counts=q)["mean"], expected)


def test_counts_may_be_huge_or_need_a_pseudocount(client):
    assert_close(measure(client, "entropy", p_counts=[1e308, 1e308])["mean"], np.log(2))
    assert_close(measure(client, "entropy", p_counts=[0, 0], pseudocount=1)["mean"], np.log(2))
    assert "pseudocount" in refusal(post(client, "information/entropy", p_counts=[0, 0]))["detail"]


@pytest.mark.parametrize("dtype", [bfloat16, np.float16, np.float32])
def test_surprise_is_worked_out_in_float64(dtype):
    probabilities = np.array([0.3, 1], dtype)
    values = lossd.information.surprise(probabilities=probabilities)["values"]
    assert_close(values, [-mpmath.log(float(p)) for p in probabilities])


def test_surprise_keeps_the_shape(client):
    got = measure(client, "surprise", probabilities=[[0.5, 0], [1, 0.25]], unit="bits")
    assert got["values"] == [[1, np.inf], [0, 2]]


@pytest.mark.parametrize("teacher", ["p_logits", "p"])
def test_kl_at_a_temperature_and_its_gradient_agree_with_mpmath(client, teacher):
    p, q = np.random.default_rng(2).normal(size=(2, 3, 4)) * 3
    p[2, 0], q[2, 0] = 90, 80  # Both are so sure that q − p would round to 0.
    weights = [2, 0, 0.5]
    fields = {teacher: as_field(teacher, p, 0), "q_logits": q, "weights": weights, "unit": "bits"}
    got = measure(client, "kl-divergence", **fields, temperature=2, include=["values", "gradients"])

    def bits(row, column, logit):
        student = [logit / 2 if at == column else q[row, at] / 2 for at in range(4)]
        return oracles.kl(oracles.softmax(p[row] / 2), oracles.softmax(student)) / mpmath.log(2)

    exact = np.array(
        [oracles.with_derivatives(partial(bits, *at), q[at]) for at in np.ndindex(q.shape)]
    ).reshape(3, 4, 3)
    assert_close(got["values"], exact[:, 0, 0], 1e-11)
    assert_close(got["gradients"], exact[..., 1] * np.c_[weights], 1e-11)


def test_a_gradient_needs_the_logits_that_it_is_of(client):
    response = post(client, "information/kl-divergence", p=[1, 0], q=[1, 0], include=["gradients"])
    assert "`q_logits`" in refusal(response)["detail"]


@pytest.mark.parametrize("name", DIVERGENCES)
def test_divergences_of_counts_with_zeros_and_specks_agree_with_mpmath(client, name):
    p = [[3, 0, 0, 1], [3, 1e-250, 0, 1], [3, 1, 1, 1], [1e-230, 1, 0, 1], [1e25, 1e25, 0, 1e-300]]
    q = [[1, 2, 0, 1], [1, 2, 1e-250, 1], [1, 5e-324, 1e-210, 1], [1e-260, 1, 0, 1], [1e-25] * 4]
    with mpmath.workdps(oracles.DIGITS):
        expected = list(
            map(DIVERGENCES[name], exactly("counts", p), exactly("counts", q), strict=True)
        )
    assert_close(measure(client, name, p_counts=p, q_counts=q)["values"], expected, 1e-12)


@pytest.mark.parametrize("class_count", [3, 100, 200])
@pytest.mark.parametrize("confident_rows", [1, 140])
def test_entropy_keeps_the_tails_of_a_few_rows_or_of_many(client, class_count, confident_rows):
    p = np.random.default_rng(3).dirichlet(np.ones(class_count), 150)
    p[:confident_rows] = [1e-20, 1, *[0] * (class_count - 2)]
    expected = stats.entropy(p, axis=1)
    expected[:confident_rows] = 1e-20 * (1 + np.log(1e20))
    assert_close(measure(client, "entropy", p=p)["values"], expected)
