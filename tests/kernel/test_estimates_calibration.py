import tracemalloc

import ml_dtypes
import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, special
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB

import lossd
from tests.support import assert_close

calibrate = lossd.estimates.calibration


def held_out(loader, model):
    """A model fitted to half of a data set, and the features and labels of the other half."""
    features, labels = loader(return_X_y=True)
    return model.fit(features[::2], labels[::2]), features[1::2], labels[1::2]


def binary_sample(records=400):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=records) * 6
    return (rng.random(records) < special.expit(logits / 3 - 0.5)).astype(float), logits


def class_sample(records=300, classes=5, temperature=2.5):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(records, classes)) * 3
    return (logits + rng.gumbel(size=logits.shape)).argmax(axis=1), logits * temperature


def cost_at(temperature, labels, logits, weights=None):
    log_p = special.log_softmax(np.asarray(logits, float) / temperature, axis=1)
    return -np.average(log_p[np.arange(len(labels)), labels], weights=weights)


def slopes_at(temperature, labels, logits):
    """Each record's slope and curvature in 1/T."""
    p = special.softmax(logits / temperature, axis=1)
    finite = np.where(p > 0, logits, 0)
    means = (p * finite).sum(axis=1)
    variances = (p * (finite - means[:, None]) ** 2).sum(axis=1)
    return means - logits[np.arange(len(labels)), labels], variances


def best_temperature(labels, logits, weights=1, bracket=(0.1, 1e4)):
    logits = np.asarray(logits, float)
    return optimize.brentq(lambda t: (weights * slopes_at(t, labels, logits)[0]).sum(), *bracket)


def test_platt_scaling_of_naive_bayes_agrees_with_statsmodels():
    model, features, labels = held_out(load_breast_cancer, GaussianNB())
    logits = np.diff(model.predict_joint_log_proba(features)).ravel()
    assert np.abs(logits).max() > 500
    with np.errstate(over="ignore"):
        peer = sm.Logit(labels, sm.add_constant(logits)).fit(disp=False, tol=1e-13)
        expected = peer.conf_int(0.1), peer.bse, peer.predict()
    got = calibrate(labels=labels, logits=logits, level=0.9, include=["probabilities"])
    assert_close([got["intercept"], got["slope"]], peer.params, 1e-10)
    assert_close([got["intercept_interval"], got["slope_interval"]], expected[0], 1e-8)
    assert_close([got["intercept_standard_error"], got["slope_standard_error"]], expected[1], 1e-8)
    assert_close(got["probabilities"], expected[2], 1e-8)
    assert_close(got["cost_before"], np.logaddexp(0, (1 - 2 * labels) * logits).mean())
    assert_close(got["cost_after"], log_loss(labels, expected[2]), 1e-10)


def test_platt_scaling_takes_probabilities_names_and_weights():
    labels, logits = binary_sample()
    weights, names = np.linspace(1, 9, 400), np.where(labels, "ill", "well")
    family = sm.families.Binomial()
    peer = sm.GLM(labels, sm.add_constant(logits / 2), family, var_weights=weights)
    peer = peer.fit(cov_type="HC0", tol=1e-14)
    p = special.expit(logits / 2)
    got = calibrate(labels=names, positive_label="ill", probabilities=p, weights=weights)
    assert_close([got["intercept_interval"], got["slope_interval"]], peer.conf_int(), 1e-8)
    assert_close(got["cost_after"], log_loss(labels, peer.predict(), sample_weight=weights), 1e-10)


@pytest.mark.parametrize("certainty", [np.inf, 1e300, 3.4e38, 1e10, 1e4])
def test_a_record_that_is_certain_and_right_leaves_the_slope_alone(certainty):
    labels, logits = binary_sample()
    peer = sm.Logit(labels, sm.add_constant(logits)).fit(disp=False, tol=1e-13)
    got = calibrate(labels=[*labels, 1, 0], logits=[*logits, certainty, -certainty])
    assert_close([got["intercept"], got["slope"]], peer.params, 1e-9)
    assert_close(got["cost_after"], -peer.llf / 402)


