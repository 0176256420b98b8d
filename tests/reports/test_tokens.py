"""The report on language models' tokens, against SciPy and statsmodels."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from ml_dtypes import bfloat16
from safetensors.numpy import save
from scipy.special import log_softmax, softmax
from scipy.stats import binomtest

import lossd
from tests.reports.data import assert_same_report, merge
from tests.support import answer, assert_close, call

tokens = lossd.evaluations.tokens
LEVELS = ["0", "0.001", "0.01", "0.05", "0.1", "0.25", "0.5", "0.75", "0.9", "0.95", "0.99"]
LEVELS += ["0.999", "1"]
NAMES = ["base", "near", "far"]


@pytest.fixture(scope="module")
def data():
    """Three models' logits for 8 padded texts, as a causal model gives them."""
    random = np.random.default_rng(0)
    base = 2 * random.normal(size=(8, 12, 30))
    labels = np.roll((base + random.gumbel(size=base.shape)).argmax(-1), 1, axis=1)
    labels[np.arange(12) >= random.integers(4, 13, (8, 1))] = -100
    noises = zip(NAMES, [0, 0.2, 1], strict=True)
    models = {name: base + noise * random.normal(size=base.shape) for name, noise in noises}
    return {"labels": labels, **{name: each.astype(bfloat16) for name, each in models.items()}}


@pytest.fixture(scope="module")
def table(data):
    """The same, reduced to a row for each token."""
    labels = data["labels"][:, 1:]
    kept = labels >= 0
    logs = {name: log_softmax(data[name][:, :-1][kept].astype(float), -1) for name in NAMES}
    columns = {"doc": np.nonzero(kept)[0]}
    for name, rows in logs.items():
        columns[name] = rows[np.arange(len(rows)), labels[kept]]
        columns[f"kl_{name}"] = (np.exp(logs["base"]) * (logs["base"] - rows)).sum(-1)
        columns[f"top_{name}"] = rows.argmax(-1) == logs["base"].argmax(-1)
    return pd.DataFrame(columns)


def clustered(values, table):
    fit = sm.OLS(np.asarray(values, float), np.ones(len(table)))
    fit = fit.fit(cov_type="cluster", cov_kwds={"groups": table.doc})
    return [fit.params[0], fit.bse[0]]


def from_columns(table, **options):
    divergences = {"kl": ["kl_near", "kl_far"], "same_top": ["top_near", "top_far"]}
    return tokens(table, log_probabilities=NAMES, **divergences, **options)


def only(model, **fields):
    return tokens(models={"m": model}, **fields)


@pytest.mark.parametrize("source", ["logits", "columns"])
def test_the_report_is_that_of_the_textbook_formulas(data, table, source):
    if source == "logits":
        report = tokens(data, logits=NAMES, shift=True)
    else:
        report = from_columns(table, groups="doc")
    assert (report["count"], report["clusters"]) == (len(table), 8)
    assert "divergence" not in report["models"]["base"]
    for name, comparison in zip(NAMES[1:], report["comparisons"], strict=True):
        model, delta_p = report["models"][name], np.exp(table[name]) - np.exp(table.base)
        assert_close([model["cost"], model["standard_error"]], clustered(-table[name], table), 1e-9)
        assert_close(model["perplexity_interval"], np.exp(model["interval"]))
        assert_close(comparison["perplexity_ratio"], np.exp((table.base - table[name]).mean()))
        expected = {"kl": table[f"kl_{name}"], "same_top": table[f"top_{name}"], "delta_p": delta_p}
        for figure, values in expected.items():
            found = model["divergence"][figure]
            assert_close([found["mean"], found["standard_error"]], clustered(values, table), 1e-9)
            assert found["interval"][0] < found["mean"] < found["interval"][1] <= 1
            if figure != "same_top":
                assert list(found["quantiles"]) == LEVELS
                quantiles = np.quantile(values, np.array(LEVELS, float))
                assert_close(list(found["quantiles"].values()), quantiles, 1e-9)
        assert_close(model["divergence"]["delta_p"]["rms"], np.sqrt(np.mean(delta_p**2)), 1e-9)
    (contest,) = report["divergence_comparisons"]
    assert [contest[key] for key in ("model", "reference", "verdict")] == ["far", "near", "worse"]
    expected = clustered(table.kl_far - table.kl_near, table)
    assert_close([contest["difference"], contest["standard_error"]], expected, 1e-9)


