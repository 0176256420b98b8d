"""Know a group or a cluster again in another batch, by a hash of its name."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from lossd.inputs.names import Column, Names, names_in
from lossd.kernel.evaluation.hashing import Keys, hash_texts

LONGEST_NAME = 200
# Past this many, Arrow spells whole numbers far quicker than Python does.
_MANY = 1_000


def keys_of(names: Column) -> Keys:
    """A number has the key of its text, so a shard in CSV goes with one in Parquet."""
    if names.size > _MANY and (texts := _in_arrow(names)) is not None:
        _, offsets, data = texts.buffers()
        starts = np.frombuffer(offsets, np.int64, len(texts) + 1, texts.offset * 8)
        return hash_texts(np.frombuffer(data, np.uint8), starts)
    return keys_of_texts(names_in(names))


def with_whole_numbers(names: Column) -> Column:
    """The names with 112 for 112.0, which is how pandas writes it in any shard that has a gap."""
    if not isinstance(names, Names):
        return names
    words: Any = names.words
    if not pc.any(pc.ends_with(words, ".0")).as_py():
        return names
    return replace(names, words=pc.replace_substring_regex(words, r"^(-?\d+)\.0$", r"\1"))


def keys_of_texts(texts: list[str]) -> Keys:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)])
    return hash_texts(np.frombuffer(b"".join(encoded), np.uint8), offsets)


def _in_arrow(names: Column) -> Any:
    if isinstance(names, Names):
        return names.texts.cast(pa.large_string()).combine_chunks()
    if names.dtype.kind == "f":
        if not ((np.abs(names) < np.float64(2**63)) & (names == np.floor(names))).all():
            return None
        names = names.astype(np.int64)
    return pa.array(names).cast(pa.large_string())


def distinct_names(names: Mapping[int, str]) -> list[str]:
    """Names as an answer's keys. One that is the same as another once shortened gets its number."""
    shown: dict[str, None] = {}
    for number, name in names.items():
        name = shortened(name)
        shown[f"{name} ({number})" if name in shown else name] = None
    return [*shown]


def shortened(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[:LONGEST_NAME] + "…"
