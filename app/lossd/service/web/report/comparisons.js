// Each paired comparison: the API's verdict in plain words, and its interval beside zero.

import { element, hint, verbatim } from "../dom.js";
import { figure, level, range } from "../format.js";
import { badge, section } from "./parts.js";

const VERBS = {
  better: "is better than",
  worse: "is worse than",
  undecided: "cannot be told apart from",
  same: "is the same as",
};

export function comparisonSection(report) {
  const { comparisons, noun } = report;
  if (comparisons.length === 0) return null;
  return section(
    "Comparisons",
    [
      `Comparing each ${noun}'s two losses tells a real difference from chance.`,
      comparisons.length > 1 && " The verdicts and p-values allow for there being several.",
    ],
    comparisonList(comparisons, "cost", report),
  );
}

/** `measure` is what the comparisons compare. */
export function comparisonList(comparisons, measure, report) {
  const ends = comparisons.flatMap(({ interval = [] }) => interval).filter(Number.isFinite);
  const [low, high] = [Math.min(0, ...ends), Math.max(0, ...ends)];
  const place = (value) => (value - low) / (high - low || 1);
  const item = (comparison) => {
    const { model, reference, verdict } = comparison;
    const isClipped = report.models.some(
      ({ name, clipped }) => clipped && [model, reference].includes(name),
    );
    return element(
      "li",
      {},
      badge(verdict),
      element(
        "div",
        {},
        element("p", {}, verbatim(model), ` ${VERBS[verdict]} `, verbatim(reference), "."),
        hint(evidence(comparison, measure, report), isClipped && " This depends on epsilon."),
      ),
      intervalBar(comparison, place),
    );
  };
  return element("ul", { class: "comparisons" }, comparisons.map(item));
}

function intervalBar({ verdict, difference, interval }, place) {
  if (!interval?.every(Number.isFinite)) return null;
  const [zero, middle, low, high] = [0, difference, ...interval].map(place);
  const style = `--zero: ${zero}; --middle: ${middle}; --low: ${low}; --high: ${high}`;
  return element("span", { class: `interval ${verdict}`, style }, element("i"));
}

function evidence(comparison, measure, { unit, level: share }) {
  const { difference, interval, adjusted_p_value: p, perplexity_ratio: ratio } = comparison;
  if (difference === undefined) return `The ${measure} is infinite for both.`;
  if (Math.abs(difference) === Infinity) return `The ${measure} is infinite for just one of them.`;
  if (difference === 0 && p === undefined) return `There is no difference in ${measure}.`;
  const size = [figure(Math.abs(difference)), unit].join(" ").trim();
  const change = `Its ${measure} is ${size} ${difference < 0 ? "lower" : "higher"}`;
  if (!interval) return `${change}, but there is too little data for a test.`;
  const chance = p === undefined ? "" : p < 0.001 ? "; p < 0.001" : `; p = ${p.toPrecision(2)}`;
  return [
    `${change} (${level(share)} interval of the change: ${range(interval)}${chance}).`,
    ratio !== undefined && ` Its perplexity is ${figure(ratio)} times as large.`,
  ];
}
