"""Shards, however they are cut and merged, give the report of the whole."""

import gc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression

import lossd
from lossd.kernel.evaluation.partition import WHOLE
from lossd.reports.accumulators.values import QuantileTable
from lossd.reports.groups import MOST_KEPT
from lossd.reports.records import Records
from lossd.reports.states import read_state
from tests.reports.data import assert_same_report, binary, losses, merge, predictions
from tests.support import assert_close

SIZE = 120
DATA = predictions(SIZE)
DATA["weights"][20:40] = 0
DATA["ids"] = np.array([f"id {at // 2}" if at % 7 else "" for at in range(SIZE)])
LOGITS = np.random.default_rng(1).normal(size=(2, SIZE, 4)) * 3
CLASSES = np.random.default_rng(2).choice([0, 1, 3, -100], SIZE)


def categorical(data, *used, rows=slice(None), **options):
    models = {"z": {"logits": LOGITS[0, rows]}, "p": {"logits": LOGITS[1, rows]}}
    fields = {name: data[name][rows] for name in used}
    return lossd.evaluations.categorical(labels=CLASSES[rows], models=models, **fields, **options)


def multi_label(data, *used, rows=slice(None), **options):
    wide = {"labels": LOGITS[0] + LOGITS[1] > 0, "old": special.expit(LOGITS[0]), "new": LOGITS[1]}
    return binary(data | wide, *used, rows=rows, **options)


@settings(max_examples=60)
@given(
    evaluate=st.sampled_from([binary, categorical, multi_label]),
    used=st.sets(st.sampled_from(["weights", "frequencies", "groups", "clusters", "ids"])),
    cuts=st.sets(st.integers(1, SIZE - 1) | st.sampled_from([20, 40]), max_size=5).map(sorted),
    binning=st.sampled_from(["width", "mass"]),
    data=st.data(),
)
def test_any_split_merged_in_any_grouping_gives_the_whole(evaluate, used, cuts, binning, data):
    shards = np.split(np.arange(SIZE), cuts)
    parts = [evaluate(DATA, *used, rows=rows, binning=binning, partial=True) for rows in shards]
    while len(parts) > 2:
        start = data.draw(st.integers(0, len(parts) - 2))
        stop = data.draw(st.integers(start + 2, len(parts)))
        parts[start:stop] = [merge(*parts[start:stop], partial=True)]
    merged, whole = merge(*parts), evaluate(DATA, *used, binning=binning)
    assert_same_report(merged, whole, but=["histogram/counts", "histogram/shares"])
    for name, model in whole["models"].items():
        found, exact = (
            np.cumsum(x["histogram"]["shares"]) for x in (merged["models"][name], model)
        )
        assert_close(found, exact, atol=0.05)


def test_a_large_mean_does_not_cancel():
    values = (1e9 + losses(DATA)[1]).reshape(-1, 2)
    parts = [
        lossd.evaluations.tokens(models={"m": {"log_probabilities": -rows}}, partial=True)
        for rows in np.split(values, 3)
    ]
    expected = (values - 1e9).mean(axis=1).std(ddof=1) / 60**0.5
    assert_close(merge(*parts)["models"]["m"]["standard_error"], expected, 1e-6)


def test_shards_of_very_different_losses_merge():
    def shard(scale, **options):
        values = -np.multiply.outer(scale, losses(DATA)[1]).reshape(-1, 2)
        # The weights say that the zeros are not padding.
        weights = np.ones_like(values)
        return lossd.evaluations.tokens(log_probabilities=values, weights=weights, **options)

    scales = [0.0, 1e-200, 1e200, 1e199]
    merged = merge(*(shard(scale, partial=True) for scale in scales))
    assert_same_report(merged, shard(scales), but=["histogram"])


@pytest.mark.parametrize("written_from", [int, float])
def test_a_number_and_its_text_name_one_cluster(written_from):
    data = predictions(12_000)
    halves = slice(6_000), slice(6_000, None)
    spellings = data["clusters"].astype(float), data["clusters"].astype(written_from).astype(str)
    parts = [
        binary(data, rows=rows, clusters=names[rows], partial=True)
        for rows, names in zip(halves, spellings, strict=True)
    ]
    parts.append(binary(data, "clusters", rows=slice(9), partial=True))
    assert merge(*parts)["clusters"] == len(set(data["clusters"]))


def test_only_a_whole_number_s_point_and_zero_is_passed_over():
    names = ["7", "7.0", "007", "v1", "v1.0", "1.10", "1.1", "-7.0", "-7"]
    assert binary(DATA, rows=slice(9), clusters=names)["clusters"] == 7


def test_flat_lists_are_one_document_however_many_the_shards():
    values = np.random.default_rng(4).exponential(size=9_600).cumsum() % 7
    parts = [
        lossd.evaluations.tokens(models={"m": {"log_probabilities": -part}}, partial=True)
        for part in np.split(values, [5, 700, 3_000, 3_100, 8_000])
    ]
    report, runs = merge(*parts), values.reshape(16, -1).mean(axis=1)
    assert report["clusters"] == 16
    assert_close(report["models"]["m"]["standard_error"], runs.std(ddof=1) / 4, 0.15)


