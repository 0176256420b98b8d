// Which column probably plays which role. These are only suggestions: the form shows them all.

const words = (alternatives) => new RegExp(`(^|[^a-z])(${alternatives})s?([^a-z]|$)`, "i");

const NAMES = {
  labels: words("label|target|truth|true|actual|outcome|gold|class|y"),
  scores: words("p|prob|proba|probability|probabilities|pred|predicted|prediction|score|logit"),
  probabilities: words("p|prob|proba|probability|probabilities"),
  logits: words("logit|log.?odd|margin"),
  logProbabilities: words("log.?p|log.?prob|log.?probability|log.?probabilities|lp"),
  groups: words("group|segment|slice|cohort|doc|document|text.?id|fold"),
  ids: words("id|uuid|key|index"),
  tokens: /^token([^a-z]?(text|str))?$/i,
  weights: words("weight|w"),
  bytes: words("n?byte"),
};
const AFFIRMATIVE = /^(1|1\.0|true|yes|y|pos|positive)$/i;

export const isNamed = (column, role) => NAMES[role].test(column.name);

export const isNumeric = (column) => column.type === "number" && !column.is_index;

export const isWithinUnit = (column) => isNumeric(column) && column.min >= 0 && column.max <= 1;

/** Whether the values are few and whole, as classes are and scores are not. */
export const isDiscrete = ({ type, values, is_index }) =>
  !is_index &&
  values !== undefined &&
  (type !== "number" || values.map(Number).every(Number.isInteger));

export function suggestLabels(columns) {
  const plausible = columns.filter((column) => !column.is_index);
  const named = plausible.filter(
    (column) => isNamed(column, "labels") && !isNamed(column, "scores"),
  );
  const discrete = plausible.filter(isDiscrete);
  return (
    named.find(isDiscrete) ??
    named[0] ??
    discrete.find(({ distinct }) => distinct === 2) ??
    discrete[0] ??
    columns[0]
  );
}

/** Whether the API can read these labels as they are, with no positive label. */
export const standsAlone = (labels) => labels.type === "boolean" || isWithinUnit(labels);

export function suggestPositive(labels) {
  const values = labels.values ?? [];
  const affirmative =
    values.length <= 2 ? values.find((value) => AFFIRMATIVE.test(value)) : undefined;
  const rarest = values.at(-1);
  return affirmative ?? (standsAlone(labels) ? undefined : rarest);
}

/** Weights are never suggested, since they would change every figure unasked. */
export function suggestExtras(columns, kind, labels) {
  const others = columns.filter(
    (column) =>
      column.empty === 0 && column.type !== "list" && (kind === "tokens" || column !== labels),
  );
  const named = (role) => others.find((column) => isNamed(column, role));
  const ids =
    (kind === "tokens" && named("tokens")) || named("ids") || others.find((c) => c.is_index);
  const segments = others.find(
    (column) =>
      column !== ids && column.type === "text" && isDiscrete(column) && !isNamed(column, "scores"),
  );
  const classes = kind === "categorical" && labels.type !== "list" ? labels : undefined;
  return { ids, groups: named("groups") ?? segments ?? classes, bytes: named("bytes") };
}
