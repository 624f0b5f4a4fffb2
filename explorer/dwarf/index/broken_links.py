"""Damage that leaves a unit's tree whole, and shows only as names and types that lead nowhere."""

import numpy as np

from explorer.binary import Problem
from explorer.core.ragged import batches
from explorer.core.threads import map_in_threads
from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.index.attribute_column import chunks
from explorer.dwarf.index.index import Index
from explorer.dwarf.index.link_scan import mark_suspects
from explorer.dwarf.spec import forms

_CHECKING = "Checking names and types"
_BATCH_BYTES = 1 << 23
# For fewer entries, the quick search saves less time than its first use spends in the compiler.
_FEW_ENTRIES = 1_000_000


def dangling_problems(index: Index, listed: list[Problem]) -> list[Problem]:
    """One problem for each source that has such entries, unless a `listed` one accounts for them."""
    if len(index) > _FEW_ENTRIES and not len(_lost_among(index, suspects(index))):
        return []
    lost = _lost_among(index, np.arange(len(index)))
    owners = index.units["source"][index.unit[lost]]
    explained = {problem.source for problem in listed}
    problems = []
    for number, row, count in zip(*np.unique(owners, return_index=True, return_counts=True), strict=True):
        source, first = index.sources[number], lost[row : row + 1]
        if explained.isdisjoint((source.name, source.binary.name)):
            section = source.binary.sections[index.units["section"][index.unit[first[0]]]]
            message = (
                f"the name or type of entry {first[0]} is not in the file, and is shown as missing or unknown"
            )
            message += f"; so is that of {count - 1:,} more" if count > 1 else ""
            problems.append(source.problem(f"{section.name}+{index.offsets(first)[0]:#x}", message))
    return problems


def suspects(index: Index) -> EntryIds:
    """Return the entries whose name or type may lead nowhere."""
    is_suspect, sizes = np.zeros(len(index), bool), index.units["end"] - index.units["start"]
    map_in_threads(
        lambda units: mark_suspects(index.tables, units, is_suspect), batches(sizes, _BATCH_BYTES), _CHECKING
    )
    return np.flatnonzero(is_suspect)


def _lost_among(index: Index, ids: EntryIds) -> EntryIds:
    def check(rows: slice) -> EntryIds:
        kinds = (index.column(ids[rows], attribute, inherit=True).kind for attribute in ("name", "type"))
        return ids[rows][np.logical_or(*(kind == forms.UNKNOWN for kind in kinds))]

    return np.concatenate(map_in_threads(check, chunks(len(ids)), _CHECKING))
