"""From entries to their types, and on through typedefs and qualifiers."""

from collections.abc import Callable

import numpy as np

from explorer.core.limits import NESTING
from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.index.index import Index, as_ids


def look_through(index: Index, ids: EntryIds, is_passed: Callable[[EntryIds], np.ndarray]) -> EntryIds:
    """Replace each entry by its type for as long as `is_passed` holds for it.

    The result is -1 where the chain ends in `void`, is broken, runs in a circle or nests past the limit.
    """
    found = as_ids(ids).copy()
    moving, landmarks = np.flatnonzero(found >= 0), found.copy()
    for step in range(1, NESTING.most + 2):
        if not len(moving) or not len(moving := moving[is_passed(found[moving])]):
            return found
        inner = index.column(found[moving], "type", inherit=True).reference
        # A circle shows when a chain meets the entry that it was at after the last power of two of steps.
        found[moving] = np.where(inner == landmarks[moving], -1, inner)
        moving = moving[found[moving] >= 0]
        if step.bit_count() == 1:
            landmarks[moving] = found[moving]
    found[moving] = -1
    return found
