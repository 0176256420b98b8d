// The place beside the form, which shows a report, a question or a refusal.

import { showCommands } from "./commands/card.js";
import { byId } from "./dom.js";
import { problemCard } from "./problem.js";
import { clearReport, showReport } from "./report/report.js";
import { saveButton } from "./save.js";

export function showActivity(text) {
  byId("status").textContent = text;
  byId("report").setAttribute("aria-busy", Boolean(text));
}

export function clearResults() {
  showActivity("");
  byId("problem").replaceChildren();
  clearReport();
  showCommands(null);
}

export function showCard(card) {
  clearResults();
  byId("problem").append(card);
  reveal(card);
}

export function showResults(contents, call) {
  const isFirst = !byId("report").hasChildNodes();
  showActivity("");
  byId("problem").replaceChildren();
  showReport(contents, saveButton(contents, showSaveError));
  showCommands(call);
  // Someone who is adjusting a report would lose their place in the form at every step.
  if (isFirst) reveal(byId("report").firstChild);
}

function showSaveError(error) {
  byId("problem").replaceChildren(problemCard(error));
  reveal(byId("problem"));
}

function reveal(node) {
  const { top, bottom } = node.getBoundingClientRect();
  if (top < 0 || bottom > innerHeight) node.scrollIntoView();
}
