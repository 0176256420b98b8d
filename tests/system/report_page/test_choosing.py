"""From a file to the right columns: what is preselected, what is asked, and what is refused."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy import special
from sklearn.metrics import log_loss

from tests.system.report_page.driver import (
    LABELS,
    SCORES,
    as_csv,
    button,
    control,
    expect_columns,
    expect_cost,
    headline,
    section,
    study,
    table,
    upload,
)

Y, Z, RANDOM = study(120)
P = special.expit(Z)
COST = log_loss(Y, P)
CLASSES = ["ant", "moth", "zebra"]
CLASS_LOGITS = RANDOM.normal(size=(8, 3))
CLASS_SHARES = special.softmax(CLASS_LOGITS, axis=1)
CLASS_LABELS = [0, 1, 2, 0, 1, 2, 0, 0]
CLASS_COST = log_loss(CLASS_LABELS, CLASS_SHARES)


def by_class(pattern, scores):
    return {pattern.replace("*", name): scores[:, at] for at, name in enumerate(CLASSES)}


def answer(page, question, choice):
    expect(section(page, "Question")).to_contain_text(question)
    expect(page.locator("#report")).to_be_empty()
    button(section(page, "Question"), choice).click()


def leave_and_return(page):
    page.get_by_role("link", name="API reference").click()
    page.wait_for_url("**/docs")
    page.go_back()


MISLEADING = {
    "predicted labels come first": (
        {"probability": P, "prediction": (P > 0.5).astype(int), "churn": Y},
        {"probability": COST},
    ),
    "a feature has two values": (
        {"gender": RANDOM.choice(["F", "M"], 120), "churn": Y, "p_churn": P},
        {"p_churn": COST},
    ),
    "the score is of the commoner label": (
        {"result": np.where(Y, "pass", "fail"), "p_pass": P},
        {"p_pass": COST},
    ),
    "features lie in [0, 1]": (
        {"label": Y, "utilisation": RANDOM.random(120), "p_model": P},
        {"p_model": COST},
    ),
    "models are numbered like classes": (
        {"label": Y, "logit_v0": Z, "logit_v1": Z / 2},
        {"logit_v0": COST, "logit_v1": log_loss(Y, special.expit(Z / 2))},
    ),
    "labels and columns differ in case": (
        {
            "label": np.strings.title(np.take(CLASSES, CLASS_LABELS)),
            **by_class("p_*", CLASS_SHARES),
        },
        {"p_*": CLASS_COST},
    ),
    "one pattern fits another's columns": (
        {"label": np.take(CLASSES, CLASS_LABELS)}
        | by_class("p_*", CLASS_SHARES)
        | by_class("p_new_*", np.full((8, 3), 1 / 3)),
        {"p_*": CLASS_COST, "p_new_*": np.log(3)},
    ),
}


@pytest.mark.parametrize(("columns", "costs"), MISLEADING.values(), ids=MISLEADING)
def test_a_misleading_header_is_read_rightly(home, columns, costs):
    upload(home, columns)
    expect(table(home, "Models").get_by_role("rowheader")).to_have_text([*costs, "Baseline"])
    for model, cost in costs.items():
        expect_cost(home, model, cost)


def test_an_offset_is_not_taken_for_the_bytes(home):
    tokens = {"token": list("abcdefgh"), "byte_offset": range(0, 24, 3), "n_bytes": [3] * 8}
    upload(home, tokens | {"logprob": np.log(SCORES)})
    expect(table(home, "Models")).to_contain_text(f"{-np.log2(SCORES).mean() / 3:.4f}")
    expect_columns(home, "Bytes", "n_bytes")
    expect_columns(home, "Left out", "byte_offset")


def test_a_bad_cell_is_reported_and_its_model_is_not_dropped(home):
    commas = [str(score).replace(".", ",") for score in P]
    columns = {"label": Y, "p_old": commas, "p_xgb": [*commas[:41], "#NV", *commas[42:]]}
    upload(home, as_csv(columns, delimiter=";"))
    expect(home.locator("#problem")).to_contain_text("Models: column 'p_xgb', data row 42: '#NV'")
    home.get_by_role("checkbox", name="p_xgb").uncheck()
    expect_cost(home, "p_old", COST)
    expect_columns(home, "Left out", "p_xgb")


def test_the_predicted_class_s_score_is_not_preselected(home):
    guess = {"prediction_label": (P > 0.5).astype(int), "prediction_score": np.maximum(P, 1 - P)}
    upload(home, {"target": Y} | guess)
    expect(section(home, "Question")).to_contain_text("Which column holds a model's scores?")
    expect(home.locator("#models input:checked")).to_have_count(0)
    button(section(home, "Question"), "prediction_score").click()
    expect(headline(home)).to_have_text("Are these scores for the positive label?")


def test_a_model_is_never_scored_against_itself(home):
    upload(home, {"price": 50 + Z, "pred_a": 50 + Z / 2, "pred_b": 51 + Z})
    expect(section(home, "Question").get_by_role("button")).to_have_text(["price"])
    control(home, "Labels").select_option("pred_a")
    expect(section(home, "Question")).to_contain_text("pred_a is ticked under Models")
    answer(home, "true labels", "price")
    expect_cost(home, "pred_b", 1)


@pytest.mark.parametrize(
    ("name", "content"),
    [("letter.txt", b"Dear all,\nsee below\n"), ("settings.json", b'{"a": {"b": 1}}')],
)
def test_text_that_is_no_table_of_predictions_is_told_so(home, name, content):
    upload(home, content, name)
    expect(section(home, "Question")).to_contain_text("No column holds only numbers")


def test_choices_do_not_pass_to_other_data_under_the_same_names(home):
    upload(home, {"y_true": 50 + Z, "y_pred": 52 + Z})
    control(home, "Loss").select_option("absolute-error")
    expect_cost(home, "y_pred", 2)
    upload(home, {"y_true": 50 + Z, "y_pred": 53 + Z})
    expect_cost(home, "y_pred", 3)
    upload(home, {"y_true": Y, "y_pred": P})
    expect_cost(home, "y_pred", COST)


def test_what_is_not_plain_is_asked_and_a_wrong_answer_is_doubted(home):
    upload(home, {"a": np.where(Y, "red", "blue"), "b": RANDOM.choice(["x", "y"], 120), "c": P})
    answer(home, "What kind", "Binary")
    answer(home, "true labels", "a")
    answer(home, "scores", "c")
    answer(home, "Which label", "blue")
    expect(section(home, "Summary")).to_contain_text("Is blue the right positive label?")
    control(home, "Positive label").select_option("red")
    expect_cost(home, "c", COST)
    expect(section(home, "Summary")).not_to_contain_text("right positive label")


def test_models_past_the_limit_are_named_as_left_out(home):
    upload(home, {"label": Y, "age": range(120)} | {f"p_m{at}": P for at in range(33)})
    expect_columns(home, "Left out", "p_m32 and age")
    expect(home.get_by_role("checkbox", name="p_m32")).to_be_disabled()
    looks = home.locator(".reliability.js-plotly-plot").evaluate(
        "({data}) => data.slice(1).map((x) => [x.line.color, x.line.dash, x.marker.symbol].join())"
    )
    assert len(set(looks)) == 32


def test_class_columns_can_be_picked_by_hand(home):
    labels = np.take(CLASSES, CLASS_LABELS)
    upload(home, {"label": labels, **by_class("out*X", CLASS_LOGITS), "outsideX": SCORES})
    control(home, "Kind of prediction").select_option("categorical")
    answer(home, "Which columns", "Pick class columns")
    for name in CLASSES:
        control(home, f"out{name}X").check()
    button(home, "Add as a model").click()
    expect(home.locator("#problem")).to_contain_text("are these logits?")
    control(home, "Scores of out*X").select_option("logits")
    expect_cost(home, "out*X", CLASS_COST)
    expect_columns(home, "Left out", "outsideX")


def test_a_class_that_is_never_the_label_is_scored_and_named(home):
    upload(home, {"label": np.take(CLASSES, LABELS), **by_class("logit_*", CLASS_LOGITS)})
    expect_cost(home, "logit_*", log_loss(LABELS, CLASS_SHARES, labels=range(3)))
    expect(section(home, "Summary")).to_contain_text("never a label: logit_zebra.")


def test_weights_can_be_switched_off(home):
    upload(home, {"label": LABELS, "p": SCORES, "Weights": range(1, 9)})
    expect_cost(home, "p", log_loss(LABELS, SCORES, sample_weight=range(1, 9)))
    home.get_by_role("combobox", name="Weights").select_option("")
    expect_cost(home, "p", log_loss(LABELS, SCORES))


def test_every_table_format_can_be_dropped_in_after_a_file_that_is_none(home):
    def drop(name, content):
        transfer = home.evaluate_handle(
            """([name, bytes]) => {
                const transfer = new DataTransfer();
                transfer.items.add(new File([new Uint8Array(bytes)], name));
                return transfer;
            }""",
            [name, list(content)],
        )
        home.dispatch_event("body", "drop", {"dataTransfer": transfer})

    writers = {
        "tsv": lambda frame, to: frame.to_csv(to, sep="\t"),
        "csv.gz": lambda frame, to: to.write(gzip.compress(frame.to_csv().encode())),
        "json": lambda frame, to: frame.to_json(to, orient="records"),
        "jsonl": lambda frame, to: frame.to_json(to, orient="records", lines=True),
        "parquet": pd.DataFrame.to_parquet,
        "feather": pd.DataFrame.to_feather,
        "xlsx": pd.DataFrame.to_excel,
    }
    for name, message in (("photo.png", "is not a table"), ("photo.parquet", "cannot be read")):
        drop(name, b"\x89PNG\r\n\x1a\n")
        expect(home.locator("#problem")).to_contain_text(message)
    for at, (suffix, write) in enumerate(writers.items()):
        write(pd.DataFrame({"label": LABELS, f"p_m{at}": SCORES}), content := io.BytesIO())
        drop(f"scores.{suffix}", content.getvalue())
        expect_cost(home, f"p_m{at}", log_loss(LABELS, SCORES))


def test_a_file_with_no_rows_is_told_so(home):
    upload(home, {"label": [], "p": []})
    expect(home.locator("#problem")).to_contain_text("The file has no rows.")


def test_another_sheet_can_be_named(home):
    with pd.ExcelWriter(content := io.BytesIO()) as book:
        pd.DataFrame({"notes": ["See the next sheet"]}).to_excel(book, sheet_name="About")
        pd.DataFrame({"label": LABELS, "p": SCORES}).to_excel(book, sheet_name="Scores")
    upload(home, content.getvalue(), "book.xlsx")
    home.get_by_text("How to read the file").click()
    control(home, "Sheet").fill("Scores")
    home.keyboard.press("Tab")
    expect_cost(home, "p", log_loss(LABELS, SCORES))


def test_a_refusal_names_the_control_that_mends_it_and_leaves_the_data_alone(home):
    upload(home, {"label": ["", *LABELS], "p `labels`": [0.5, *SCORES], "p": [0.5, *SCORES]})
    expect(home.locator("#problem")).to_contain_text("“Skip empty labels” leaves out")
    control(home, "Skip empty labels").select_option("true")
    expect_cost(home, "p", log_loss(LABELS, SCORES))
    upload(home, {"label": LABELS, "p `labels`": [*SCORES[1:], "x"]})
    expect(home.locator("#problem")).to_contain_text("Models: column 'p `labels`', data row 8")


def test_choices_survive_a_change_of_kind_and_back(home):
    upload(home, {"label": Y, "p_a": P, "p_b": P / 2, "site": RANDOM.choice(["x", "y"], 120)})
    home.get_by_role("checkbox", name="p_b").uncheck()
    control(home, "Scores of p_a").select_option("logits")
    control(home, "Clusters").select_option("site")
    for kind in ("tokens", "binary"):
        control(home, "Kind of prediction").select_option(kind)
    expect_cost(home, "p_a", log_loss(Y, special.expit(P)))
    leave_and_return(home)
    expect_cost(home, "p_a", log_loss(Y, special.expit(P)))
    expect_columns(home, "Clusters", "site")
    expect_columns(home, "Left out", "p_b")


def test_choices_wait_for_a_file_that_is_too_large_to_keep(home):
    columns = {"label": LABELS, "p": SCORES, "notes": ["x" * 400_000] * 8}
    upload(home, columns)
    control(home, "Scores of p").select_option("logits")
    leave_and_return(home)
    expect(section(home, "File")).to_contain_text("Choose predictions.csv again")
    upload(home, columns)
    expect_cost(home, "p", log_loss(LABELS, special.expit(SCORES)))


def test_a_slow_answer_gives_way_to_a_later_one(home):
    home.route("**/v1/evaluations/*probabilities=*", lambda _: None)
    with home.expect_request("**/v1/evaluations/*") as slow:
        upload(home, {"label": LABELS, "p": SCORES})
    with home.expect_event("requestfailed") as abandoned:
        control(home, "Scores of p").select_option("logits")
    assert abandoned.value.url == slow.value.url
    expect_cost(home, "p", log_loss(LABELS, special.expit(SCORES)))
    expect(home.locator("#problem")).to_be_empty()
