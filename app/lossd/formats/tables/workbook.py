"""Read a sheet of an .xlsx workbook as the CSV that it would be saved as, with all its digits."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from lossd.errors import Error, InvalidError, TooLargeError, UnreadableError, quote
from lossd.formats.archive import FAULTS, list_members, read_member
from lossd.formats.document import Body, Document, Selection
from lossd.formats.options import reader_options
from lossd.formats.source import Budget, listed
from lossd.formats.tables.csv.reader import read_csv
from lossd.inputs.names import folded, name_of
from lossd.inputs.roles import Fields
from lossd.limits import Limits

_MERGE = re.compile(rb"mergeCell ")
_TO_CALCULATE = re.compile(rb'fullCalcOnLoad="1"')
_STAND_IN, _RESULT = re.compile(rb"</f><v>0</v>"), re.compile(rb"</f><v>(?!0?</v>)")


def read_workbook(body: Body, selection: Selection, fields: Fields, limits: Limits) -> Document:
    text = _as_csv(_rows(body, reader_options(selection).sheet, limits), limits)
    options = {**selection.options, "separator": ",", "charset": "utf-8"}
    return read_csv(text, selection._replace(options=options), fields, limits)


def _rows(body: Body, name: str | None, limits: Limits) -> Iterator[list[Any]]:
    try:
        parts = _parts(body, limits)
        has_merges = any(map(_MERGE.search, parts.values()))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(_without_stand_ins(parts) or body))
        del parts
        name = _sheet_name(workbook, name)
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=has_merges)
    except Error:
        raise
    except (*FAULTS, CalamineError) as error:
        if "Cell limit" in str(error):
            raise TooLargeError(
                "The sheet spans too many cells; is one far from the rest?"
            ) from None
        raise UnreadableError(
            f"The file cannot be read as an .xlsx workbook: {str(error)[:110]}. Is it cut short, "
            "locked by a password, or in another format?"
        ) from None
    if sheet.start is None:
        others = listed(workbook.sheet_names)
        raise InvalidError(f"{quote(sheet.name)} is empty; the sheets are {others}", "sheet")
    limits.check_numbers(sheet.height * sheet.width)
    return _unmerged(sheet, (sheet.merged_cell_ranges if has_merges else None) or [])


def _parts(body: Body, limits: Limits) -> dict[str, memoryview]:
    """calamine holds a member neither to the size that it declares nor to its checksum."""
    budget = Budget(limits)
    return {x.filename: read_member(body, x, budget) for x in list_members(body, limits)}


def _without_stand_ins(parts: dict[str, memoryview]) -> bytes | None:
    """The workbook again, with no result for formulas that were never worked out, if it has any.

    XlsxWriter, which pandas and Polars use, saves 0 for each, and asks Excel to calculate them.
    """
    if not _TO_CALCULATE.search(parts.get("xl/workbook.xml", b"")):
        return None
    stale = [name for name, x in parts.items() if _STAND_IN.search(x) and not _RESULT.search(x)]
    if not stale:
        return None
    with ZipFile(sink := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, _STAND_IN.sub(b"</f>", part) if name in stale else part)
    return sink.getvalue()


def _sheet_name(workbook: CalamineWorkbook, name: str | None) -> str:
    sheets = [x for x in workbook.sheets_metadata if x.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if name is None:
        # The first sheet is the first that a person sees.
        fits = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    else:
        fits = [name] if name in names else [x for x in names if folded(x) == folded(name)]
    if not fits:
        raise InvalidError(f"should be one of the workbook's sheets: {listed(names)}", "sheet")
    return fits[0]


def _as_csv(rows: Iterator[list[Any]], limits: Limits) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    for row in rows:
        writer.writerow([x.value if type(x) is CellError else name_of(x) for x in row])
        # Cells share their texts, so a sheet can be far longer than its XML.
        limits.check_bytes(text.tell(), "The unpacked workbook")
    return text.getvalue().encode()


def _unmerged(sheet: Any, merges: list[Any]) -> Iterator[list[Any]]:
    """A cell merged down a column, as pandas saves an index, belongs to each of its rows."""
    merges = sorted(merges, reverse=True)
    running: dict[int, tuple[int, Any]] = {}
    left = sheet.start[1]
    for number, row in enumerate(sheet.iter_rows(preserve_errors=True)):
        while merges and merges[-1][0][0] <= number:
            (_, column), (last, _) = merges.pop()
            if 0 <= column - left < len(row):
                running[column - left] = last, row[column - left]
        running = {at: merge for at, merge in running.items() if merge[0] >= number}
        for at, (_, value) in running.items():
            row[at] = value
        yield row
