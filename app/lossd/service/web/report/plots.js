// Plotly: loading it, its look, and drawing again when the colour scheme changes.

import { element } from "../dom.js";

const CONFIG = { displayModeBar: false, responsive: true };

let plots = [];
// It is several megabytes, so nothing else waits for it.
const plotly = import("../plotly.min.js").then(() => window.Plotly);

/** A place for a plot. `describe` gives its traces and axes, in the colours of the moment. */
export function plot(label, className, describe) {
  const node = element("div", { class: `plot ${className}`, role: "img", "aria-label": label });
  plots.push({ node, describe });
  return node;
}

export async function drawPlots() {
  const library = await plotly;
  for (const { node, describe } of plots) {
    const { traces, xaxis, yaxis } = describe();
    library.react(node, traces, layout(xaxis, yaxis), CONFIG);
  }
}

export function releasePlots() {
  for (const { node } of plots) window.Plotly?.purge(node);
  plots = [];
}

export const themed = (variable) => getComputedStyle(document.body).getPropertyValue(variable);

/** The start of a trace in a model's colour and style. */
export const lineOf = ({ colour, dash, symbol }, size = 7) => ({
  mode: "lines+markers",
  line: { color: themed(colour), width: 2, dash },
  marker: { symbol, size, opacity: 1, line: { color: themed("--surface"), width: 1 } },
  hoverinfo: "text",
});

/** Plotly reads tags and entities in any text that it is given. */
export const escaped = (text) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function layout(xaxis, yaxis) {
  const axis = {
    gridcolor: themed("--line"),
    zeroline: false,
    fixedrange: true,
    automargin: true,
    ticklabelstandoff: 4,
  };
  return {
    xaxis: { ...axis, ...xaxis },
    yaxis: { ...axis, ...yaxis },
    margin: { t: 4, r: 8, b: 22, l: 40 },
    font: { family: themed("--font"), size: 12, color: themed("--muted") },
    hoverlabel: { bgcolor: themed("--surface"), font: { color: themed("--text") }, align: "left" },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    showlegend: false,
    // Otherwise Plotly takes a swipe as a drag, and the page does not scroll.
    dragmode: false,
  };
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawPlots);
