"""Read an HTML form's upload: one file, known by its name, with the other parts as options."""

import re
from typing import Any

from python_multipart import FormParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File

from lossd.errors import InvalidError, UnreadableError
from lossd.formats.document import Body, Document, Selection
from lossd.formats.gzip import gunzip
from lossd.formats.query import select
from lossd.formats.registry import FORM, format_of, read_named
from lossd.inputs.roles import Fields
from lossd.limits import Limits

_BOUNDARY = re.compile(rb"(?:\r\n)*--([^\r\n]{1,200})\r\n")
_MOST_PARTS = 10_000
_LONGEST_OPTION = 1 << 16


def read_form(body: Body, selection: Selection, fields: Fields, limits: Limits) -> Document:
    name, content, pairs = _parts(body)
    media_type, is_gzip = format_of(name)
    if is_gzip:
        content = gunzip(content, limits)
    selection = _joined(selection, select(pairs, fields))
    return read_named(media_type, content, selection, fields, limits)


def _parts(body: Body) -> tuple[str, Body, list[tuple[str, str]]]:
    """The file's name and bytes, and the name and text of each other part."""
    if not (opening := _BOUNDARY.match(body)):
        raise UnreadableError("The form does not start with its boundary.")
    files: list[Any] = []
    options: list[Field] = []
    ends: list[bool] = []

    def keep(file: File) -> None:
        if files:
            raise UnreadableError("The form holds more than one file; send one at a time.")
        files.append(file)

    config = {
        "MAX_MEMORY_FILE_SIZE": len(body),
        "MAX_FIELDS": _MOST_PARTS,
        "MAX_FIELD_SIZE": _LONGEST_OPTION,
    }
    try:
        parser = FormParser(
            FORM, options.append, keep, lambda: ends.append(True), opening[1], config=config
        )
        parser.write(bytes(body))
    except FormParserError as error:
        raise UnreadableError(f"The form cannot be read: {str(error)[:110]}.") from None
    if not ends:
        raise UnreadableError("The form is cut short: it has no closing boundary.")
    if not files:
        raise UnreadableError("The form holds no file. With curl, write -F file=@NAME.")
    pairs = [(_text(option.field_name), _text(option.value)) for option in options]
    return _text(files[0].file_name), files[0].file_object.getvalue(), pairs


def _text(part: bytes | None) -> str:
    return (part or b"").decode(errors="replace")


def _joined(query: Selection, form: Selection) -> Selection:
    names = [{*selection.options, *dict(selection.columns)} for selection in (query, form)]
    for name in sorted(set.intersection(*names)):
        raise InvalidError("is given in both the form and the query", name)
    return Selection({**query.options, **form.options}, query.columns + form.columns)
