"""Runs the scans over threads and reports the units that they could not finish."""

import threading
from collections import deque
from concurrent.futures import Future
from itertools import pairwise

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
_FAULTS = {
    arrays.BAD_CODE: "has a code that the unit's abbreviations do not define",
    arrays.BAD_FORM: "has an attribute of an unknown form",
    arrays.OVERRUN: "is cut off by the end of the unit",
    arrays.SECOND_ROOT: "comes after the end of the unit's tree",
}


def _batches(sizes: np.ndarray, most: int) -> list[slice]:
    """Return at `most` so many runs of rows, of about equal size."""
    total = int(sizes.sum())
    count = min(max(total // _LEAST_BATCH, 1), max(most, 1))
    edges = np.searchsorted(np.cumsum(sizes), np.arange(1, count) * total // count).tolist()
    return [slice(*pair) for pair in pairwise(sorted({0, *edges, len(sizes)}))]


def read_abbreviations(data: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The abbreviations and their specs. Units that agree in table and in format share them."""
    formats = (units["version"] == 2) + 2 * (units["offset_size"] == 8) + 4 * units["address_size"]
    positions = (units["abbrev_start"] + units["abbrev_offset"]).clip(-1, len(data))
    _, owners, table_of = np.unique(positions * 64 + formats, return_index=True, return_inverse=True)
    tables = np.zeros(len(owners), arrays.ABBREVIATION_TABLE)
    tables["unit"] = owners
    batches = _batches((units["end"] - units["start"])[owners], 8 * WORKERS)
    # Damaged units could each start at another place in one huge table.
    _, distinct = np.unique(units["abbrev_start"], return_index=True)
    budget = int((units["abbrev_end"] - units["abbrev_start"])[distinct].sum()) + (1 << 16)

    def scan(count: int, spec_count: int, fill: bool) -> tuple[np.ndarray, np.ndarray]:
        found, specs = np.empty(count, arrays.ABBREVIATION), np.empty(spec_count, arrays.SPEC)
        map_in_threads(
            lambda batch: scan_abbreviations(data, units, tables[batch], found, specs, budget, fill),
            batches,
            "Reading abbreviations",
        )
        return found, specs

    scan(1, 0, False)
    tables["first"], tables["first_spec"] = group_starts(tables["count"]), group_starts(tables["spec_count"])
    abbreviations, specs = scan(tables["count"].sum(), tables["spec_count"].sum(), True)
    for table in tables[tables["is_sorted"] == 0]:
        rows = abbreviations[table["first"] :][: table["count"]]
        rows[:] = rows[np.argsort(rows["code"], kind="stable")]
    units["first_abbreviation"], units["abbreviation_count"] = (
        tables["first"][table_of],
        tables["count"][table_of],
    )
    return abbreviations, specs


def read_entries(
    data: np.ndarray, units: np.ndarray, abbreviations: np.ndarray, specs: np.ndarray
) -> tuple[Entries, np.ndarray]:
    """Return the entries of all units, and the blocks of `arrays.Tables`.

    Room is set aside by a guess, since memory that is never written costs nothing and counting first would
    take as long as the scan. Only a file that is denser than the guess is scanned again.
    """
    sizes = units["end"] - units["start"]
    block_counts = (sizes >> arrays.BLOCK_BITS) + 1
    units["first_block"] = group_starts(block_counts)
    blocks, batches = np.zeros(block_counts.sum(), arrays.BLOCK), _batches(sizes, len(units))
    spare = threading.local()

    def scan(batch: slice) -> tuple[Entries, int]:
        room = _likely_room(sizes[batch])
        while True:
            if not hasattr(spare, "entries") or len(spare.entries.tag) < room:
                spare.entries = Entries.allocate(room)
            some = spare.entries
            count = scan_entries(
                data, units, batch.start, batch.stop, abbreviations, specs, some, blocks, NESTING.most
            )
            if count >= 0:
                return some, count
            room = 2 * len(some.tag)

    def gather(room: int) -> Entries:
        entries = Entries.allocate(room)
        firsts: list[Future[int]] = [Future() for _ in range(len(batches) + 1)]
        firsts[0].set_result(0)
        waiting = deque(range(len(batches)))

        def add_next(_: slice) -> None:
            number, count = waiting.popleft(), 0
            try:
                some, count = scan(batches[number])
            finally:
                # Batches are taken in order, so the one before is under way even after an interrupt.
                first = firsts[number].result()
                firsts[number + 1].set_result(first + count)
            if first + count <= room:
                # Asking the system costs more than a batch's scan, so it is asked once for each stretch.
                if first == 0 or first // _HEADROOM < (first + count) // _HEADROOM:
                    ahead = min(room - first, count + 2 * _HEADROOM)
                    check_room(ahead * sum(part.itemsize for part in entries))
                _move(some, count, entries, first)

        map_in_threads(add_next, batches, "Indexing entries")
        count = firsts[-1].result()
        return Entries._make(part[:count] for part in entries) if count <= room else gather(count)

    entries = gather(_likely_room(sizes))
    units["first_entry"] = group_starts(units["entry_count"])
    return entries, blocks


def _likely_room(sizes: np.ndarray) -> int:
    return int(sizes.sum()) // _FEW_BYTES_AN_ENTRY + len(sizes)


def _move(some: Entries, count: int, entries: Entries, first: int) -> None:
    """Copy the entries of a batch, whose ids count from 0, to their place among all."""
    parents = some.parent[:count]
    np.add(parents, first, out=parents, where=parents >= 0)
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
