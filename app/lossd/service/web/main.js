// The page's flow: a file is described, its columns are chosen, and each choice brings a report.

import { Problem, send } from "./api.js";
import { hideChoices, offerChoices } from "./choices/form.js";
import { againstReference, evaluationCall } from "./choices/query.js";
import { openQuestion, positiveQuestion } from "./choices/questions.js";
import { suggestedChoices, suggestedModels } from "./choices/suggested.js";
import { EXAMPLE_CHOICES } from "./example.js";
import { askForKey, currentKey } from "./key.js";
import { recallChoices, rememberChoices } from "./memory.js";
import { problemCard } from "./problem.js";
import { challenger } from "./report/standings.js";
import { clearResults, showActivity, showCard, showResults } from "./results.js";
import { onFile, showFacts } from "./source.js";

let latest = new AbortController();

// Enter in a text box would submit its form.
document.addEventListener("submit", (event) => event.preventDefault());

onFile((source) => {
  const { file, reading, isExample } = source;
  hideChoices();
  clearResults();
  attempt("Reading the file…", async (ask) => {
    const description = await ask({ path: "v1/files/describe", query: reading, file });
    const first =
      recallChoices(file, description) ??
      suggestedChoices(description, isExample && EXAMPLE_CHOICES);
    showFacts(description);
    if (description.count === 0)
      throw new Problem({ status: 422, detail: "The file has no rows." });
    offerChoices(description, first, (choices, isChanged) => {
      if (isChanged) rememberChoices(file, description, choices);
      attempt("Evaluating…", (ask) => evaluate(ask, source, description, choices));
    });
  });
});

async function evaluate(ask, source, description, choices) {
  const question = openQuestion(choices, description.columns);
  if (question) return showCard(question);
  const call = evaluationCall(source, description.columns, choices);
  const answer = await ask(call);
  const best = challenger(answer);
  const contents = {
    answer,
    rematch: best && (await ask(againstReference(call, best))).comparisons,
    order: choices.models[call.kind].map(({ name }) => name),
    source: source.file.name,
    positiveLabel: new URLSearchParams(call.query).get("positive_label"),
    unused: unusedColumns(description, answer),
  };
  return showResults(contents, call);
}

/** An answer lists only the first few. Here are all, with those that look like scores first. */
function unusedColumns({ columns, suggested }, answer) {
  const used = new Set(Object.values(answer.columns).flat());
  const unused = new Set(columns.map(({ name }) => name)).difference(used);
  const scores = suggestedModels(suggested).map(({ name }) => name);
  return [...new Set(scores.filter((name) => unused.has(name))).union(unused)];
}

/** Run a task that asks the API, and drop it if a later one begins. */
async function attempt(activity, task) {
  latest.abort();
  const { signal } = (latest = new AbortController());
  const retry = () => attempt(activity, task);
  showActivity(activity);
  try {
    await task(async (call) => {
      const answer = await send(call, currentKey(), signal);
      signal.throwIfAborted();
      return answer;
    });
  } catch (error) {
    if (signal.aborted) return;
    if (error.status !== 401) return showCard(positiveQuestion(error) ?? problemCard(error, retry));
    clearResults();
    askForKey(retry);
  }
}
