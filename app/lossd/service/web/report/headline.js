// What a report comes to: a headline, and a sentence that backs it.

import { listed, verbatim } from "../dom.js";
import { figure, percent } from "../format.js";
import { byCost, winner } from "./standings.js";

export function headline(report) {
  const { models, comparisons, rematch = [] } = report;
  if (models.every(({ cost }) => Number(cost) === Infinity)) {
    return ["Every cost is infinite.", "Something happened that was given a probability of 0."];
  }
  if (models.length === 1) {
    const [only] = models;
    return [costOf(verbatim(only.title), only, report), againstBaseline(only, report)];
  }
  if (comparisons.length === 0) {
    const reason =
      "A verdict needs both models to have scored the same text, with nothing censored.";
    return ["The models cannot be ranked.", reason];
  }
  const name = winner(models, [...comparisons, ...rematch]);
  const best = models.find((model) => model.name === name);
  if (!best) return withNoWinner(report);
  const runnerUp = verbatim(byCost(models)[1]);
  const [rank, beats] =
    models.length > 2 ? ["best", "It beats the runner-up, "] : ["better", "It beats "];
  return [
    [verbatim(name), ` is the ${rank} model.`],
    [beats, runnerUp, ". ", costOf("It", best, report), " ", againstBaseline(best, report)],
  ];
}

function withNoWinner({ comparisons, rematch }) {
  const [{ reference }] = comparisons;
  // A long list is cut short, and must not lose the best.
  const bestFirst = comparisons.toSorted((a, b) => a.difference - b.difference || 0);
  const clause = (verdict, one, many = one) => {
    const names = bestFirst.filter((each) => each.verdict === verdict).map(({ model }) => model);
    const verb = names.length > 1 ? many : one;
    return names.length > 0 && [listed(names), ` ${verb} `, verbatim(reference), ". "];
  };
  const [better, ...rest] = [
    clause("better", "beats", "beat"),
    clause("same", "is the same as", "are the same as"),
    clause("undecided", "cannot be told apart from"),
    clause("worse", "is worse than", "are worse than"),
  ];
  if (!better) return [["No model is shown to beat ", verbatim(reference), "."], rest];
  const caveat = rematch
    ? "No one model is shown to beat all the others."
    : "Each model is compared with the reference alone.";
  return [better, [rest, caveat]];
}

function costOf(subject, { cost, cost_at_least: bound, perplexity, rmse }, { unit }) {
  return [
    subject,
    cost === undefined ? ` costs at least ${figure(bound)}` : ` costs ${figure(cost)}`,
    unit && ` ${unit}`,
    perplexity !== undefined && `, a perplexity of ${figure(perplexity)}`,
    rmse !== undefined && `, with an RMSE of ${figure(rmse)}`,
    ".",
  ];
}

const againstBaseline = ({ cost }, { baseline_cost: baseline }) =>
  cost < baseline && `That is ${percent(1 - cost / baseline)} below the baseline.`;
