"""Fill a request's fields from a table, or from each batch of one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from lossd.errors import InvalidError, Path
from lossd.formats.binding import classes
from lossd.formats.binding.choice import Choice
from lossd.formats.binding.columns import ColumnReader
from lossd.formats.binding.patterns import order_like
from lossd.formats.binding.plan import EVERY_CLASS, make_plan
from lossd.formats.document import Document, Selection
from lossd.formats.options import READER_OPTIONS
from lossd.formats.source import Budget, Reading, Source, listed
from lossd.inputs.flaws import ReadColumn
from lossd.inputs.names import name_of
from lossd.inputs.roles import Fields, Kind, field_of
from lossd.limits import UNLIMITED, Limits


def bind(source: Source, selection: Selection, fields: Fields, limits: Limits) -> Document:
    binding = _Binding(source, selection, fields, limits)
    for refusal in binding.doubts.values():
        raise refusal
    return binding.document()


def bind_batches(
    sources: Iterable[Source], selection: Selection, fields: Fields, limits: Limits = UNLIMITED
) -> Iterator[Document]:
    """The batches of one data set. The first settles the columns and classes of them all."""
    doubts: classes.Doubts = {}
    filled: set[Path] | None = None
    for source in sources:
        binding = _Binding(source, selection, fields, limits)
        filled = filled or binding.paths()
        for path in filled ^ binding.paths():
            raise InvalidError("has a column in some parts of the data, but not in all", *path)
        # In data sorted by label, only the last batch may show that a column is a class.
        if doubts := doubts | binding.doubts:
            labels = binding.labels()
            doubts = {name: refusal for name, refusal in doubts.items() if name not in labels}
        document = binding.document()
        selection = settled(selection, fields, document)
        del binding, source
        yield document
    for refusal in doubts.values():
        raise refusal


def settled(selection: Selection, fields: Fields, document: Document) -> Selection:
    """The selection that gives other parts of a data set the columns that this part took."""
    field = field_of(Kind.CLASSES, fields) or ""
    if field not in document.values:
        return selection
    return selection._replace(options={**selection.options, field: document.values[field]})


class _Binding:
    __slots__ = ("_choices", "_fields", "_reader", "_values", "doubts")

    def __init__(self, source: Source, selection: Selection, fields: Fields, limits: Limits):
        options = dict(selection.options)
        for name in options.keys() & READER_OPTIONS.keys() if options else ():
            del options[name]
        places, wanted, listed_classes = make_plan(selection.columns, options, fields, source)
        if source.first_row:
            places = replace(places, first_row=source.first_row)
        self._reader, self._fields = ColumnReader(source, places, Budget(limits)), fields
        self._choices, self._values = places.choices, {**options, **places.numbers}
        self.doubts: classes.Doubts = {}
        if wanted:
            source.load(wanted)
        if takes_all := listed_classes == EVERY_CLASS:
            del self._values[field_of(Kind.CLASSES, fields) or ""]
        if any(choice.stems for choice in self._choices):
            self._settle_patterns(takes_all=takes_all)

    def paths(self) -> set[Path]:
        return {choice.path for choice in self._choices}

    def labels(self) -> set[str]:
        return classes.label_names(self._choices, self._reader)

    def document(self) -> Document:
        values, source = self._values, self._reader.source
        if table_field := field_of(Kind.TABLE, self._fields):
            values[table_field] = source.summarise()
        # Where a column's cells name their classes, the labels are names too, so it goes first.
        ordered = {
            choice.path: self._in_class_order(choice, names)
            for choice in self._choices
            if choice.role.form_of and (names := source.class_names(choice.positions[0]))
        }
        has_names = bool(ordered and field_of(Kind.CLASSES, self._fields))
        for choice in self._choices:
            holder: Any = values
            for step in choice.path[:-1]:
                holder = holder.setdefault(step, {})
            if choice.path in ordered:
                holder[choice.field] = ordered[choice.path]
            elif has_names and choice.reading is Reading.LABELS:
                holder[choice.field] = self._reader.value(choice._replace(reading=Reading.NAMES))
            else:
                holder[choice.field] = self._reader.value(choice)
        places = self._reader.places
        if self._choices is not places.choices:
            places = replace(places, choices=self._choices)
        return Document(values, places)

    def _settle_patterns(self, *, takes_all: bool) -> None:
        if not takes_all:
            found = classes.without_strays(self._choices, self._reader, self._fields)
            self._choices, self.doubts = found
        if self._is_binary():
            self._choices = [self._positive_last(choice) for choice in self._choices]
            return
        self._choices, stems = classes.in_one_order(self._choices)
        if field := field_of(Kind.CLASSES, self._fields):
            self._values[field] = list(stems)

    def _is_binary(self) -> bool:
        """Whether there is one label a record, which is a positive class or not."""
        return field_of(Kind.CLASS, self._fields) is not None and any(
            choice.role.kind is Kind.LABELS and not choice.is_matrix for choice in self._choices
        )

    def _positive_last(self, choice: Choice) -> Choice:
        is_first = len(choice.stems) == 2 and self._positive_place(choice.stems) == 0
        return choice.keeping([1, 0]) if is_first else choice

    def _positive_place(self, names: Sequence[str]) -> int | None:
        return classes.positive_place(names, self.labels(), self._values, self._fields)

    def _in_class_order(self, choice: Choice, names: list[str]) -> ReadColumn:
        """The scores of a column whose cells name their classes, in the order that all share."""
        order: list[int] | None = list(range(len(names)))
        place = self._reader.places.place(choice.positions[0])
        if field := field_of(Kind.CLASSES, self._fields):
            wanted = list(map(name_of, self._values.setdefault(field, names)))
            if (order := order_like(names, wanted)) is None:
                detail = (
                    f"{place} scores {listed(names, 8)}, but the classes are {listed(wanted, 8)}"
                )
                raise InvalidError(detail, *choice.path)
        elif self._is_binary() and len(names) == 2:
            if (positive := self._positive_place(names)) is None:
                detail = f"{place} scores {listed(names)}; one must be the positive label"
                raise InvalidError(detail, field_of(Kind.CLASS, self._fields) or choice.field)
            order = [1 - positive, positive]
        return self._reader.reordered(choice, order or [])
