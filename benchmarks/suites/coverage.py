"""How often lossd's conclusions are wrong, beside the plain t interval's."""

from collections.abc import Iterator

from benchmarks.plan import Plan
from benchmarks.report import Table
from tests.reports.simulations import BEYOND_REACH, COVERAGE, EQUAL_MODELS, called_better, coverage

QUESTIONS = {
    "A 95% interval holds the true cost": (coverage, COVERAGE | BEYOND_REACH),
    "An equal model is called better": (called_better, EQUAL_MODELS),
}


def run(plan: Plan) -> Iterator[Table]:
    runs, rows = 200 if plan.quick else 4_000, []
    for question, (share, cases) in QUESTIONS.items():
        for case in filter(plan.begins, cases):
            ours, plain = share(*cases[case], runs)
            rows.append(
                {"How often": question, "Data": case, "lossd": f"{ours:.1%}", "t": f"{plain:.1%}"}
            )
    yield Table("Conclusions", f"Each row is {runs:,} seeded data sets.", rows)
