// Where the models fail: by group, and record by record.

import { element } from "../dom.js";
import { counted, figure, whole } from "../format.js";
import { modelName, note, section, table, verbatim } from "./parts.js";

export function groupSection({ models, choices, noun, unit, groups_omitted: omitted }) {
  if (!models[0].groups) return null;
  const [field, measure] =
    noun === "token" ? ["perplexity", "perplexity"] : ["cost", `cost, in ${unit},`];
  const groups = Object.entries(models[0].groups).sort(([, a], [, b]) => b.count - a.count);
  const values = models.flatMap((model) =>
    Object.values(model.groups).map((group) => group[field]),
  );
  const largest = Math.max(...values.filter(Number.isFinite));
  const rows = groups.map(([name, { count }]) => [
    verbatim(name),
    whole(count),
    ...models.map((model) => meter(model.groups[name][field], largest, model.colour)),
  ]);
  return section(
    "Groups",
    [`The ${measure} for each value of `, verbatim(choices.groups), ", the largest group first."],
    table("Groups", ["Group", "Count", ...models.map(modelName)], rows),
    omitted > 0 &&
      note(
        `Only the ${whole(groups.length)} largest are shown, which leaves out ${counted(omitted, "group")}.`,
      ),
  );
}

function meter(value, largest, colour) {
  const share = Math.min(1, Number(value) / largest) || 0;
  return element(
    "span",
    { class: "meter", style: `--share: ${share}; --colour: var(${colour})` },
    figure(value),
  );
}

export function worstSection({ models, choices, noun, unit }) {
  const withId = (cell) => (choices.ids === undefined ? [] : [cell]);
  const listing = (model) =>
    element(
      "div",
      {},
      element("h3", {}, modelName(model)),
      table(
        `Worst of ${model.title}`,
        ["Row", ...withId("Id"), "Loss"],
        model.worst.map(({ index, id, loss }) => [
          whole(index + 1),
          ...withId(verbatim(id)),
          figure(loss),
        ]),
      ),
    );
  return section(
    `Worst ${noun}s`,
    `The largest losses, in ${unit} and unweighted. Row 1 is the first row of data.`,
    element("div", { class: "per-model" }, models.map(listing)),
  );
}
