"""Read JSON Lines, or an array of records, of any size, a block of rows at a time."""

from collections.abc import Iterator, Sequence

from lossd.formats.document import Selection
from lossd.formats.options import reader_options
from lossd.formats.source import Source
from lossd.formats.tables.jsonl.reader import JsonLines, sought_keys
from lossd.formats.tables.jsonl.records import ArrayOfRecords, opens_array
from lossd.formats.tables.utf8 import BLOCK_BYTES, Readable, Text, end_of_lines, utf8_blocks
from lossd.inputs.roles import Fields
from lossd.limits import UNLIMITED


def jsonl_blocks(
    file: Readable, selection: Selection, fields: Fields, block_bytes: int = BLOCK_BYTES
) -> Iterator[Source]:
    """Bind each block before asking for the next, which is how its rows are counted."""
    sought, charset = sought_keys(selection, fields), reader_options(selection).charset
    array, row_count = ArrayOfRecords(), 0
    names: Sequence[str] = ()

    def is_array(text: Text) -> bool:
        return array.is_open or (not row_count and opens_array(text))

    def end_of_rows(text: Text) -> int:
        # An array keeps for itself the record that a block cuts short.
        return len(text.body) if is_array(text) else end_of_lines(text.body)

    for text, is_last in utf8_blocks(file, charset, block_bytes, end_of_rows):
        lines = array.lines(text, is_last=is_last) if is_array(text) else text
        if lines.body and not lines.body.isspace():
            block = JsonLines(lines, sought, UNLIMITED, is_array=array.is_open, known=names)
            block.first_row, names = row_count, block.names
            yield block
            row_count += block.row_count
            del block
        del text, lines
