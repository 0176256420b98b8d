"""Read a sheet of an .xlsx workbook as the CSV that it would be saved as, with all its digits."""

import csv
import io
from typing import Any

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


def read_workbook(body: Body, selection: Selection, fields: Fields, limits: Limits) -> Document:
    text = _as_csv(_sheet(body, reader_options(selection).sheet, limits), limits)
    options = {**selection.options, "separator": ",", "charset": "utf-8"}
    return read_csv(text, selection._replace(options=options), fields, limits)


def _sheet(body: Body, name: str | None, limits: Limits) -> Any:
    budget = Budget(limits)
    try:
        # calamine holds a member neither to the size that it declares nor to its checksum.
        for member in list_members(body, limits):
            read_member(body, member, budget)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(body))
        sheet = workbook.get_sheet_by_name(_sheet_name(workbook, name), load_merged_cells=False)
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
    return sheet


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


def _as_csv(sheet: Any, limits: Limits) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    for row in sheet.iter_rows(preserve_errors=True):
        writer.writerow([x.value if type(x) is CellError else name_of(x) for x in row])
        # Cells share their texts, so a sheet can be far longer than its XML.
        limits.check_bytes(text.tell(), "The unpacked workbook")
    return text.getvalue().encode()
