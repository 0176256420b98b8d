// The form: it shows the suggestions, and reports the choices whenever one changes.

import { byId, element } from "../dom.js";
import { findModels, suggestKind } from "./models.js";
import { isNumeric, standsAlone, suggestExtras, suggestLabels, suggestPositive } from "./roles.js";

const MODEL_HINTS = {
  binary: "Each is a column of scores for the positive label.",
  categorical: "Each is a list column, or a column for each class, where * stands for its name.",
  tokens: "Each is a column of the observed tokens' natural log-probabilities.",
};
const SCALES = ["probabilities", "logits"];
const NONE = { text: "None" };

const form = byId("choices");
// An <option> holds only text, and no text is free to mean "none": a column may even be unnamed.
const optionValues = new WeakMap();
let modelRows = [];

export function hideChoices() {
  form.hidden = true;
}

export function offerChoices(columns, onChoice) {
  form.reset();
  const labels = suggestLabels(columns);
  fill("labels", columns.map(columnOption), labels);
  form.elements.kind.value = suggestKind(columns, labels);
  suggestAll(columns);
  form.hidden = false;
  form.onsubmit = (event) => event.preventDefault();
  form.onchange = ({ target }) => {
    if (target.name === "kind") suggestAll(columns);
    if (target.id === "labels") suggestModels(columns);
    if (byId("models").contains(target)) offerReferences();
    onChoice(readChoices());
  };
  onChoice(readChoices());
}

function suggestAll(columns) {
  const kind = form.elements.kind.value;
  for (const part of form.querySelectorAll("[data-kinds]")) {
    part.hidden = !part.dataset.kinds.includes(kind);
  }
  const extras = suggestExtras(columns, kind, chosen("labels"));
  const offer = (id, candidates) => {
    // The API uses a column of the field's own name unasked, so "None" would then be untrue.
    const namesake = candidates.find(({ name }) => name.trim().toLowerCase() === id);
    fill(
      id,
      [...(namesake ? [] : [NONE]), ...candidates.map(columnOption)],
      namesake ?? extras[id],
    );
  };
  for (const id of ["groups", "ids"])
    offer(
      id,
      columns.filter(({ type }) => type !== "list"),
    );
  for (const id of ["weights", "bytes"]) offer(id, columns.filter(isNumeric));
  suggestModels(columns);
}

function suggestModels(columns) {
  const [kind, labels] = [form.elements.kind.value, chosen("labels")];
  const positives = (labels.values ?? []).map(textOption);
  if (standsAlone(labels) || positives.length === 0)
    positives.push({ text: "As written (0 to 1)" });
  fill("positive_label", positives, suggestPositive(labels));

  const models = findModels(columns, kind, labels);
  modelRows = models.map(modelRow);
  byId("models").replaceChildren(...modelRows.map(({ node }) => node));
  byId("models-hint").textContent = (models.length ? "" : "None was found. ") + MODEL_HINTS[kind];
  byId("classes").value = models[0]?.classes?.join("\n") ?? "";
  offerReferences();
}

function modelRow({ name, scale, isLikely }) {
  const box = element("input", { type: "checkbox", checked: isLikely });
  const scales = SCALES.map((text) => element("option", { selected: text === scale }, text));
  const select =
    SCALES.includes(scale) && element("select", { "aria-label": `Scores of ${name}` }, scales);
  return {
    node: element("div", { class: "model" }, element("label", {}, box, name), select),
    read: () => (box.checked ? [{ name, scale: select ? select.value : scale }] : []),
  };
}

const chosenModels = () => modelRows.flatMap(({ read }) => read());

function offerReferences() {
  const names = chosenModels().map(({ name }) => name);
  fill("reference", names.map(textOption), chosen("reference"));
  byId("reference").parentElement.hidden = names.length < 2;
}

function readChoices() {
  const models = chosenModels();
  const columnFields = ["labels", "groups", "ids", "weights", "bytes"];
  return {
    ...Object.fromEntries(columnFields.map((id) => [id, chosen(id)?.name])),
    kind: form.elements.kind.value,
    models,
    seenLabels: chosen("labels").values,
    positive_label: chosen("positive_label"),
    classes: byId("classes").value.split("\n").filter(Boolean),
    reference: models.length > 1 ? chosen("reference") : undefined,
    unit: byId("unit").value,
    epsilon: byId("epsilon").value.trim() || undefined,
  };
}

const textOption = (text) => ({ text, value: text });

const columnOption = (column) => ({ text: column.name || "(unnamed)", value: column });

function fill(id, options, selected) {
  const nodes = options.map(({ text, value }) => {
    const node = new Option(text, undefined, false, value === selected);
    optionValues.set(node, value);
    return node;
  });
  byId(id).replaceChildren(...nodes);
}

const chosen = (id) => optionValues.get(byId(id).selectedOptions[0]);
