"""Compiled loops over the strings of a column. Each string is known to end within its section."""

import numpy as np

from explorer.core.compiler import compiled
from explorer.dwarf.spec import forms


@compiled
def copy_strings(
    data: np.ndarray, kinds: np.ndarray, positions: np.ndarray, first: int, ends: np.ndarray, text: np.ndarray
) -> int:
    """Append the rows from `first` on to `text`, in Arrow's layout. Gives the first row that did not fit."""
    used = ends[first]
    for row in range(first, len(kinds)):
        if kinds[row] == forms.STRING:
            position = positions[row]
            while data[position]:
                if used == len(text):
                    return row
                text[used] = data[position]
                used += 1
                position += 1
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
