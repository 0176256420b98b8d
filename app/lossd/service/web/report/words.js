// What a report calls its records and its cost. A merged answer names no kind, so its figures tell.

export function wordsFor(answer) {
  const [figures] = Object.values(answer.models);
  const logLoss = { noun: "record", measure: "log loss", unit: answer.unit };
  if ("miscalibration" in figures) return { ...logLoss, kind: "binary" };
  if ("brier" in figures) return { ...logLoss, kind: "categorical" };
  if ("loss" in answer) {
    const unit = answer.loss.endsWith("-nll") ? answer.unit : "";
    const measure = answer.loss.replace("-", " ").replace(/nll|crps/, (x) => x.toUpperCase());
    return { noun: "record", measure: `${measure} loss`.replace("error loss", "error"), unit };
  }
  if ("byte_perplexity" in figures) {
    return { ...logLoss, noun: "document", unit: `${answer.unit} a byte` };
  }
  return { ...logLoss, noun: "token" };
}
