// What a report calls its records and its cost. A merged answer names no kind, so its figures tell.

export function wordsFor(answer) {
  const [figures] = Object.values(answer.models);
  const logLoss = { noun: "record", measure: "log loss", unit: answer.unit };
  if ("miscalibration" in figures) return { ...logLoss, kind: "binary" };
  if ("brier" in figures) return { ...logLoss, kind: "categorical" };
  if ("loss" in answer) {
    const measure = answer.loss.replace("-", " ").replace(/nll|crps/, (x) => x.toUpperCase());
    return { ...logLoss, measure: /error|deviance/.test(measure) ? measure : `${measure} loss` };
  }
  if ("byte_perplexity" in figures) {
    return { ...logLoss, noun: "document", unit: `${answer.unit} a byte` };
  }
  return { ...logLoss, noun: "token" };
}
