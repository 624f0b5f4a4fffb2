"""Finds each unit's line table, and through it the names behind file numbers."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from explorer.core.errors import DecodeError
from explorer.dwarf import records
from explorer.dwarf.column import Column
from explorer.dwarf.index import Index
from explorer.dwarf.line_header import LineHeader, read_line_header


class LinePlaces(NamedTuple):
    """By unit: the line section's span in the pool, the table's offset there or -1, and its owner.

    The owner is the compile unit or skeleton that gives the table its directory and strings.
    """

    start: np.ndarray
    end: np.ndarray
    offset: np.ndarray
    owner: np.ndarray


class SourceFiles:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._headers: dict[int, LineHeader | None] = {}

    @cached_property
    def places(self) -> LinePlaces:
        index = self._index
        owners = index.units["skeleton"].copy()
        tables = index.column(index.unit_roots[owners], "stmt_list")
        offsets = np.where(tables.is_offset & (tables.value >= 0), tables.value, -1)
        # A split unit opened alone still has the file table at the start of its own line section.
        offsets[(index.units["is_split"][owners] != 0) & ~tables.present & (tables.holder >= 0)] = 0
        starts, ends = index.windows(tables, "line") if len(index) else (offsets, offsets)
        offsets[starts == ends] = -1
        # Type units and partial units borrow a compile unit's table, and name no directory themselves.
        keys = np.where(offsets >= 0, starts + offsets, -1).tolist()
        whole = np.flatnonzero(np.isin(index.units["unit_type"], (records.COMPILE, records.SKELETON)))
        lenders = {keys[unit]: unit for unit in whole.tolist() if keys[unit] >= 0}
        borrowers = np.isin(index.units["unit_type"], (records.TYPE, records.PARTIAL))
        for unit in np.flatnonzero(borrowers).tolist():
            owners[unit] = lenders.get(keys[unit], unit)
        return LinePlaces(starts, ends, offsets, owners)

    def header(self, unit: int) -> LineHeader | None:
        """None if the unit has no line table; a damaged one raises."""
        start, end, offset, owner = (int(part[unit]) for part in self.places)
        if owner not in self._headers:
            index, record = self._index, self._index.units[owner]
            self._headers[owner] = (
                None
                if offset < 0
                else read_line_header(
                    index.data[start:end],
                    offset,
                    order=index.sources[record["source"]].binary.order,
                    comp_dir=index.column([index.unit_roots[owner]], "comp_dir").string(0),
                    strings=index.data[record["str_start"] : record["str_end"]],
                    line_strings=index.data[record["line_str_start"] : record["line_str_end"]],
                )
            )
        return self._headers[owner]

    def name(self, unit: int, number: int) -> str | None:
        try:
            header = self.header(unit)
        except DecodeError:
            return None
        return None if header is None else header.file_name(number)

    def names(self, column: Column) -> tuple[np.ndarray, list[str]]:
        """For a column of decl_file or call_file: a code for each row, or -1, and the paths by code."""
        rows = np.flatnonzero(column.is_constant & (column.unsigned < 1 << 32))
        owners = self.places.owner[self._index.unit[column.holder[rows]]]
        pairs, pair_of = np.unique(owners << 32 | column.value[rows], return_inverse=True)
        paths: dict[str, int] = {}
        found = (self.name(pair >> 32, pair & 0xFFFFFFFF) for pair in pairs.tolist())
        pair_codes = np.array([-1 if path is None else paths.setdefault(path, len(paths)) for path in found])
        codes = np.full(len(column.kind), -1)
        codes[rows] = pair_codes[pair_of]
        return codes, list(paths)
