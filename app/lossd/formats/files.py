"""Read a file on disk, in the format that its name gives: whole, or in batches of rows."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from lossd.errors import UnreadableError
from lossd.formats.batches import Cutting
from lossd.formats.binding.binder import bind_batches
from lossd.formats.document import Document, Mapped, Selection
from lossd.formats.gzip import pieces, unpacking
from lossd.formats.mapping import mapped, release, spooled
from lossd.formats.registry import (
    CSV,
    JSON,
    JSON_LINES,
    MAPPED_BLOCKS,
    format_of,
    holds_records,
    read_named,
)
from lossd.formats.saved import saved_batches
from lossd.formats.source import Source
from lossd.inputs.roles import Fields, Kind, field_of
from lossd.limits import UNLIMITED
lazy from lossd.formats.tables.csv.blocks import csv_blocks
lazy from lossd.formats.tables.jsonl.blocks import jsonl_blocks

_PEEK_BYTES = 4096

Binder = Callable[[Iterable[Source], Selection, Fields], Iterator[Document]]


def read_file(path: Path, selection: Selection, fields: Fields) -> Document:
    """The whole of a file."""
    with _opened(path) as file:
        return file.whole(selection, fields)


def read_batches(
    path: Path,
    selection: Selection,
    fields: Fields,
    advance: Callable[[int], object] | None = None,
    bind: Binder = bind_batches,
) -> Iterator[Document]:
    """A file's rows in order, in bounded memory. Up to about a million are one document.

    A file with no rows, such as Spark leaves among its parts, gives none.
    `advance` is told of the bytes that each document took, and these add up to the file's size.
    """
    told = 0
    with _opened(path) as file:
        for document in file.batches(selection, fields, bind):
            yield document
            if advance:
                advance(file.position() - told)
                told = file.position()
        if advance:
            advance(file.size - told)


class _File:
    def __init__(self, media_type: str, stored: Any, content: Any) -> None:
        self._media_type, self._stored, self._content = media_type, stored, content
        self.size = os.fstat(stored.fileno()).st_size
        self._share = 0.0

    def position(self) -> int:
        if self._media_type in MAPPED_BLOCKS or not self._stored.seekable():
            return int(self._share * self.size)
        return int(self._stored.tell())

    def whole(self, selection: Selection, fields: Fields) -> Document:
        body: Any = self._mapped() if self._media_type in MAPPED_BLOCKS else self._content.read()
        return read_named(self._media_type, body, selection, fields, UNLIMITED)

    def batches(self, selection: Selection, fields: Fields, bind: Binder) -> Iterator[Document]:
        media_type, content = self._media_type, self._content
        if media_type in (CSV, JSON, JSON_LINES) and not content.peek(1):
            return iter(())
        if field_of(Kind.SAVED, fields):
            if media_type == JSON_LINES:
                return saved_batches(content, selection, fields)
            return iter([self.whole(selection, fields)])
        if media_type == JSON and holds_records(content.peek(_PEEK_BYTES), selection):
            media_type = JSON_LINES
        if media_type in MAPPED_BLOCKS:
            links = (name for name, role in fields.items() if role.links_rows)
            sources = self._mapped_blocks(any(map(selection.options.get, links)))
        elif media_type == CSV:
            sources = csv_blocks(content, selection)
        elif media_type == JSON_LINES:
            sources = jsonl_blocks(content, selection, fields)
        else:
            return iter([self.whole(selection, fields)])
        return bind(sources, selection, fields)

    def _mapped(self) -> Mapped:
        is_on_disk = self._content is self._stored and self._stored.seekable()
        return mapped(self._stored) if is_on_disk else spooled(pieces(self._content))

    def _mapped_blocks(self, are_rows_linked: bool) -> Iterator[Source]:
        body = self._mapped()

        def reached(share: float) -> None:
            self._share = share
            release(body)

        return MAPPED_BLOCKS[self._media_type](body, Cutting(reached, are_rows_linked))


@contextmanager
def _opened(path: Path) -> Iterator[_File]:
    media_type, is_gzip = format_of(path.name)
    try:
        with (
            path.open("rb") as stored,
            unpacking(stored) if is_gzip else nullcontext(stored) as content,
        ):
            yield _File(media_type, stored, content)
    except OSError as error:
        raise UnreadableError(f"{error.strerror or error}.") from None
