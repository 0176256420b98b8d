// Where the file comes from: the picker, a drop anywhere on the page, the example, or memory.

import { byId } from "./dom.js";
import { exampleFile } from "./example.js";
import { counted } from "./format.js";
import { recallFile, rememberFile } from "./memory.js";

const reading = byId("reading");

/** `open` is given { file, isExample, reading }, where `reading` is part of every query. */
export function onFile(open) {
  const show = (source) => {
    document.body.classList.add("has-file");
    document.body.classList.toggle("has-example", Boolean(source.isExample));
    byId("file-name").textContent = source.file.name;
    byId("file-facts").textContent = "";
    for (const [field, text] of source.reading) byId(field).value = text;
    reading.onchange = () =>
      choose({ ...source, reading: [...new FormData(reading)].filter(([, text]) => text) });
    open(source);
  };
  const choose = (picked) => {
    if (!picked.file) return;
    const source = { reading: [], ...picked };
    reading.reset();
    show(source);
    rememberFile(source);
  };

  const picker = byId("file");
  byId("pick").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    choose({ file: picker.files[0] });
    picker.value = ""; // Or picking the same file again, once mended, would do nothing.
  });

  const example = exampleFile();
  for (const link of document.querySelectorAll(".example-link")) {
    Object.assign(link, { href: URL.createObjectURL(example), download: example.name });
  }
  byId("example").addEventListener("click", () => choose({ file: example, isExample: true }));

  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("is-dragging", type === "dragover");
      if (type === "drop") choose({ file: event.dataTransfer.files[0] });
    });
  }

  const earlier = recallFile();
  if (earlier?.file) show(earlier);
  else if (earlier) {
    byId("file-facts").textContent = `Choose ${earlier.name} again, and your choices will return.`;
  }
}

export function showFacts({ count, column_count: width }) {
  byId("file-facts").textContent = `${counted(count, "row")}, ${counted(width, "column")}`;
}
