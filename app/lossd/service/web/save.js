// Save: the report goes into the blank file that the service assembles, and is downloaded.

import { fetched } from "./api.js";
import { button, element } from "./dom.js";

export const saveButton = (contents, onError) =>
  button("Save", () => save(contents).catch(onError), { title: "One file that opens offline" });

async function save(contents) {
  const blank = await (await fetched("web/saved/blank.html")).text();
  const json = JSON.stringify(contents).replaceAll("<", "\\u003c");
  // Given as text, the replacement would have its "$&" expanded.
  const html = blank.replace("<!--contents-->", () => json);
  const href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
  const download = contents.source.replace(/\.\w+(\.gz)?$/i, "-report.html");
  element("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
