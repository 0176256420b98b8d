"""What a report says, and that it says no more than its verdicts show."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy import special, stats
from sklearn import metrics
from sklearn.metrics import log_loss

from tests.system.report_page.driver import (
    LABELS,
    RAW_VALUE,
    SCORES,
    button,
    control,
    expect_cost,
    headline,
    row,
    section,
    study,
    table,
    upload,
)

Y, Z, RANDOM = study(1_000)
EXACT, FAIR, POOR = (special.expit(Z * share) for share in (1, 0.4, 0.1))
NEAR = special.expit(Z + 0.05 * RANDOM.normal(size=Z.size))


def test_a_winner_is_named_once_it_has_beaten_the_runner_up(home):
    upload(home, {"label": Y, "p_poor": POOR, "p_fair": FAIR, "p_exact": EXACT})
    expect(headline(home)).to_have_text("p_exact is the best model.")
    expect(section(home, "Summary")).to_contain_text("the runner-up, p_fair")
    expect(section(home, "Comparisons")).to_contain_text("p_fair is better than p_poor")


def test_the_lowest_cost_alone_does_not_win(home):
    losses = (-stats.bernoulli.logpmf(Y, scores) for scores in (EXACT, NEAR))
    assert stats.ttest_rel(*losses).pvalue > 0.05
    upload(home, {"label": Y, "p_poor": POOR, "p_near": NEAR, "p_exact": EXACT})
    assert log_loss(Y, EXACT) < log_loss(Y, NEAR)
    expect(headline(home)).to_have_text("p_exact and p_near beat p_poor.")
    home.get_by_role("checkbox", name="p_poor").uncheck()
    expect(headline(home)).to_have_text("No model is shown to beat p_near.")
    expect(section(home, "Comparisons")).to_contain_text("cannot be told apart")


def test_a_long_headline_keeps_the_best_models(home):
    rising = {f"p_m{at}": special.expit(Z * at / 10) for at in range(1, 11)}
    upload(home, {"label": Y} | rising)
    best = min(rising, key=lambda name: log_loss(Y, rising[name]))
    expect(headline(home)).to_have_text(re.compile(f"^{best}, .* and 1 more beat p_m1"))


def test_the_wrong_positive_label_crowns_no_model(home):
    upload(home, {"label": 1 - Y, "p_exact": EXACT, "p_poor": POOR})
    for name in ("p_exact", "p_poor"):
        home.get_by_role("checkbox", name=name).check()
    expect(headline(home)).to_have_text("Is 1 (true, yes) the right positive label?")
    expect(section(home, "Summary")).not_to_contain_text("better")
    control(home, "Positive label").select_option("0")
    expect(headline(home)).to_have_text("p_exact is the better model.")
    expect(section(home, "Summary")).not_to_contain_text("?")


def test_one_backwards_model_is_doubted_beside_the_headline(home):
    upload(home, {"label": Y, "p_exact": EXACT, "p_flipped": 1 - FAIR})
    home.get_by_role("checkbox", name="p_flipped").check()
    expect(headline(home)).to_have_text("p_exact is the better model.")
    expect(section(home, "Summary")).to_contain_text("p_flipped are higher for the other one")


@pytest.mark.parametrize(
    ("columns", "doubt"),
    [
        ({"label": Y, "p_a": EXACT**9, "p_b": NEAR**9}, "No model does better than predicting"),
        ({"y_true": Z, "y_pred": 3 * Z, "y_pred_b": 4 * Z}, "No model does better than predicting"),
        ({"label": [1] * Y.size, "p_a": EXACT, "p_b": POOR}, "The labels are all one class"),
    ],
    ids=["classifiers", "regressions", "one class"],
)
def test_a_contest_that_means_little_says_so(home, columns, doubt):
    upload(home, columns)
    expect(section(home, "Summary")).to_contain_text(doubt)


def test_high_scores_of_a_common_label_raise_no_doubt(home):
    scores = special.expit(np.abs(Z))
    upload(home, {"label": (np.random.default_rng(1).random(Z.size) < scores) * 1, "p": scores})
    expect(headline(home)).to_contain_text("p costs")
    expect(section(home, "Summary")).not_to_contain_text("?")


def test_clusters_take_away_a_verdict_that_rests_on_repeats(home):
    repeated = {"label": Y[:8], "p_fair": FAIR[:8], "p_exact": EXACT[:8], "person": range(8)}
    upload(home, {name: np.repeat(column, 200) for name, column in repeated.items()})
    expect(headline(home)).to_contain_text("is the better model")
    control(home, "Clusters").select_option("person")
    expect(headline(home)).to_contain_text("No model is shown to beat")
    expect(section(home, "Models")).to_contain_text("in 8 independent clusters")


def test_the_calibration_error_stands_beside_what_chance_gives(home):
    upload(home, {"label": LABELS, "p": [0.25] * 8})
    expected = np.sqrt(2 / np.pi * 0.25 * 0.75 / 8)
    cells = row(home, "Calibration", "p").get_by_role("cell")
    expect(cells).to_contain_text([f"{3 / 8 - 0.25:.4f}", f"{expected:.4f}"])


def test_groups_sort_and_a_group_that_got_worse_is_always_shown(home):
    groups = np.array([f"g{at % 20}" for at in range(Y.size)])
    broken = np.where(groups == "g19", 1 - EXACT, EXACT)
    upload(home, {"label": Y, "p_old": POOR, "p_new": broken, "group": groups})
    names = table(home, "Groups").get_by_role("rowheader")
    expect(names.first).to_have_text("g19")
    expect(row(home, "Groups", "g19").locator(".badge")).to_have_text("worse")
    expect(section(home, "Groups")).to_contain_text("p_new is worse than p_old in g19.")
    button(table(home, "Groups"), "Group").click()
    expect(names.nth(10)).to_have_text("g10")
    expect(names.last).to_have_text("g19")
    assert names.count() < 20
    button(home, "Show all 20").click()
    button(table(home, "Groups"), "p_old").click()
    costs = {name: log_loss(Y[groups == name], POOR[groups == name]) for name in set(groups)}
    expect(names).to_have_text(sorted(costs, key=costs.get, reverse=True))


def test_omitted_groups_are_counted(home):
    upload(home, {"label": LABELS * 126, "p": SCORES * 126, "site": range(1_008)})
    control(home, "Groups").select_option("site")
    expect(section(home, "Groups")).to_contain_text("leaves out 8 groups")


def test_each_class_has_its_figures_and_each_worst_record_its_label(home):
    scores = {"p_a": [0.7, 0.2, 0.1, 0.3], "p_b": [0.2, 0.5, 0.8, 0.2], "p_c": [0.1, 0.3, 0.1, 0.5]}
    upload(home, {"label": list("aabc"), **scores})
    expect(row(home, "Classes", "a")).to_contain_text(f"{-np.log([0.7, 0.2]).mean():.4f}recall 50")
    worst = row(home, "Worst of p_*", "2").get_by_role("cell")
    expect(worst).to_have_text([f"{-np.log(0.2):.4f}", "a", "b"])


def test_a_regression_agrees_with_scikit_learn(home):
    labels, predictions = 50 + Z, 50 + Z / 2
    upload(home, {"y_true": labels, "y_pred": predictions})
    expect_cost(home, "y_pred", metrics.mean_squared_error(labels, predictions))
    expect(table(home, "Models")).to_contain_text(f"{metrics.r2_score(labels, predictions):.4f}")
    expect(home.locator("#report")).not_to_contain_text(re.compile(f"nats|{RAW_VALUE.pattern}"))
    control(home, "Loss").select_option("pinball")
    control(home, "Quantile").fill("0.9")
    home.keyboard.press("Enter")
    expect_cost(home, "y_pred", metrics.mean_pinball_loss(labels, predictions, alpha=0.9))
    expect(table(home, "Models")).to_contain_text(f"{np.mean(labels <= predictions):.1%}")


def test_a_quantised_model_shows_its_kl_only_against_its_own_reference(home):
    kl = RANDOM.exponential(0.2, Y.size)
    logs = {"logprob_base": np.log(EXACT), "logprob_int4": np.log(NEAR)}
    upload(home, {"doc": np.arange(Y.size) // 50, **logs, "kl_int4": kl})
    expect(row(home, "Models", "logprob_base")).to_contain_text(f"{1 / stats.gmean(EXACT):.4f}")
    quantiles = np.quantile(kl, [0.5, 0.75, 0.9, 0.95, 0.99, 0.999, 1])
    cells = row(home, "KL by quantile", "logprob_int4").get_by_role("cell")
    expect(cells).to_have_text([f"{value:.4f}" for value in quantiles])
    control(home, "Compare with").select_option("logprob_int4")
    expect(row(home, "Divergence", "logprob_base")).to_be_visible()
    expect(section(home, "Divergence")).not_to_contain_text("KL")


def test_documents_are_scored_by_the_byte(home):
    upload(home, {"bytes": [600, 400], "small": [-445.5, -300.5], "large": [-360.5, -250.5]})
    expect_cost(home, "large", 611 / 1_000)
    expect(row(home, "Models", "small")).to_contain_text(f"{0.746 / np.log(2):.4f}")


def test_infinite_and_undefined_figures_are_put_in_words(home):
    upload(home, {"label": [1, 1], "p_a": [0.5, 0.8], "p_same": [0.5, 0.8], "p_sure": [0, 0.9]})
    home.get_by_text("More options").click()
    control(home, "Epsilon").fill("0")
    home.keyboard.press("Enter")
    expect(row(home, "Models", "p_sure").get_by_role("cell").first).to_have_text("∞")
    expect(section(home, "Comparisons")).to_contain_text("p_same is the same as p_a")
    expect(section(home, "Comparisons")).to_contain_text("p_sure is worse than p_a")
    expect(home.locator("#report")).not_to_contain_text(re.compile(f"AUC|{RAW_VALUE.pattern}"))


def test_text_from_the_file_stays_text(home):
    marked_up = "<b>x</b> &amp; %{y}"
    names = [marked_up, "__proto__", "1", "Infinity"]
    models = dict.fromkeys(names, SCORES)
    upload(home, {"label": LABELS, **models, "group": names * 2, "id": ["<i>7</i>"] * 8})
    control(home, "Kind of prediction").select_option("binary")
    control(home, "Record ids").select_option("id")
    control(home, "Groups").select_option("group")
    for name in names:
        home.get_by_role("checkbox", name=name, exact=True).check()
    expect(table(home, "Models").get_by_role("rowheader")).to_have_text([*names, "Baseline"])
    for at, name in enumerate(names):
        expected = log_loss(LABELS[at::4], SCORES[at::4], labels=[0, 1])
        expect(row(home, "Groups", name)).to_contain_text(f"{expected:.4f}")
    expect(section(home, "Worst records")).to_contain_text("<i>7</i>")
    diagram = home.locator(".reliability.js-plotly-plot")
    diagram.evaluate("(plot) => Plotly.Fx.hover(plot, [{ curveNumber: 1, pointNumber: 0 }])")
    expect(diagram.locator(".hovertext")).to_contain_text(marked_up)


def test_the_plots_follow_the_colour_scheme(home):
    upload(home, {"label": LABELS, "p": SCORES})
    for scheme in ("light", "dark"):
        home.emulate_media(color_scheme=scheme)
        colour = home.locator("#file-facts").evaluate("(node) => getComputedStyle(node).color")
        expect(home.locator(".xtick text").first).to_have_css("fill", colour)
