"""The one-pass kernel for language models' logits, against mpmath and SciPy."""

import tracemalloc

import mpmath
import numpy as np
import pytest
from ml_dtypes import bfloat16
from scipy.special import log_softmax

from lossd.kernel.logits import score_logits


def score(models, labels):
    labels = np.asarray(labels)
    return score_logits([np.asarray(model) for model in models], np.nonzero(labels >= 0), labels)


def exact_log_softmax(row):
    values = [mpmath.mpf(float(value)) for value in row]
    log_total = mpmath.log(mpmath.fsum(map(mpmath.exp, values)))
    return [value - log_total for value in values]


def exact_kl(first, second):
    with mpmath.workdps(60):
        pairs = zip(exact_log_softmax(first), exact_log_softmax(second), strict=True)
        return float(mpmath.fsum(mpmath.exp(p) * (p - q) for p, q in pairs if p != -mpmath.inf))


@pytest.mark.parametrize("dtype", [bfloat16, np.float16, np.float32, np.float64, np.int16])
@pytest.mark.parametrize(("tokens", "vocabulary"), [(700, 50), (3, 40_000)])
def test_figures_match_scipy(dtype, tokens, vocabulary):
    rng = np.random.default_rng(0)
    base = 3 * rng.normal(size=(tokens, vocabulary))
    models = [(base + noise * rng.normal(size=base.shape)).astype(dtype) for noise in (0, 0.3, 2)]
    labels = rng.integers(vocabulary, size=tokens)
    logs = log_softmax(np.array(models).astype(np.float64), axis=-1)
    figures = score(models, labels)
    np.testing.assert_allclose(figures.losses, -logs[:, np.arange(tokens), labels], rtol=1e-11)
    np.testing.assert_allclose(figures.kl, (np.exp(logs[0]) * (logs[0] - logs)).sum(-1), rtol=1e-9)
    np.testing.assert_array_equal(figures.tops, logs.argmax(-1))


@pytest.mark.parametrize("offset", [0, 17.3, -137.3])
@pytest.mark.parametrize("spread", [1, 12])
def test_kl_keeps_its_digits_for_nearly_identical_models(offset, spread):
    rng = np.random.default_rng(1)
    noises = np.geomspace(1e-10, 1, 31)[:, None]
    base = spread * rng.normal(size=(len(noises), 60))
    base[:, :5] = base.max(axis=1, keepdims=True) - rng.random((len(noises), 5))
    other = base + offset + noises * rng.normal(size=base.shape)
    base[::2, -9:] = other[::2, -9:] = -np.inf
    kl = score([base, other], [0] * len(base)).kl[1]
    # The rounding of the log-totals, squared, leaves an error of about 1e-31 however small KL is.
    np.testing.assert_allclose(
        kl, list(map(exact_kl, base, other, strict=True)), rtol=3e-11, atol=1e-30
    )


@pytest.mark.parametrize("dtype", [bfloat16, np.float16])
@pytest.mark.parametrize(
    "offsets", [[-130, -100], [-290, -290], [900, 900], [0, 900], [-3e4, -3e4]]
)
def test_halves_far_from_zero_match_scipy(dtype, offsets):
    rng = np.random.default_rng(3)
    models = (9 * rng.normal(size=(2, 2, 50)) + np.c_[offsets]).astype(dtype)
    models[:, :, -1] = -np.inf
    logs = log_softmax(models[..., :-1].astype(np.float64), axis=-1)
    figures = score(models, [0, 0])
    np.testing.assert_allclose(figures.losses, -logs[..., 0], rtol=1e-13, atol=1e-15)
    np.testing.assert_allclose(figures.kl, (np.exp(logs[0]) * (logs[0] - logs)).sum(-1), rtol=1e-9)


@pytest.mark.parametrize("offset", [280, 1e9, 1e15])
def test_a_huge_offset_of_one_model_leaves_kl_alone(offset):
    other = np.array([[0.3, 1.1, -0.7]], bfloat16)
    kl = score([np.full((1, 3), offset, bfloat16), other], [0]).kl[1, 0]
    assert kl == pytest.approx(exact_kl([0, 0, 0], other[0]), rel=3e-11)


def test_the_same_distribution_diverges_by_nothing():
    base = np.random.default_rng(2).integers(-40, 40, size=(50, 300)) / 4
    kl = score([base, base, base + 8], [0] * 50).kl
    assert not kl[1].any()
    assert ((kl[2] >= 0) & (kl[2] < 1e-28)).all()


def test_a_confident_token_keeps_its_loss():
    losses = score([[[60.0, 0.0, 0.0]]], [0]).losses
    assert losses[0, 0] == pytest.approx(float(mpmath.log1p(2 * mpmath.exp(-60))), rel=1e-14, abs=0)


def test_masked_and_infinite_logits():
    inf = np.inf
    first = [[0, 0, -inf], [0, 0, 0], [0, -900, 0], [inf, 0, 0], [0, 0, -inf], [0, 0, -800]]
    second = [[0, 0, 0], [0, 0, -inf], [0, -inf, 0], [0, 0, 0], [0, 0, -20], [0, 0, -10]]
    figures = score([first, second], [2, 2, 0, 0, 0, 0])
    small = [float(mpmath.log1p(mpmath.exp(logit) / 2)) for logit in (-20, -10)]
    np.testing.assert_allclose(figures.kl[1], [np.log(1.5), inf, inf, np.log(3), *small], 1e-11)
    np.testing.assert_allclose(figures.losses[0, :4], [inf, np.log(3), np.log(2), 0])


@pytest.mark.parametrize("row", [[0, np.nan, 1], [-np.inf] * 3, [np.inf, np.inf, 0]])
@pytest.mark.parametrize("dtype", [bfloat16, np.float64])
def test_a_row_with_no_softmax_has_no_loss(row, dtype):
    losses = score(np.array([[[0, 0, 0], [0, 0, 0]], [row, [0, 0, 0]]], dtype), [0, 0]).losses
    assert np.isnan(losses).tolist() == [[False, False], [True, False]]


def test_a_tie_goes_to_the_first_token():
    first = np.array([[1, 5, 5], [1, 5, 5]], bfloat16)
    assert score([first, [[0, 2, 1], [0, 1, 2]]], [0, 0]).tops.tolist() == [[1, 1], [1, 2]]


def test_a_slice_is_not_copied_and_other_rows_are_not_read():
    whole = np.zeros((8, 40, 40_064), bfloat16)
    whole[:, 0] = whole[..., 40_000:] = np.nan
    logits = whole[:, :-1, :40_000]
    rows = np.nonzero(np.broadcast_to(np.arange(39) % 9 == 1, (8, 39)))
    tracemalloc.start()
    figures = score_logits([logits, logits], rows, np.zeros(40, int))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(figures.losses, np.log(40_000))
    assert peak < logits.nbytes / 4
