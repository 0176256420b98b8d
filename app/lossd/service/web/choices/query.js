// Choices, as a call to the API.

const COMMON_FIELDS = ["groups", "ids", "weights", "reference", "unit"];
const OWN_FIELDS = {
  binary: ["labels", "positive_label", "epsilon"],
  categorical: ["labels", "classes", "epsilon"],
  tokens: ["bytes"],
};

export function evaluationCall(file, choices) {
  const entries = (fields) =>
    fields.flatMap((field) => [choices[field] ?? []].flat().map((value) => [field, value]));
  const query = [
    ...choices.models.map(({ scale, name }) => [scale, name]),
    ...entries(OWN_FIELDS[choices.kind]),
    ...entries(COMMON_FIELDS),
  ];
  return { path: `v1/evaluations/${choices.kind}`, query, file };
}
