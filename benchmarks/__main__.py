"""Measure lossd and print Markdown tables. A wrong or failed answer ends the run."""

import argparse
import importlib
import os
import shutil
import sys

from benchmarks import report
from benchmarks.calls import BenchmarkError
from benchmarks.plan import Plan
from benchmarks.servers import CLIENT_CORE, CORES

TIMED = [
    "peers",
    "library",
    "operations",
    "evaluation",
    "streaming",
    "language_models",
    "files",
    "fairness",
    "resources",
    "settings",
    "options",
]
UNTIMED = ["accuracy", "coverage"]
SUITES = [*TIMED, *UNTIMED]


def parse() -> tuple[list[str], Plan]:
    parser = argparse.ArgumentParser(prog="make bench ARGS=...", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", help=f"any of {', '.join(SUITES)} (default: the timed ones)")
    add("-k", default="", metavar="REGEX", help="only the cases whose names match")
    add("--list", action="store_true", help="name the cases and run none")
    add("--quick", action="store_true", help="one brief round, smaller sweeps: rough figures")
    add("--seconds", type=float, help="the length of a round (default: 1)")
    add("--rounds", type=int, help="how many rounds a median is taken over (default: 3)")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"no suite is named {', '.join(unknown)}; there are {', '.join(SUITES)}")
    seconds, rounds = (0.2, 1) if args.quick else (1.0, 3)
    plan = Plan(args.k, args.seconds or seconds, args.rounds or rounds, args.quick, args.list)
    return args.suites or TIMED, plan


def main() -> None:
    suites, plan = parse()
    if set(suites) & set(TIMED) and not (shutil.which("wrk") and len(CORES) > 1):
        raise BenchmarkError("timing needs wrk on the PATH, and two cores")
    os.sched_setaffinity(0, {CLIENT_CORE})  # wrk inherits this.
    print(report.machine(), end="\n\n", flush=True)
    measured = False
    for suite in suites:
        for table in importlib.import_module(f"benchmarks.suites.{suite}").run(plan):
            if table.rows:
                measured = True
                print(table, flush=True)
    if not (measured or plan.listing):
        raise BenchmarkError(f"no case matches {plan.pattern!r}; --list names them")


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(f"error: {error}")
