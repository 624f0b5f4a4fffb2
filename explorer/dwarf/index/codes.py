"""Finds entries by a code that each has, such as its tag."""

from collections.abc import Callable, Collection, Iterable
from functools import reduce

import numpy as np

from explorer.core.threads import map_in_threads
from explorer.dwarf.index.arrays import EntryIds

_STRIDE = 1 << 19  # codes that are compared at a time, so that the result stays in the cache
_FEW_CODES = 12  # comparing with each of these is quicker than looking every code up


def marks(codes: Iterable[int]) -> np.ndarray:
    """Return a flag for every code of 16 bits, set for these."""
    flags = np.zeros(1 << 16, bool)
    flags[[code for code in codes if 0 <= code < len(flags)]] = True
    return flags


def ids_with(codes: np.ndarray, wanted: Collection[int]) -> EntryIds:
    """Return the entries whose code is one of those wanted."""
    if 0 < len(wanted) <= _FEW_CODES:
        return ids_where(codes, lambda some: reduce(np.logical_or, (some == code for code in wanted)))
    return ids_where(codes, marks(wanted).take)


def ids_where(codes: np.ndarray, fits: Callable[[np.ndarray], np.ndarray]) -> EntryIds:
    """Return the entries whose code `fits`, which is given many codes at a time."""

    def find(start: int) -> EntryIds:
        return start + np.flatnonzero(fits(codes[start : start + _STRIDE]))

    return np.concatenate(map_in_threads(find, range(0, max(len(codes), 1), _STRIDE), "Searching entries"))
