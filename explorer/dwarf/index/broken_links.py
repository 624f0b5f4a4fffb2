"""Damage that leaves a unit's tree whole, and shows only as names and types that lead nowhere."""

import numpy as np

from explorer.binary import Problem
from explorer.core.threads import map_in_threads
from explorer.dwarf.index.attribute_column import chunks
from explorer.dwarf.index.index import Index
from explorer.dwarf.spec import forms


def dangling_problems(index: Index, listed: list[Problem]) -> list[Problem]:
    """One problem for each source that has such entries, unless a `listed` one accounts for them."""

    def lost_among(rows: slice) -> np.ndarray:
        ids = np.arange(rows.start, rows.stop)
        kinds = (index.column(ids, attribute, inherit=True).kind for attribute in ("name", "type"))
        return ids[np.logical_or(*(kind == forms.UNKNOWN for kind in kinds))]

    lost = np.concatenate(map_in_threads(lost_among, chunks(len(index)), "Checking names and types"))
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
