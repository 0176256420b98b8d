// The first choices for a file: what the API suggests, and nothing more.
//
// Choices are { fields, models }. `fields` has the text of each control, by its query field.
// `models` has a list of { name, scale } for each kind, so a change of kind loses nothing.

export const MOST_MODELS = 32;

export const SCALES = {
  binary: ["probabilities", "logits"],
  categorical: ["probabilities", "logits"],
  regression: ["predictions"],
  tokens: ["log_probabilities"],
  documents: ["log_likelihoods"],
};

/** The API gives these fields the column of their own name, unless it is told otherwise. */
export const SELF_FILLING = ["groups", "ids", "weights", "bytes", "words", "std"];

/** What stands beside each token model other than the reference, in the models' order. */
export const DIVERGENCES = ["kl", "same_top"];

export const namesake = (field, columns) =>
  columns.find(({ name }) => name.trim().toLowerCase() === field)?.name;

export function suggestedChoices({ columns, suggested }, presets) {
  const own = SELF_FILLING.map((field) => [field, namesake(field, columns)]);
  const classes = suggested.classes?.join("\n");
  return {
    fields: { ...Object.fromEntries(own), ...suggested, classes, ...presets },
    models: { [suggested.kind]: suggestedModels(suggested).slice(0, MOST_MODELS) },
  };
}

/** Each model, with the columns of its divergence and the reference that they are measured from. */
export function suggestedModels(suggested) {
  const models = (SCALES[suggested.kind] ?? []).flatMap((scale) =>
    (suggested[scale] ?? []).map((name) => ({ name, scale })),
  );
  const reference = suggested.reference ?? models[0]?.name;
  for (const [at, model] of models.filter(({ name }) => name !== reference).entries()) {
    for (const field of DIVERGENCES) model[field] = suggested[field]?.[at];
    model.measuredFrom = reference;
  }
  return models;
}
