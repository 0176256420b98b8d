"""Columns whose stored values are not what a person would read in them."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from lossd.formats.tables.buffers import Cells, to_numpy
from lossd.kernel.blocks import Array

_UUID_BYTES = 16
_HEX_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)
_UUID_DASHES = (8, 12, 16, 20)
_NAME, _DETAILS = b"ARROW:extension:name", b"ARROW:extension:metadata"
_PERIOD = b"pandas.period"
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
# NumPy's unit for each of pandas' frequencies that it has, in their new and old spellings.
_UNITS = {
    **{unit: unit for unit in ("Y", "M", "D", "h", "s", "ms", "us", "ns")},
    **{"A": "Y", "H": "h", "min": "m", "T": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"},
}


def is_extension(field: pa.Field[Any]) -> bool:
    return _NAME in (field.metadata or ())


def readable(array: Cells, field: pa.Field[Any] | None = None) -> Cells:
    """UUIDs and pandas' periods as text, and any other array as it is.

    Where pandas is not loaded, only the field's metadata says that integers are periods.
    """
    if isinstance(array, pa.DictionaryArray):
        stored_words = array.dictionary
        if (words := readable(stored_words, field)) is stored_words:
            return array
        return pa.DictionaryArray.from_arrays(array.indices, words.cast(pa.string()))
    marks = (field.metadata if field is not None else None) or {}
    name, details = marks.get(_NAME), marks.get(_DETAILS)
    stored = array.storage if isinstance(array, pa.ExtensionArray) else array
    if isinstance(array.type, pa.ExtensionType):
        name, details = array.type.extension_name.encode(), array.type.__arrow_ext_serialize__()
    if name == _PERIOD and stored.type == pa.int64():
        coded = stored.dictionary_encode()
        names = _period_names(to_numpy(coded.dictionary), _frequency(details))
        return pa.DictionaryArray.from_arrays(coded.indices, pa.array(names, pa.string()))
    if stored.type == pa.binary(_UUID_BYTES):
        return _uuid_texts(stored)
    return array


def _uuid_texts(uuids: Cells) -> Cells:
    count = uuids.offset + len(uuids)
    validity, data = uuids.buffers()
    octets = np.frombuffer(data or b"", np.uint8, count * _UUID_BYTES)
    digits = _HEX_DIGITS[np.stack([octets >> 4, octets & 15], axis=-1)].reshape(count, 32)
    letters = np.insert(digits, _UUID_DASHES, ord("-"), axis=1)
    buffers: Any = [validity, pa.py_buffer(letters.ravel().data)]
    texts = pa.Array.from_buffers(pa.binary(36), len(uuids), buffers, offset=uuids.offset)
    return texts.cast(pa.string())


def _frequency(details: bytes | None) -> str:
    described = json.loads(details or b"{}")
    return str(described.get("freq")) if isinstance(described, dict) else ""


def _period_names(ordinals: Array, frequency: str) -> Iterable[str]:
    """As pandas prints them. An ordinal counts periods from the start of 1970."""
    unit, _, anchor = frequency.lstrip("0123456789").partition("-")
    if unit == "Q":
        return [f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}" for ordinal in ordinals.tolist()]
    if unit == "W":
        ends = (7 * ordinals + _WEEKDAYS.index(anchor or "SUN") - 4).astype("M8[D]")
        return [f"{end - np.timedelta64(6, 'D')}/{end}" for end in ends]
    if unit == "B":
        return [str(day) for day in np.busday_offset(np.datetime64("1970-01-01"), ordinals)]
    if unit not in _UNITS:
        raise ValueError("a column of periods has a frequency that is not pandas'")
    minutes = ":00" if _UNITS[unit] == "h" else ""
    return [f"{time}{minutes}".replace("T", " ") for time in ordinals.astype(f"M8[{_UNITS[unit]}]")]
