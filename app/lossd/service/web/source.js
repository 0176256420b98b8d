// Where the file comes from: the picker, a drop anywhere on the page, or the example.

import { byId } from "./dom.js";
import { exampleFile } from "./example.js";
import { counted } from "./format.js";

export function onFile(open) {
  const choose = (file, { isExample = false } = {}) => {
    if (!file) return;
    document.body.classList.add("has-file");
    byId("file-name").textContent = file.name;
    byId("file-facts").textContent = "";
    byId("example-note").hidden = !isExample;
    open(file);
  };

  const picker = byId("file");
  byId("pick").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    choose(picker.files[0]);
    picker.value = ""; // Or picking the same file again, once mended, would do nothing.
  });

  const example = exampleFile();
  Object.assign(byId("example-link"), {
    href: URL.createObjectURL(example),
    download: example.name,
  });
  byId("example").addEventListener("click", () => choose(example, { isExample: true }));

  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("is-dragging", type === "dragover");
      if (type === "drop") choose(event.dataTransfer.files[0]);
    });
  }
}

export function showFacts({ count, column_count: width }) {
  byId("file-facts").textContent = `${counted(count, "row")}, ${counted(width, "column")}`;
}
