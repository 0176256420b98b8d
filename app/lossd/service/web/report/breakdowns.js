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
    comparisons.map(regressionNote),
    breakdown("Groups", "Group", models, { field: "groups", details, verdictOf }),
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

function breakdown(label, heading, models, { field, details, verdictOf = () => undefined }) {
  const parts = Object.entries(models[0][field]);
  const costsOf = (name) => models.map((model) => Number(model[field]?.[name]?.cost ?? -Infinity));
  const allCosts = parts.map(([name]) => costsOf(name));
  const worstPlaces = models.map((_, at) => {
    const costs = allCosts.map((each) => each[at]);
    return costs.indexOf(Math.max(...costs));
  });
  const scale = allCosts.flat().reduce((a, b) => (b > a && b < Infinity ? b : a), 0);
  const rows = parts.map(([name, { count }], place) => {
    const [costs, verdicts] = [allCosts[place], models.map((model) => verdictOf(model, name))];
    const cells = models.map((model, at) => {
      const figures = model[field]?.[name] ?? {};
      return cell(figures.cost, scale, model, verdicts[at], details(figures));
    });
    return {
      cells: [verbatim(name), whole(count), ...cells],
      keys: [name, count, ...costs],
      rank: Math.max(...costs),
      isPinned: worstPlaces.includes(place) || verdicts.includes("worse"),
    };
  });
  rows.sort((a, b) => b.rank - a.rank || 0);
  return sortableTable(label, [heading, "Count", ...models.map(modelName)], rows);
}

function cell(cost, scale, { colour }, verdict, details) {
  const share = Math.max(0, Math.min(1, Number(cost) / scale)) || 0;
  const style = `--share: ${share}; --colour: var(${colour})`;
  return [
    verdict && verdict !== "undecided" && badge(verdict),
    element("span", { class: "meter", style }, figure(cost)),
    element("small", {}, details.filter(Boolean).join(" · ")),
  ];
}

function regressionNote({ model, reference, verdict, groups = {} }) {
  const worse = Object.keys(groups).filter((name) => groups[name].verdict === "worse");
  if (worse.length === 0 || verdict === "worse") return null;
  return note(verbatim(model), " is worse than ", verbatim(reference), " in ", listed(worse), ".");
}

const omissionNote = (omitted, ...noun) =>
  omitted > 0 && note(`Only the largest are shown, which leaves out ${counted(omitted, ...noun)}.`);
