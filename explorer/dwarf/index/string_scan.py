"""Compiled loops over the strings of a column. Each string is known to end within its section."""

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.intrinsics import count_bits, load_word, prefetch, store_word
from explorer.core.number_scan import widen
from explorer.dwarf.spec import forms

WORD = 8
_LOW_BITS = 0x0101010101010101
_ROWS_AHEAD = 4


@compiled(helper=True)
def read_word(data: np.ndarray, position: int) -> tuple[int, int]:
    """Return up to eight bytes of a string as one number, and their count. Fewer than 8 are its end."""
    word = 0
    if position + WORD <= len(data):
        word = load_word(data, position)
    else:
        for at in range(position, len(data)):
            word |= widen(data[at]) << 8 * (at - position)
    # The lowest bit that this sets is the top one of the first zero byte.
    zeros = (word - _LOW_BITS) & ~word & _LOW_BITS << 7
    below = (zeros & -zeros) - 1
    return word & below, count_bits(below) >> 3


@compiled
def copy_strings(
    data: np.ndarray, kinds: np.ndarray, positions: np.ndarray, first: int, ends: np.ndarray, text: np.ndarray
) -> int:
    """Append the rows from `first` on to `text`, in Arrow's layout. Gives the first row that did not fit."""
    used = ends[first]
    for row in range(first, len(kinds)):
        prefetch(data, positions[min(row + _ROWS_AHEAD, len(kinds) - 1)])
        position, count = positions[row], WORD if kinds[row] == forms.STRING else 0
        while count == WORD:
            if used + WORD > len(text):
                return row
            word, count = read_word(data, position)
            store_word(text, used, word)
            used, position = used + count, position + WORD
        ends[row + 1] = used
    return len(kinds)


@compiled
def match_strings(
    data: np.ndarray, kinds: np.ndarray, positions: np.ndarray, wanted: np.ndarray, matches: np.ndarray
) -> None:
    """Mark the rows whose string is `wanted`, which ends in its only NUL."""
    for row, kind in enumerate(kinds):
        same = 0
        if kind == forms.STRING:
            while same < len(wanted) and data[positions[row] + same] == wanted[same]:
                same += 1
        matches[row] = same == len(wanted)
