// A table that sorts by any column, and shows only its first rows until asked for the rest.

import { button, element } from "../dom.js";
import { whole } from "../format.js";
import { table, tableRow } from "./parts.js";

const FIRST_ROWS = 12;

const collator = new Intl.Collator(undefined, { numeric: true });

/** A row has `cells`, the `keys` that they sort by, and `isPinned` if it must always be shown. */
export function sortableTable(label, headings, rows) {
  let isWhole = false;
  const headers = headings.map((heading, at) => button(heading, () => sortBy(at)));
  const node = table(label, headers, []);
  const more = button(`Show all ${whole(rows.length)}`, () => {
    isWhole = true;
    draw();
  });

  function draw() {
    const shown = rows.filter(({ isPinned }, at) => isWhole || isPinned || at < FIRST_ROWS);
    node.querySelector("tbody").replaceChildren(...shown.map(({ cells }) => tableRow(cells)));
    more.hidden = shown.length === rows.length;
  }

  // Names go up first and figures down, so that the first click brings the worst to the top.
  function sortBy(column) {
    const cell = headers[column].parentElement;
    const earlier = cell.getAttribute("aria-sort");
    const isAscending = earlier ? earlier === "descending" : column === 0;
    for (const header of headers) header.parentElement.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
    const compare = column === 0 ? collator.compare : (a, b) => a - b || 0;
    rows.sort((a, b) => (isAscending ? 1 : -1) * compare(a.keys[column], b.keys[column]));
    draw();
  }

  draw();
  return element("div", { class: "sortable" }, node, more);
}
