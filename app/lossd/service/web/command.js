// The curl command for the report that is shown.

import { curlCommand } from "./api.js";
import { byId } from "./dom.js";
import { currentKey } from "./key.js";

export function showCommand(call) {
  byId("command").hidden = !call;
  byId("curl").textContent = call ? curlCommand(call, Boolean(currentKey())) : "";
  byId("copy").textContent = "Copy";
}

byId("copy").addEventListener("click", async ({ target: button }) => {
  try {
    await navigator.clipboard.writeText(byId("curl").textContent);
    button.textContent = "Copied";
  } catch {
    // There is no clipboard over plain HTTP, except on localhost.
    getSelection().selectAllChildren(byId("curl"));
    button.textContent = "Selected: now copy it";
  }
});
