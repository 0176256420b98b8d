"""Fill a request's fields from a table, or from each batch of one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from lossd.errors import InvalidError, Path
from lossd.formats.binding import classes
from lossd.formats.binding.choice import Choice, classes_field, has_one_label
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
    sources: Iterable[Source],
    selection: Selection,
    fields: Fields,
    shared_doubts: classes.Doubts | None = None,
) -> Iterator[Document]:
    """The batches of one data set. The first settles the columns and classes of them all.

    If more of the data set may follow, doubts are left in `shared_doubts` for the caller to raise.
    """
    doubts = {} if shared_doubts is None else shared_doubts
    filled: set[Path] | None = None
    for source in sources:
        binding = _Binding(source, selection, fields, UNLIMITED)
        filled = filled or binding.paths()
        for path in filled ^ binding.paths():
            raise InvalidError("has a column in some parts of the data, but not in all", *path)
        # In data sorted by label, only the last batch may show that a column is a class.
        doubts |= binding.doubts
        for name in binding.labels() if doubts else ():
            doubts.pop(name, None)
        document = binding.document()
        selection = settled(selection, fields, document)
        del binding, source
        yield document
    for refusal in doubts.values() if shared_doubts is None else ():
        raise refusal


def settled(selection: Selection, fields: Fields, document: Document) -> Selection:
    """The selection for the later parts of a data set, which take the columns that this took."""
    field = field_of(Kind.CLASSES, fields) or ""
    chosen = {field: document.values[field]} if field in document.values else {}
    return Selection({**selection.options, **chosen}, selection.columns)


class _Binding:
    __slots__ = ("_choices", "_fields", "_reader", "_values", "doubts")

    def __init__(self, source: Source, selection: Selection, fields: Fields, limits: Limits):
        options = selection.options
        if not READER_OPTIONS.keys().isdisjoint(options):
            options = {name: value for name, value in options.items() if name not in READER_OPTIONS}
        plan = make_plan(selection.columns, options, fields, source)
        places = plan.places
        if source.first_row:
            places = replace(places, first_row=source.first_row)
        self._reader, self._fields = ColumnReader(source, places, Budget(limits)), fields
        self._choices, self._values = places.choices, {**options, **places.numbers}
        self.doubts: classes.Doubts = {}
        if plan.table_field:
            self._values[plan.table_field] = source.summarise()
        if plan.wanted:
            source.load(plan.wanted)
        if takes_all := plan.classes == EVERY_CLASS:
            del self._values[field_of(Kind.CLASSES, fields) or ""]
        if plan.has_patterns:
            self._settle_patterns(takes_all=takes_all)

    def paths(self) -> set[Path]:
        return {choice.path for choice in self._choices}

    def labels(self) -> set[str]:
        return classes.label_names(self._choices, self._reader)

    def document(self) -> Document:
        values, reader = self._values, self._reader
        # Where a column's cells name their classes, the labels are names too, so it goes first.
        ordered = {}
        for choice in self._choices:
            if choice.role.form_of and (names := reader.source.class_names(choice.positions[0])):
                ordered[choice.path] = self._in_class_order(
                    choice, classes.as_labels_are(names, self.labels())
                )
        for choice in self._choices:
            holder = values
            if choice.role.models_field:
                holder = values.setdefault(choice.role.models_field, {}).setdefault(
                    choice.path[1], {}
                )
            if ordered and choice.path in ordered:
                holder[choice.field] = ordered[choice.path]
            elif ordered and choice.reading is Reading.LABELS and self._classes_field():
                holder[choice.field] = reader.value(choice._replace(reading=Reading.NAMES))
            else:
                holder[choice.field] = reader.value(choice)
        is_as_planned = self._choices is reader.places.choices
        places = reader.places if is_as_planned else replace(reader.places, choices=self._choices)
        return Document(values, places)

    def _settle_patterns(self, *, takes_all: bool) -> None:
        if not takes_all:
            found = classes.without_strays(self._choices, self._reader, self._fields)
            self._choices, self.doubts = found
        if self._is_binary():
            self._choices = [self._positive_last(choice) for choice in self._choices]
            return
        self._choices, stems = classes.in_one_order(self._choices)
        if field := self._classes_field():
            self._values[field] = list(stems)

    def _classes_field(self) -> str | None:
        return classes_field(self._choices, self._fields)

    def _is_binary(self) -> bool:
        """Whether there is one label a record, which is the positive class or is not."""
        has_positive = field_of(Kind.CLASS, self._fields) is not None
        return has_positive and has_one_label(self._choices) and not self._classes_field()

    def _positive_last(self, choice: Choice) -> Choice:
        if len(choice.stems) != 2:
            return choice
        if (positive := self._positive_place(choice.stems)) is None:
            classes.refuse_rival_models(choice, self._reader)
        return choice.keeping([1, 0]) if positive == 0 else choice

    def _positive_place(self, names: Sequence[str]) -> int | None:
        return classes.positive_place(names, self.labels(), self._values, self._fields)

    def _in_class_order(self, choice: Choice, names: list[str]) -> ReadColumn:
        """The scores of a column whose cells name their classes, in the order that all share."""
        order: list[int] | None = list(range(len(names)))
        place = self._reader.places.place(choice.positions[0])
        if field := self._classes_field():
            wanted = list(map(name_of, self._values.setdefault(field, sorted(names))))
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
