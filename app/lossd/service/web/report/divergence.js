// How far each model's next-token distribution is from the reference's, as after quantising.

import { element } from "../dom.js";
import { figure, level, percent, range } from "../format.js";
import { comparisonList } from "./comparisons.js";
import { figureTable } from "./models.js";
import { legend, modelName, section, table } from "./parts.js";
import { escaped, lineOf, plot } from "./plots.js";

// Most tokens barely move, so it is the upper tail that tells models apart.
const TAIL = ["0.5", "0.75", "0.9", "0.95", "0.99", "0.999", "1"];

export function divergenceSection(report) {
  const models = report.models
    .filter(({ divergence }) => divergence)
    .map((model) => ({ ...model, ...model.divergence }));
  if (models.length === 0) return null;
  const columns = [
    ["kl", `Mean KL (${report.unit})`, (kl) => figure(kl?.mean)],
    ["kl", `${level(report.level)} interval`, (kl) => range(kl?.interval)],
    ["same_top", "Same top token", (same) => percent(same?.mean)],
    ["delta_p", "Mean Δp", (change) => figure(change?.mean)],
    ["delta_p", "RMS Δp", (change) => figure(change?.rms)],
  ];
  const comparisons = report.divergence_comparisons ?? [];
  return section(
    "Divergence",
    "How far each model is from the reference, token by token. Δp is the change in the probability of the token that came.",
    figureTable("Divergence", columns, models),
    comparisons.length > 0 && comparisonList(comparisons, "KL", report),
    klQuantiles(models.filter(({ kl }) => kl?.quantiles)),
  );
}

function klQuantiles(models) {
  if (models.length === 0) return null;
  const names = TAIL.map((share) => ({ 0.5: "Median", 1: "Largest" })[share] ?? level(share));
  const values = ({ kl }) => TAIL.map((share) => kl.quantiles[share]);
  const trace = (model) => ({
    ...lineOf(model),
    x: names,
    y: values(model),
    hovertext: values(model).map((value) => `${escaped(model.title)}<br>${figure(value)}`),
  });
  const rows = models.map((model) => [modelName(model), ...values(model).map(figure)]);
  return [
    element("h3", {}, "KL by quantile"),
    legend(models),
    plot("KL by quantile", "quantiles", () => ({
      traces: models.map(trace),
      xaxis: { type: "category" },
      yaxis: { type: "log", dtick: 1, exponentformat: "e" },
    })),
    table("KL by quantile", ["Model", ...names], rows),
  ];
}
