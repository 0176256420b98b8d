// Elements are built from nodes and never from markup, so text from a file stays text.

export const byId = (id) => document.getElementById(id);

/** A new element. Attributes and children that are false, null or undefined are left out. */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (isPresent(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(isPresent));
  return node;
}

const isPresent = (value) => value !== undefined && value !== null && value !== false;

export const hint = (...children) => element("p", { class: "hint" }, children);

export function button(label, onClick, attributes = {}) {
  const node = element("button", { type: "button", ...attributes }, label);
  node.addEventListener("click", onClick);
  return node;
}

/** Text from the file, isolated so that its direction cannot reorder the sentence around it. */
export const verbatim = (text) => element("bdi", {}, String(text));

/** Names from the file, as in "a, b and c". Those past `most` are counted. */
export function listed(names, most = 8) {
  const items = names.slice(0, most).map(verbatim);
  if (names.length > most) items.push(`${names.length - most} more`);
  return items.map((item, at) => [at > 0 && (at < items.length - 1 ? ", " : " and "), item]);
}
