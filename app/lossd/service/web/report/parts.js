// What the report's sections are made of.

import { element, hint, verbatim } from "../dom.js";

export function section(title, explanation, ...content) {
  const heading = [element("h2", {}, title), hint(explanation)];
  return element("section", { class: "card", "aria-label": title }, heading, content);
}

/** A table whose first cell in each row is that row's heading. */
export function table(label, headings, rows) {
  const head = element(
    "tr",
    {},
    headings.map((text) => element("th", { scope: "col" }, text)),
  );
  const body = [element("thead", {}, head), element("tbody", {}, rows.map(tableRow))];
  // It takes the focus so that a keyboard can scroll it.
  return element(
    "div",
    { class: "scroller", tabindex: 0 },
    element("table", { "aria-label": label }, body),
  );
}

export const tableRow = ([first, ...rest]) =>
  element(
    "tr",
    {},
    element("th", { scope: "row" }, first),
    rest.map((cell) => element("td", {}, cell)),
  );

export const modelName = ({ title, colour, symbol }) =>
  element(
    "span",
    { class: `model-name ${symbol}`, style: `--colour: var(${colour})` },
    verbatim(title),
  );

export const legend = (models) => element("p", { class: "legend" }, models.map(modelName));

export const badge = (verdict) => element("span", { class: `badge ${verdict}` }, verdict);

export const note = (...children) => element("p", { class: "note" }, children);
