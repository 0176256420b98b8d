// A report's sections, on the page and in a saved file alike.
//
// Its contents are the API's `answer`, the `order` of the models, and what is known of the
// `source`, the `positiveLabel`, the `unused` columns and a `rematch` against the lowest cost.

import { byId, element } from "../dom.js";
import { classSection, groupSection } from "./breakdowns.js";
import { calibrationSection, histogramSection } from "./charts.js";
import { comparisonSection } from "./comparisons.js";
import { divergenceSection } from "./divergence.js";
import { modelSection } from "./models.js";
import { drawPlots, releasePlots } from "./plots.js";
import { summarySection } from "./summary.js";
import { wordsFor } from "./words.js";
import { worstSection } from "./worst.js";

const COLOURS = 8;
// Eight colours in four styles tell apart the 32 models that a report may have.
const STYLES = [
  { symbol: "circle", dash: "solid" },
  { symbol: "square", dash: "dash" },
  { symbol: "diamond", dash: "dot" },
  { symbol: "triangle-up", dash: "dashdot" },
];

export function clearReport() {
  releasePlots();
  byId("report").replaceChildren();
}

/** `action` is a control to put beside the headline. */
export function showReport({ answer, order, ...context }, action) {
  // The order is given apart, because an object puts keys such as "1" first.
  const models = order.map((name, at) => ({
    ...answer.models[name],
    ...STYLES[Math.floor(at / COLOURS) % STYLES.length],
    name,
    title: name === "*" && order.length === 1 ? "Your model" : name,
    colour: `--series-${(at % COLOURS) + 1}`,
  }));
  const report = { comparisons: [], ...answer, ...context, ...wordsFor(answer), models };
  clearReport();
  const charts = [calibrationSection(report), histogramSection(report)].filter(Boolean);
  const sections = [
    summarySection(report, action),
    modelSection(report),
    comparisonSection(report),
    divergenceSection(report),
    charts.length && element("div", { class: "charts" }, charts),
    groupSection(report),
    classSection(report),
    worstSection(report),
  ];
  byId("report").append(...sections.filter(Boolean));
  drawPlots();
}
