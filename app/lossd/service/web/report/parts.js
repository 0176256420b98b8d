// What the report's sections are made of.

import { element, hint } from "../dom.js";

export function section(title, explanation, ...content) {
  const heading = [element("h2", {}, title), hint(explanation)];
  return element("section", { class: "card", "aria-label": title }, heading, content);
}

/** A table whose first cell in each row is that row's heading. */
export function table(label, headings, rows) {
  const row = ([first, ...rest]) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, first),
      rest.map((cell) => element("td", {}, cell)),
    );
  const head = element(
    "tr",
    {},
    headings.map((text) => element("th", { scope: "col" }, text)),
  );
  const body = [element("thead", {}, head), element("tbody", {}, rows.map(row))];
  // It takes the focus so that a keyboard can scroll it.
  return element(
    "div",
    { class: "scroller", tabindex: 0 },
    element("table", { "aria-label": label }, body),
  );
}

/** Text from the file, isolated so that its direction cannot reorder the sentence around it. */
export const verbatim = (text) => element("bdi", {}, text);

export const modelName = ({ title, colour }) =>
  element("span", { class: "model-name", style: `--colour: var(${colour})` }, verbatim(title));

export const note = (...children) => element("p", { class: "note" }, children);
