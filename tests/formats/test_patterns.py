"""Which of the columns that fit a pattern are classes, and in what order."""

import json

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import log_loss

from lossd.formats.registry import JSON_LINES
from tests.formats.files import CATEGORICAL, TABLES, as_csv, send
from tests.support import answer, assert_close, refusal

RANDOM = np.random.default_rng(0)
LOGITS, LABELS = RANDOM.normal(0, 2, (40, 4)), RANDOM.integers(0, 3, 40)
"""The last class never occurs."""
ROWS = softmax(LOGITS, 1)
COST = log_loss(LABELS, ROWS, labels=range(4))
TREES = np.array(["oak", "yew", "elm", "fir"])


def table(scores, classes=TREES, **others):
    columns = {f"s_{name}": scores[:, at] for at, name in enumerate(classes)}
    return {**others, "labels": np.array(classes)[LABELS], **columns}


@pytest.mark.parametrize("media_type", TABLES)
@pytest.mark.parametrize(
    ("field", "strays"),
    [
        ("logits", {}),
        ("logits", {"s_best": TREES[ROWS.argmax(1)], "s_right": ROWS.argmax(1) == LABELS}),
        ("probabilities", {}),
        ("probabilities", {"s_class": TREES[ROWS.argmax(1)], "s_predict": ROWS.argmax(1)}),
        ("probabilities", {"s_max": ROWS.max(1), "s_gap": np.ptp(ROWS, 1), "s_sd": ROWS.std(1)}),
        ("probabilities", {"s_tiny": ROWS.min(1) / 100}),
    ],
)
def test_a_stray_is_passed_over_and_an_absent_class_is_kept(client, media_type, field, strays):
    body = TABLES[media_type](table(LOGITS if field == "logits" else ROWS, **strays))
    result = answer(send(client, CATEGORICAL, body, f"{field}=s_*", media_type))
    assert_close(result["cost"], COST)
    assert result["columns"][field] == [f"s_{name}" for name in TREES]
    assert result["unused"] == list(strays)


def test_a_rare_class_of_rounded_probabilities_is_kept(client):
    rows = softmax(LOGITS - [0, 0, 0, 7], 1).round(2)
    result = answer(send(client, CATEGORICAL, as_csv(table(rows)), "probabilities=s_*"))
    assert result["unused"] == []


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        (table(LOGITS, s_Mean=LOGITS.mean(1)), "'s_Mean', which matches no label and is named"),
        (table(LOGITS, s_peak=LOGITS.max(1)), "repeats each row's largest"),
        (table(LOGITS, ["0", "1", "2", "rest"]), "the one word among"),
    ],
)
def test_a_stray_among_logits_is_refused_unless_the_classes_are_given(client, columns, words):
    body, names = as_csv(columns), [name[2:] for name in columns if name != "labels"]
    assert words in refusal(send(client, CATEGORICAL, body, "logits=s_*"))["detail"]
    listed = "".join(f"&classes={name}" for name in names[-4:])
    assert_close(answer(send(client, CATEGORICAL, body, f"logits=s_*{listed}"))["cost"], COST)
    every = answer(send(client, CATEGORICAL, body, "logits=s_*&classes=*"))
    assert len(every["columns"]["logits"]) == len(names)


def test_equal_logits_are_no_copy_of_the_largest(client):
    result = answer(send(client, CATEGORICAL, as_csv(table(LOGITS * 0 + 1)), "logits=s_*"))
    assert_close(result["cost"], np.log(4))


def test_a_bad_cell_does_not_make_a_class_text(client):
    body = "labels,s_a,s_b\na,1,#NV\na,1,2"
    assert "'s_b', data row 1" in refusal(send(client, CATEGORICAL, body, "logits=s_*"))["detail"]


def test_a_dot_stands_for_a_space(client):
    body = "labels,low.risk,high.risk\nlow risk,0.25,0.75\nhigh risk,0.5,0.5"
    assert_close(answer(send(client, CATEGORICAL, body, "probabilities=*"))["cost"], np.log(8) / 2)


