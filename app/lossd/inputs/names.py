"""Arrays of text: class names, groups and ids."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pyarrow as pa

# Plain integers are not respelled, so 007 stays apart from 7. Nor is 1,000, which is ambiguous.
_FRACTION = re.compile(r"[-+]?\d{1,15}(\.\d*|,(?!\d{3}$)\d+)(e[-+]?\d{1,2})?", re.ASCII)


@dataclass(frozen=True)
class Names:
    """Text held by Arrow, so that a million names are not a million Python objects."""

    texts: "pa.ChunkedArray[Any]"
    """Flat strings, with no nulls."""
    shape: tuple[int, ...]
    from_file: bool = False
    """People type files, so their labels may differ from a class in case or spacing."""
    first_text: int = 0
    """In JSON that mixes types, the flat index of the first value that is not a number."""

    @property
    def size(self) -> int:
        return len(self.texts)

    @cached_property
    def factorized(self) -> tuple[NDArray[np.int32], "Names"]:
        import pyarrow as pa

        coded: Any = self.texts.dictionary_encode().combine_chunks()
        texts = pa.chunked_array([coded.dictionary])
        return coded.indices.to_numpy(), Names(texts, (len(texts),), self.from_file)


Column = Names | NDArray[Any]


def name_of(value: str | float) -> str:
    """The text by which a value is matched, so that 1, 1.0 and "1" are one name."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else str(value).replace("inf", "Infinity")
    return str(value)


def folded(name: str) -> str:
    """A name less what typing it again or a spreadsheet changes: case, spacing, 1.00 for 1."""
    name = unicodedata.normalize("NFC", name).strip().casefold()
    if _FRACTION.fullmatch(name):
        return name_of(float(name.replace(",", ".")))
    return name if name[1:].isdigit() else name.replace(" ", "_").replace("-", "_")


def name_at(column: Column, index: int) -> str:
    """The name at a flat index."""
    return name_of(column.texts[index].as_py() if isinstance(column, Names) else column.item(index))


def factorize(column: Column) -> tuple[NDArray[np.int32], Column]:
    """A flat code for each value, and the distinct values in order of first appearance."""
    if isinstance(column, Names):
        return column.factorized
    import pyarrow as pa

    # Adding zero turns -0.0 into 0.0, which Arrow would otherwise keep apart.
    values = np.add(column, 0.0, dtype=np.float64) if column.dtype.kind == "f" else column
    coded: Any = pa.array(values.ravel()).dictionary_encode()
    return coded.indices.to_numpy(), coded.dictionary.to_numpy(zero_copy_only=False)
