// Each paired comparison, in plain words.

import { element, hint } from "../dom.js";
import { figure, percent, range } from "../format.js";
import { section, verbatim } from "./parts.js";

const VERDICTS = {
  better: { badge: "Better", verb: "is better than" },
  worse: { badge: "Worse", verb: "is worse than" },
  unclear: { badge: "Unclear", verb: "cannot be told apart from" },
  same: { badge: "Same", verb: "has the same losses as" },
};

export function comparisonSection(report) {
  const { comparisons, models, noun } = report;
  if (comparisons.length === 0) return null;
  const ordered = models.flatMap(({ name }) => comparisons.filter(({ model }) => model === name));
  return section(
    "Comparisons",
    [
      `A paired t test on each ${noun}'s two losses tells a real difference from chance.`,
      noun === "token" && " Tokens of one document are not independent, so it is optimistic.",
    ],
    element(
      "ul",
      { class: "comparisons" },
      ordered.map((comparison) => item(comparison, report)),
    ),
  );
}

function item(comparison, report) {
  const { model, reference } = comparison;
  const verdict = verdictOf(comparison);
  const { badge, verb } = VERDICTS[verdict];
  const isClipped = report.models.some(
    ({ name, clipped }) => clipped && [model, reference].includes(name),
  );
  return element(
    "li",
    {},
    element("span", { class: `badge ${verdict}`, "aria-hidden": "true" }, badge),
    element(
      "div",
      {},
      element("p", {}, verbatim(model), ` ${verb} `, verbatim(reference), "."),
      hint(evidence(comparison, report), isClipped && " This depends on epsilon."),
    ),
  );
}

function verdictOf({ difference, interval, p_value: p }) {
  if (difference === 0 && interval && p === undefined) return "same";
  const [low, high] = interval ?? (isInfinite(difference) ? [difference, difference] : []);
  if (Number(high) < 0) return "better";
  return Number(low) > 0 ? "worse" : "unclear";
}

function evidence({ difference, interval, p_value: p }, { unit, level }) {
  if (difference === undefined) return "Both costs are infinite.";
  if (isInfinite(difference)) return "One cost is infinite, and the other is not.";
  const change = `Its cost is ${figure(Math.abs(difference))} ${unit} ${difference < 0 ? "lower" : "higher"}`;
  if (!interval) return `${change}, but there is too little data for a test.`;
  const chance = p === undefined ? "" : p < 0.001 ? "; p < 0.001" : `; p = ${p.toPrecision(2)}`;
  return `${change} (${percent(level, 0)} interval of the change: ${range(interval)}${chance}).`;
}

const isInfinite = (value) => Math.abs(Number(value)) === Infinity;
