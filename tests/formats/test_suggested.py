"""A table's evaluation is suggested as far as the table makes it plain, and no further."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from lossd.formats.document import Selection
from lossd.formats.registry import CSV, JSON_LINES, PARQUET, READERS
from lossd.limits import UNLIMITED
from lossd.operations.files import DescribeFile
from lossd.operations.run import run
from tests.formats.files import TABLES

N = 200
RANDOM = np.random.default_rng(0)
Z, Z2 = (z := RANDOM.normal(0, 2, N)), z + RANDOM.normal(0, 0.5, N)
P, P2, UNIT = expit(Z), expit(Z2), RANDOM.random(N)
Y, GUESS, COIN = (RANDOM.random(N) < P) * 1, (P > 0.5) * 1, RANDOM.integers(0, 2, N)
SURE = np.maximum(P, 1 - P)
LOGITS = RANDOM.normal(0, 2, (N, 3))
ROWS, CLASS = softmax(LOGITS, 1), (LOGITS + RANDOM.gumbel(size=(N, 3))).argmax(1)
PETS = ["cat", "dog", "bird"]
PRICE = RANDOM.normal(300, 50, N)
FORECAST = PRICE + RANDOM.normal(0, 9, N)
LP, SIZE, ID = -RANDOM.exponential(3, N), RANDOM.integers(1, 9, N), np.arange(N)


def named(indices, *names):
    return np.array(names)[indices]


def spread(pattern, names, matrix):
    return {pattern.replace("*", str(name)): matrix[:, at] for at, name in enumerate(names)}


def suggested(columns, media_type=CSV):
    body = TABLES[media_type](columns)
    document = READERS[media_type](body, Selection({}), DescribeFile.file_fields(), UNLIMITED)
    return run(DescribeFile, *document)["suggested"]


def binary(labels, *probabilities, **others):
    fields = {"labels": labels, "probabilities": list(probabilities), **others}
    return {"kind": "binary"} | {name: value for name, value in fields.items() if value}


def categorical(labels, **fields):
    return {"kind": "categorical", "labels": labels, **fields}


def regression(labels, *predictions):
    return {"kind": "regression", "labels": labels, "predictions": list(predictions)}


YES_NO, TREE, PET = named(Y, "No", "Yes"), named(Y, "oak", "yew"), named(CLASS, *PETS)
CASES = {
    "the other class's probability": ({"died": Y, "prob_survival": 1 - P}, binary("died")),
    "probabilities of other things": (
        {"y": Y, "prob": P, "sampling_prob": UNIT, "pr_auc": np.full(N, 0.8), ".hat": UNIT},
        binary("y", "prob"),
    ),
    "numbers beside a prediction": (
        {"y": PRICE, "pred": FORECAST, "pred_low": FORECAST - 9, "forecast_0.9": FORECAST + 9}
        | {"pred_log": np.log(FORECAST), "baseline": 300 + UNIT},
        regression("y", "pred"),
    ),
    "each row's best scores in order": (
        {"label": CLASS, **spread("prob_*", range(3), -np.sort(-ROWS))},
        {"labels": "label"},
    ),
    "logarithms that are no model's": (
        {"token": PET, "logprob": LP, "second_logprob": LP - 1, "log2_prob": LP / np.log(2)},
        {"kind": "tokens", "log_probabilities": ["logprob"], "ids": "token"},
    ),
    "two models": ({"y": Y, "p_old": P, "p_new": P2}, binary("y", "p_old", "p_new")),
    "scikit-learn's names": (
        {"y_pred": GUESS, "y_true": Y, "y_score": P, "id": ID},
        binary("y_true", "y_score", ids="id"),
    ),
    "models by their names": (
        {"target": Y, "xgb": P, "lgbm_oof": P2, "new_users": UNIT, "segment": PET},
        binary("target", "xgb", "lgbm_oof", groups="segment"),
    ),
    "a prediction before the labels": (
        {"probability": P, "prediction": GUESS, "churn": Y},
        binary("churn", "probability"),
    ),
    "a score named after the labels": (
        {"smoker": COIN, "is_churn": Y, "p_churn": P},
        binary("is_churn", "p_churn"),
    ),
    "a class that is a feature": (
        {"class": CLASS, "survived": Y, "prob_survived": P},
        binary("survived", "prob_survived"),
    ),
    "two columns that could be labels": ({"smoker": COIN, "churn": Y, "p": P}, binary(None, "p")),
    "names that disagree": ({"label": COIN, "churn": Y, "p_churn": P}, binary(None, "p_churn")),
    "no labels at all": ({"gender": named(COIN, "F", "M"), "p": P}, binary(None, "p")),
    "flags beside words": ({"size": named(COIN, "S", "L"), "ill": Y, "p": P}, binary("ill", "p")),
    "a `label` that is the model's": ({"label": GUESS, "churn": Y, "p": P}, binary(None, "p")),
    "features in [0, 1]": (
        {"label": Y, "usage": UNIT, "credit_score": UNIT, "p_value": UNIT, "p_model": P},
        binary("label", "p_model"),
    ),
    "an estimate among the features": (
        {"EstimatedSalary": PRICE, "Exited": Y, "probability": P},
        binary("Exited", "probability"),
    ),
    "bytes among the features": (
        {"bytes": 99 * SIZE, "signal": LP, "attack": Y, "p_attack": P},
        binary("attack", "p_attack"),
    ),
    "a rate beside a flag": (
        {"y_true": UNIT, "y_pred": UNIT**2, "holiday": COIN},
        regression("y_true", "y_pred"),
    ),
    "only a feature": ({"label": Y, "usage": UNIT}, {"labels": "label"}),
    "a lone score": ({"label": Y, "fraud_score": P, "z_age": Z}, binary("label", "fraud_score")),
    "ids that repeat, and weights": ({"y": Y, "p": P, "id": SIZE, "w": UNIT}, binary("y", "p")),
    "a bad cell": (
        {"y": Y, "p_a": P, "p_b": ["#NV", *map(str, P2[1:])], "p_c": [1.2, *P[1:]]},
        binary("y", "p_a", "p_b", "p_c"),
    ),
    "the class in the score's name": (
        {"result": named(Y, "fail", "pass"), "p_pass": P},
        binary("result", "p_pass", positive_label="pass"),
    ),
    "the longer class": (
        {"label": named(Y, "spam", "not spam"), "p_not_spam": P},
        binary("label", "p_not_spam", positive_label="not spam"),
    ),
    "the score of no": ({"y": YES_NO, "p_no": 1 - P}, binary("y", "p_no", positive_label="No")),
    "no plain positive": ({"label": TREE, "p": P}, binary("label", "p")),
    "minus one": ({"y": 2 * Y - 1, "p": P}, binary("y", "p", positive_label="1")),
    "a pair of words": ({"y": Y, "p_pos": P, "p_neg": 1 - P}, binary("y", "p_pos")),
    "a pair of no plain order": ({"y": Y, "p_left": P, "p_right": 1 - P}, binary("y")),
    "numbered models": ({"y": Y, "p_0": P, "p_1": P2}, binary("y", "p_0", "p_1")),
    "versions of logits": (
        {"label": Y, "logit_v0": Z, "logit_v1": Z2},
        binary("label", logits=["logit_v0", "logit_v1"]),
    ),
    "a logit for each class": (
        {"label": Y, "logit_0": -Z, "logit_1": Z2},
        binary("label", logits=["logit_*"]),
    ),
    "several tasks": ({"a": Y, "b": COIN, "p_a": P, "p_b": UNIT}, {"kind": "binary"}),
    "PyCaret": (
        {"bought": TREE, "prediction_label": named(GUESS, "oak", "yew"), "prediction_score": SURE},
        binary("bought"),
    ),
    "PyCaret 2": ({"default": Y, "Label": GUESS, "Score": SURE}, binary("default")),
    "PyCaret's raw scores": (
        {"y": Y, "prediction_label": GUESS, "prediction_score_0": 1 - P, "prediction_score_1": P},
        binary("y", "prediction_score_1"),
    ),
    "H2O": ({"predict": GUESS, "p0": 1 - P, "p1": P, "response": Y}, binary("response", "p1")),
    "tidymodels, yes or no": (
        {".pred_class": YES_NO, ".pred_No": 1 - P, ".pred_Yes": P, "left": YES_NO},
        binary("left", ".pred_Yes"),
    ),
    "tidymodels, two words": (
        {".pred_class": TREE, ".pred_oak": 1 - P, ".pred_yew": P, "species": TREE},
        categorical("species", probabilities=[".pred_*"]),
    ),
    "patterns that overlap": (
        {"label": np.char.title(PET), **spread("p_*", PETS, ROWS), **spread("p_new_*", PETS, ROWS)},
        categorical("label", probabilities=["p_*", "p_new_*"]),
    ),
    "a feature with some of the classes": (
        {"smoker": COIN, "grade": CLASS, **spread("p*", range(3), ROWS)},
        categorical("grade", probabilities=["p*"]),
    ),
    "bare logits beside weights": (
        {"label": PET, **spread("*", PETS, LOGITS), "weight": UNIT},
        categorical("label", logits=["*"], classes=PETS),
    ),
    "a one-hot feature": (
        {"y": Y, "p": P, "pet": PET, **spread("pet_*", PETS, np.eye(3, dtype=int)[CLASS])},
        binary("y", "p"),
    ),
    "one score for three classes": ({"label": CLASS, "probability": SURE}, {"labels": "label"}),
    "only predicted classes": ({"y": CLASS, "pred": ROWS.argmax(1)}, {"labels": "y"}),
    "Prophet": (
        {"y": PRICE, "yhat": FORECAST, "yhat_lower": FORECAST - 9, "yhat_upper": FORECAST + 9},
        regression("y", "yhat"),
    ),
    "forecasts by model": (
        {"y": PRICE, "AutoARIMA": FORECAST, "AutoARIMA-lo-90": FORECAST, "Naive": PRICE[::-1]},
        regression("y", "AutoARIMA", "Naive"),
    ),
    "a prediction named after the labels": (
        {"area": UNIT, "has_pool": COIN, "price": PRICE, "price_pred": FORECAST},
        regression("price", "price_pred"),
    ),
    "actual counts": (
        {"actual_sales": PRICE.round(), "forecast": FORECAST.round(), "forecast_error": Z},
        regression("actual_sales", "forecast"),
    ),
    "a forecast of what?": (
        {"area": UNIT, "price": PRICE, "prediction": FORECAST},
        {"kind": "regression", "predictions": ["prediction"]},
    ),
    "tokens": (
        {"doc": CLASS, "token": PET, "byte_offset": ID, "n_bytes": SIZE, "logprob": LP}
        | {"top_logprob": LP / 9},
        {"kind": "tokens", "log_probabilities": ["logprob"], "bytes": "n_bytes"}
        | {"groups": "doc", "ids": "token"},
    ),
    "quantised models before their reference": (
        {"lp_q4": LP, "lp_q8": LP, "lp_f16": LP, "kl_q8": UNIT, "kl_q4": UNIT}
        | {"same_top_q4": Y > 0, "same_top_q8": Y > 0},
        {"kind": "tokens", "log_probabilities": ["lp_q4", "lp_q8", "lp_f16"], "reference": "lp_f16"}
        | {"kl": ["kl_q4", "kl_q8"], "same_top": ["same_top_q4", "same_top_q8"]},
    ),
    "documents": (
        {"bytes": 99 * SIZE, "n_words": 20 * SIZE, "gpt2": 90 * LP, "llama": 80 * LP},
        {"kind": "documents", "log_likelihoods": ["gpt2", "llama"]}
        | {"bytes": "bytes", "words": "n_words"},
    ),
    "totals without their bytes": ({"doc": ID, "logprob": 90 * LP}, {}),
}


@pytest.mark.parametrize("name", CASES)
def test_what_is_plain_is_suggested(name):
    columns, expected = CASES[name]
    assert suggested(columns) == expected


@pytest.mark.parametrize("media_type", TABLES)
def test_every_format_suggests_alike(media_type):
    for name in ("the class in the score's name", "H2O", "tokens", "patterns that overlap"):
        assert suggested(CASES[name][0], media_type) == CASES[name][1]


def vectors(matrix):
    return [{"type": 1, "values": row} for row in matrix.tolist()]


LISTS = {
    "Spark": (
        {"label": 1.0 * CLASS, "features": vectors(LOGITS), "rawPrediction": vectors(ROWS)}
        | {"probability": vectors(ROWS), "prediction": 1.0 * ROWS.argmax(1)},
        categorical("label", probabilities=["probability"]),
    ),
    "two logits a row": (
        {"label": Y, "logits": np.c_[-Z, Z].tolist(), "embedding": LOGITS.tolist()},
        binary("label", logits=["logits"]),
    ),
    "scores that name their classes": (
        {
            "pet": PET,
            "out": [[{"label": PETS[at], "score": row[at]} for at in range(3)] for row in ROWS],
        },
        categorical("pet", probabilities=["out"]),
    ),
    "a document a row": (
        {"logprobs": [LP[:size].tolist() for size in SIZE]},
        {"kind": "tokens", "log_probabilities": ["logprobs"]},
    ),
}


@pytest.mark.parametrize("media_type", [JSON_LINES, PARQUET])
@pytest.mark.parametrize("name", LISTS)
def test_columns_of_lists(name, media_type):
    columns, expected = LISTS[name]
    assert suggested(columns, media_type) == expected
