// A refusal, in the words of the page's controls.

import { controlName } from "./choices/form.js";
import { SCALES } from "./choices/suggested.js";
import { button, element } from "./dom.js";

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
    element("h2", {}, status === 422 ? "This cannot be evaluated as it stands" : title),
    details.map((detail) => element("p", {}, detail)),
    mayPass && retry && button("Try again", retry),
  );
}

// A detail continues a sentence whose subject is the field, as in "Epsilon: is not a number".
function faultText({ pointer, detail }) {
  const name = nameOf(pointer.split("/")[1]);
  return [name && [element("strong", {}, name), ": "], reworded(detail)];
}

const reworded = (detail) =>
  detail.replace(FIELD_OR_QUOTE, (text, verb, field, star, toFalse) => {
    const name = nameOf(field);
    if (!name) return text;
    return `${verb ? "set " : ""}${star ? "a * in " : ""}“${name}”${toFalse ? " to Data" : ""}`;
  });

const nameOf = (field) => (MODEL_FIELDS.includes(field) ? "Models" : controlName(field));
