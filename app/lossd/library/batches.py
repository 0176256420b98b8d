"""Read a call's table: whole, or a batch at a time if it is a data set of any size."""

import io
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lossd.errors import (
    FieldError,
    InvalidError,
    InvalidFieldsError,
    TooLargeError,
    UnreadableError,
    UnsupportedError,
)
from lossd.formats.binding.binder import bind_batches, settled
from lossd.formats.binding.classes import Doubts
from lossd.formats.document import Document, Selection
from lossd.formats.files import read_batches, read_file
from lossd.formats.source import Source, listed
from lossd.inputs.documents import continued
from lossd.inputs.names import folded
from lossd.inputs.origin import ColumnsUsed, Origin
from lossd.inputs.roles import Fields
from lossd.library.arrays import is_instance
from lossd.library.call import Call
from lossd.library.columns import Columns
from lossd.library.display.tables import printable
from lossd.library.partitions import with_partition
from lossd.library.paths import each_file_once, files_at, is_path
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
        except (UnreadableError, UnsupportedError, TooLargeError) as error:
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


def asks_for_state(values: Mapping[str, Any]) -> bool:
    """R's JSON has `[true]` for true."""
    return bool(np.ravel(values.get("partial", False)).tolist() == [True])


def _parts(table: Any) -> Iterable[Any]:
    if is_path(table):
        return files_at(table)
    if isinstance(table, list | tuple):
        return each_file_once(table)
    if is_dask_frame(table):
        return (part.compute() for part in table.to_delayed())
    if is_instance(table, "polars", "LazyFrame"):
        return (frame for frame in table.collect_batches())
    is_stream = isinstance(table, bytes | io.IOBase)
    if isinstance(table, Iterable) and not (hasattr(table, "__array__") or is_stream):
        return table
    return [table]


def is_dask_frame(table: object) -> bool:
    return is_instance(table, "dask.dataframe", "DataFrame")


class BatchReader:
    """Reads the tables of one data set alike. The first chooses the columns and the classes."""

    def __init__(self, call: Call) -> None:
        if _has_arrays(call):
            raise UnsupportedError("An array cannot stand beside several tables; put it in each.")
        self._operation, self._selection = call.operation, call.selection
        self._options = frozenset(call.selection.options)
        self._first, self._doubts = Place(), Doubts()
        self.columns_used: ColumnsUsed | None = None
        self.is_partial = asks_for_state(call.selection.options)

    @property
    def is_settled(self) -> bool:
        """Whether the columns are chosen, and none still waits for a label to show it a class."""
        return self.columns_used is not None and not self._doubts

    def batches(self, table: Any) -> Generator[Batch]:
        # `enumerate` would keep each part while the next is made.
        parts, numbers = _parts(table), count(1)
        with progress(parts) as advance:
            for part in parts:
                if is_path(part):
                    for path in files_at(part):
                        yield from self._from_file(path, advance)
                else:
                    is_borrowed = not isinstance(parts, list)
                    yield from self.from_table(part, f"batch {next(numbers)}", is_borrowed)
                    advance(1)
                # Let go of it before the next is made: a batch of logits may take gigabytes.
                del part
        self.finish()

    def _from_file(self, path: Path, advance: Callable[[int], object]) -> Iterator[Batch]:
        fields, first_row = self._operation.file_fields(), 0
        documents = read_batches(path, self._selection, fields, advance, partial(self._bind, path))
        if self.columns_used is None:
            self._first = Place(str(path))
        while True:
            place = Place(str(path), first_row, self._options)
            with place.in_errors():
                if (document := next(documents, None)) is None:
                    return
                if (batch := self._admitted(document, place)) is None:
                    continue
            first_row += Columns(document.values, self._operation).row_count
            yield batch

    def from_table(
        self, table: Any, name: str, is_borrowed: bool = False, opens: bool = False
    ) -> Iterator[Batch]:
        """One batch, or none if the table has no rows. `opens` is for reading the first again."""
        if getattr(table, "shape", ())[:1] == (0,):
            return
        place, binder = Place(name, options=self._options), partial(self._bind, Path())
        with place.in_errors():
            document = read_table(table, self._selection, self._operation, binder)
            if (batch := self._admitted(document, place, opens)) is None:
                return
        yield batch._replace(is_borrowed=is_borrowed)

    def finish(self) -> None:
        """Refuse what only the whole data set shows."""
        with self._first.in_errors():
            if self.columns_used is None and not self.is_partial:
                raise InvalidError("The data set has no rows.")
            for refusal in self._doubts.values():
                raise refusal

    def _bind(
        self, path: Path, sources: Iterable[Source], selection: Selection, fields: Fields
    ) -> Iterator[Document]:
        sources = map(partial(with_partition, path, selection), sources)
        return bind_batches(sources, selection, fields, self._doubts)

    def _admitted(self, document: Document, place: Place, opens: bool = False) -> Batch | None:
        """None if it has no rows to score."""
        self.is_partial |= asks_for_state(document.values)
        if Columns(document.values, self._operation).lengths == {0}:
            if self.columns_used is None:
                self._doubts.clear()
            return None
        batch = Batch(*document, place)
        used = batch.columns_used()
        if self.columns_used is None:
            self.columns_used, self._first, self._options = used, Place(place.name), frozenset()
            self._selection = settled(self._selection, self._operation.file_fields(), document)
        elif not opens:
            batch = batch._replace(values=continued(batch.values))
        _check_alike(self.columns_used.get("columns", {}), used.get("columns", {}))
        return batch


def _check_alike(first: Mapping[str, Any], later: Mapping[str, Any]) -> None:
    """A field must not mean one thing in some tables, and another in the rest."""
    for field in (*first, *later):
        if (field in first) != (field in later):
            raise InvalidError("has a column in some parts of the data, but not in all", field)
        ours, theirs = later[field], first[field]
        if (
            isinstance(ours, list)
            and ours != theirs
            and [*map(folded, ours)] != [*map(folded, theirs)]
        ):
            detail = f"takes {listed(ours, 8)} here, but {listed(theirs, 8)} in the first part"
            raise InvalidError(detail, field)
