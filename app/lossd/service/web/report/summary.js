// The top of a report: its headline, any doubt about how the file was read, and the columns used.

import { element, listed, verbatim } from "../dom.js";
import { counted } from "../format.js";
import { doubts } from "./doubts.js";
import { headline } from "./headline.js";
import { note } from "./parts.js";

const MOST_LISTED = 20;
const ROLES = {
  log_probabilities: "Log-probabilities",
  log_likelihoods: "Log-likelihoods",
  ids: "Record ids",
  kl: "KL",
  std: "Standard deviation",
};

export function summarySection(report, action) {
  const all = doubts(report);
  const grave = all.find(({ voids }) => voids);
  const [conclusion, backing] = grave ? [grave.question, grave.reason] : headline(report);
  return element(
    "section",
    { class: "card summary", "aria-label": "Summary" },
    element("header", {}, element("h2", { class: "headline" }, conclusion), action),
    element("p", {}, backing),
    !grave && all.map(({ question, reason }) => note(question, " ", reason)),
    columnsUsed(report),
  );
}

function columnsUsed({ columns = {}, unused = [], positiveLabel, skipped }) {
  const { labels, ...others } = columns;
  const entry = (term, ...content) =>
    element("div", {}, element("dt", {}, term), element("dd", {}, content));
  const names = (list) =>
    listed(
      [list].flat().map((name) => name || "(unnamed)"),
      MOST_LISTED,
    );
  const entries = [
    labels && entry("Labels", names(labels)),
    positiveLabel && entry("Positive label", verbatim(positiveLabel)),
    ...Object.entries(others).map(([field, list]) => entry(roleOf(field), names(list))),
    unused.length > 0 && entry("Left out", names(unused)),
    skipped > 0 && entry("Skipped", `${counted(skipped, "record")} with no label`),
  ].filter(Boolean);
  return entries.length > 0 && element("dl", { "aria-label": "Columns" }, entries);
}

const roleOf = (field) => ROLES[field] ?? field[0].toUpperCase() + field.slice(1).replace("_", " ");
