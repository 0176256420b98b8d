// The model table, and what it comes to.

import { element } from "../dom.js";
import { counted, figure, percent, range } from "../format.js";
import { modelName, note, section, table, verbatim } from "./parts.js";

export function modelSection(report) {
  const { models, unit, level, baseline_cost: baseline } = report;
  const columns = [
    ["cost", `Cost (${unit})`, (cost) => element("strong", {}, figure(cost))],
    ["interval", `${percent(level, 0)} interval`, range],
    ["unclipped_cost", "Exact cost", figure],
    ["perplexity", "Perplexity", figure],
    ["bits_per_byte", "Bits per byte", figure],
    ["brier", "Brier", figure],
    ["accuracy", "Accuracy", percent],
    ["auc", "AUC", figure],
    ["ece", "Calibration error", figure],
  ].filter(([field]) => models.some((model) => field in model));

  const rows = models.map((model) => {
    const figures = { unclipped_cost: model.cost, ...model };
    return [modelName(model), ...columns.map(([field, , show]) => show(figures[field]))];
  });
  if (baseline !== undefined) {
    const cells = columns.map(([field]) => (field === "cost" ? figure(baseline) : ""));
    rows.push([element("span", { class: "baseline" }, "Baseline"), ...cells]);
  }
  return section(
    "Models",
    explanation(report),
    element("p", { class: "headline" }, headline(report)),
    table("Models", ["Model", ...columns.map(([, heading]) => heading)], rows),
    models.filter(({ clipped }) => clipped > 0).map(clippingNote),
    unseenClassNote(report.choices),
  );
}

function explanation({ count, noun, choices, baseline_cost: baseline }) {
  const mean = choices.weights === undefined ? "mean" : "weighted mean";
  return [
    `The cost is the ${mean} log loss of ${counted(count, noun)}; lower is better.`,
    baseline !== undefined && " The baseline always predicts the labels' frequencies.",
  ];
}

function headline({ models, unit, baseline_cost: baseline }) {
  const best = models.reduce((a, b) => (Number(b.cost) < Number(a.cost) ? b : a));
  if (Number(best.cost) === Infinity) {
    return "Every cost is infinite: something happened that was given a probability of 0.";
  }
  return [
    verbatim(best.title),
    models.length > 1 ? " has the lowest cost, " : " costs ",
    `${figure(best.cost)} ${unit}`,
    baseline > 0 && againstBaseline(best.cost, baseline),
    "perplexity" in best && `: a perplexity of ${figure(best.perplexity)}`,
    ".",
  ];
}

const againstBaseline = (cost, baseline) =>
  cost < baseline
    ? `: ${percent(1 - cost / baseline)} below the baseline`
    : ": no better than the baseline, so check the labels and the kind of scores";

const clippingNote = ({ title, clipped, cost, unclipped_cost: exact }) =>
  note(
    verbatim(title),
    ` gave what happened a probability below epsilon in ${counted(clipped, "record")}.`,
    ` Its exact cost is ${figure(exact)}; it is ${figure(cost)} only with those raised to epsilon,`,
    " so any comparison with it depends on epsilon.",
  );

// Among logits, a stray column passes every check and changes every figure.
function unseenClassNote({ kind, classes, seenLabels }) {
  if (kind !== "categorical" || !seenLabels) return null;
  const unseen = classes.filter((name) => !seenLabels.includes(name));
  if (unseen.length === 0) return null;
  return note(
    "Scored as a class, but never a label: ",
    verbatim(unseen.join(", ")),
    ". Take anything that is not a class out of Classes.",
  );
}
