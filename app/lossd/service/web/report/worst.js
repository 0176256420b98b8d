// The records that each model got most wrong.

import { element } from "../dom.js";
import { figure, whole } from "../format.js";
import { modelName, section, table } from "./parts.js";

const asWritten = (value = "") => element("bdi", { class: "cut", title: `${value}` }, `${value}`);

/** A class stays as it is written, and a measurement is rounded. */
function outcome(value) {
  if (Array.isArray(value)) return value.map(figure).join(", ");
  return typeof value === "number" && !Number.isInteger(value) ? figure(value) : asWritten(value);
}

// The loss comes first, so that nothing long can push it out of sight.
const COLUMNS = [
  ["loss", "Loss", (loss) => element("strong", {}, figure(loss))],
  ["label", "Label", outcome],
  ["prediction", "Prediction", outcome],
  ["id", "Id", asWritten],
  ["group", "Group", asWritten],
];

export function worstSection({ models, noun }) {
  const listings = models.filter(({ worst }) => worst?.length).map(listing);
  if (listings.length === 0) return null;
  return section(
    `Worst ${noun}s`,
    `The largest losses, unweighted. Number 1 is the first ${noun} of the data.`,
    element("div", { class: "per-model worst" }, listings),
  );
}

function listing(model) {
  const columns = COLUMNS.filter(([field]) => model.worst.some((record) => field in record));
  const rows = model.worst.map((record) => [
    whole(record.index + 1),
    ...columns.map(([field, , write]) => write(record[field])),
  ]);
  const headings = ["No.", ...columns.map(([, heading]) => heading)];
  return element(
    "div",
    {},
    element("h3", {}, modelName(model)),
    table(`Worst of ${model.title}`, headings, rows),
  );
}
