"""How long instructions are, and so where they start."""

import numpy as np

from explorer.ascend.chips import SCALAR, SIMT

WORD = 4
LONGEST_INSTRUCTION = 16
_LONG_SCALAR_MASK = 0xFF800000
_LONG_SCALAR = 0x15000000


def byte_sizes(chip: str, mode: int, words: np.ndarray) -> np.ndarray:
    """Each set has a short length and at most one other, twice as long."""
    return _shortest(mode) << _is_long(chip, mode, words).astype(np.int64)


def instruction_starts(chip: str, mode: int, words: np.ndarray) -> np.ndarray:
    """The indices of the `words` that start an instruction, given that the first does."""
    step = _shortest(mode) // WORD
    slots = np.arange(0, len(words), step)
    long = _is_long(chip, mode, words[::step]).nonzero()[0]
    if not len(long):
        return slots
    # In a run of slots that all look long, every second one is the tail of the one before.
    run_starts = np.maximum.accumulate(np.where(np.diff(long, prepend=-2) > 1, long, 0))
    keep = np.ones(len(slots) + 1, dtype=bool)
    keep[long[(long - run_starts) % 2 == 0] + 1] = False
    return slots[keep[:-1]]


def _shortest(mode: int) -> int:
    return 8 if mode == SIMT else WORD


def _is_long(chip: str, mode: int, words: np.ndarray) -> np.ndarray:
    if mode == SIMT:
        return words & 1 == 1
    if mode == SCALAR and chip == "950":
        return words & _LONG_SCALAR_MASK == _LONG_SCALAR
    return np.zeros(len(words), dtype=bool)
