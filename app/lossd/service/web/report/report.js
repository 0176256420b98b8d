// An answer, as the report's sections.

import { byId, element } from "../dom.js";
import { calibrationSection, histogramSection } from "./charts.js";
import { comparisonSection } from "./comparisons.js";
import { modelSection } from "./models.js";
import { drawPlots, releasePlots } from "./plots.js";
import { groupSection, worstSection } from "./records.js";

const COLOURS = 8;

export function clearReport() {
  releasePlots();
  byId("report").replaceChildren();
}

export function showReport(answer, choices) {
  // The order comes from the choices, because an object puts keys such as "1" first.
  const models = choices.models.map(({ name }, at) => ({
    ...answer.models[name],
    name,
    title: name === "*" ? "Your model" : name,
    colour: `--series-${(at % COLOURS) + 1}`,
  }));
  const report = {
    ...answer,
    models,
    choices,
    noun: choices.kind === "tokens" ? "token" : "record",
  };
  clearReport();
  const sections = [
    modelSection(report),
    comparisonSection(report),
    element("div", { class: "charts" }, calibrationSection(report), histogramSection(report)),
    groupSection(report),
    worstSection(report),
  ];
  byId("report").append(...sections.filter(Boolean));
  drawPlots();
}
