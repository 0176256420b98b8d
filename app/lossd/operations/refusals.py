"""Say which values broke a rule: by JSON pointer, and by their place in the caller's file."""

from collections.abc import Iterator

import orjson
from pydantic import ValidationError

from lossd.errors import FieldError, InvalidError, InvalidFieldsError, Path
from lossd.inputs.origin import Origin

LONGEST_DETAIL = 1_200

# Pydantic's own words for these speak of Python.
_REWORDED = {
    "missing": "is required",
    "extra_forbidden": "is not a field here",
    "model_type": "should be an object",
    "dict_type": "should be an object",
    "tuple_type": "should be a list",
    "too_long": "has too many items",
    "too_short": "is empty",
}
_MAX_ERRORS = 10
_LONGEST_STEP = 48


def located(
    error: InvalidError | ValidationError, origin: Origin | None = None
) -> InvalidFieldsError:
    errors: list[FieldError] = []
    for path, detail in faults_of(error):
        if place := origin.locate(path) if origin else None:
            is_missing = detail == _REWORDED["missing"]
            detail = f"{detail}: {place}" if is_missing else f"{place}: {detail}"
        errors.append({"pointer": pointer_to(path), "detail": shorten(detail, LONGEST_DETAIL)})
    return InvalidFieldsError(errors)


def faults_of(error: InvalidError | ValidationError) -> Iterator[tuple[Path, str]]:
    if isinstance(error, InvalidError):
        yield error.path, str(error)
        return
    for fault in error.errors(include_url=False, include_input=False)[:_MAX_ERRORS]:
        cause = fault.get("ctx", {}).get("error")
        if isinstance(cause, InvalidError):
            yield (*fault["loc"], *cause.path), str(cause)
        else:
            yield fault["loc"], _REWORDED.get(fault["type"], fault["msg"].removeprefix("Input "))


def shorten(text: str, size: int) -> str:
    """Cut to a size in bytes, as JSON will write it. Half a surrogate pair is spelled out."""
    text = text.encode(errors="backslashreplace").decode()
    short = text[:size]
    while len(orjson.dumps(short)) > size:
        short = short[: len(short) * 7 // 8]
    return text if short == text else short + "..."


def pointer_to(path: Path) -> str:
    steps = (shorten(str(step), _LONGEST_STEP) for step in path)
    return "".join("/" + step.replace("~", "~0").replace("/", "~1") for step in steps)
