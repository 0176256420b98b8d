// The top of a report: its headline, any doubt about how the file was read, and the columns used.

import { element, listed, verbatim } from "../dom.js";
import { counted, figure } from "../format.js";
import { headline } from "./headline.js";
import { note } from "./parts.js";

const BACKWARDS_AUC = 0.4;
const MOST_LISTED = 20;
const ROLES = {
  log_probabilities: "Log-probabilities",
  log_likelihoods: "Log-likelihoods",
  ids: "Record ids",
  kl: "KL",
  std: "Standard deviation",
};

export function summarySection(report, action) {
  const [conclusion, backing] = headline(report);
  return element(
    "section",
    { class: "card summary", "aria-label": "Summary" },
    element("header", {}, element("h2", { class: "headline" }, conclusion), action),
    element("p", {}, backing),
    backwardsNote(report),
    unseenClassNote(report),
    columnsUsed(report),
  );
}

function backwardsNote({ kind, models, positiveLabel }) {
  const backwards = models.filter(({ auc }) => auc < BACKWARDS_AUC);
  if (kind !== "binary" || backwards.length === 0) return null;
  return note(
    ["Is ", verbatim(positiveLabel ?? "1 (true, yes)"), " the right positive label? "],
    ["The scores of ", listed(backwards.map(({ title }) => title)), " are higher for the other "],
    `one: the AUC is ${figure(Math.min(...backwards.map(({ auc }) => auc)))}, and chance gives 0.5.`,
  );
}

// Among logits, a stray column passes every check and changes every figure.
function unseenClassNote({ kind, models, columns = {}, classes_omitted: omitted }) {
  if (kind !== "categorical" || omitted) return null;
  const folded = (name) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const ofLabels = models.flatMap(({ name, classes = {} }) =>
    Object.keys(classes).map((label) => folded(name.split("*").join(label))),
  );
  const seen = new Set(ofLabels);
  const unseen = (columns.logits ?? []).filter((name) => !seen.has(folded(name)));
  if (unseen.length === 0) return null;
  return note(
    "Scored as a class, but never a label: ",
    listed(unseen),
    ". Is each really a class?",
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
