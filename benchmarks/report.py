"""Markdown: tables, figures and the line that says where they were taken."""

import os
import platform
import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

import psutil

from benchmarks.servers import ROOT

Row = dict[str, str]

VERSIONS = {
    "lossd": "bench",
    "numpy": "bench",
    "scipy": "bench",
    "fastapi": "bench",
    "uvicorn": "bench",
    "pandas": "bench",
    "polars": "bench",
    "scikit-learn": "bench",
    "statsmodels": "bench",
    "torch": "bench",
    "mlserver": "mlserver",
    "nvidia-pytriton": "triton",
}


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    rows: list[Row]

    def __str__(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows for column in row))
        lines = [
            _line(columns),
            _line(["---"] + ["---:"] * (len(columns) - 1)),
            *(_line(row.get(column, "") for column in columns) for row in self.rows),
        ]
        return "\n".join([f"### {self.title}", "", self.caption, "", *lines, ""])


def figure(value: float, unit: str = "") -> str:
    """Three digits, which is as many as a timing deserves."""
    rounded = float(f"{value:.3g}")
    return (f"{rounded:,.0f}" if abs(rounded) >= 1000 else f"{rounded:g}") + unit


def milliseconds(seconds: float) -> str:
    return figure(seconds * 1e3, " ms")


def megabytes(size: float) -> str:
    return figure(size / 1e6, " MB")


def verdict(target: str, met: bool) -> Row:
    return {"Target": target, "Met": "yes" if met else "**no**"}


def at_least(ratio: float, target: float) -> Row:
    return {"Ratio": figure(ratio, "×"), **verdict(f"≥ {target:g}×", ratio >= target)}


def at_most(ratio: float, target: float) -> Row:
    return {"Ratio": figure(ratio, "×"), **verdict(f"≤ {target:g}×", ratio <= target)}


def machine() -> str:
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    versions = ", ".join(f"{name} {_version(name, venv)}" for name, venv in VERSIONS.items())
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}. "
        f"Python {platform.python_version()}, {versions}."
    )


def _version(package: str, venv: str) -> str:
    folders = [str(path) for path in ROOT.glob(f".venv-{venv}/lib/*/site-packages")]
    return next((each.version for each in distributions(name=package, path=folders)), "absent")


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
