"""The compiled loops that give each name its key: a short hash of the word that every spelling of it shares.

That word, the stem, is `vector` in `vector<int>`, and `Get` in Go's `main.(*Rec).Get`.
"""

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.number_scan import unsigned, widen
from explorer.dwarf.index.arrays import Tables
from explorer.dwarf.index.entry_scan import AT_SIGNATURE
from explorer.dwarf.index.value_scan import MOST_HOPS, fetch_ahead, read_value
from explorer.dwarf.spec import forms

NO_NAME = 0

_PART, _ENDS, _RESTARTS = range(3)
_EFFECTS = np.full(256, _PART, np.uint8)
_EFFECTS[list(b"\0 <([{")] = _ENDS
_EFFECTS[list(b"./")] = _RESTARTS
_DOT, _PARENTHESIS = b".("
_KEY_BITS, _KEY_MASK = 16, 0xFFFF
_LONGEST_STEM, _FURTHEST = 48, 512


@compiled(helper=True)
def _key_at(data: np.ndarray, start: int) -> int:
    state = length = previous = 0
    for position in range(start, start + _FURTHEST):
        byte = widen(data[unsigned(position)])
        if _EFFECTS[byte] == _PART and length < _LONGEST_STEM:
            state, length = state * 33 + byte, length + 1
        elif _EFFECTS[byte] == _RESTARTS or (byte == _PARENTHESIS and previous == _DOT):
            state = length = 0
        else:
            break
        previous = byte
    return max((state + 1) * 0x2545F4914F6CDD1D >> 40 & _KEY_MASK, NO_NAME + 1)


@compiled
def key_strings(data: np.ndarray, kinds: np.ndarray, positions: np.ndarray, keys: np.ndarray) -> None:
    """Set the key of each row's string, or `NO_NAME` where it has none."""
    for row, kind in enumerate(kinds):
        keys[row] = _key_at(data, positions[row]) if kind == forms.STRING else NO_NAME


@compiled
def key_names(
    tables: Tables, first: int, is_wanted: np.ndarray, ids: np.ndarray, memo: np.ndarray, keys: np.ndarray
) -> None:
    """Set the key of the own or inherited name of those entries in a range whose abbreviation is wanted.

    The range starts at `first` and is as long as `ids`, which is room to list those entries. Units share
    their strings, so `memo`, a power of two of numbers that start as -1, keeps recent keys. One number holds
    both a position and its key, which lets threads share the memo.
    """
    count = 0
    for entry in range(first, first + len(ids)):
        ids[unsigned(count)] = entry
        count += is_wanted[unsigned(tables.abbreviation[unsigned(entry)])]
    listed = ids[:count]
    for row, own in enumerate(listed):
        fetch_ahead(tables, listed, row)
        entry, key = own, NO_NAME
        for _ in range(MOST_HOPS):
            abbreviation = tables.abbreviations[unsigned(tables.abbreviation[unsigned(entry)])]
            is_link = abbreviation.name_spec < 0
            wanted = widen(abbreviation.link_spec if is_link else abbreviation.name_spec)
            if wanted < 0 or (is_link and tables.specs[wanted].name == AT_SIGNATURE):
                break
            kind, value, _, _, _ = read_value(tables, entry, wanted)
            if kind == forms.STRING and not is_link:
                slot = unsigned(value >> 2 & len(memo) - 1)
                known = memo[slot]
                if known >> _KEY_BITS != value:
                    memo[slot] = known = value << _KEY_BITS | _key_at(tables.data, value)
                key = known & _KEY_MASK
            elif kind == forms.REFERENCE and is_link:
                entry, key = value, widen(keys[unsigned(value)])
                if key == NO_NAME:
                    continue
            break
        keys[unsigned(own)] = key
