// A refusal, in the words of the page's controls.

import { controlName, unfoldControl } from "./choices/form.js";
import { SCALES } from "./choices/suggested.js";
import { button, element, hint } from "./dom.js";

const TITLES = {
  400: "This file cannot be read",
  413: "This is too large for the service",
  415: "This file is not a table that lossd reads",
  422: "This cannot be evaluated as it stands",
};
const MODEL_FIELDS = ["models", ...Object.values(SCALES).flat()];
// The API names a field in backticks. What it quotes from the file is matched too, to be kept.
const FIELD_OR_QUOTE = /\B'(?:\\.|[^'])*'|"(?:\\.|[^"])*"|(send |set )?`(\w+)(=\*)?`( to false)?/g;

export function problemCard(
  { title = "Something went wrong", status, message, errors = [] },
  retry,
) {
  const details = errors.length ? errors.map(faultText) : [reworded(message)];
  const mayPass = !status || status === 408 || status >= 500;
  return element(
    "section",
    { class: "card problem" },
    element("h2", {}, TITLES[status] ?? title),
    details.map((detail) => element("p", {}, detail)),
    status === 413 && hint("The lossd command and the Python library have no such limit."),
    mayPass && retry && button("Try again", retry),
  );
}

// A detail continues a sentence whose subject is the field, as in "Epsilon: is not a number".
function faultText({ pointer, detail }) {
  const name = mention(pointer.split("/")[1]);
  return [name && [element("strong", {}, name), ": "], reworded(detail)];
}

const reworded = (detail) =>
  detail.replace(FIELD_OR_QUOTE, (text, verb, field, star, toFalse) => {
    const name = mention(field);
    if (!name) return text;
    return `${verb ? "set " : ""}${star ? "a * in " : ""}“${name}”${toFalse ? " to Data" : ""}`;
  });

/** A control that a message names is unfolded, so that it can be found. */
function mention(field) {
  unfoldControl(field);
  return MODEL_FIELDS.includes(field) ? "Models" : controlName(field);
}
