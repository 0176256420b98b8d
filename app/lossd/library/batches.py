"""Read a call's table: whole, or a batch at a time if it is a data set of any size."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from lossd.errors import Error, FieldError, InvalidError, InvalidFieldsError, UnsupportedError
from lossd.formats.binding.binder import settled
from lossd.formats.document import Document
from lossd.formats.files import read_batches, read_file
from lossd.inputs.origin import ColumnsUsed, Origin
from lossd.library.arrays import is_instance
from lossd.library.call import Call
from lossd.library.columns import Columns
from lossd.library.display.tables import printable
from lossd.library.paths import files_at, is_path
from lossd.library.progress import progress
from lossd.library.tables import is_table, read_table
from lossd.operations.refusals import located

_ROW_IN_POINTER = re.compile(r"^(/models/[^/]*/(?:[a-z_]+/)?|/(?!models/)[^/]+/)([0-9]+)")


class Place(NamedTuple):
    """Where in a data set some rows are, for a refusal to say."""

    name: str = ""
    first_row: int = 0
    options: frozenset[str] = frozenset()
    """The fields whose faults are the caller's, and not this place's."""

    @contextmanager
    def in_errors(self) -> Iterator[None]:
        try:
            yield
        except (InvalidError, InvalidFieldsError) as error:
            faults = (located(error) if isinstance(error, InvalidError) else error).errors
            raise InvalidFieldsError(list(map(self._placed, faults))) from None
        except Error as error:
            raise type(error)(self._named(str(error))) from None

    def _placed(self, fault: FieldError) -> FieldError:
        pointer, detail = fault["pointer"], fault["detail"]
        if f"{pointer}/".split("/")[1] in self.options:
            return fault
        pointer = _ROW_IN_POINTER.sub(lambda at: f"{at[1]}{int(at[2]) + self.first_row}", pointer)
        return {"pointer": pointer, "detail": self._named(detail)}

    def _named(self, text: str) -> str:
        return f"{printable(self.name)}: {text}" if self.name else text


class Batch(NamedTuple):
    values: dict[str, Any]
    origin: Origin | None = None
    place: Place = Place()
    is_borrowed: bool = False
    """Whether its arrays are an iterator's, which may fill them again for its next batch."""

    def columns_used(self) -> ColumnsUsed:
        return {} if self.origin is None else self.origin.columns_used()


def is_data_set(call: Call) -> bool:
    """Whether the table is to be read in batches."""
    if call.table is None or not call.is_mergeable or is_table(call.table, call.operation):
        return False
    # An array that stands beside a file has a value for each of its rows.
    is_one = is_path(call.table) or is_instance(call.table, "polars", "LazyFrame")
    return not (is_one and _has_arrays(call))


def _has_arrays(call: Call) -> bool:
    return bool(Columns(call.selection.options, call.operation).lengths)


def whole(call: Call) -> Batch:
    operation, table, selection = call
    if table is None:
        return Batch(dict(selection.options))
    if not is_path(table):
        with Place().in_errors():
            return Batch(*read_table(table, selection, operation))
    path, *others = files_at(table)
    if others:
        raise UnsupportedError(
            f"{printable(str(table))}: There are {len(others) + 1:,} files. Only an evaluation "
            "reads several, and with no array beside them."
        )
    place = Place(str(path), options=frozenset(selection.options))
    with place.in_errors():
        return Batch(*read_file(path, selection, operation.file_fields()), place)


def batches(call: Call) -> Generator[Batch]:
    """The first batch chooses the columns and the classes for them all."""
    # `enumerate` would keep each part while the next is made.
    parts, numbers, reader = _parts(call), count(1), BatchReader(call)
    with progress(parts) as advance:
        for part in parts:
            if is_path(part):
                for path in files_at(part):
                    yield from reader.from_file(path, advance)
            else:
                is_borrowed = not isinstance(parts, list)
                yield from reader.from_table(part, f"batch {next(numbers)}", is_borrowed)
                advance(1)
            # Let go of it before the next is made: a batch of logits may take gigabytes.
            del part
    reader.check_any()


def _parts(call: Call) -> Iterable[Any]:
    table = call.table
    if is_path(table):
        return files_at(table)
    if isinstance(table, list | tuple):
        return [each for part in table for each in (files_at(part) if is_path(part) else [part])]
    if is_dask_frame(table):
        return (part.compute() for part in table.to_delayed())
    if is_instance(table, "polars", "LazyFrame"):
        return (frame for frame in table.collect_batches())
    if isinstance(table, Iterable) and not hasattr(table, "__array__"):
        return table
    return [table]


def is_dask_frame(table: object) -> bool:
    return is_instance(table, "dask.dataframe", "DataFrame")


class BatchReader:
    """Reads the tables of one data set alike."""

    def __init__(self, call: Call) -> None:
        if _has_arrays(call):
            raise UnsupportedError("An array cannot stand beside several tables; put it in each.")
        self._operation, self._selection = call.operation, call.selection
        self._options = frozenset(call.selection.options)
        self._last_name = ""
        self.columns_used: ColumnsUsed | None = None

    def from_file(self, path: Path, advance: Callable[[int], object]) -> Iterator[Batch]:
        documents = read_batches(path, self._selection, self._operation.file_fields(), advance)
        first_row, self._last_name = 0, str(path)
        while True:
            place = Place(str(path), first_row, self._options)
            with place.in_errors():
                if (document := next(documents, None)) is None:
                    return
                self._admit(document)
            first_row += Columns(document.values, self._operation).row_count
            yield Batch(*document, place)

    def from_table(self, table: Any, name: str, is_borrowed: bool = False) -> Iterator[Batch]:
        """One batch, or none if the table has no rows."""
        if getattr(table, "shape", ())[:1] == (0,):
            return
        place = Place(name, options=self._options)
        with place.in_errors():
            document = read_table(table, self._selection, self._operation)
            if Columns(document.values, self._operation).lengths == {0}:
                return
            self._admit(document)
        yield Batch(*document, place, is_borrowed)

    def check_any(self) -> None:
        if self.columns_used is None:
            with Place(self._last_name).in_errors():
                raise InvalidError("The data set has no rows.")

    def _admit(self, document: Document) -> None:
        used = Batch(*document).columns_used()
        if self.columns_used is None:
            self.columns_used, self._options = used, frozenset()
            self._selection = settled(self._selection, self._operation.file_fields(), document)
            return
        # A column that only some tables have, such as `weights`, would mean two things in one.
        first, this = self.columns_used.get("columns", {}), used.get("columns", {})
        for field in (*first, *this):
            if (field in first) != (field in this):
                raise InvalidError("has a column in some parts of the data, but not in all", field)
