"""Runs the scans over threads and reports the units that they could not finish."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from explorer.binary import Problem
from explorer.core.limits import NESTING
from explorer.core.memory import check_room
from explorer.core.ragged import group_starts
from explorer.core.threads import WORKERS, map_in_threads
from explorer.dwarf.index import arrays
from explorer.dwarf.index.arrays import Entries
from explorer.dwarf.index.entry_scan import scan_abbreviations, scan_entries
from explorer.dwarf.index.pool import Source
from explorer.dwarf.index.units import unit_place

_LEAST_BATCH = 1 << 20  # bytes of entries; less is done sooner than a thread starts
_FEW_BYTES_AN_ENTRY = 6  # gcc's entries take about twelve, and clang's about nine
_HEADROOM = 1 << 21  # entries between two checks that memory is left
# Of a unit's record: what the scans go by, and what they fill in.
_GIVEN_FIELDS = [*arrays.HEADER_FIELDS, "abbrev_start", "abbrev_end", "big_endian"]
_FOUND_FIELDS = list(arrays.SCAN_FIELDS)
_FAULTS = {
    arrays.BAD_CODE: "has a code that the unit's abbreviations do not define",
    arrays.BAD_FORM: "has an attribute of an unknown form",
    arrays.OVERRUN: "is cut off by the end of the unit",
    arrays.SECOND_ROOT: "comes after the end of the unit's tree",
}


class Scanned(NamedTuple):
    """The entries of some units, and the other arrays of `arrays.Tables` that the scans make."""

    entries: Entries
    blocks: np.ndarray
    abbreviations: np.ndarray
    specs: np.ndarray


def _batches(sizes: np.ndarray, most: int) -> list[slice]:
    """Return at `most` so many runs of rows, of about equal size."""
    total = int(sizes.sum())
    count = min(max(total // _LEAST_BATCH, 1), max(most, 1))
    edges = np.searchsorted(np.cumsum(sizes), np.arange(1, count) * total // count).tolist()
    return [slice(*pair) for pair in pairwise(sorted({0, *edges, len(sizes)}))]


class Scanner:
    """Builds the arrays of an index. Units may be given to it a few at a time, in file order.

    `byte_count` is the size that all the units are expected to have. Room is set aside by that guess, since
    memory that is never written costs nothing and counting first would take as long as the scan.
    """

    def __init__(self, byte_count: int) -> None:
        self._units = np.zeros(0, arrays.UNIT)
        self._entries = Entries.allocate(byte_count // _FEW_BYTES_AN_ENTRY)
        self._blocks = np.zeros(2 * byte_count >> arrays.BLOCK_BITS, arrays.BLOCK)
        self._abbreviations, self._specs = np.empty(0, arrays.ABBREVIATION), np.empty(0, arrays.SPEC)
        self._entry_count = self._block_count = self._abbreviation_count = self._spec_count = 0

    def can_go_on_with(self, units: np.ndarray) -> bool:
        """Return whether `units` begin with those that have been scanned."""
        return np.array_equal(units[: len(self._units)][_GIVEN_FIELDS], self._units[_GIVEN_FIELDS])

    def scan(self, data: np.ndarray, units: np.ndarray) -> Scanned:
        """Scan those of `units` that are new, complete the records of all, and return the arrays so far."""
        done = len(self._units)
        units[_FOUND_FIELDS][:done] = self._units[_FOUND_FIELDS]
        self._read_abbreviations(data, units[done:])
        self._read_entries(data, units, done)
        self._units = units
        return Scanned(
            Entries._make(part[: self._entry_count] for part in self._entries),
            self._blocks[: self._block_count],
            self._abbreviations[: self._abbreviation_count],
            self._specs[: self._spec_count],
        )

    def _read_abbreviations(self, data: np.ndarray, units: np.ndarray) -> None:
        """Units that agree in table and in format share their abbreviations."""
        formats = (units["version"] == 2) + 2 * (units["offset_size"] == 8) + 4 * units["address_size"]
        positions = (units["abbrev_start"] + units["abbrev_offset"]).clip(-1, len(data))
        _, owners, table_of = np.unique(positions * 64 + formats, return_index=True, return_inverse=True)
        tables = np.zeros(len(owners), arrays.ABBREVIATION_TABLE)
        tables["unit"] = owners
        batches = _batches((units["end"] - units["start"])[owners], 8 * WORKERS)
        # Damaged units could each start at another place in one huge table.
        _, distinct = np.unique(units["abbrev_start"], return_index=True)
        budget = int((units["abbrev_end"] - units["abbrev_start"])[distinct].sum()) + (1 << 16)

        def scan(found: np.ndarray, specs: np.ndarray, fill: bool) -> None:
            map_in_threads(
                lambda batch: scan_abbreviations(data, units, tables[batch], found, specs, budget, fill),
                batches,
                "Reading abbreviations",
            )

        scan(np.empty(1, arrays.ABBREVIATION), np.empty(0, arrays.SPEC), False)
        used, used_specs = self._abbreviation_count, self._spec_count
        tables["first"] = used + group_starts(tables["count"])
        tables["first_spec"] = used_specs + group_starts(tables["spec_count"])
        self._abbreviation_count += int(tables["count"].sum())
        self._spec_count += int(tables["spec_count"].sum())
        self._abbreviations = _with_room(self._abbreviations, used, self._abbreviation_count)
        self._specs = _with_room(self._specs, used_specs, self._spec_count)
        scan(self._abbreviations, self._specs, True)
        for table in tables[tables["is_sorted"] == 0]:
            rows = self._abbreviations[table["first"] :][: table["count"]]
            rows[:] = rows[np.argsort(rows["code"], kind="stable")]
        units["first_abbreviation"] = tables["first"][table_of]
        units["abbreviation_count"] = tables["count"][table_of]

    def _read_entries(self, data: np.ndarray, units: np.ndarray, done: int) -> None:
        """Only a file that is denser than the guess is scanned again."""
        sizes = (units["end"] - units["start"])[done:]
        block_counts, used = (sizes >> arrays.BLOCK_BITS) + 1, self._block_count
        units["first_block"][done:] = used + group_starts(block_counts)
        self._block_count += int(block_counts.sum())
        self._blocks = _with_room(self._blocks, used, self._block_count)

        def scan(batch: slice, entries: Entries, row: int) -> int:
            numbers, tables = (done + batch.start, done + batch.stop), (self._abbreviations, self._specs)
            return scan_entries(data, units, *numbers, *tables, entries, row, self._blocks, NESTING.most)

        used = self._entry_count
        while (count := _gather(scan, sizes, self._entries, used)) > len(self._entries.tag):
            self._entries = Entries._make(_with_room(part, used, count) for part in self._entries)
        self._entry_count, units["first_entry"] = count, group_starts(units["entry_count"])


def _with_room(array: np.ndarray, used: int, count: int) -> np.ndarray:
    """Return the array if it has `count` rows, or else a longer one with its `used` rows and then zeros."""
    if count <= len(array):
        return array
    longer = np.zeros(max(count, 2 * len(array)), array.dtype)
    longer[:used] = array[:used]
    return longer


def _gather(
    scan: Callable[[slice, Entries, int], int], sizes: np.ndarray, entries: Entries, used: int
) -> int:
    """Put the entries of some units after the `used` rows, as far as they fit. Return the rows needed."""
    room, batches, spare = len(entries.tag), _batches(sizes, len(sizes)), threading.local()
    firsts: list[Future[int]] = [Future() for _ in range(len(batches) + 1)]
    firsts[0].set_result(used)
    waiting = deque(range(len(batches)))

    def check_memory(first: int, count: int) -> None:
        # Asking the system costs more than a batch's scan, so it is asked once for each stretch.
        if first == 0 or first // _HEADROOM < (first + count) // _HEADROOM:
            check_room(min(room - first, count + 2 * _HEADROOM) * sum(part.itemsize for part in entries))

    def scan_aside(batch: slice) -> int:
        least = _likely_room(sizes[batch])
        while True:
            if not hasattr(spare, "entries") or len(spare.entries.tag) < least:
                spare.entries = Entries.allocate(least)
            if (count := scan(batch, spare.entries, 0)) >= 0:
                return count
            least = 2 * len(spare.entries.tag)

    def add_next(_: slice) -> None:
        number, count, end = waiting.popleft(), 0, -1
        batch, place = batches[number], firsts[number]
        try:
            # Until the batch before is done, this one's place is unknown, and it is moved there afterwards.
            if place.done():
                check_memory(place.result(), _likely_room(sizes[batch]))
                end = scan(batch, entries, place.result())
            count = end - place.result() if end >= 0 else scan_aside(batch)
        finally:
            # Batches are taken in order, so the one before is under way even after an interrupt.
            first = place.result()
            firsts[number + 1].set_result(first + count)
        if end < 0 and first + count <= room:
            check_memory(first, count)
            _move(spare.entries, count, entries, first)

    map_in_threads(add_next, batches, "Indexing entries")
    return firsts[-1].result()


def _likely_room(sizes: np.ndarray) -> int:
    return int(sizes.sum()) // _FEW_BYTES_AN_ENTRY + len(sizes)


def _move(some: Entries, count: int, entries: Entries, first: int) -> None:
    """Copy the entries of a batch, whose ids count from 0, to their place among all."""
    parents, roots = some.parent[:count], np.flatnonzero(some.depth[:count] == 0)
    parents += first
    parents[roots] = -1
    some.end[:count] += first
    for source, target in zip(some, entries, strict=True):
        target[first : first + count] = source[:count]


def describe_faults(units: np.ndarray, sources: list[Source]) -> list[Problem]:
    problems = []
    for unit in units[units["fault"] != arrays.SOUND]:
        source = sources[unit["source"]]
        where = unit_place(source.binary.sections[unit["section"]], unit["start"] - unit["section_start"])
        entry = f"the entry at {unit['fault_position'] - unit['section_start']:#x}"
        if unit["fault"] == arrays.TOO_DEEP:
            raise NESTING.error(f"{source.name}, {where}, {entry}")
        cause = f"{entry} {_FAULTS[unit['fault']]}"
        if unit["abbreviation_count"] == 0:
            cause = f"the unit's abbreviations at {unit['abbrev_offset']:#x} are missing or damaged"
        kept = f"only its first {unit['entry_count']:,} entries are shown"
        problems.append(
            source.problem(where, f"{cause}; {kept if unit['entry_count'] else 'it is left out'}")
        )
    return problems
