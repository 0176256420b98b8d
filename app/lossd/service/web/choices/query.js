// Choices, as a call to the API.

import { applicableFields } from "./form.js";
import { DIVERGENCES, namesake, SELF_FILLING } from "./suggested.js";

export function evaluationCall({ file, reading }, columns, { fields, models }) {
  const { kind } = fields;
  const entries = (field) => {
    if (field === "classes") return lines(fields.classes).map((name) => [field, name]);
    const isTurnedOff = SELF_FILLING.includes(field) && namesake(field, columns);
    return fields[field] || isTurnedOff ? [[field, fields[field]]] : [];
  };
  const query = [
    ...models[kind].map(({ scale, name }) => [scale, name]),
    ...divergences(models[kind], fields.reference),
    ...applicableFields()
      .filter((field) => field !== "kind")
      .flatMap(entries),
    ...reading,
  ];
  return { kind, path: `v1/evaluations/${kind}`, query, file };
}

/** The same call with another reference, for its verdicts alone. */
export function againstReference(call, reference) {
  const kept = call.query.filter(([field]) => !["reference", ...DIVERGENCES].includes(field));
  return { ...call, query: [...kept, ["reference", reference], ["worst", "0"]] };
}

// A column of KL was measured from one model, and says nothing against another reference.
function divergences(models, reference) {
  const others = models.filter(({ name }) => name !== reference);
  return DIVERGENCES.flatMap((field) => {
    const names = others.map((model) => (model.measuredFrom === reference && model[field]) || "");
    return names.some(Boolean) ? names.map((name) => [field, name]) : [];
  });
}

const lines = (text) => text.split(/\r?\n/).filter(Boolean);
