"""`lossd evaluate`: a report on files, and an exit status that a release can wait on."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

lazy import httpx

from lossd.cli.arguments import Arguments, parse
from lossd.cli.messages import explain
from lossd.cli.output import complain, write
from lossd.cli.states import saved_states
from lossd.errors import Error, InvalidError, quote
from lossd.formats.document import Selection
from lossd.formats.json.writer import dumps
from lossd.formats.query import select
from lossd.inputs.roles import Kind, field_of
from lossd.library import local
from lossd.library.call import Call, keywords_of
from lossd.library.display.answers import Answer, Report
from lossd.library.display.tables import printable
from lossd.library.paths import saved_at
from lossd.operations.refusals import located
from lossd.reports.gates import is_better, is_not_worse
lazy from lossd.client.clients import Client
lazy from lossd.service.saved import saved_report

_HOLDS, _NOT_SHOWN, _NO_ANSWER = 0, 1, 2
_REQUIREMENTS = {"better": ("better", is_better), "not-worse": ("no worse", is_not_worse)}


def evaluate(words: Sequence[str]) -> int:
    try:
        arguments = parse(words)
        try:
            return _evaluate(arguments)
        except Error as error:
            complain(explain(located(error) if type(error) is InvalidError else error, arguments))
    except Error as error:
        complain(printable(str(error)))
    except Exception as error:
        # Python's own status would be 1, which a pipeline would read as a verdict.
        complain(printable(f"{type(error).__name__}: {error}"))
    return _NO_ANSWER


def _evaluate(arguments: Arguments) -> int:
    call = _call(arguments)
    answer = _ask(arguments.url, call) if arguments.url is not None else local.answer(call)
    if "state" in answer and (arguments.require or arguments.html):
        raise Error("--partial gives a state, and --require and --html need a report.")
    unmet = _shortfalls(answer, arguments.require) if arguments.require else []
    if arguments.html:
        _save_page(answer, arguments.html, arguments)
    write(str(answer) if isinstance(answer, Report) and not arguments.json else _json(answer))
    for line in unmet:
        complain(printable(line))
    return _NOT_SHOWN if unmet else _HOLDS


def _call(arguments: Arguments) -> Call:
    operation, files = arguments.operation, arguments.files
    fields = keywords_of(operation)
    saved_field = field_of(Kind.SAVED, fields)
    saved = [text for name, text in arguments.fields if name == saved_field]
    options, columns = select([pair for pair in arguments.fields if pair[0] != saved_field], fields)
    if not (files or saved):
        raise Error("name a file to read")
    if "states" in fields:
        states = [state for _, state in saved_states(files)]
        return Call.of(operation, None, {**options, "states": states})
    if saved_field and saved:
        options = {**options, saved_field: _saved_models(saved, saved_field)}
    return Call(operation, files or None, Selection(options, columns))


def _saved_models(texts: list[str], field: str) -> dict[str, list[object]]:
    models: dict[str, list[object]] = {}
    for text in texts:
        name, _, place = text.partition("=")
        if not place:
            raise InvalidError(f"{quote(text)} should be NAME=FILE", field)
        models.setdefault(name, []).extend(saved_at(place))
    return models


def _ask(url: str, call: Call) -> Answer:
    try:
        with Client(url, api_key=os.environ.get("LOSSD_API_KEY")) as client:
            return client.answer(call)
    except httpx.HTTPError as error:
        host = httpx.URL(url).netloc.decode()
        raise Error(f"The service at {host} gave no answer: {error}") from None


def _shortfalls(report: Answer, requirement: str) -> list[str]:
    if len(report["models"]) == 1:
        raise Error("--require needs a comparison, and so two models or more.")
    if not report.get("comparisons"):
        raise Error("--require needs a comparison, and these models have no costs to compare.")
    claim, holds = _REQUIREMENTS[requirement]
    return [
        f"{each['model']!r} is not shown to be {claim} than {each['reference']!r}; "
        f"the verdict is {each['verdict']}"
        for each in report["comparisons"]
        if not holds(report, each)
    ]


def _save_page(report: Answer, path: str, arguments: Arguments) -> None:
    page = saved_report(report, arguments.files, dict(arguments.fields).get("positive_label"))
    try:
        Path(path).write_text(page, encoding="utf-8")
    except OSError as error:
        raise Error(f"--html: {path}: {error.strerror}.") from None


def _json(answer: Answer) -> str:
    """ASCII is valid JSON in any console's encoding, and holds no control character."""
    return json.dumps(json.loads(dumps(answer)))
