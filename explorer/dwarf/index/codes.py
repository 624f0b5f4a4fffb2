"""Finds entries by a code of 16 bits that each has, such as its tag."""

from collections.abc import Collection, Iterable
from functools import reduce

import numpy as np

from explorer.core.threads import map_in_threads
from explorer.dwarf.index.arrays import EntryIds

_STRIDE = 1 << 20  # codes that are compared at a time, so that the result stays in the cache
_FEW_CODES = 12  # comparing with each of these is quicker than looking every code up


def marks(codes: Iterable[int]) -> np.ndarray:
    """Return a flag for every possible code, set for these."""
    flags = np.zeros(1 << 16, bool)
    flags[[code for code in codes if 0 <= code < len(flags)]] = True
    return flags


def ids_with(codes: np.ndarray, wanted: Collection[int]) -> EntryIds:
    """Return the entries whose code is one of those wanted."""
    is_wanted = marks(wanted)

    def find(start: int) -> EntryIds:
        some = codes[start : start + _STRIDE]
        is_few = 0 < len(wanted) <= _FEW_CODES
        fits = reduce(np.logical_or, (some == code for code in wanted)) if is_few else is_wanted.take(some)
        return start + np.flatnonzero(fits)

    return np.concatenate(map_in_threads(find, range(0, max(len(codes), 1), _STRIDE), "Searching entries"))
