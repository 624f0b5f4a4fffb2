"""Runs the scans over threads and reports the units that they could not finish."""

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
_FAULTS = {
    arrays.BAD_CODE: "has a code that the unit's abbreviations do not define",
    arrays.BAD_FORM: "has an attribute of an unknown form",
    arrays.OVERRUN: "is cut off by the end of the unit",
    arrays.SECOND_ROOT: "comes after the end of the unit's tree",
}


def _batches(sizes: np.ndarray) -> list[slice]:
    """Runs of rows of about equal size, a few for each thread."""
    total = int(sizes.sum())
    count = min(max(total // _LEAST_BATCH, 1), 8 * WORKERS)
    edges = np.searchsorted(np.cumsum(sizes), np.arange(1, count) * total // count).tolist()
    return [slice(*pair) for pair in pairwise(sorted({0, *edges, len(sizes)}))]


def read_abbreviations(data: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The abbreviations and their specs. Units that agree in table and in format share them."""
    formats = (units["version"] == 2) + 2 * (units["offset_size"] == 8) + 4 * units["address_size"]
    positions = (units["abbrev_start"] + units["abbrev_offset"]).clip(-1, len(data))
    _, owners, table_of = np.unique(positions * 64 + formats, return_index=True, return_inverse=True)
    tables = np.zeros(len(owners), arrays.ABBREVIATION_TABLE)
    tables["unit"] = owners
    batches = _batches((units["end"] - units["start"])[owners])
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
) -> Entries:
    batches = _batches(units["end"] - units["start"])

    def scan(count: int, fill: bool) -> Entries:
        entries = Entries.allocate(count)
        check_room(sum(column.nbytes for column in entries))
        map_in_threads(
            lambda batch: scan_entries(
                data, units, batch.start, batch.stop, abbreviations, specs, entries, NESTING.most, fill
            ),
            batches,
            "Indexing entries" if fill else "Counting entries",
        )
        return entries

    scan(0, False)
    units["first_entry"] = group_starts(units["entry_count"])
    return scan(units["entry_count"].sum(), True)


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
