// Where the models fail: by group, and by class.

import { element, listed, verbatim } from "../dom.js";
import { counted, figure, level, percent, range, whole } from "../format.js";
import { badge, modelName, note, section } from "./parts.js";
import { sortableTable } from "./sortable.js";

export function groupSection(report) {
  const { models, comparisons, columns, groups_omitted: omitted } = report;
  if (!models[0].groups) return null;
  const verdictOf = ({ name }, group) =>
    comparisons.find(({ model }) => model === name)?.groups?.[group]?.verdict;
  const setbacks = comparisons.map(setbackOf).filter(({ groups }) => groups.length > 0);
  const pinned = setbacks.flatMap(({ groups }) => groups);
  const details = ({ interval, bias, perplexity }) => [
    interval && range(interval),
    bias !== undefined && `bias ${figure(bias)}`,
    perplexity !== undefined && `perplexity ${figure(perplexity)}`,
  ];
  const hasIntervals = Object.values(models[0].groups).some(({ interval }) => interval);
  return section(
    "Groups",
    [
      `The cost ${hasIntervals ? `and its ${level(report.level)} interval ` : ""}for each `,
      columns?.groups ? ["value of ", listed([columns.groups].flat()), "."] : "group.",
      comparisons.length > 0 && [
        " A badge is a verdict against ",
        verbatim(comparisons[0].reference),
        "; with none, the group does not decide it.",
      ],
    ],
    setbacks.map(setbackNote),
    breakdown("Groups", "Group", models, { field: "groups", details, verdictOf, pinned }),
    omissionNote(omitted, "group"),
  );
}

export function classSection({ models, classes_omitted: omitted }) {
  if (!models[0].classes) return null;
  const details = ({ recall, auc }) => [
    recall !== undefined && `recall ${percent(recall)}`,
    auc !== undefined && `AUC ${figure(auc)}`,
  ];
  return section(
    "Classes",
    "The cost of the records of each class.",
    breakdown("Classes", "Class", models, { field: "classes", details }),
    omissionNote(omitted, "class", "classes"),
  );
}

/** Each model's worst part comes first, with any that are `pinned`, and the rest by their cost. */
function breakdown(label, heading, models, { field, details, verdictOf, pinned = [] }) {
  const parts = Object.entries(models[0][field]);
  const costsOf = (name) => models.map((model) => Number(model[field]?.[name]?.cost ?? -Infinity));
  const allCosts = parts.map(([name]) => costsOf(name));
  const worstPlaces = models.map((_, at) => {
    const costs = allCosts.map((each) => each[at]);
    return costs.indexOf(Math.max(...costs));
  });
  const scale = allCosts.flat().reduce((a, b) => (b > a && b < Infinity ? b : a), 0);
  const rows = parts.map(([name, { count }], place) => {
    const costs = allCosts[place];
    const cells = models.map((model) => {
      const figures = model[field]?.[name] ?? {};
      return cell(figures.cost, scale, model, verdictOf?.(model, name), details(figures));
    });
    return {
      cells: [verbatim(name), whole(count), ...cells],
      keys: [name, count, ...costs],
      rank: Math.max(...costs),
      isPinned: worstPlaces.includes(place) || pinned.includes(name),
    };
  });
  rows.sort((a, b) => b.isPinned - a.isPinned || b.rank - a.rank || 0);
  return sortableTable(label, [heading, "Count", ...models.map(modelName)], rows);
}

function cell(cost, scale, { colour }, verdict, details) {
  const share = Math.max(0, Math.min(1, Number(cost) / scale)) || 0;
  const style = `--share: ${share}; --colour: var(${colour})`;
  return [
    verdict && verdict !== "undecided" && badge(verdict),
    element("span", { class: "meter", style }, figure(cost)),
    element(
      "small",
      {},
      details.filter(Boolean).map((text) => element("span", {}, text)),
    ),
  ];
}

/** The groups in which a model is worse, though its overall verdict does not say so. */
function setbackOf({ model, reference, verdict, groups = {} }) {
  const worse = Object.keys(groups).filter((name) => groups[name].verdict === "worse");
  return { model, reference, groups: verdict === "worse" ? [] : worse };
}

const setbackNote = ({ model, reference, groups }) =>
  note(verbatim(model), " is worse than ", verbatim(reference), " in ", listed(groups), ".");

const omissionNote = (omitted, ...noun) =>
  omitted > 0 && note(`Only the largest are shown, which leaves out ${counted(omitted, ...noun)}.`);
