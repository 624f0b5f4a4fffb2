"""From code addresses to the entries and line rows that cover them."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from explorer.binary.intervals import Intervals
from explorer.core.ragged import batches, group_starts, spread
from explorer.core.threads import map_in_threads
from explorer.dwarf.addresses.discarded_code import LiveCode
from explorer.dwarf.addresses.owners import Members, SharedCode
from explorer.dwarf.addresses.range_scan import mark_covered
from explorer.dwarf.addresses.symbols import AddressNames
from explorer.dwarf.attributes.lists import address_ranges
from explorer.dwarf.index.index import Index
from explorer.dwarf.lines.line_scan import ADDRESS_UNKNOWN, END_SEQUENCE, Rows
from explorer.dwarf.lines.line_tables import LineTables
from explorer.dwarf.spec.tags import tag_code

T = TypeVar("T")

_INLINED = tag_code("inlined_subroutine")
# What one thread takes at a time.
_PROGRAM_BYTES = 1 << 19
_INLINED_CALLS = 1 << 16


class Frames(NamedTuple):
    """For each frame: its address's row, its depth and its entry. An address outside all functions has -1."""

    row: np.ndarray
    depth: np.ndarray
    entry: np.ndarray


class Owners(NamedTuple):
    """For each function at each address: the address's row, the function and its shared range, or -1."""

    row: np.ndarray
    function: np.ndarray
    shared: np.ndarray


class SourcePlaces(NamedTuple):
    """Places in the source. `table` is -1 where none is known."""

    table: np.ndarray
    file: np.ndarray
    line: np.ndarray
    column: np.ndarray