@pytest.mark.parametrize(
    ("body", "query"),
    [
        ("labels,p_oak,p_yew\noak,0.25,0.75\nyew,0.5,0.5", "&positive_label=oak"),
        ("labels,p_oak,p_yew\noak,0.25,0.75\nyew,0.5,0.5", "&positive_label=yew"),
        ("labels,p_1,p_0,p_class\n1,0.25,0.75,no\n0,0.5,0.5,no", ""),
        ("labels,p_a,p_b\n1,0.75,0.25\n0,0.5,0.5", ""),
    ],
)
def test_two_columns_make_one_binary_model(client, body, query):
    report = answer(send(client, "evaluations/binary", body, f"probabilities=p_*{query}"))
    assert_close(report["models"]["p_*"]["cost"], np.log(8) / 2)


def by_size(**scores):
    return [{"label": x, "score": scores[x]} for x in sorted(scores, key=scores.get, reverse=True)]


@pytest.mark.parametrize(
    ("kind", "query"), [("categorical", ""), ("binary", "&positive_label=yes"), ("binary", "")]
)
def test_scores_that_name_their_classes(client, kind, query):
    rows = [
        {"labels": "yes", "a": by_size(yes=0.25, no=0.75), "b": by_size(yes=0.75, no=0.25)},
        {"labels": "no", "a": by_size(yes=0.5, no=0.5), "b": by_size(yes=0.25, no=0.75)},
    ]
    body, query = "\n".join(map(json.dumps, rows)), f"probabilities=a&probabilities=b{query}"
    models = answer(send(client, f"evaluations/{kind}", body, query, JSON_LINES))["models"]
    assert_close([models[name]["cost"] for name in "ab"], [np.log(8) / 2, np.log(4 / 3)])


def test_named_scores_need_a_plain_positive_class(client):
    body = json.dumps({"labels": 1, "probabilities": by_size(oak=0.25, yew=0.75)})
    error = refusal(send(client, "evaluations/binary", body, "", JSON_LINES))
    assert error["pointer"] == "/positive_label"


def test_a_sparse_vector_after_dense_ones(client):
    dense = {"labels": 0, "probabilities": {"type": 1, "values": [0.5, 0.5, 0]}}
    sparse = {"type": 0, "size": 3, "indices": [1, 2], "values": [0.75, 0.25]}
    rows = [dense] * 200 + [{"labels": 2, "probabilities": sparse}]
    result = answer(send(client, CATEGORICAL, "\n".join(map(json.dumps, rows)), "", JSON_LINES))
    assert_close(result["losses"][-2:], np.log([2, 4]))


def test_a_pattern_of_log_probabilities_is_a_model_for_each_named_column(client):
    body = "lp_old,lp_new,t_0,t_1,bytes\n-1,-2,-1,-2,1\n-3,-6,-3,-6,1\n"
    for kind, field in [("tokens", "log_probabilities"), ("documents", "log_likelihoods")]:
        models = answer(send(client, f"evaluations/{kind}", body, f"{field}=lp_*"))["models"]
        assert {name: model["cost"] for name, model in models.items()} == {"lp_old": 2, "lp_new": 4}
    numbered = answer(send(client, "evaluations/tokens", body, "log_probabilities=t_*&bytes="))
    assert numbered["models"]["t_*"]["cost"] == 3


def test_two_models_logits_do_not_pass_for_two_classes(client):
    def scored(**logits):
        body = as_csv({"labels": LABELS % 2, **logits})
        return send(client, "evaluations/binary", body, "logits=z_*")

    first, second = LOGITS[:, 0], LOGITS[:, 0] + LOGITS[:, 1] / 4
    assert "as two models do" in refusal(scored(z_old=first, z_new=second))["detail"]
    cost = log_loss(LABELS % 2, softmax(np.c_[first, second], 1))
    for logits in [{"z_no": first, "z_yes": second}, {"z_a": first - second, "z_b": 0 * first}]:
        assert_close(answer(scored(**logits))["models"]["z_*"]["cost"], cost)


def test_classes_name_numbered_columns_in_order(client):
    body = as_csv({"labels": TREES[LABELS], **{f"s_{at}": ROWS[:, at] for at in (2, 0, 3, 1)}})
    query = "probabilities=s_*" + "".join(f"&classes={name}" for name in TREES)
    assert_close(answer(send(client, CATEGORICAL, body, query))["cost"], COST)
    assert "'s_oak'" in refusal(send(client, CATEGORICAL, body, f"{query}&classes=ash"))["detail"]
