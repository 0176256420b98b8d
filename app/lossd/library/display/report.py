"""The tables of a report, of whichever kind. Headings are the answer's own keys."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from lossd.library.display.tables import Table, figure

Figures = Mapping[str, Any]

_MOST_ROWS = 20
_MOST_WORST = 3
_OF_THE_DATA = ("count", "clusters", "skipped", "loss", "quantile", "baseline_cost")
_LEFT_OUT = frozenset({"standard_error", "max_row_sum_error", "reference"})
_ONLY_IF_ANY = frozenset({"clipped", "censored", "skipped"})
_SHORT_LISTS = ("interval", "coverage", "quantile")
_NAMES = ("id", "group")
_QUANTILES = ("0.5", "0.99", "1")


def report_tables(report: Figures) -> Iterator[Table]:
    models, comparisons = report["models"], report.get("comparisons", [])
    yield Table(_heading(report), [{"model": name, **_row(each)} for name, each in models.items()])
    yield from _comparisons("cost", comparisons)
    yield from _divergences(models)
    yield from _comparisons("kl", report.get("divergence_comparisons", []))
    yield from _breakdown("group", "groups", report)
    for comparison in comparisons:
        if groups := comparison.get("groups"):
            rows = [{"group": name, **_row(each)} for name, each in groups.items()]
            # The groups where it is worse are the ones that must not be cut off.
            rows.sort(key=lambda row: row.get("verdict") != "worse")
            title = f"{comparison['model']} against {comparison['reference']}, by group"
            yield _first_rows(title, rows, len(rows))
    yield from _breakdown("class", "classes", report)
    if worst := [
        {"model": name, **{key: _as_named(key, value) for key, value in record.items()}}
        for name, each in models.items()
        for record in each.get("worst", [])[:_MOST_WORST]
    ]:
        yield Table("The worst records", worst, naming=2)


def _as_named(key: str, value: Any) -> Any:
    """A position, a token or a class is a name, and takes no commas."""
    return str(value) if key in _NAMES or isinstance(value, int) else value


def _heading(report: Figures) -> str:
    facts = _row({name: report[name] for name in _OF_THE_DATA if name in report})
    parts = [f"{name} {figure(value)}" for name, value in facts.items()]
    unit = f"costs in {report['unit']}, " if "unit" in report else ""
    return f"{', '.join(parts)}; {unit}{100 * report['level']:g}% intervals"


def _row(figures: Figures) -> dict[str, Any]:
    """The figures that fit in a cell."""
    return {
        name: value
        for name, value in figures.items()
        if (name.endswith(_SHORT_LISTS) or isinstance(value, str | int | float))
        and name not in _LEFT_OUT
        and (value or name not in _ONLY_IF_ANY)
    }


def _comparisons(measure: str, comparisons: list[Figures]) -> Iterator[Table]:
    if comparisons:
        title = f"The difference in {measure} from {comparisons[0]['reference']}; below 0 is better"
        rows = [{"model": each["model"], **_verdict_first(each)} for each in comparisons]
        yield Table(title, rows)


def _verdict_first(comparison: Figures) -> dict[str, Any]:
    return _row({"verdict": comparison["verdict"], **comparison})


def _divergences(models: Mapping[str, Figures]) -> Iterator[Table]:
    rows = []
    for model, figures in models.items():
        for measure, each in figures.get("divergence", {}).items():
            quantiles = each.get("quantiles", {})
            shown = {f"quantile {level}": quantiles[level] for level in _QUANTILES if quantiles}
            rows.append({"model": model, "divergence": measure, **_row(each), **shown})
    if rows:
        yield Table("Divergence from the reference", rows, naming=2)


def _breakdown(noun: str, key: str, report: Figures) -> Iterator[Table]:
    """A row for each group or class, and a column for each model."""
    parts = {name: each[key] for name, each in report["models"].items() if each.get(key)}
    if not parts:
        return
    first, rows = next(iter(parts.values())), []
    for name in islice(first, _MOST_ROWS):
        row = {noun: name, "count": first[name]["count"]}
        for measure in ("cost", "recall", "auc"):
            for model, part in parts.items():
                if measure in part.get(name, ()):
                    row[f"{model} {measure}"] = part[name][measure]
        rows.append(row)
    yield _first_rows(f"By {noun}", rows, len(first) + report.get(f"{key}_omitted", 0))


def _first_rows(title: str, rows: list[dict[str, Any]], count: int) -> Table:
    shown = rows[:_MOST_ROWS]
    return Table(title if len(shown) == count else f"{title}: {len(shown)} of {count:,}", shown)
