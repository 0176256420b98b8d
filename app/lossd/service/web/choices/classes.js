// Class columns that are picked by hand. The API takes them as a pattern and a list of classes.

import { byId, element } from "../dom.js";

/** `onPick` is given the columns' names. */
export function offerClassColumns(columns, onPick) {
  const [list, add] = [byId("class-columns"), byId("add-model")];
  const picked = () => [...list.querySelectorAll(":checked")].map(({ value }) => value);
  const row = ({ name }) =>
    element("label", {}, element("input", { type: "checkbox", value: name }), name);
  list.replaceChildren(...columns.map(row));
  add.disabled = true;
  list.onchange = (event) => {
    event.stopPropagation(); // Nothing is chosen until the model is added.
    add.disabled = picked().length < 2;
  };
  add.onclick = () => {
    const names = picked();
    offerClassColumns(columns, onPick);
    onPick(names);
  };
}

/** The pattern that fits these columns and leaves the most labels as its classes. */
export function patternOf(names, labels) {
  const known = new Set(labels.map((label) => label.toLowerCase()));
  const [first] = names;
  const room = Math.min(...names.map(({ length }) => length));
  let best = { name: "*", classes: names, matches: 0 };
  for (let start = 0; start < room; start++) {
    for (let end = 0; start + end < room; end++) {
      const [prefix, suffix] = [first.slice(0, start), first.slice(first.length - end)];
      if (!names.every((name) => name.startsWith(prefix) && name.endsWith(suffix))) break;
      const classes = names.map((name) => name.slice(start, name.length - end));
      const matches = classes.filter((name) => known.has(name.toLowerCase())).length;
      if (matches >= best.matches) best = { name: `${prefix}*${suffix}`, classes, matches };
    }
  }
  return best;
}
