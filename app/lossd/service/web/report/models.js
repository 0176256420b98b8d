// The model table: whichever figures the report has, side by side.

import { element, verbatim } from "../dom.js";
import { counted, figure, level, percent, range, whole } from "../format.js";
import { modelName, note, section, table } from "./parts.js";

const strong = (value) => element("strong", {}, figure(value));
const atLeast = (value) => (value === undefined ? figure(value) : `≥ ${figure(value)}`);

// A column is a field of each model, its heading, and how to write it.
const mainColumns = ({ unit, level: share, quantile = [] }) => [
  ["cost", unit ? `Cost (${unit})` : "Cost", strong],
  ["interval", `${level(share)} interval`, range],
  ["cost_at_least", "Cost at least", atLeast],
  ["perplexity", "Perplexity", figure],
  ["perplexity_interval", `${level(share)} interval`, range],
  ["perplexity_at_least", "Perplexity at least", atLeast],
  ["bits_per_byte", "Bits per byte", figure],
  ["byte_perplexity", "Byte perplexity", figure],
  ["word_perplexity", "Word perplexity", figure],
  ["count", "Tokens", whole],
  ["censored", "Censored", whole],
  ["entropy_at_least", "Entropy at least", atLeast],
  ["kl_at_least", "KL at least", atLeast],
  ["kl_positions", "Tokens in that KL", whole],
  ["brier", "Brier", figure],
  ["accuracy", "Accuracy", percent],
  ["auc", "AUC", figure],
  ["average_precision", "Average precision", figure],
  ["rmse", "RMSE", figure],
  ["mae", "MAE", figure],
  ["r2", "R²", figure],
  ["bias", "Bias", figure],
  ...quantile.map((target, at) => [
    "coverage",
    `Below the ${level(target)} quantile`,
    (shares) => percent(shares[at]),
  ]),
];
const CALIBRATION_COLUMNS = [
  ["ece", "Calibration error", figure],
  ["expected_ece", "Expected by chance", figure],
  ["miscalibration", "Recalibrating would save", figure],
];

export function modelSection(report) {
  const { models, baseline_cost: cost, baseline_accuracy: accuracy } = report;
  return section(
    "Models",
    explanation(report),
    figureTable("Models", mainColumns(report), models, cost !== undefined && { cost, accuracy }),
    models.filter(({ clipped }) => clipped > 0).map(clippingNote),
    models.some(({ censored }) => censored > 0) &&
      note("A censored token's probability was too small to be listed, so only a bound is known."),
  );
}

export const calibrationTable = (models) => figureTable("Calibration", CALIBRATION_COLUMNS, models);

/** A row for each model, in those of the columns that any model has. */
export function figureTable(label, allColumns, models, baseline) {
  const columns = allColumns.filter(([field]) =>
    models.some((model) => model[field] !== undefined),
  );
  const rows = models.map((model) => [
    modelName(model),
    ...columns.map(([field, , write]) => write(model[field])),
  ]);
  if (baseline) {
    const cells = columns.map(([field, , write]) =>
      field in baseline ? write(baseline[field]) : "",
    );
    rows.push([element("span", { class: "baseline" }, "Baseline"), ...cells]);
  }
  return table(label, ["Model", ...columns.map(([, heading]) => heading)], rows);
}

function explanation({ models, count, clusters, noun, measure, columns, baseline_cost: baseline }) {
  // Saved completions need not be of one text, and then each model counts its own tokens.
  if ("count" in models[0]) return "The cost is the mean log loss of a token; lower is better.";
  const mean = columns?.weights ? "weighted mean" : "mean";
  return [
    `The cost is the ${mean} ${measure} of ${counted(count, noun)}`,
    clusters < count && `, in ${counted(clusters, "independent cluster")}`,
    "; lower is better.",
    baseline !== undefined && " The baseline always predicts the labels' frequencies.",
  ];
}

const clippingNote = ({ title, clipped, cost, unclipped_cost: exact }) =>
  note(
    verbatim(title),
    ` gave what happened a probability below epsilon in ${counted(clipped, "record")}.`,
    ` Its exact cost is ${figure(exact)}; it is ${figure(cost)} only with those raised to epsilon,`,
    " so any comparison with it depends on epsilon.",
  );
