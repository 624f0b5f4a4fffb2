"""The bytes of an image heap, and how references and headers in it are encoded.

A *position* is an offset in the heap section. A *hub* is the run-time object of a class.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.core.errors import DecodeError

OBJECT_ALIGNMENT = 8
_FLAG_BITS = 3
# Small enough that a chunk and its temporaries stay in the processor's cache.
_CHUNK_WORDS = 1 << 16


def inference_error(step: str, cause: str) -> DecodeError:
    return DecodeError(f"cannot infer the image's layout: the step '{step}' failed, because {cause}")


class Heap:
    """The section as 32-bit words, which is enough while an image heap is below 4 GiB."""

    def __init__(self, data: np.ndarray) -> None:
        self.data = data
        self.words = data[: len(data) // 4 * 4].view("<u4")

    def __len__(self) -> int:
        return len(self.data)

    def word(self, positions: np.ndarray | int) -> np.ndarray:
        """The word at each 4-aligned position, as int64; zero outside the heap."""
        rows = np.asarray(positions) >> 2
        inside = (rows >= 0) & (rows < len(self.words))
        return np.where(inside, self.words.take(rows, mode="clip"), 0).astype(np.int64)

    def signed_word(self, positions: np.ndarray) -> np.ndarray:
        return self.word(positions).astype(np.int32).astype(np.int64)

    def field(self, positions: np.ndarray, width: int) -> np.ndarray:
        """The aligned field of 1 or 2 bytes at each position."""
        return (self.word(positions) >> 8 * (positions & 3)) & ((1 << 8 * width) - 1)

    def take(self, position: int, count: int) -> bytes:
        return self.data[max(position, 0) : max(position + count, 0)].tobytes()

    def search(self, test: Callable[[np.ndarray], np.ndarray], first: int = 0, stride: int = 4) -> np.ndarray:
        """The positions of the words that pass `test`, of those `stride` bytes apart from `first` on."""
        words = self.words[first // 4 :: stride // 4]
        starts = range(0, len(words) + 1, _CHUNK_WORDS)
        found = [np.flatnonzero(test(words[start : start + _CHUNK_WORDS])) + start for start in starts]
        return np.concatenate(found) * stride + first

    def holding(self, values: np.ndarray) -> np.ndarray:
        """The positions of the words that equal one of `values`, zero aside."""
        plausible = np.zeros(1 << 16, bool)
        plausible[values & 0xFFFF] = True
        positions = self.search(lambda words: plausible.take(words & 0xFFFF) & (words != 0))
        return positions[np.isin(self.word(positions), values)]


@dataclass(frozen=True)
class Encoding:
    """A reference is `(position + bias) >> reference_shift`.

    A header is `(its hub's position + bias) << header_shift`, with flags in the low bits. It is the word at
    `header_offset` in the object: some builds keep the hub in the upper half of a 64-bit header.
    """

    bias: int
    reference_shift: int
    header_shift: int = 0
    header_offset: int = 0

    @property
    def flag_bits(self) -> int:
        return _FLAG_BITS + self.header_shift

    @property
    def header_mask(self) -> int:
        return 0xFFFFFFFF & -(1 << self.flag_bits)

    def reference(self, positions: np.ndarray) -> np.ndarray:
        return (positions + self.bias) >> self.reference_shift

    def target(self, references: np.ndarray) -> np.ndarray:
        return (references << self.reference_shift) - self.bias

    def header(self, hubs: Any) -> Any:
        return (hubs + self.bias) << self.header_shift

    def hub(self, headers: np.ndarray) -> np.ndarray:
        return ((headers & self.header_mask) >> self.header_shift) - self.bias
