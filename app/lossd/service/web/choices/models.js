// The models that a file seems to hold. Each is { name, scale, isLikely }, and a column pattern
// also has its `classes`.

import { isDiscrete, isNamed, isNumeric, isWithinUnit } from "./roles.js";

const MOST_SUGGESTED = 8;

export function suggestKind(columns, labels) {
  const holds = (kind) => findModels(columns, kind, labels).some(({ isLikely }) => isLikely);
  const hasLabels = isNamed(labels, "labels");
  if (holds("tokens") && !hasLabels) return "tokens";
  if (holds("categorical")) return "categorical";
  return holds("tokens") && !holds("binary") ? "tokens" : "binary";
}

export function findModels(columns, kind, labels) {
  if (kind === "tokens") return withFewLikely(tokenModels(columns));
  const others = columns.filter((column) => column !== labels);
  return withFewLikely(
    kind === "binary" ? binaryModels(others) : categoricalModels(others, labels),
  );
}

function withFewLikely(models) {
  const kept = models.filter(({ isLikely }) => isLikely).slice(0, MOST_SUGGESTED);
  return models.map((model) => ({ ...model, isLikely: kept.includes(model) }));
}

function tokenModels(columns) {
  return columns.filter(isNumeric).map((column) => ({
    name: column.name,
    scale: "log_probabilities",
    isLikely: isNamed(column, "logProbabilities") || (column.min < 0 && column.max <= 0),
  }));
}

function binaryModels(columns) {
  const numeric = columns.filter(isNumeric);
  const scores = numeric.filter((column) => !isDiscrete(column) && !isNamed(column, "weights"));
  const plain = scores.filter((column) => isWithinUnit(column) || isNamed(column, "scores"));
  const likely = plain.length ? plain : scores.slice(0, 1);
  return numeric.map((column) => ({
    name: column.name,
    scale: suggestScale([column]),
    isLikely: likely.includes(column),
  }));
}

function categoricalModels(columns, labels) {
  const lists = columns.filter(({ type }) => type === "list");
  const numeric = columns.filter(isNumeric);
  const patterns = likelyAffixes(numeric, labels).map((affixes) =>
    pattern(numeric, labels, affixes),
  );
  return [
    ...patterns.filter(({ classes }) => classes.length >= Math.max(2, labels.distinct)),
    ...lists.map((column) => ({
      name: column.name,
      scale: suggestScale([column]),
      isLikely: true,
    })),
  ];
}

/** Each [prefix, suffix] that may stand around the class in a column's name. */
function likelyAffixes(columns, labels) {
  const names = columns.map(({ name }) => name);
  if (!labels.values?.length) {
    const prefixes = names.map((name) => name.replace(/[\p{L}\p{N}]*$/u, ""));
    return [...new Set(prefixes)].map((prefix) => [prefix, ""]);
  }
  const [commonest] = labels.values;
  return names
    .flatMap((name) =>
      [...new Set([name.indexOf(commonest), name.lastIndexOf(commonest)])]
        .filter((at) => at >= 0)
        .map((at) => [name.slice(0, at), name.slice(at + commonest.length)]),
    )
    .filter(([prefix, suffix]) =>
      labels.values.every((value) => names.includes(prefix + value + suffix)),
    );
}

function pattern(columns, labels, [prefix, suffix]) {
  const isBare = prefix + suffix === "";
  const classOf = ({ name }) => name.slice(prefix.length, name.length - suffix.length);
  const hasOtherRole = (column) =>
    !labels.values?.includes(column.name) &&
    ["weights", "ids", "groups"].some((role) => isNamed(column, role));
  const members = columns.filter((column) =>
    isBare ? !hasOtherRole(column) : column.name.startsWith(prefix) && column.name.endsWith(suffix),
  );
  return {
    name: `${prefix}*${suffix}`,
    scale: suggestScale(members),
    isLikely: true,
    classes: members.map(classOf),
  };
}

// A column named as probabilities stays so whatever it holds: a stray 1.2 is a fault to report,
// and reading the column as logits would hide it.
function suggestScale(columns) {
  const isLogits = (column) =>
    isNamed(column, "logits") || (column.min < 0 && !isNamed(column, "probabilities"));
  return columns.some(isLogits) ? "logits" : "probabilities";
}
