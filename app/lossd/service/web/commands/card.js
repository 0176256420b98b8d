// The card that shows how to get the report without the page.

import { byId } from "../dom.js";
import { currentKey } from "../key.js";
import { commandLine, curlCommand, pythonCode } from "./spell.js";

const SPELLINGS = { python: pythonCode, terminal: commandLine, curl: curlCommand };

const [card, code] = [byId("command"), byId("code")];
let shownCall;

export function showCommands(call) {
  shownCall = call;
  card.hidden = !call;
  const spell = SPELLINGS[card.querySelector(":checked").value];
  code.textContent = call ? spell(call, Boolean(currentKey())) : "";
  byId("copy").textContent = "Copy";
}

card.addEventListener("change", () => showCommands(shownCall));

byId("copy").addEventListener("click", async ({ target: button }) => {
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // There is no clipboard over plain HTTP, except on localhost.
    getSelection().selectAllChildren(code);
    button.textContent = "Selected: now copy it";
  }
});
