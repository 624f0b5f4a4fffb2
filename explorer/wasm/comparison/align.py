"""The compiled alignment of two lists of events."""

from typing import NamedTuple

import numpy as np

from explorer.core.compiler import compiled

# Whether the other trace's tier leaves out an event of this sort.
NEVER, PERHAPS, SURELY = range(3)

# So many equal events in a row count as being in step again.
_IN_STEP = 4
_FIRST_WINDOW = 64


class Side(NamedTuple):
    place: np.ndarray
    """The address, or the global's index."""
    memory: np.ndarray
    shape: np.ndarray
    """The direction and type."""
    known: np.ndarray
    """The bits of `shape` that the text gave."""
    low: np.ndarray
    high: np.ndarray
    has_value: np.ndarray
    omitted: np.ndarray
    is_ordinary: np.ndarray
    """It is certainly not of a sort that a tier leaves out."""
    next_kept: np.ndarray
    """The first event from this one on that is NEVER left out."""
    site: np.ndarray
    """A number for the function and position, the same in both traces."""
    site_is_paired: np.ndarray
    """By site. One that has found an ordinary partner is not one that the other tier leaves out."""


@compiled(helper=True)
def _same_place(a: Side, b: Side, i: int, j: int) -> bool:
    is_there = a.place[i] == b.place[j] and a.memory[i] == b.memory[j]
    return is_there and not (a.shape[i] ^ b.shape[j]) & a.known[i] & b.known[j]


@compiled(helper=True)
def _equal(a: Side, b: Side, i: int, j: int) -> bool:
    if not _same_place(a, b, i, j):
        return False
    return (a.low[i] == b.low[j] and a.high[i] == b.high[j]) or not (a.has_value[i] and b.has_value[j])


@compiled(helper=True)
def _in_step(a: Side, b: Side, i: int, j: int) -> bool:
    if i > len(a.place) or j > len(b.place):
        return False
    left_a, left_b = len(a.place) - i, len(b.place) - j
    for ahead in range(min(_IN_STEP, left_a, left_b)):
        if not _equal(a, b, i + ahead, j + ahead):
            return False
    return (left_a == 0) == (left_b == 0)


@compiled(helper=True)
def _is_optional(side: Side, i: int) -> bool:
    if i == len(side.place) or side.omitted[i] == NEVER:
        return False
    return side.omitted[i] == SURELY or not side.site_is_paired[side.site[i]]


@compiled(helper=True)
def _is_omitted(a: Side, b: Side, i: int, j: int) -> bool:
    """Whether `b` has no line for event `i` of `a` only because its tier prints none."""
    if not _is_optional(a, i):
        return False
    if j == len(b.place):
        return a.omitted[i] == SURELY
    kept = a.next_kept[i]
    is_partner = kept < len(a.place) and _same_place(a, b, kept, j)
    if b.is_ordinary[j] if a.omitted[i] == SURELY else is_partner and a.site[kept] == b.site[j]:
        return True
    if _equal(a, b, i, j) or (_same_place(a, b, i, j) and _in_step(a, b, i + 1, j + 1)):
        return False
    for later in range(i + 1, min(i + _FIRST_WINDOW, len(a.place))):
        if _equal(a, b, later, j):
            return True
        if not _is_optional(a, later):
            break
    return is_partner and _equal(a, b, kept, j)


@compiled(helper=True)
def _extra_events(a: Side, b: Side, i: int, j: int, window: int) -> int:
    """How many events to pass over in `a`, or if negative in `b`, to be in step again; 0 for neither."""
    for ahead in range(1, min(window, max(len(a.place) - i, len(b.place) - j)) + 1):
        for in_a, in_b in ((ahead, ahead), (ahead, 0), (0, ahead)):
            if _in_step(a, b, i + in_a, j + in_b):
                return in_a - in_b
    return 0


@compiled
def align(a: Side, b: Side, left: np.ndarray, right: np.ndarray, omitted: np.ndarray) -> int:
    """Fill in a row for each pair or lone event, and return their count. A lone event's partner is -1."""
    i = j = count = misses = run = extra = 0
    while i < len(a.place) or j < len(b.place):
        omits_a = not extra and _is_omitted(a, b, i, j)
        omits_b = not extra and not omits_a and _is_omitted(b, a, j, i)
        has_a, has_b = i < len(a.place) and not omits_b, j < len(b.place) and not omits_a
        if has_a and has_b and not extra:
            if _equal(a, b, i, j):
                a.site_is_paired[a.site[i]] |= b.is_ordinary[j]
                b.site_is_paired[b.site[j]] |= a.is_ordinary[i]
                run += 1
                misses = 0 if run >= 2 * _IN_STEP else misses
            else:
                run, misses = 0, misses + 1
                # Ever farther but ever more seldom, so that runs that never meet again take linear time.
                if misses & (misses - 1) == 0:
                    extra = _extra_events(a, b, i, j, _FIRST_WINDOW * misses)
        if extra:
            has_a, has_b = extra > 0, extra < 0
            extra -= 1 if has_a else -1
        left[count], right[count], omitted[count] = i if has_a else -1, j if has_b else -1, omits_a or omits_b
        i, j, count = i + has_a, j + has_b, count + 1
    return count
