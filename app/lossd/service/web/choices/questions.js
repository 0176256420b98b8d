// What the page asks where the file does not make a choice plain.

import { button, byId, element, hint, verbatim } from "../dom.js";
import { applicableFields, controlName } from "./form.js";
import { modelBoxes } from "./models.js";

const QUESTIONS = {
  kind: "What kind of prediction is this?",
  labels: "Which column holds the true labels?",
  bytes: "Which column holds each document's length in bytes?",
  positive_label: "Which label do the scores give the chance of?",
};
const MOST_ANSWERS = 12;

/** A question about the first choice that is needed and not made, if there is one. */
export function openQuestion({ fields, models }, columns) {
  if (!fields.kind) {
    const hasNumbers = columns.some(({ type, is_index: isIndex }) => type !== "text" && !isIndex);
    return hasNumbers ? fieldQuestion("kind") : noNumbersCard();
  }
  const chosen = models[fields.kind].map(({ name }) => name);
  // Scored against itself, a model would win.
  const lacksLabels = !fields.labels || chosen.includes(fields.labels);
  if (applicableFields().includes("labels") && lacksLabels) return fieldQuestion("labels", chosen);
  if (fields.kind === "documents" && !fields.bytes) return fieldQuestion("bytes", chosen);
  return chosen.length ? null : modelQuestion(fields.kind);
}

/** Only the API knows which two labels it can read unaided, so its refusal raises this question. */
export function positiveQuestion({ errors = [] }) {
  const { value, options } = byId("positive_label");
  const isAsked = errors.some(({ pointer, detail }) =>
    `${pointer} ${detail}`.includes("positive_label"),
  );
  const labels = [...options].filter((option) => option.value);
  return isAsked && !value && labels.length === 2 ? fieldQuestion("positive_label") : null;
}

/** The columns of the ticked `models` are not among the answers. */
function fieldQuestion(field, models = []) {
  const control = byId(field);
  const options = [...control.options].filter(({ value }) => value && !models.includes(value));
  const answer = (value) => {
    control.value = value;
    control.dispatchEvent(new Event("change", { bubbles: true }));
  };
  const answers = options.map(({ text, value }) => button(text, () => answer(value)));
  const advice = models.includes(control.value)
    ? [verbatim(control.value), " is ticked under Models. Untick it, or choose another column."]
    : `The file does not make it plain. Your choice goes under ${controlName(field)}.`;
  return card(QUESTIONS[field], advice, answers);
}

function modelQuestion(kind) {
  const answers = modelBoxes().map(([name, box]) => button(name, () => box.click()));
  if (kind !== "categorical") {
    return card("Which column holds a model's scores?", "Tick any more under Models.", answers);
  }
  const pick = () => {
    byId("class-picker").open = true;
    byId("class-picker").querySelector("input")?.focus();
  };
  answers.push(button("Pick class columns", pick));
  return card("Which columns hold a model's scores?", "It needs a score for each class.", answers);
}

const noNumbersCard = () =>
  card(
    "Is this a table of predictions?",
    "No column holds only numbers. If the table is on another sheet, or its separator was missed, say so under “How to read the file”.",
    [],
  );

const card = (question, advice, answers) =>
  element(
    "section",
    { class: "card question", "aria-label": "Question" },
    element("h2", {}, question),
    answers.length <= MOST_ANSWERS && element("div", { class: "answers" }, answers),
    hint(advice),
  );
