"""A report in the making: its sections, summed over the batches so far."""

from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
import orjson

from lossd.errors import InvalidError
from lossd.reports.batch import Batch, Section
from lossd.reports.groups import Groups
from lossd.reports.view import Draft, Options

_LONGEST_SHOWN = 120


@dataclass
class Tally:
    """A kind of report is a subclass that adds its sections as fields, in the order of writing.

    One request is a tally of one batch, so a stream or a merge runs the same code.
    """

    kind: ClassVar[str]

    options: Options
    groups: Groups
    count: int
    skipped: int
    weight: float
    weight_exponent: int
    """Every sum of weights is held over this power of two, which is 0 unless they are extreme."""

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, batch: Batch) -> Self:
        records = batch.records
        totals = records.count, batch.skipped, records.total_weight, records.weight_exponent
        sections = {name: section.of(batch) for name, section in cls._section_types().items()}
        return cls(batch.options, records.groups, *totals, **sections)

    @np.errstate(all="ignore")
    def merge(self, later: Tally) -> None:
        """Take in the records that come next. `later` is of no use afterwards."""
        self._check_alike(later)
        self.weight_exponent = self.weight_exponent if self.weight else later.weight_exponent
        self.count += later.count
        self.skipped += later.skipped
        self.weight += later.weight
        scopes = self.groups.merge(later.groups)
        for section, later_section in zip(self._sections(), later._sections(), strict=True):
            section.merge(later_section, scopes)

    def compact(self) -> None:
        for section in self._sections():
            section.compact()

    @np.errstate(all="ignore")
    def report(self) -> Draft:
        if not self.count:
            raise InvalidError("are all ignored or empty, so there is nothing to average", "labels")
        if not self.weight:
            raise InvalidError("are 0 for every record, so there is nothing to average", "weights")
        options = self.options
        view = self.groups.view(options)
        total_weight = float(np.ldexp(self.weight, self.weight_exponent))
        report: Draft = {"count": self.count, "total_weight": total_weight}
        if options.others.get("skip_unlabelled"):
            report["skipped"] = self.skipped
        report |= {"unit": options.unit, "level": options.level}
        report["models"] = {name: {} for name in options.models}
        if view.groups is not None:
            report["groups_omitted"] = self.groups.total() - len(view.groups)
        for section in self._sections():
            section.write(report, view)
        report["models"] = {name: _figures_first(each) for name, each in report["models"].items()}
        return _figures_first(report)

    @classmethod
    def _section_types(cls) -> dict[str, Any]:
        return {field.name: field.type for field in fields(cls)[len(fields(Tally)) :]}

    def _sections(self) -> list[Section]:
        return [getattr(self, name) for name in self._section_types()]

    def _check_alike(self, later: Tally) -> None:
        if (self.kind, self.options) != (later.kind, later.options):
            ours, theirs = (_settings(each) for each in (self, later))
            name = next(name for name in ours | theirs if ours.get(name) != theirs.get(name))
            raise InvalidError(
                f"differs in `{name}` from the records before it: it has "
                f"{_difference(theirs.get(name), ours.get(name))}"
            )
        if self.weight and later.weight and self.weight_exponent != later.weight_exponent:
            raise InvalidError(
                "has weights of a scale that cannot be merged with those before it; bring the "
                "largest weight of each shard between 1e-60 and 1e30"
            )


def _settings(tally: Tally) -> dict[str, Any]:
    options = asdict(tally.options)
    others = options.pop("others")
    return {"kind": tally.kind, **options, **others}


def _difference(own: Any, other: Any) -> str:
    """Long lists are shown from where they first differ."""
    if isinstance(own, list) and isinstance(other, list) and len(_shown(own)) > _LONGEST_SHOWN:
        same = next((at for at, x in enumerate(own) if other[at : at + 1] != [x]), len(own))
        return f"{_shown(own[same:])} from item {same} on, and they have {_shown(other[same:])}"
    return f"{_shown(own)}, and they have {_shown(other)}"


def _shown(value: Any) -> str:
    text = "none" if value is None else orjson.dumps(value).decode()
    return text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "..."


def _figures_first(part: Draft) -> Draft:
    """Single figures go before tables, so that a reader of the JSON meets them first."""

    def is_table(value: Any) -> bool:
        first = value[0] if isinstance(value, list) and value else value
        return isinstance(first, dict | list)

    return dict(sorted(part.items(), key=lambda item: is_table(item[1])))
