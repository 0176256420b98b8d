"""Answers that are dictionaries, but print as tables."""

import shutil
from collections.abc import Iterator, Mapping
from typing import Any

lazy from lossd.library.display.fit import fit_tables
lazy from lossd.library.display.report import report_tables
lazy from lossd.library.display.tables import Table, as_html, as_text

Answer = dict[str, Any]

_USUAL_TERMINAL = (100, 24)


class _Tabular(Answer):
    def _tables(self) -> Iterator[Table]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return as_text(self._tables(), shutil.get_terminal_size(_USUAL_TERMINAL).columns)

    def _repr_html_(self) -> str:
        return as_html(self._tables())


class Report(_Tabular):
    """An evaluation's answer. It prints its main figures, and `dict(report)` shows them all."""

    def _tables(self) -> Iterator[Table]:
        return report_tables(self)


class Fit(_Tabular):
    """A regression's answer. It prints its coefficients, and `dict(fit)` shows everything."""

    def _tables(self) -> Iterator[Table]:
        return fit_tables(self)


def presented(answer: Mapping[str, Any]) -> Answer:
    if "models" in answer:
        return Report(answer)
    return Fit(_with_lists(answer)) if "coefficients" in answer else _with_lists(answer)


def _with_lists(answer: Mapping[str, Any]) -> Answer:
    """An interval may be a tuple here, but is a list once it has travelled."""
    plain = dict(answer)
    for name, value in answer.items():
        if type(value) is tuple:
            plain[name] = list(value)
        elif type(value) is dict:
            plain[name] = _with_lists(value)
    return plain
