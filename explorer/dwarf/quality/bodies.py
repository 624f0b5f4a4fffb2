"""The entries inside functions, a batch at a time, with the code that their scopes cover."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from explorer.core.ragged import batches, spread
from explorer.core.threads import map_in_threads
from explorer.dwarf.attributes.lists import address_ranges
from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.index.index import Index, as_ids
from explorer.dwarf.quality.location_scan import survey_expressions
from explorer.dwarf.spec.tags import tag_code

T = TypeVar("T")

_BATCH_ENTRIES = 1 << 17


def tag_set(*tags: str) -> np.ndarray:
    """Return an array that tells, by tag code, whether a tag is one of these."""
    found = np.zeros(1 << 16, bool)
    found[list(map(tag_code, tags))] = True
    return found


IS_SCOPE = tag_set("subprogram", "inlined_subroutine", "lexical_block")


def are_inside(index: Index, ids: EntryIds, holders: EntryIds) -> np.ndarray:
    """Tell which entries are descendants of any of `holders`, which are sorted."""
    reach = np.maximum.accumulate(np.append(0, index.end[holders]))
    return ids < reach[np.searchsorted(holders, ids)]


def survey(index: Index, holders: EntryIds, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the bits of `location_scan` for the expressions that some entries hold."""
    found = np.empty(len(holders), np.uint8)
    owners, starts, lengths = map(as_ids, (index.unit[holders], starts, lengths))
    survey_expressions(index.data, index.units, owners, starts, lengths, found)
    return found


class Bodies:
    """Some functions and all that is in them. A *row* is a place in `ids`.

    `ranges` is the code of the scopes, by row, and `byte_size` is how much of it each row has.
    """

    def __init__(self, index: Index, functions: EntryIds) -> None:
        self.ids = spread(functions, index.end[functions] - functions)[1]
        self.tags = index.tag[self.ids]
        # A function's entries have consecutive ids, so a parent is as many rows back as it is ids.
        self.parent = np.arange(len(self.ids)) + index.parent[self.ids] - self.ids
        self.parent[np.searchsorted(self.ids, functions)] = -1
        self.scopes = np.flatnonzero(IS_SCOPE[self.tags])
        ranges = address_ranges(index, self.ids[self.scopes])
        self.ranges = ranges._replace(row=self.scopes[ranges.row])
        self.byte_size = self.sums(self.ranges.row, ranges.high - ranges.low)

    def sums(self, rows: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """Add up, for every row, the amounts that belong to it."""
        totals = np.zeros(len(self.ids), np.int64)
        np.add.at(totals, rows, amounts.astype(np.int64))
        return totals

    def nearest(self, rows: np.ndarray, is_wanted: np.ndarray) -> np.ndarray:
        """Return the nearest wanted ancestor of each row, or -1."""
        found, moving = self.parent[rows], np.arange(len(rows))
        while len(moving := moving[(found[moving] >= 0) & ~is_wanted[found[moving]]]):
            found[moving] = self.parent[found[moving]]
        return found


def map_bodies(index: Index, functions: EntryIds, work: Callable[[Bodies], T], message: str) -> list[T]:
    """Call `work` on all cores with the bodies of some functions, which are sorted. It runs at least once."""
    outer = functions[~are_inside(index, functions, functions)]
    pieces = [outer[rows] for rows in batches(index.end[outer] - outer, _BATCH_ENTRIES)]
    return map_in_threads(lambda some: work(Bodies(index, some)), pieces or [outer], message)
