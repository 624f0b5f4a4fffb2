"""Compiled helpers that recognise text which a trace has held before."""

from typing import Any

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.text_scan import Text

_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


@compiled(helper=True)
def line_hash(text: Text, at: int) -> Any:
    """Of the columns in which V8 puts the function and the position."""
    mixed = np.uint64(text[np.uint64(at + 14)]) * _HASH_FACTOR + np.uint64(text[np.uint64(at + 22)])
    return np.int64(mixed * _HASH_FACTOR >> np.uint64(48))


@compiled(helper=True)
def repeats(text: Text, at: int, start: int, end: int) -> bool:
    """Whether the text at `at` is that from `start` to `end`, which is at least eight bytes."""
    for earlier in range(start, end - 8, 8):
        if text[np.uint64(earlier)] != text[np.uint64(at + earlier - start)]:
            return False
    return text[np.uint64(end - 8)] == text[np.uint64(at + end - 8 - start)]


@compiled(helper=True)
def intern(text: Text, start: int, end: int, slots: np.ndarray, words: np.ndarray) -> int:
    """The index of this piece of text in `words`. `slots` is their hash table; its last item counts them."""
    key = np.uint64(end - start)
    for at in range(start, end, 8):
        piece = np.uint64(text[np.uint64(at)]) << np.uint64(8 * max(at + 8 - end, 0))
        key = (key ^ key >> np.uint64(29) ^ piece) * _HASH_FACTOR
        key ^= key >> np.uint64(32)
    last = len(slots) - 1
    slot = np.int64(key * _HASH_FACTOR >> np.uint64(40)) & (last - 1)
    while slots[slot]:
        if words[slots[slot] - 1].hash == key:
            return slots[slot] - 1
        slot = (slot + 1) & (last - 1)
    word = words[slots[last]]
    word.hash, word.start, word.end = key, start, end
    slots[last] += 1
    slots[slot] = slots[last]
    return slots[slot] - 1
