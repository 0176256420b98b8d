// The reliability diagram and the loss histograms, each with its figures as a table too.

import { element } from "../dom.js";
import { counted, percent, range, whole } from "../format.js";
import { calibrationTable } from "./models.js";
import { legend, modelName, section, table } from "./parts.js";
import { escaped, lineOf, plot, themed } from "./plots.js";

export function calibrationSection({ models, kind }) {
  if (!models[0].calibration) return null;
  const subject = kind === "binary" ? "the positive label" : "the top label";
  const axis = (text) => ({
    title: { text },
    range: [-0.04, 1.04],
    tickformat: ".0%",
    dtick: 0.25,
  });
  const describe = () => ({
    traces: [diagonal(), ...models.map(calibrationTrace)],
    xaxis: axis("Predicted"),
    yaxis: axis("Observed"),
  });
  const rows = models.flatMap((model) =>
    model.calibration.map((bin) => [
      modelName(model),
      percent(bin.predicted),
      percent(bin.observed),
      whole(bin.count),
    ]),
  );
  return section(
    "Reliability",
    `The probability given to ${subject}, against how often it was right. A calibrated model follows the diagonal. Larger dots hold more records.`,
    legend(models),
    plot("Reliability diagram", "reliability", describe),
    calibrationTable(models),
    asTable("Calibration bins", ["Model", "Predicted", "Observed", "Count"], rows),
  );
}

const diagonal = () => ({
  x: [0, 1],
  y: [0, 1],
  mode: "lines",
  line: { color: themed("--muted"), width: 1, dash: "dot" },
  hoverinfo: "skip",
});

function calibrationTrace(model) {
  const { title, calibration: bins } = model;
  const total = bins.reduce((sum, { count }) => sum + count, 0);
  const sizes = bins.map(({ count }) => 5 + 14 * Math.sqrt(count / total));
  return {
    ...lineOf(model, sizes),
    x: bins.map(({ predicted }) => predicted),
    y: bins.map(({ observed }) => observed),
    hovertext: bins.map(
      ({ predicted, observed, count }) =>
        `${escaped(title)}<br>Predicted ${percent(predicted)}, observed ${percent(observed)}<br>${counted(count, "record")}`,
    ),
  };
}

export function histogramSection({ models: all, noun }) {
  const models = all.filter(({ histogram }) => histogram);
  if (models.length === 0) return null;
  const tallest = Math.max(1, ...models.flatMap(({ histogram }) => histogram.counts));
  // Each model has its own bins, so counts drawn over one another could not be compared.
  const panel = (model) =>
    element(
      "div",
      {},
      element("h3", {}, modelName(model)),
      plot(`Loss histogram of ${model.title}`, "histogram", () => ({
        traces: [histogramTrace(model, noun)],
        xaxis: { showgrid: false },
        // It starts below 1, so that a bin of one record has some height.
        yaxis: {
          type: "log",
          range: [-0.4, Math.log10(tallest) + 0.2],
          dtick: tallest > 2e4 ? 2 : 1,
        },
      })),
    );
  const rows = models.flatMap((model) =>
    filledBins(model).map(({ ends, count }) => [modelName(model), range(ends), whole(count)]),
  );
  return section(
    "Loss histogram",
    `How many ${noun}s have each finite loss. Counts are on a log scale, and each model has its own range of losses.`,
    element("div", { class: "per-model" }, models.map(panel)),
    asTable("Histogram bins", ["Model", "Loss", "Count"], rows),
  );
}

const filledBins = ({ histogram: { edges, counts } }) =>
  counts
    .map((count, at) => ({ count, ends: edges.slice(at, at + 2) }))
    .filter(({ count }) => count > 0);

function histogramTrace(model, noun) {
  const bins = filledBins(model);
  const [first, second] = model.histogram.edges;
  return {
    type: "bar",
    x: bins.map(({ ends: [low, high] }) => (low + high) / 2),
    y: bins.map(({ count }) => count),
    width: 0.9 * (second - first),
    marker: { color: themed(model.colour) },
    hoverinfo: "text",
    hovertext: bins.map(({ ends, count }) => `${range(ends)}<br>${counted(count, noun)}`),
  };
}

const asTable = (label, headings, rows) =>
  element(
    "details",
    {},
    element("summary", {}, `${label} as a table`),
    table(label, headings, rows),
  );
