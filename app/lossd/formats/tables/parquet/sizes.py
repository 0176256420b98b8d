"""Hold a Parquet file's footer and pages to the limits, before pyarrow reads them.

pyarrow allocates by each page's own header, which it does not show, and it aborts the process when
asked about a column whose metadata is damaged. The fields are those of the format's parquet.thrift.
"""

from lossd.formats.document import Body
from lossd.formats.source import Budget
from lossd.formats.tables.parquet.thrift import I32, I64, LIST, STRUCT, Struct, ThriftReader
from lossd.limits import Limits

_MAGIC = b"PAR1"

_ROW_GROUPS = (4, LIST)
_CHUNKS, _ROW_COUNT = (1, LIST), (3, I64)
_CHUNK_METADATA = (3, STRUCT)
_CHUNK_VALUES, _DATA_OFFSET, _DICTIONARY_OFFSET = (5, I64), (9, I64), (11, I64)
_PAGE_TYPE, _UNPACKED_SIZE, _PACKED_SIZE = (1, I32), (2, I32), (3, I32)
_PAGE_VALUES = (1, I32)
_DICTIONARY_PAGE, _DICTIONARY_HEADER = 2, (7, STRUCT)
# For each type of data page, the field of its own header, and that header's field of the encoding.
_DATA_PAGES = {0: ((5, STRUCT), (2, I32)), 3: ((8, STRUCT), (4, I32))}
_DELTA_TEXT_ENCODINGS = (6, 7)


def read_row_groups(body: Body, limits: Limits) -> list[Struct]:
    if not body.endswith(_MAGIC):
        raise ValueError("it is cut short, encrypted or in another format")
    start = len(body) - 8 - int.from_bytes(body[-8:-4], "little")
    groups: list[Struct] = ThriftReader(body, start, Budget(limits)).read_struct()[_ROW_GROUPS]
    return groups


def count_rows(groups: list[Struct]) -> int:
    return sum(_size(group, _ROW_COUNT) for group in groups)


def check_column(body: Body, groups: list[Struct], leaf: int, width: int, budget: Budget) -> None:
    """`width` is the bytes of a value whose type may be of any width, and otherwise 0."""
    for group in groups:
        chunk = group[_CHUNKS][leaf][_CHUNK_METADATA]
        remaining, position = _size(chunk, _CHUNK_VALUES), chunk[_DATA_OFFSET]
        if 0 < chunk.get(_DICTIONARY_OFFSET, 0) < position:
            position = chunk[_DICTIONARY_OFFSET]
        while remaining > 0:
            reader = ThriftReader(body, position, budget)
            page = reader.read_struct()
            position = reader.position + _size(page, _PACKED_SIZE)
            remaining -= _check_page(page, width, budget)


def _check_page(page: Struct, width: int, budget: Budget) -> int:
    """Gives the number of the column's values that the page holds."""
    size = max(_size(page, _PACKED_SIZE), _size(page, _UNPACKED_SIZE))
    budget.spend_bytes(size)
    if page[_PAGE_TYPE] == _DICTIONARY_PAGE:
        if _size(page[_DICTIONARY_HEADER], _PAGE_VALUES) * max(width, 4) > 4 * size:
            raise ValueError("a dictionary declares more values than it has room for")
        return 0
    header, encoding = _DATA_PAGES[page[_PAGE_TYPE]]
    if page[header][encoding] in _DELTA_TEXT_ENCODINGS:
        raise ValueError("its text is delta-encoded; save it plain, or with a dictionary")
    count = _size(page[header], _PAGE_VALUES)
    budget.spend_numbers(count)
    budget.spend_bytes(count * width)
    return count


def _size(fields: Struct, field: tuple[int, int]) -> int:
    size: int = fields[field]
    if not 0 <= size < 2**31:
        raise ValueError("it declares an impossible size")
    return size