@pytest.mark.parametrize("loader", [load_breast_cancer, load_digits])
def test_a_label_given_no_chance_is_clipped_as_the_cross_entropy_clips_it(loader):
    model, features, labels = held_out(loader, RandomForestClassifier(3, random_state=0))
    p = model.predict_proba(features)
    missed = np.count_nonzero(p[np.arange(len(p)), labels] == 0)
    got = calibrate(labels=labels, probabilities=p[:, 1] if p.shape[1] == 2 else p)
    assert got["clipped"] == missed > 0
    assert_close(got["cost_before"], log_loss(labels, p), 1e-12)
    assert got["cost_after"] < got["cost_before"]


def test_temperature_scaling_of_naive_bayes_agrees_with_scipy():
    model, features, labels = held_out(load_digits, GaussianNB(var_smoothing=1e-2))
    logits = model.predict_joint_log_proba(features)
    best = best_temperature(labels, logits)
    error = best**2 / np.sqrt(slopes_at(best, labels, logits)[1].sum())
    got = calibrate(labels=labels, logits=logits, include=["probabilities"])
    assert_close(got["temperature"], best, 1e-11)
    assert_close(got["temperature_standard_error"], error, 1e-6)
    assert_close(
        got["temperature_interval"],
        best * np.exp([-1, 1] * np.array(1.959964 * error / best)),
        1e-6,
    )
    assert_close(got["cost_before"], cost_at(1, labels, logits))
    assert_close(got["cost_after"], cost_at(best, labels, logits), 1e-12)
    assert_close(got["probabilities"], special.softmax(logits / best, axis=1), 1e-8)


@pytest.mark.parametrize("scale", [1e-200, 1e-6, 1e3, 1e9, 1e200])
@pytest.mark.parametrize("records", [300, 3000])
def test_the_temperature_follows_the_scale_of_the_logits(scale, records):
    labels, logits = class_sample(records)
    got = calibrate(labels=labels, logits=logits * scale)
    assert_close(got["temperature"], best_temperature(labels, logits) * scale, 1e-11)


@pytest.mark.parametrize("mask", [-np.inf, -1e9, float(ml_dtypes.finfo(ml_dtypes.bfloat16).min)])
def test_a_masked_bfloat16_vocabulary_is_fitted_with_no_widened_copy(mask):
    labels, logits = class_sample(48, 50_257)
    logits[:, np.setdiff1d(np.arange(0, 50_257, 3), labels)] = mask
    logits = logits.astype(ml_dtypes.bfloat16)
    calibrate(labels=[0, 1, 0], logits=[[2, 0]] * 3)  # Imports would count as memory.
    tracemalloc.start()
    try:
        got = calibrate(labels=labels, logits=logits)
        assert tracemalloc.get_traced_memory()[1] < logits.nbytes
    finally:
        tracemalloc.stop()
    slopes, curvatures = slopes_at(got["temperature"], labels, logits.astype(float))
    assert abs(slopes.sum() / curvatures.sum()) < 1e-11


def test_ignored_records_are_left_out_of_a_batch_of_sequences():
    labels, logits = class_sample()
    best = best_temperature(labels[7:], logits[7:])
    labels[:7], logits[0] = -100, -np.inf
    batch = {"labels": labels.reshape(3, 100), "logits": logits.reshape(3, 100, 5)}
    got = calibrate(**batch, include=["probabilities"])
    assert got["count"] == 293
    assert_close(got["temperature"], best, 1e-11)
    assert_close(got["probabilities"].sum(axis=2).ravel(), labels >= 0)


def test_weights_give_the_temperature_the_sandwichs_error():
    labels, logits = class_sample()
    weights = np.linspace(0, 50, 300)
    best = best_temperature(labels, logits, weights)
    slopes, curvatures = slopes_at(best, labels, logits)
    error = best**2 * np.linalg.norm(weights * slopes) / (weights @ curvatures)
    got = calibrate(labels=labels, logits=logits, weights=weights)
    assert_close([got["temperature"], got["temperature_standard_error"]], [best, error], 1e-6)
    assert_close(got["cost_before"], cost_at(1, labels, logits, weights))


