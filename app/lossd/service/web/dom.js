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
