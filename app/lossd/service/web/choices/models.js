// The form's list of models: a box for each column that could be one, and its scale.

import { byId, element } from "../dom.js";
import { MOST_MODELS, SCALES, suggestedModels } from "./suggested.js";

const HINTS = {
  binary: "Each is a column of scores for the positive label.",
  categorical: "Each is a list column, or a column for each class, where * stands for its name.",
  regression: "Each is a column of predicted values.",
  tokens: "Each is a column of the observed tokens' natural log-probabilities.",
  documents: "Each is a column of the documents' natural log-likelihoods.",
};

let rows = [];

/** List the models of a kind, with the `chosen` ticked. Columns `inUse` have another role. */
export function offerModels({ columns, suggested }, kind, chosen, inUse) {
  const others = columns
    .filter((column) => couldHoldScores(column, kind) && !inUse.includes(column.name))
    .map(({ name }) => ({ name, scale: SCALES[kind]?.[0] }));
  const likely = kind === suggested.kind ? suggestedModels(suggested) : [];
  const names = new Set([...likely, ...chosen, ...others].map(({ name }) => name));
  const known = [...chosen, ...likely, ...others];
  const models = kind ? [...names].map((name) => known.find((each) => each.name === name)) : [];
  rows = models.map((model) => row(model, kind, chosen.includes(model)));
  byId("models").replaceChildren(...rows.map(({ node }) => node));
  byId("models-hint").textContent = HINTS[kind];
  limitModels();
}

export const chosenModels = () => rows.filter(({ box }) => box.checked).map(({ read }) => read());

/** Each model's name, with the box that chooses it. */
export const modelBoxes = () => rows.map(({ read, box }) => [read().name, box]);

export function limitModels() {
  const isFull = chosenModels().length >= MOST_MODELS;
  for (const { box } of rows) box.disabled = isFull && !box.checked;
}

// One bad cell makes a column text. It is offered all the same, so that the cell gets reported.
function couldHoldScores({ type, values, is_index: isIndex }, kind) {
  if (kind === "categorical") return type === "list";
  return !isIndex && (type !== "text" || (values?.some((text) => /^-?\d/.test(text)) ?? true));
}

function row(model, kind, isChosen) {
  const box = element("input", { type: "checkbox", checked: isChosen ? "" : null });
  const scales = SCALES[kind].map(
    (scale) => new Option(scale, scale, false, scale === model.scale),
  );
  const select = element("select", { "aria-label": `Scores of ${model.name}` }, scales);
  select.hidden = scales.length < 2;
  return {
    box,
    node: element("div", { class: "model" }, element("label", {}, box, model.name), select),
    read: () => ({ ...model, scale: select.value }),
  };
}
