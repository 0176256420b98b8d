"""A refusal in the command's words: options where the library speaks of fields."""

import re
import shlex

from lossd.cli.arguments import Arguments
from lossd.cli.output import option_of
from lossd.cli.states import saved_states
from lossd.errors import Error, FieldError
from lossd.formats.files import read_batches
from lossd.formats.options import READER_OPTIONS
from lossd.formats.query import select
from lossd.inputs.roles import Fields
from lossd.library.call import keywords_of
from lossd.library.display.tables import printable
from lossd.library.paths import files_at
from lossd.operations.run import run
lazy from lossd.operations.files import DescribeFile

_MISSING = re.compile(r"\b(is required|send one of)\b")
_PLACE = re.compile(r"\b(data row|index) ")


def explain(error: Error, arguments: Arguments) -> str:
    if not error.errors:
        return printable(str(error))
    if at := re.fullmatch(r"/states/(\d+)", error.errors[0]["pointer"]):
        path, _ = list(saved_states(arguments.files))[int(at[1])]
        return printable(f"{path}: The state {error.errors[0]['detail']}")
    fields = keywords_of(arguments.operation)
    missing = [fault for fault in error.errors if _MISSING.search(fault["detail"])]
    missing.sort(key=lambda fault: fault["pointer"] == "/models")
    lines = [_describe((missing or error.errors)[0], fields)]
    if missing and (command := _suggested_command(arguments)):
        lines += ["The file suggests:", f"  {command}"]
    return "\n".join(map(printable, lines))


def _describe(fault: FieldError, fields: Fields) -> str:
    def as_option(name: re.Match[str]) -> str:
        return option_of(name[1]) if name[1] in fields else name[0]

    detail = re.sub(r"`(\w+)`", as_option, fault["detail"])
    pointer = fault["pointer"]
    if pointer == "/states":
        return f"The states: {detail}"
    if pointer == "/models":
        return detail.replace("is required", "a model is required")
    # A model's scores have the path /models/NAME/FIELD.
    field, *index = re.sub(r"^/models/[^/]*(?=/)", "", pointer)[1:].split("/")
    if field in fields and (not index or _PLACE.search(detail)):
        return f"{option_of(field)}: {detail}"
    # In a file that is no table, such as saved JSON, only the pointer says where the fault is.
    return f"{detail} (at {pointer})" if pointer else detail


def _suggested_command(arguments: Arguments) -> str | None:
    """What `files/describe` makes of the start of the first file."""
    reading = [(name, text) for name, text in arguments.fields if name in READER_OPTIONS]
    try:
        path, fields = files_at(arguments.files[0])[0], DescribeFile.file_fields()
        start = next(read_batches(path, select(reading, fields), fields))
        suggested = dict(run(DescribeFile, *start)["suggested"])
    except Error, IndexError, StopIteration:
        return None
    kind = suggested.pop("kind", arguments.operation.path.rpartition("/")[2])
    words = ["lossd", "evaluate", kind, *arguments.files]
    given = dict(arguments.fields)
    for name, texts in (*(x for x in suggested.items() if x[0] not in given), *arguments.fields):
        for text in [texts] if isinstance(texts, str) else texts:
            option = option_of(name)
            words += [f"{option}={text}"] if text.startswith("-") else [option, text]
    return shlex.join(words) if suggested else None
