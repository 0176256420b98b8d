"""Read a CSV of any size, a block of rows at a time."""

from collections.abc import Iterator

from lossd.formats.document import Selection
from lossd.formats.options import reader_options
from lossd.formats.source import Source
from lossd.formats.tables.csv.layout import Layout, find_layout
from lossd.formats.tables.csv.reader import Csv, quoting_of
from lossd.formats.tables.csv.totals import Totals
from lossd.formats.tables.utf8 import BLOCK_BYTES, Readable, Text, end_of_lines, utf8_blocks
from lossd.limits import UNLIMITED


def csv_blocks(
    file: Readable, selection: Selection, block_bytes: int = BLOCK_BYTES
) -> Iterator[Source]:
    """Bind each block before asking for the next, which is how its rows are counted."""
    options, totals, row_count = reader_options(selection), Totals(), 0
    layout: Layout | None = None

    def laid_out(text: Text) -> tuple[Layout, int]:
        """The first block's layout, and where this block's rows start."""
        found = layout or find_layout(text.body, text.start, options, UNLIMITED)
        return found, 0 if layout else found.start

    def end_of_rows(text: Text) -> int:
        if not (end := end_of_lines(text.body)):
            return 0
        found, start = laid_out(text if layout else text._replace(body=text.body[:end]))
        return quoting_of(found).end_of_rows(text.body, start, end) if end > start else 0

    for text, is_last in utf8_blocks(file, options.charset, block_bytes, end_of_rows):
        layout, start = laid_out(text)
        block = Csv(text._replace(start=start), layout, totals, UNLIMITED)
        block.first_row, block.is_last = row_count, is_last
        if not block.is_empty:
            yield block
        row_count += block.row_count
        del block, text
    totals.check()
