// The form: it shows a file's choices, and reports them whenever one changes.

import { byId } from "../dom.js";
import { offerClassColumns, patternOf } from "./classes.js";
import { chosenModels, limitModels, offerModels } from "./models.js";

const form = byId("choices");
const controls = [...form.querySelectorAll("[name]")];
const columnControls = controls.filter(({ dataset }) => dataset.columns);

export function hideChoices() {
  form.hidden = true;
}

/** `onChoice` is given the choices, and whether it was a change that brought them. */
export function offerChoices(description, { fields, models }, onChoice) {
  // To the API an empty name means no column, so an unnamed one cannot be chosen.
  const columns = description.columns.filter(({ name }) => name);
  const labelValues = () => columns.find(({ name }) => name === valueOf("labels"))?.values ?? [];

  const listModels = () => {
    const inUse = columnControls.filter(applies).map(({ value }) => value);
    const kind = valueOf("kind");
    offerModels({ ...description, columns }, kind, models[kind] ?? [], inUse);
  };
  const refresh = (changed) => {
    showPartsOfKind();
    if (byId("models").contains(changed)) limitModels();
    else listModels();
    const names = (models[valueOf("kind")] = chosenModels()).map(({ name }) => name);
    fill("reference", names, { selected: changed ? valueOf("reference") : fields.reference });
    byId("reference").parentElement.hidden = names.length < 2;
    fill("positive_label", labelValues(), {
      none: "1, true or yes",
      selected: changed ? valueOf("positive_label") : fields.positive_label,
    });
    onChoice({ fields: Object.fromEntries(new FormData(form)), models }, Boolean(changed));
  };

  form.reset();
  for (const { id, required, dataset } of columnControls) {
    const fitting = dataset.columns === "numbers" ? columns.filter(isNumeric) : columns;
    // A suggested column with a bad cell is text, and must stay chosen for the cell to be reported.
    const names = new Set([...fitting.map(({ name }) => name), fields[id] || []].flat());
    fill(id, [...names], { none: required ? "Choose…" : "None" });
  }
  for (const control of controls) control.value = fields[control.id] ?? control.value;
  offerClassColumns(columns.filter(isNumeric), (names) => {
    const { name, classes } = patternOf(names, labelValues());
    const others = models.categorical.filter((model) => model.name !== name);
    models.categorical = [...others, { name, scale: "probabilities" }];
    byId("classes").value = classes.join("\n");
    refresh(form);
  });
  form.hidden = false;
  form.onchange = ({ target }) => refresh(target);
  refresh(null);
}

/** The fields of the controls that bear on the chosen kind. */
export const applicableFields = () => controls.filter(applies).map(({ id }) => id);

/** What the page calls a query field, if it has a control for it. */
export const controlName = (field) => byId(field)?.labels?.[0]?.textContent;

export const unfoldControl = (field) => byId(field)?.closest("details")?.setAttribute("open", "");

function showPartsOfKind() {
  const allows = (list, value) => list === undefined || list.split(" ").includes(value);
  for (const part of form.querySelectorAll("[data-kinds]")) {
    const { kinds, losses } = part.dataset;
    part.hidden = !(allows(kinds, valueOf("kind")) && allows(losses, valueOf("loss")));
  }
}

function fill(id, values, { none, selected }) {
  const options = values.map((value) => new Option(value, value, false, value === selected));
  byId(id).replaceChildren(...(none ? [new Option(none, "")] : []), ...options);
}

const applies = (control) => !control.closest("form [hidden]");

const isNumeric = ({ type }) => type !== "text";

const valueOf = (id) => byId(id).value;