def test_soft_labels_and_probabilities_recover_the_temperature_that_made_them():
    logits = class_sample()[1]
    logits[::2, 0] = -np.inf
    targets, p = special.softmax(logits / 7, axis=1), special.softmax(logits, axis=1)
    assert_close(calibrate(labels=targets, logits=logits)["temperature"], 7, 1e-12)
    assert_close(calibrate(labels=targets, probabilities=p, epsilon=0)["temperature"], 7, 1e-12)


def test_one_mistake_among_many_has_a_fit():
    got = calibrate(labels=[0, 1], logits=[[50, 0], [50, 0]], frequencies=[1e12, 1])
    assert_close(got["temperature"], 50 / np.log(1e12), 1e-12)


@pytest.mark.parametrize(
    ("labels", "logits", "options", "pointer", "words"),
    [
        ([0, 0, 1], [-2, -1, 3], {}, "/logits", "separate the classes"),
        ([0, 1], [-np.inf, np.inf], {}, "/logits", "separate the classes"),
        ([1, 1, 1], [-2, -1, 3], {}, "/labels", "one class"),
        ([0, 1, 1], [2, 2, 2], {}, "/logits", "the same for every record"),
        ([0, 1, 0, 0], [-1, 0, 1, np.inf], {}, "/logits/3", "rules out its own label"),
        ([1, 0, 1, 0, 1], [-2, -1, 1, 2, np.inf], {}, "/logits", "blind guess"),
        ([0, 1], [[3, 0], [0, 1]], {}, "/logits", "separate the classes"),
        ([1, 0], [[3, 0], [0, 1]], {}, "/logits", "blind guess"),
        ([0, 1], [[1, 0, -np.inf], [1, 0, -np.inf]], {}, "/logits", "blind guess"),
        ([0, 1], [[4, 4], [0, 0]], {}, "/logits", "blind guess"),
        ([[0, 1]], [[[1, 0], [1, -np.inf]]], {}, "/logits/0/1", "rules out its own label"),
        ([0, 1], [[1, 0], [1, 0]], {"positive_label": 1}, "/positive_label", "one score a record"),
        ([0, 1], [1, 0], {"classes": [0, 1]}, "/classes", "rows of classes"),
        ([0, 1, 1], [1, 0], {}, "/logits", "has shape [2]"),
    ],
)
def test_where_there_is_no_fit_the_cause_is_named(labels, logits, options, pointer, words):
    with pytest.raises(lossd.Error) as caught:
        calibrate(labels=labels, logits=logits, **options)
    assert caught.value.errors[0]["pointer"] == pointer
    assert words in str(caught.value)


def test_shift_fits_each_row_of_logits_to_the_next_label():
    labels, logits = class_sample()
    labels, logits = np.roll(labels.reshape(30, 10), 1, axis=1), logits.reshape(30, 10, 5)
    labels[::2, -3:], logits[::2, -4:], logits[:, -1] = -100, np.nan, np.nan
    weights = np.random.default_rng(1).random(labels.shape)
    unlabelled = np.where(labels == 0, np.nan, labels)
    options = {"shift": True, "skip_unlabelled": True, "include": ["probabilities"]}
    got = calibrate(labels=unlabelled, logits=logits, weights=weights, **options)
    kept = labels[:, 1:] > 0
    sample = labels[:, 1:][kept], logits[:, :-1][kept], weights[:, 1:][kept]
    best = optimize.minimize_scalar(cost_at, bounds=(1, 9), args=sample)
    assert_close([got["temperature"], got["cost_after"]], [best.x, best.fun], 1e-5)
    assert (got["count"], got["skipped"]) == (kept.sum(), (labels[:, 1:] == 0).sum())
    assert_close(got["probabilities"][:, :-1][kept], special.softmax(sample[1] / best.x, 1), 1e-4)
    assert not got["probabilities"][:, -1].any()


def test_shift_needs_rows_of_classes():
    with pytest.raises(lossd.Error, match="/shift: goes with rows of classes"):
        calibrate(labels=[0, 1, 0], logits=[1, 2, 3], shift=True)
