"""Whether a report's verdicts let a model ship."""

from collections.abc import Mapping
from typing import Any


def is_better(report: Mapping[str, Any], comparison: Mapping[str, Any]) -> bool:
    return bool(comparison["verdict"] == "better")


def is_not_worse(report: Mapping[str, Any], comparison: Mapping[str, Any]) -> bool:
    """Better, the same, or at worst within the margin.

    An interval shows nothing where binary labels are all one class: any bolder model wins there.
    """
    if comparison["verdict"] in ("better", "same"):
        return True
    models = report["models"].values()
    is_one_class = any("discrimination" in model and "auc" not in model for model in models)
    is_within_margin = "interval" in comparison and comparison["interval"][1] <= report["margin"]
    return is_within_margin and not is_one_class
