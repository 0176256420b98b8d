"""A 64-bit hash of many texts at once. Stored states depend on it, so it must never change."""

import numpy as np
from numpy.typing import NDArray

from lossd.kernel.blocks import Array

Keys = NDArray[np.uint64]

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
"""2⁶⁴ over the golden ratio. Its multiples are spread evenly."""

_LOW_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)


def hash_texts(data: Array, offsets: Array) -> Keys:
    """Hash the bytes between each offset and the next, eight at a time."""
    lengths = np.diff(offsets)
    word_counts = lengths // 8 + 1
    firsts = word_counts.cumsum() - word_counts
    places = np.arange(word_counts.sum()) - firsts.repeat(word_counts)
    padded = np.append(data[: offsets[-1]], np.zeros(8, np.uint8))
    from_each_byte = np.ndarray(padded.size - 7, "<u8", padded, strides=(1,))
    words = from_each_byte[offsets[:-1].repeat(word_counts) + 8 * places]
    words[firsts + word_counts - 1] &= _LOW_BYTES[lengths % 8]
    sums = np.add.reduceat(mix(words + GOLDEN * (places + 1).astype(np.uint64)), firsts)
    return mix(sums + lengths.astype(np.uint64))


def mix(keys: Keys) -> Keys:
    """Let every bit affect every other, with the constants of SplitMix64."""
    keys = (keys ^ (keys >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> 27)) * np.uint64(0x94D049BB133111EB)
    keys ^= keys >> 31
    return keys
