// Signs in a report that the file was misread. Each is a question, and the reason for asking it.

import { listed, verbatim } from "../dom.js";
import { figure } from "../format.js";

// How far from chance, which is 0.5, an AUC must be to show which way the scores point.
const CLEAR_AUC = 0.1;

/** The first doubt that `voids` the report stands in place of its headline. */
export const doubts = (report) =>
  [predictedLabel, backwards, oneClass, belowBaseline, unseenClass]
    .map((doubt) => doubt(report))
    .filter(Boolean);

// Some tools, such as PyCaret, save the probability of whichever label was predicted.
function predictedLabel({ kind, models, baseline_cost: baseline }) {
  if (kind !== "binary" || !(baseline > 0)) return null;
  const suspects = models.filter(
    ({ cost, calibration }) =>
      Number(cost) > baseline && calibration.every(({ predicted }) => predicted >= 0.5),
  );
  if (suspects.length === 0) return null;
  return {
    question: "Are these scores for the positive label?",
    reason: [
      ["The scores of ", titles(suspects), " never fall below 0.5, so they may be for whichever "],
      "label was predicted. If so, use 1 minus the score where that was the other label.",
    ],
    voids: suspects.length === models.length,
  };
}

// With the wrong positive label, the best model looks the worst.
function backwards({ kind, models, positiveLabel }) {
  const suspects = models.filter(({ auc }) => auc < 0.5 - CLEAR_AUC);
  if (kind !== "binary" || suspects.length === 0) return null;
  const least = figure(Math.min(...suspects.map(({ auc }) => auc)));
  return {
    question: ["Is ", verbatim(positiveLabel ?? "1 (true, yes)"), " the right positive label?"],
    reason: [
      ["The scores of ", titles(suspects), " are higher for the other one: "],
      `the AUC is ${least}, and chance gives 0.5.`,
    ],
    voids: !models.some(({ auc }) => auc > 0.5 + CLEAR_AUC),
  };
}

function oneClass({ kind, baseline_accuracy: commonest }) {
  if (kind !== "binary" || commonest !== 1) return null;
  return {
    question: "Are records missing?",
    reason: "The labels are all one class, which cannot show one model to be better than another.",
  };
}

function belowBaseline({ models, baseline_cost: baseline }) {
  const isBelow = ({ cost, r2 }) => (baseline > 0 && Number(cost) >= baseline) || r2 < 0;
  if (!models.every(isBelow)) return null;
  return {
    question: "Are these the right labels and scores?",
    reason: "No model does better than predicting the same for every record.",
  };
}

// Among logits, a stray column passes every check and changes every figure.
function unseenClass({ kind, models, columns = {}, classes_omitted: omitted }) {
  if (kind !== "categorical" || omitted) return null;
  const folded = (name) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const ofLabels = models.flatMap(({ name, classes = {} }) =>
    Object.keys(classes).map((label) => folded(name.split("*").join(label))),
  );
  // A model that is one column of lists has its own name there, and so counts as seen.
  const seen = new Set(ofLabels);
  const unseen = (columns.logits ?? []).filter((name) => !seen.has(folded(name)));
  if (unseen.length === 0) return null;
  return {
    question: "Is each of the columns really a class?",
    reason: ["Scored as a class, but never a label: ", listed(unseen), "."],
  };
}

const titles = (models) => listed(models.map(({ title }) => title));
