"""Shorten the long texts of a table that is only to be summarised."""

import pyarrow as pa
import pyarrow.compute as pc

from lossd.formats.tables.buffers import Cells

_TEXTS = (pa.string(), pa.large_string(), pa.string_view())
_KEPT, _LONGEST_WHOLE = 80, 100
_BLOCK_TEXTS = 1024


def abridged(array: Cells) -> Cells:
    """Each long text as its start and a hash, which is all that a summary needs of it."""
    if isinstance(array, pa.DictionaryArray):
        return pa.DictionaryArray.from_arrays(array.indices, abridged(array.dictionary))
    if array.type not in _TEXTS:
        return array
    texts = array.cast(pa.large_string())
    if (pc.max(pc.binary_length(texts)).as_py() or 0) <= _LONGEST_WHOLE:
        return texts
    blocks = (texts.slice(start, _BLOCK_TEXTS) for start in range(0, len(texts), _BLOCK_TEXTS))
    return pa.concat_arrays([pa.array(map(_short, x.to_pylist()), texts.type) for x in blocks])


def _short(text: str | None) -> str | None:
    if text is None or len(text) <= _LONGEST_WHOLE:
        return text
    return f"{text[:_KEPT]}{hash(text):x}"
