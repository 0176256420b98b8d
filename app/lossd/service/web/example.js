// A made-up churn study, the same on every visit: a plain model, a better one, and one that ranks
// well but is so sure of itself that it rounds to exactly 0 and 1.

const ROWS = 4000;
const SEED = 20240607;
const PLANS = [
  { name: "monthly", upTo: 0.45, logOdds: -0.2 },
  { name: "annual", upTo: 0.75, logOdds: -1.3 },
  { name: "business", upTo: 0.9, logOdds: -2.4 },
  { name: "trial", upTo: 1, logOdds: 0.4 },
];

/** What the file alone does not make plain. */
export const EXAMPLE_CHOICES = { positive_label: "churned", groups: "plan" };

export function exampleFile() {
  const uniform = lehmerGenerator(SEED);
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const lines = ["customer_id,plan,outcome,p_linear,p_boosted,p_forest"];
  for (let row = 1; row <= ROWS; row++) {
    const draw = uniform();
    const plan = PLANS.find(({ upTo }) => draw <= upTo);
    const obvious = plan.logOdds + 1.1 * normal();
    const truth = obvious + 0.9 * normal();
    const cells = [
      `C${String(row).padStart(4, "0")}`,
      plan.name,
      uniform() < sigmoid(truth) ? "churned" : "stayed",
      sigmoid(0.87 * obvious).toFixed(5),
      sigmoid(truth + 0.2 * normal()).toFixed(5),
      sigmoid(2.1 * (truth + 0.4 * normal())).toFixed(2),
    ];
    lines.push(cells.join(","));
  }
  return new File([`${lines.join("\n")}\n`], "synthetic-churn.csv");
}

const sigmoid = (logOdds) => 1 / (1 + Math.exp(-logOdds));

// Math.random takes no seed.
function lehmerGenerator(seed) {
  const modulus = 2 ** 31 - 1;
  let state = seed;
  return () => (state = (state * 48271) % modulus) / modulus;
}
