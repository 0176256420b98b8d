"""Split a CSV's first lines into cells, by a separator that is yet to be proved right."""

import re
from typing import NamedTuple

from lossd.formats.document import Body
from lossd.formats.tables.csv.quotes import QUOTED
from lossd.formats.tables.table import COLUMN_BYTES
from lossd.formats.tables.text import SPACES
from lossd.limits import Limits

_SAMPLE_RECORDS = 32
SAMPLE_CELLS = 400

_COMMENT_MARK = re.compile(rb"# *+(?=[^,;|\t])")


class Record(NamedTuple):
    cells: list[str]
    extent: int
    """How many cells there are up to the last that is not empty."""
    start: int
    end: int
    is_padded: bool
    """Whether a space follows a separator, as it does in prose."""
    opening: bytes
    """Its first two bytes, before a comment mark or quotes are taken off."""


def first_records(body: Body, start: int, separator: str, limits: Limits) -> list[Record]:
    """The first records that are not blank."""
    mark = re.escape(separator).encode()
    # Between tabs a quote is often bare. One that opens a cell with a tab is most likely so.
    quoted = rb'(?!"\t)%b(?![^\t\r\n])' % QUOTED if separator == "\t" else QUOTED
    cell = rb"(?:%b)?+[^%b\r\n]*+" % (quoted, mark)
    line = re.compile(rb"[ %b\r\n]*[\r\n]|(%b(?:%b%b)*+)(?:\r\n?|\n)?" % (mark, cell, mark, cell))
    records: list[Record] = []
    cell_count, cells_pattern, encoded = 0, b"%b(%b)" % (mark, cell), separator.encode()
    for _ in range(_SAMPLE_RECORDS):
        match = line.match(body, start)
        if not match or start == len(body) or (cell_count > SAMPLE_CELLS and len(records) > 2):
            break
        if written := match[1]:
            limits.check_bytes(written.count(encoded) * COLUMN_BYTES, "So wide a table")
            comment = _COMMENT_MARK.match(written)
            text = written[comment.end() :] if comment else written
            cells = _split(text, separator, cells_pattern)
            if extent := len(bytes(map(bool, cells)).rstrip(b"\0")):
                is_padded = encoded + b" " in text
                records.append(Record(cells, extent, *match.span(), is_padded, written[:2]))
                cell_count += len(cells)
        start = match.end()
    return records


def _split(text: bytes, separator: str, pattern: bytes) -> list[str]:
    if b'"' not in text:
        return [cell.strip(SPACES) for cell in text.decode().split(separator)]
    # The separator in front lets the pattern see a first cell that is empty.
    found = re.findall(pattern, separator.encode() + text)
    return [_unquoted(each.decode().strip(SPACES)) for each in found]


def _unquoted(cell: str) -> str:
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"').strip(SPACES) if is_quoted else cell