def spread_out(random, size):
    logits = 2 * random.normal(size=size)
    return logits, special.expit(logits)


def narrow_with_outliers(random, size):
    logits = random.normal(size=size)
    return np.where(abs(logits) > 4, 30 * logits, 1e-3 * logits), special.expit(logits)


def rare_positives(random, size):
    logits = 2 * random.normal(size=size) - 10
    return logits, special.expit(logits)


def half_tied(random, size):
    logits = np.maximum(random.normal(size=size), 0)
    return logits, np.where(logits > 0, special.expit(logits), 1e-5)


@pytest.mark.parametrize("make", [spread_out, narrow_with_outliers, rare_positives, half_tied])
def test_ranks_hold_once_the_scores_are_thinned(make):
    random = np.random.default_rng(5)
    logits, chances = make(random, 600_000)
    labels = random.random(600_000) < chances
    parts = [
        lossd.evaluations.binary(labels=y, models={"m": {"logits": z}}, partial=True)
        for y, z in zip(np.split(labels, 3), np.split(logits, 3), strict=True)
    ]
    merged = merge(*parts, partial=True)
    model = merge(merged)["models"]["m"]
    assert len(merged["state"]) < 2_500_000
    assert_close(model["auc"], metrics.roc_auc_score(labels, logits), 0, 1e-5)
    assert_close(
        model["average_precision"], metrics.average_precision_score(labels, logits), 0, 1e-4
    )
    recalibrated = IsotonicRegression().fit_transform(logits, labels)
    expected = model["cost"] - metrics.log_loss(labels, recalibrated)
    assert_close(model["miscalibration"], expected, 0, 2e-5)


@pytest.mark.parametrize("size", [1, 7, 400_000])
def test_quantiles_are_numpy_s_and_hold_to_a_thousandth_once_thinned(size):
    random, levels = np.random.default_rng(6), np.array([0, 0.001, 0.05, 0.5, 0.75, 0.999, 1])
    values = random.lognormal(0, 4, 2 * size) * random.choice([-1, 1, 1], 2 * size)
    table = QuantileTable.of(values[:size])
    table.merge(QuantileTable.of(values[size:], np.ones(size)), WHOLE)
    exact = QuantileTable.of(values).quantiles(levels, 2 * size)
    assert_close(exact, np.quantile(values, levels), 1e-9)
    table.compact()
    assert table.entries().values.size < 100_000
    assert_close(table.quantiles(levels, 2 * size), np.quantile(values, levels), 1e-3)


def test_many_clusters_are_pooled_and_the_state_stops_growing():
    data = predictions(600_000) | {"clusters": np.arange(600_000) % 300_000}
    data["new"] = data["new"].round(1)
    parts = [
        binary(data, "clusters", "groups", rows=rows, partial=True)
        for rows in np.split(np.arange(600_000), 3)
    ]
    merged, whole = merge(*parts, partial=True), binary(data, "clusters", "groups")
    assert len(merged["state"]) < 1.1 * len(parts[0]["state"])
    assert whole["clusters"] == 300_000
    found, exact = merge(merged)["comparisons"][0], whole["comparisons"][0]
    assert_close(found["standard_error"], exact["standard_error"], 0.02)
    widths = (np.ptp(each["groups"]["web"]["interval"]) for each in (found, exact))
    assert_close(*widths, 0.1)


def test_of_countless_groups_only_whole_ones_are_reported():
    data = predictions(240_000)
    data["groups"] = np.where(np.arange(240_000) % 10, np.arange(240_000), -1)
    # This group is too small to keep in the first shard, and large in the last.
    data["groups"][[79_999, *range(239_000, 240_000)]] = -2
    parts = [
        binary(data, "groups", rows=rows, max_groups=2, partial=True)
        for rows in np.split(np.arange(240_000), 3)
    ]
    merged, distinct = merge(*parts), len(set(data["groups"]))
    groups = merged["models"]["new"]["groups"]
    assert "-1" in groups
    for name, group in groups.items():
        rows = data["groups"] == int(name)
        assert group["count"] == rows.sum()
        assert_close(group["cost"], losses(data)[1][rows].mean(), 1e-9)
    assert_close(merged["groups_omitted"], distinct, 0.01)
    assert binary(data, "groups", max_groups=2)["groups_omitted"] == distinct - 2


def test_a_state_keeps_only_so_many_groups():
    def state(start):
        names = start + np.arange(MOST_KEPT + 10)
        return binary(predictions(names.size) | {"groups": names}, "groups", partial=True)

    first, second = state(0), state(10**6)
    for each in (first, merge(first, second, partial=True)):
        assert np.count_nonzero(read_state(each["state"]).groups.counts) == MOST_KEPT


def test_a_batch_is_freed_without_waiting_for_the_collector():
    gc.collect()
    gc.disable()
    try:
        binary(DATA, "groups", "clusters", "weights")
        assert not any(type(each) is Records for each in gc.get_objects())
    finally:
        gc.enable()