def test_bits_change_kl_but_no_probability(data):
    nats, bits = (tokens(data, logits=NAMES, shift=True, unit=unit) for unit in ("nats", "bits"))
    nats, bits = nats["models"]["far"], bits["models"]["far"]
    assert_close(bits["divergence"]["kl"]["mean"], nats["divergence"]["kl"]["mean"] / np.log(2))
    assert_same_report(bits["divergence"]["delta_p"], nats["divergence"]["delta_p"])
    assert_close(bits["perplexity_interval"], nats["perplexity_interval"])


def test_the_reference_may_come_later_or_have_no_logits(data, table):
    later = tokens(data, logits=NAMES[::-1], reference="base", shift=True)
    assert_close(later["models"]["far"]["divergence"]["kl"]["mean"], table.kl_far.mean(), 1e-9)
    logs = np.full(data["labels"].shape, np.nan)
    logs[:, 1:][data["labels"][:, 1:] >= 0] = table.base
    models = {"base": {"log_probabilities": logs}, "far": {"logits": data["far"]}}
    mixed = tokens(models=models, labels=data["labels"], shift=True)["models"]["far"]["divergence"]
    assert_same_report(mixed, {"delta_p": later["models"]["far"]["divergence"]["delta_p"]})


def test_with_shift_every_other_field_goes_with_the_labels(data):
    random = np.random.default_rng(1)
    fields = {"weights": random.random((8, 12)), "bytes": random.integers(1, 9, (8, 12))}
    fields |= {"labels": data["labels"], "ids": np.arange(96).reshape(8, 12)}
    by_hand = only({"logits": data["far"][:, :-1]}, **{k: x[:, 1:] for k, x in fields.items()})
    report = only({"logits": data["far"]}, shift=True, **fields)
    assert_same_report(report, by_hand, but=["index"])
    worst = report["models"]["m"]["worst"][0]
    assert (worst["id"], worst["label"]) == (worst["index"], data["labels"].flat[worst["index"]])
    assert worst["prediction"] == data["far"].argmax(-1).flat[worst["index"] - 1]


def test_padding_of_the_vocabulary_and_of_the_texts_is_never_read(data):
    padded = np.pad(data["far"].astype(np.float32), [(0, 0), (0, 0), (0, 2)], constant_values=9)
    padded[np.roll(data["labels"], -1, axis=1) < 0] = np.nan
    labels = np.where(data["labels"] < 0, 31, data["labels"])
    options = {"logits": NAMES, "shift": True}
    sent = data | {"far": padded, "labels": labels}
    report = tokens(sent, vocabulary_size=30, ignore_index=31, **options)
    assert_same_report(report, tokens(data, **options))


def test_a_slice_of_logits_is_not_copied():
    logits = np.zeros((4, 60, 50_000), bfloat16)
    logits[..., 0] = -1
    fields = {"models": {"m": {"logits": logits[:, :-1]}}, "labels": np.ones((4, 59), int)}
    tokens(**fields)
    tracemalloc.start()
    report = tokens(**fields)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_close(report["models"]["m"]["perplexity"], 49_999 + np.exp(-1), 1e-12)
    assert peak < logits.nbytes / 4


def test_an_infinite_divergence_is_reported():
    models = {"p": {"logits": [[0, 0], [0, 0]]}, "q": {"logits": [[0, 0], [0, -np.inf]]}}
    kl = tokens(models=models, labels=[0, 0])["models"]["q"]["divergence"]["kl"]
    assert (kl["mean"], kl["quantiles"]["0"], kl["quantiles"]["1"]) == (np.inf, 0, np.inf)
    assert "interval" not in kl


def test_shards_and_streams_give_the_whole_report(data, table):
    options = {"logits": NAMES, "shift": True}
    shards = [
        {name: x[rows] for name, x in data.items()} for rows in np.split(np.arange(8), [1, 5])
    ]
    empty = shards[0] | {"labels": np.full((1, 12), -100)}
    whole, inexact = tokens(data, **options), ["histogram"]
    states = [tokens(shard, partial=True, **options) for shard in [*shards, empty]]
    assert_same_report(merge(*states), whole, but=[*inexact, "columns", "unused"])
    assert_same_report(tokens(iter(shards), **options), whole, but=inexact)
    pieces = (table[start : start + 7] for start in range(0, len(table), 7))
    by_document = from_columns(table, groups="doc")
    assert_same_report(from_columns(pieces, groups="doc"), by_document, but=inexact)


