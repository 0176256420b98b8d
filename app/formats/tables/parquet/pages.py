"""Hold a column's pages to the limits, before pyarrow unpacks them.

The footer declares sizes too, but pyarrow allocates by each page's own header, which it does not
show. The field numbers are those of the format's parquet.thrift.
"""

from typing import Any

from app.formats.document import Body
from app.formats.source import Budget
from app.formats.tables.parquet.thrift import read_struct

_TYPE, _UNPACKED_SIZE, _PACKED_SIZE = 1, 2, 3
_VALUE_COUNT = 1
_DICTIONARY_PAGE, _DICTIONARY_HEADER = 2, 7
# For each type of data page, the field of its own header, and that header's field of the encoding.
_DATA_PAGES = {0: (5, 2), 3: (8, 4)}
_DELTA_TEXT_ENCODINGS = (6, 7)
# A page takes time however small it is.
_LEAST_PAGE_BYTES = 256


def check_pages(body: Body, chunk: Any, value_bytes: int, budget: Budget) -> None:
    """`value_bytes` is the width of a type that may be of any width, and otherwise 0."""
    position = chunk.data_page_offset
    if chunk.has_dictionary_page and 0 < chunk.dictionary_page_offset < position:
        position = chunk.dictionary_page_offset
    remaining = chunk.num_values
    while remaining > 0:
        if position < 0:
            raise ValueError("a page lies outside the file")
        header, position = read_struct(body, position)
        packed, unpacked = _size(header, _PACKED_SIZE), _size(header, _UNPACKED_SIZE)
        position += packed
        budget.spend_bytes(max(packed, unpacked, _LEAST_PAGE_BYTES))
        if header[_TYPE] == _DICTIONARY_PAGE:
            if _size(header[_DICTIONARY_HEADER], _VALUE_COUNT) > max(packed, unpacked):
                raise ValueError("a dictionary declares more values than it has room for")
            continue
        inner, encoding = _DATA_PAGES[header[_TYPE]]
        count = _size(header[inner], _VALUE_COUNT)
        remaining -= count
        budget.spend_numbers(count)
        budget.spend_bytes(count * value_bytes)
        if header[inner][encoding] in _DELTA_TEXT_ENCODINGS:
            raise ValueError(
                "its text is delta-encoded, so has no size until unpacked; save it plain or with "
                "a dictionary"
            )


def _size(fields: dict[int, Any], number: int) -> int:
    size: int = fields[number]
    if not 0 <= size < 2**31:
        raise ValueError("a page declares an impossible size")
    return size
