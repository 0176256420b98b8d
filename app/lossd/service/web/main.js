// The page's flow: a file is described, its columns are chosen, and each choice brings a report.

import { send } from "./api.js";
import { hideChoices, offerChoices } from "./choices/form.js";
import { evaluationCall } from "./choices/query.js";
import { showCommand } from "./command.js";
import { byId } from "./dom.js";
import { askForKey, currentKey } from "./key.js";
import { problemCard } from "./problem.js";
import { clearReport, showReport } from "./report/report.js";
import { onFile, showFacts } from "./source.js";

let latest = new AbortController();

onFile((file) => {
  hideChoices();
  clearReport();
  showCommand(null);
  request({ path: "v1/files/describe", file }, "Reading the file…", (description) => {
    showFacts(description);
    offerChoices(description.columns, (choices) => evaluate(file, choices));
  });
});

function evaluate(file, choices) {
  if (choices.models.length === 0) {
    supersede();
    clearReport();
    showCommand(null);
    setStatus("Choose at least one model.");
    return;
  }
  const call = evaluationCall(file, choices);
  showCommand(call);
  request(call, "Evaluating…", (answer) => showReport(answer, choices));
}

/** Make a call, and show its answer unless a later call has begun. */
async function request(call, activity, show) {
  const signal = supersede();
  const retry = () => request(call, activity, show);
  setStatus(activity, { isBusy: true });
  try {
    const answer = await send(call, currentKey(), signal);
    signal.throwIfAborted();
    setStatus("");
    show(answer);
  } catch (error) {
    if (signal.aborted) return;
    setStatus("");
    clearReport();
    if (error.status === 401) askForKey(retry);
    else byId("problem").replaceChildren(problemCard(error, retry));
  }
}

function supersede() {
  latest.abort();
  latest = new AbortController();
  byId("problem").replaceChildren();
  return latest.signal;
}

function setStatus(text, { isBusy = false } = {}) {
  byId("status").textContent = text;
  byId("report").setAttribute("aria-busy", isBusy);
}