def test_shift_refuses_a_flat_document_that_is_cut(data):
    rows = [{name: each[row] for name, each in data.items()} for row in (0, 1)]
    options = {"logits": "base", "shift": True}
    with pytest.raises(lossd.Error, match="would lose the token at the cut"):
        merge(*(tokens(row, partial=True, **options) for row in rows))
    named = [row | {"groups": [at] * 12} for at, row in enumerate(rows)]
    report = merge(*(tokens(row, partial=True, **options) for row in named))
    assert report["count"] == (data["labels"][:2, 1:] >= 0).sum()


def test_safetensors_over_http_give_the_same_report(client, data):
    path = "/v1/evaluations/tokens?shift=true&logits=base&logits=near&logits=far"
    headers = {"Content-Type": "application/x-safetensors"}
    report = answer(client.post(path, content=save(data), headers=headers))
    assert_same_report(report, tokens(data, logits=NAMES, shift=True))


@pytest.mark.parametrize("opening", [[], [None]], ids=["plain", "echoed"])
def test_documents_of_unequal_length(client, table, opening):
    documents = [each for _, each in table.groupby("doc")]

    def ragged(column):
        return [[*opening, *each[column].tolist()] for each in documents]

    models = {name: {"log_probabilities": ragged(name)} for name in NAMES}
    for name in NAMES[1:]:
        models[name] |= {"kl": ragged(f"kl_{name}"), "same_top": ragged(f"top_{name}")}
    sizes = [[2] * (len(opening) + len(each)) for each in documents]
    report = call(client, "evaluations/tokens", models=models, bytes=sizes, weights=[1] * 7 + [3])
    flat = table.assign(bytes=2, weights=np.where(table.doc == 7, 3, 1))
    assert_same_report(report, from_columns(flat, clusters="doc"), but=["columns", "unused"])


@pytest.mark.parametrize(
    "fields",
    [
        {"labels": [[-100, -100, 4], [7, 7, -100]]},
        {"labels": [[None, None, 4], [7, 7, None]], "skip_unlabelled": True},
        {"labels": [[-7, None, 4], [7, 7, 0]], "weights": [[0, 0, 1], [1, 1, 0]]},
        {"weights": [[False, False, True], [True, True, False]]},
    ],
)
@pytest.mark.parametrize("padding", [None, 0, -9999, 5])
def test_what_is_left_out_is_not_checked(client, fields, padding):
    models = {"m": {"log_probabilities": [[padding, padding, -1], [-2, -6, padding]]}}
    report = call(client, "evaluations/tokens", models=models, **fields)
    assert (report["models"]["m"]["cost"], report["total_weight"]) == (3, 3)


ZEROS = [0.0] * 5


@pytest.mark.parametrize(
    "fields",
    [
        {"models": {"m": [[-1, 0, 0, 0, 0, -2, 0], [0, 0, -1, *ZEROS[1:]]]}},
        {"models": {"m": [[-1, *ZEROS, -2]] * 2}},
        {"models": {"m": [-1, *ZEROS]}},
        {"models": {"m": [[-1, -2, -3], *[[-1, -2, 0]] * 9]}},
        {"models": {"m": [[-1, -2, 0, 0]] * 9}},
        {"models": {"m": [[-1, 0, -2, -3], [-1, 0, -2, 0], [-1, -2, 0, 0]] * 3}},
        {"models": {"m": [[-1, *ZEROS], [-1]]}},
        {"models": {"m": [[-1, *ZEROS]], "n": [[-1] * 6]}},
        {"models": {"m": [[-1, *ZEROS]]}, "weights": [[1] * 6]},
        {"models": {"m": [[-1, *ZEROS]]}, "labels": [[1] * 6]},
    ],
)
def test_certain_tokens_are_scored(fields):
    models = {name: {"log_probabilities": each} for name, each in fields["models"].items()}
    values = np.hstack(fields["models"]["m"])
    assert_close(tokens(**fields | {"models": models})["models"]["m"]["cost"], -values.mean())


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_a_placeholder_is_refused_though_its_type_has_rounded_it(dtype):
    with pytest.raises(lossd.Error, match="log_probabilities/1: -9999 is the placeholder"):
        tokens(log_probabilities=np.array([-1, -9999], dtype))


@pytest.mark.parametrize("agreeing", [0, 12])
def test_tokens_that_all_agree_leave_room_for_one_that_does_not(agreeing):
    own = {"log_probabilities": -np.ones((3, 4))}
    models = {"p": own, "q": own | {"same_top": np.full((3, 4), bool(agreeing))}}
    share = tokens(models=models)["models"]["q"]["divergence"]["same_top"]
    assert_close(share["interval"], list(binomtest(agreeing, 12).proportion_ci()), 1e-9)


