"""The files that a path, a folder or a glob stands for."""

import glob
import os
import re
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from lossd.errors import Error, UnreadableError, UnsupportedError
from lossd.formats.gzip import gunzip
from lossd.formats.registry import format_of
from lossd.formats.saved import decode_saved
from lossd.library.display.tables import printable
from lossd.limits import UNLIMITED

# Spark and its kin keep their own notes beside the data, under names such as _SUCCESS.
_NOTES = (".", "_")
_UNREAD_PACKING = re.compile(r"\.(bz2|xz|zst|zstd|lz4|snappy|deflate)$", re.IGNORECASE)


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def saved_at(place: str | os.PathLike[str]) -> list[Any]:
    """The JSON values in some files, each of which holds one, a list of them or JSON Lines."""
    values = []
    for path in files_at(place):
        try:
            text = path.read_bytes()
            saved = decode_saved(gunzip(text, UNLIMITED) if path.suffix == ".gz" else text)
        except (OSError, Error) as error:
            cause = f"{error.strerror}." if isinstance(error, OSError) else error
            raise UnreadableError(f"{printable(str(path))}: {cause}") from None
        values += saved if isinstance(saved, list) else [saved]
    return values


def each_file_once(parts: Iterable[Any]) -> list[Any]:
    """The parts, with paths as their files. A file that two different paths reach is read once."""
    found: list[Any] = []
    reached_by: dict[str, Any] = {}
    for part in parts:
        if is_path(part):
            files = files_at(part)
            found += [x for x in files if reached_by.setdefault(os.path.realpath(x), part) == part]
        else:
            found.append(part)
    return found


def files_at(place: str | os.PathLike[str]) -> list[Path]:
    """In a steady order, with `part-2` before `part-10`."""
    text = os.path.expanduser(place)  # noqa: PTH111 - Path's own raises for an unknown user.
    if "://" in text:
        raise UnsupportedError(f"{printable(text)}: lossd reads local files; download it first.")
    matches = [Path(text)] if os.path.lexists(text) else _matching(text)
    if not matches:
        raise UnreadableError(f"{printable(text)}: There is no such file or folder.")
    found = sorted((*_within(match) for match in matches), key=_natural_order)
    # `**` matches a folder and also what it holds, and a link such as `latest` repeats a folder.
    files: dict[str, Path] = {}
    for file in found:
        files.setdefault(os.path.realpath(file), file)
    if not files:
        raise UnreadableError(f"{printable(text)}: The folder holds no file that lossd reads.")
    return list(files.values())


def _matching(pattern: str) -> list[Path]:
    paths = map(Path, glob.glob(pattern, recursive=True))  # noqa: PTH207 - Path's needs a root.
    # Spark's unfinished parts lie under `_temporary`, which only a pattern that names it means.
    named = Path(pattern).parts
    return [path for path in paths if not any(_is_note(x, named) for x in path.parts)]


def _is_note(name: str, patterns: Iterable[str]) -> bool:
    is_named = (x.startswith(_NOTES) and fnmatch(name, x) for x in patterns)
    return name.startswith(_NOTES) and not any(is_named)


def _within(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if (path / "_delta_log").exists():
        raise UnsupportedError(
            f"{printable(str(path))}: A Delta table's folder also holds rows that were deleted. "
            "Pass its current files, or a frame of it."
        )
    try:
        entries = [entry for entry in path.iterdir() if not entry.name.startswith(_NOTES)]
    except OSError as error:
        raise UnreadableError(f"{printable(str(path))}: {error.strerror}.") from None
    return [*_within(entry) for entry in entries if _may_hold_data(entry)]


def _may_hold_data(entry: Path) -> bool:
    """A part that is packed in another way than gzip is refused later, and never left out."""
    try:
        return entry.is_dir() or bool(format_of(_UNREAD_PACKING.sub("", entry.name)))
    except UnsupportedError:
        return False


def _natural_order(path: Path) -> tuple[list[str | int], Path]:
    parts = re.split(r"([0-9]+)", str(path))
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], path
