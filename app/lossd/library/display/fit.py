"""The table of a regression's coefficients."""

from collections.abc import Iterator, Mapping
from typing import Any

from lossd.library.display.tables import Table, figure

# Each heading, with the key that gives it for the intercept and the key for the coefficients.
_COLUMNS = {
    "coefficient": ("intercept", "coefficients"),
    "standard_error": ("intercept_standard_error", "standard_errors"),
    "interval": ("intercept_interval", "intervals"),
}


def fit_tables(fit: Mapping[str, Any]) -> Iterator[Table]:
    names = fit.get("columns", {}).get("features", [])
    names = [names] if isinstance(names, str) else names
    count = len(fit["coefficients"])
    if len(names) != count:
        names = [f"{names[0] if len(names) == 1 else 'features'}[{at}]" for at in range(count)]
    intercept = {heading: fit[key] for heading, (key, _) in _COLUMNS.items() if key in fit}
    is_fitted = fit["intercept"] or "intercept_interval" in fit
    rows = [{"feature": "(intercept)", **intercept}] if is_fitted else []
    for at, name in enumerate(names):
        row = {heading: fit[key][at] for heading, (_, key) in _COLUMNS.items() if key in fit}
        rows.append({"feature": name, **row})
    facts = (
        f"{name} {figure(value)}"
        for name, value in fit.items()
        if isinstance(value, int | float) and not name.startswith("intercept")
    )
    yield Table(", ".join(facts), rows)