ROWS, SOFTMAX = [[0, 1, 2], [2, 1, 0]], softmax(np.arange(60.0).reshape(20, 3), axis=1)
LOGITS, LOGS = {"logits": ROWS}, {"log_probabilities": [-1, -2]}


def logs(*rows):
    return {"log_probabilities": list(rows)}


@pytest.mark.parametrize(
    ("models", "fields", "pointer", "cause"),
    [
        ([logs([-1] * 6, [-1, *ZEROS])], {}, "/models/0/log_probabilities/1/1", "padding"),
        (
            [logs([-1] * 4, [-1, -1, 0, 0], [-1, 0, 0, 0])],
            {},
            "/models/0/log_probabilities/1/2",
            "padding",
        ),
        ([logs([0, -1, -1], *[[0, 0, -1]] * 3)], {}, "/models/0/log_probabilities/1/0", "padding"),
        ([logs([*ZEROS, -1])] * 2, {"weights": [2]}, "/models/0/log_probabilities/0/0", "padding"),
        ([logs(*[[None, -1, *ZEROS]] * 2)], {}, "/models/0/log_probabilities/0/2", "padding"),
        ([logs([None, -1], [None, -1, -9999])], {}, "/models/0/log_probabilities/1/2", "flatter"),
        ([logs([-1], [-1, -2]), logs([-1], [-1])], {}, "/models/1/log_probabilities/1", "items"),
        ([logs([-1, None])], {}, "/models/0/log_probabilities/0/1", "null"),
        ([LOGS], {"labels": [3, -1]}, "/labels/1", "ignore_index"),
        ([LOGS], {"labels": [3, None]}, "/labels/1", "skip_unlabelled"),
        ([LOGS], {"labels": [True, False]}, "/labels", "mask"),
        ([LOGS], {"shift": True}, "/shift", "for logits"),
        ([LOGS | {"kl": [0, 0]}], {}, "/models/0/kl", "this is the reference"),
        ([LOGS, LOGS | {"kl": [0, -1]}], {}, "/models/1/kl/1", "negative"),
        ([LOGS, LOGS | {"kl": [0]}], {}, "/models/1/kl", "shape"),
        ([LOGS, LOGS | {"same_top": [0, 7]}], {}, "/models/1/same_top/1", "true, false"),
        ([LOGITS], {}, "/labels", "required"),
        ([LOGITS], {"labels": [0, 3]}, "/labels/1", "from 0 to 2"),
        ([LOGITS], {"labels": [0, 0.5]}, "/labels/1", "not a token id"),
        ([LOGITS], {"labels": [0, 1, 2]}, "/labels", "vocabulary last"),
        ([LOGITS], {"labels": [[0], [1, 2]]}, "/labels", "unequal"),
        ([LOGITS], {"labels": [-100, -100]}, "/labels", "nothing to average"),
        ([LOGITS], {"labels": [0, 2], "vocabulary_size": 2}, "/labels/1", "from 0 to 1"),
        ([LOGITS], {"labels": [0, 1], "vocabulary_size": 4}, "/models/0/logits", "fewer"),
        ([LOGITS, LOGITS | {"kl": [0, 0]}], {"labels": [0, 1]}, "/models/1/kl", "leave it out"),
        ([LOGITS, {"logits": [[0, 1]] * 2}], {"labels": [0, 1]}, "/models/1/logits", "tokenisers"),
        ([LOGITS, {"logits": ROWS * 2}], {"labels": [0, 1]}, "/models/1/logits", "same tokens"),
        ([{"logits": np.array([[0, np.nan]])}], {"labels": [0]}, "/models/0/logits/0/1", "NaN"),
        ([{"logits": [[0, None]]}], {"labels": [0]}, "/models/0/logits/0/1", "null"),
        ([{"logits": [[-np.inf] * 2]}], {"labels": [0]}, "/models/0/logits/0", "every class"),
        ([{"logits": [[np.inf] * 2]}], {"labels": [0]}, "/models/0/logits/0", "more than one"),
        (
            [{"logits": SOFTMAX}],
            {"labels": [0] * 20},
            "/models/0/logits",
            "applied; send its input",
        ),
    ],
)
def test_a_refusal_points_at_the_cause(models, fields, pointer, cause):
    with pytest.raises(lossd.Error) as refusal:
        tokens(models={str(at): model for at, model in enumerate(models)}, **fields)
    assert refusal.value.errors[0]["pointer"] == pointer
    assert cause in refusal.value.errors[0]["detail"]
