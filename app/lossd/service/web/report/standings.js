// Who beats whom. Only the API's verdicts decide it, never the costs alone.

/** The names of the models that have a cost, the lowest first. */
export const byCost = (models) =>
  models
    .filter(({ cost }) => cost !== undefined)
    .sort((a, b) => Number(a.cost) - Number(b.cost) || 0)
    .map(({ name }) => name);

/** The models that verdicts show `name` to beat. */
const beatenBy = (name, comparisons) =>
  comparisons.flatMap(({ model, reference, verdict }) => {
    if (model === name && verdict === "better") return [reference];
    return reference === name && verdict === "worse" ? [model] : [];
  });

/** The model of the lowest cost, if it beats the runner-up and no other is left level with it. */
export function winner(models, comparisons) {
  const [best, runnerUp] = byCost(models);
  const beaten = beatenBy(best, comparisons);
  const behind = [best, ...beaten, ...beaten.flatMap((name) => beatenBy(name, comparisons))];
  const isClear = beaten.includes(runnerUp) && models.every(({ name }) => behind.includes(name));
  return isClear ? best : undefined;
}

/** A model that beats the reference, and would win if it also beat the rest. */
export function challenger({ models: byName, comparisons = [] }) {
  const models = Object.entries(byName).map(([name, { cost }]) => ({ name, cost }));
  const [best] = byCost(models);
  const leads = comparisons.some(({ model, verdict }) => model === best && verdict === "better");
  return leads && winner(models, comparisons) === undefined ? best : undefined;
}
