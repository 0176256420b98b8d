// A refusal, in words.

import { element, hint } from "./dom.js";

export function problemCard(
  { title = "Something went wrong", status, message, errors = [] },
  retry,
) {
  const details = errors.length ? errors.map(faultText) : [message];
  const button = element("button", { type: "button" }, "Try again");
  button.addEventListener("click", retry);
  const mayPass = !status || status === 408 || status >= 500;
  return element(
    "section",
    { class: "card problem" },
    element("h2", {}, status === 422 ? "This cannot be evaluated as it stands" : title),
    details.map((detail) => element("p", {}, detail)),
    status && hint(`HTTP ${status}`),
    mayPass && button,
  );
}

// A detail continues a sentence whose subject is the field, as in "epsilon: is not a number".
function faultText({ pointer, detail }) {
  const field = pointer.split("/")[1];
  return field ? [element("code", {}, field), ": ", detail] : detail;
}
