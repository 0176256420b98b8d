"""Read a file on disk, in the format that its name gives."""

from collections.abc import Iterator
from pathlib import Path

from lossd.errors import UnreadableError, UnsupportedError
from lossd.formats.document import Document, Selection
from lossd.formats.gzip import gunzip
from lossd.formats.registry import READERS, SUFFIXES
from lossd.inputs.roles import Fields
from lossd.limits import UNLIMITED


def read_file(path: Path, selection: Selection, fields: Fields) -> Document:
    """The whole of a file."""
    name = Path(path.name.lower().removesuffix(".gz"))
    if name.suffix not in SUFFIXES:
        raise UnsupportedError(f"The name should end in one of {', '.join(SUFFIXES)}.")
    try:
        body = path.read_bytes()
    except OSError as error:
        raise UnreadableError(f"{error.strerror}.") from None
    unpacked = gunzip(body, UNLIMITED) if path.suffix.lower() == ".gz" else body
    return READERS[SUFFIXES[name.suffix]](unpacked, selection, fields, UNLIMITED)


def read_batches(path: Path, selection: Selection, fields: Fields) -> Iterator[Document]:
    """A file's rows in order, as one document or more."""
    yield read_file(path, selection, fields)
