import mpmath
import numpy as np
import pytest
from scipy import special, stats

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
        truths = map(DIVERGENCES[name], exactly(fields[0], p), exactly(fields[1], q))
        expected = np.array(list(truths), float)
    assert expected.min() < 1e-11
    assert (got >= 0).all()
    assert_close(got[expected >= 1e-12], expected[expected >= 1e-12], rtol=1e-9)


@pytest.mark.parametrize("name", DIVERGENCES)
def test_divergences_of_confident_rows_keep_their_tails(client, name):
    p, q = [[69, 0, 1], [300, 0, -5], [40, 0, 0]], [[70, 0, 1], [300, 0.001, -5], [0, 40, 0]]
    with mpmath.workdps(oracles.DIGITS):
        expected = list(map(DIVERGENCES[name], exactly("logits", p), exactly("logits", q)))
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
        expected = list(map(oracles.js, exactly("logits", p), exactly("logits", q)))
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


def test_counts_may_be_huge_or_need_a_pseudocount(client):
    assert_close(measure(client, "entropy", p_counts=[1e308, 1e308])["mean"], np.log(2))
    assert_close(measure(client, "entropy", p_counts=[0, 0], pseudocount=1)["mean"], np.log(2))
    assert "pseudocount" in refusal(post(client, "information/entropy", p_counts=[0, 0]))["detail"]


def test_surprise_keeps_the_shape(client):
    got = measure(client, "surprise", probabilities=[[0.5, 0], [1, 0.25]], unit="bits")
    assert got["values"] == [[1, np.inf], [0, 2]]