class AddressMap:
    """Every method takes sorted addresses, and reads only the functions and line tables that they fall in."""

    def __init__(self, index: Index, line_tables: LineTables, names: AddressNames) -> None:
        self.index = index
        self.names = names
        self.line_tables = line_tables
        self.live = LiveCode(index, line_tables)
        ids, lows, highs = self.live.functions
        # Where units describe the same code, the linker kept the first one's.
        order = np.argsort(-index.unit[ids], kind="stable")
        self.functions = Intervals(lows[order], highs[order], ids[order])
        units, lows, highs = self.live.units
        self._units = Intervals(lows[::-1], highs[::-1], units[::-1])

    @cached_property
    def shared(self) -> SharedCode:
        """The code that has more than one owner."""
        return SharedCode(self.index, self.line_tables, self.live, self.functions, self.names)

    def owners(self, addresses: np.ndarray, members: Members | None = None) -> Owners:
        """Return the functions at each address. Nearly always there is one, and at least one row is given.

        The members of a Wasm archive all start at 0. With `members`, an address is not shared among them.
        """
        rows, functions = np.arange(len(addresses)), self.functions.covering(addresses)
        ranges, contested = self.shared.covering(addresses, members)
        if not len(ranges):
            return Owners(rows, functions, np.full(len(rows), -1))
        rows = np.delete(rows, contested)
        alone = Owners(rows, functions[rows], np.full(len(rows), -1))
        both = list(map(np.append, alone, (contested, self.shared.entry[ranges], ranges)))
        order = np.argsort(both[0], kind="stable")
        return Owners._make(part[order] for part in both)

    def frames(self, addresses: np.ndarray, functions: np.ndarray) -> Frames:
        """Return the inline chain of each address within its function, innermost first."""
        rows, entries = np.arange(len(addresses)), self.innermost(addresses, functions)
        found = []
        while True:
            is_outermost = entries == functions[rows]
            is_frame = is_outermost | (self.index.tags_of(entries) == _INLINED)
            found.append((rows[is_frame], entries[is_frame]))
            if is_outermost.all():
                break
            rows, entries = rows[~is_outermost], self.index.parent[entries[~is_outermost]]
        rows, entries = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(rows, kind="stable")
        rows = rows[order]
        counts = np.bincount(rows, minlength=len(addresses))
        return Frames(rows, np.arange(len(rows)) - group_starts(counts)[rows], entries[order])

    def positions(self, addresses: np.ndarray, owners: Owners) -> SourcePlaces:
        """Return what the line tables say of each address, given its owner."""
        functions, units = owners.function, self._units.covering(addresses)
        units[functions >= 0] = self.index.unit[functions[functions >= 0]]
        tables = np.append(self.line_tables.of_unit, -1)[units]
        order = np.argsort(tables, kind="stable")
        bounds = np.searchsorted(tables[order], np.arange(len(self.line_tables.tables) + 1))
        grouped, shared = addresses[order], owners.shared[order]
        result = SourcePlaces(np.full(len(addresses), -1), *np.zeros((3, len(addresses)), np.int64))

        def match(numbers: np.ndarray) -> None:
            rows = self.line_tables.run(numbers)
            highs = np.roll(rows.address, -1)
            is_unknown = rows.flags & ADDRESS_UNKNOWN != 0
            is_last = (rows.flags & END_SEQUENCE != 0) | np.roll(is_unknown, -1)
            highs[is_last | is_unknown | self.live.is_discarded(rows)] = 0
            mark_covered(rows.table, rows.address, highs, bounds, grouped, found)
            own = np.arange(bounds[numbers[0]], bounds[numbers[-1] + 1])
            self._match_shared(rows, own[shared[own] >= 0], shared, grouped, found)
            own = own[found[own] >= 0]
            for column, values in zip(result, (rows.table, rows.file, rows.line, rows.column), strict=True):
                column[order[own]] = values[found[own]]

        found = np.full(len(addresses), -1)
        self.for_tables(match, np.flatnonzero(np.diff(bounds)))
        return result

    def for_tables(self, work: Callable[[np.ndarray], T], tables: np.ndarray) -> list[T]:
        """Call `work` with batches of some line tables' numbers, on all cores."""
        pieces = batches(self.line_tables.program_sizes(tables), _PROGRAM_BYTES)
        return map_in_threads(work, [tables[batch] for batch in pieces], "Reading line tables")

    def _match_shared(
        self, rows: Rows, asked: np.ndarray, shared: np.ndarray, addresses: np.ndarray, found: np.ndarray
    ) -> None:
        """Correct `found` for the `asked` addresses, which several sequences of one table may cover."""
        if not len(asked):
            return
        found[asked] = -1
        by_range = pd.Series(asked).groupby(shared[asked]).indices
        for number, own in self.shared.own_rows(rows, np.array(list(by_range))):
            some = asked[by_range[number]]
            found[some] = own[np.searchsorted(rows.address[own], addresses[some], "right") - 1]

    @cached_property
    def inlined(self) -> np.ndarray:
        """The ids of all inlined calls."""
        return self.index.with_tag(_INLINED)

    def innermost(self, addresses: np.ndarray, functions: np.ndarray) -> np.ndarray:
        """The deepest inlined call that covers each address, or else its function."""
        order = np.argsort(functions, kind="stable")[np.count_nonzero(functions < 0) :]
        owners, starts = np.unique(functions[order], return_index=True)
        bounds, grouped = np.append(starts, len(order)), addresses[order]
        first = np.searchsorted(self.inlined, owners)
        counts = np.searchsorted(self.inlined, self.index.end[owners]) - first
        innermost, found = functions.copy(), np.full(len(order), -1)

        def match(groups: np.ndarray) -> None:
            holders, numbers = spread(first[groups], counts[groups])
            calls = self.inlined[numbers]
            rows, lows, highs = address_ranges(self.index, calls)
            # A call comes after those that enclose it, so the last to cover an address is the deepest.
            mark_covered(groups.astype(np.int32)[holders[rows]], lows, highs, bounds, grouped, found)
            own = np.arange(bounds[groups[0]], bounds[groups[-1] + 1])
            own = own[found[own] >= 0]
            innermost[order[own]] = calls[rows[found[own]]]

        map_in_threads(match, batches(counts, _INLINED_CALLS), "Reading inlined calls")
        return innermost
