"""Code that several functions own: folded functions, overlays and the members of a Wasm archive."""

import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.binary.intervals import Intervals
from explorer.core.ragged import spread
from explorer.dwarf.addresses.discarded_code import LiveCode
from explorer.dwarf.addresses.function_names import name_parts, names_agree
from explorer.dwarf.addresses.symbols import AddressNames, Symbol
from explorer.dwarf.attributes.lists import Ranges
from explorer.dwarf.index.index import Index
from explorer.dwarf.lines.line_scan import END_SEQUENCE, Rows
from explorer.dwarf.lines.line_tables import LineTables
from explorer.dwarf.names.mangled import linkage_names
from explorer.dwarf.names.qualified import qualified_names
from explorer.dwarf.spec.forms import STRING

_ASSEMBLER = "DW_LANG_Mips_Assembler"


class Members(NamedTuple):
    """The number of the archive member that each of some addresses is in, and that each unit is in."""

    of_address: np.ndarray
    of_unit: np.ndarray


class SharedCode:
    """The ranges of functions that overlap a different function, as arrays `entry`, `low` and `high`.

    `is_moved` marks a function that lld folded into another. It clears such a function's addresses, but keeps
    its symbol and its lines.
    """

    def __init__(
        self, index: Index, line_tables: LineTables, live: LiveCode, functions: Intervals, names: AddressNames
    ) -> None:
        self._index, self._line_tables, self._names = index, line_tables, names
        moved = self._folded(live.discarded, functions)
        entries, lows, highs = map(np.concatenate, zip(live.functions, moved, strict=True))
        ranges = pd.DataFrame({"entry": entries, "low": lows, "high": highs})
        ranges["is_moved"] = ranges.index >= len(live.functions.row)
        ranges = self._distinct(_overlapping(ranges.sort_values(["low", "is_moved", "entry"])))
        self.entry, self.low, self.high, self.is_moved = (
            ranges[name].to_numpy() for name in ("entry", "low", "high", "is_moved")
        )
        self.table = line_tables.of_unit[index.unit[self.entry]]

    def __len__(self) -> int:
        return len(self.entry)

    def covering(
        self, addresses: np.ndarray, members: Members | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Pair each range with the rows of the sorted addresses that lie in it, and in the same member."""
        first, end = np.searchsorted(addresses, self.low), np.searchsorted(addresses, self.high)
        if members is None:
            return spread(first, end - first)
        keys = np.sort(members.of_address * len(addresses) + np.arange(len(addresses)))
        own = members.of_unit[self._index.unit[self.entry]] * len(addresses)
        first, end = np.searchsorted(keys, own + first), np.searchsorted(keys, own + end)
        ranges, rows = spread(first, end - first)
        return ranges, keys[rows] - own[ranges]

    def own_rows(self, rows: Rows, ranges: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Yield some ranges, each with those of the line rows that describe it and not a rival."""
        ends = np.flatnonzero(rows.flags & END_SEQUENCE)
        starts = np.append(0, ends + 1)[:-1]
        tables, lows, highs = rows.table[starts], rows.address[starts], rows.address[ends]
        lines, files = (
            self._index.column(self.entry[ranges], name, inherit=True).constant(0).tolist()
            for name in ("decl_line", "decl_file")
        )
        for number, line, file in zip(ranges.tolist(), lines, files, strict=True):
            low, high = self.low[number], self.high[number]
            fits = []
            for sequence in np.flatnonzero((tables == self.table[number]) & (lows <= low) & (high <= highs)):
                start, addresses = starts[sequence], rows.address[starts[sequence] : ends[sequence]]
                first, end = start + np.searchsorted(addresses, np.array([low, high]))
                first -= rows.address[first] > low
                # A function's first row stands at its declaration or soon after.
                distance = int(rows.line[first]) - line
                fits.append(((rows.file[first] != file, distance < 0, abs(distance)), first, end))
            if fits:
                yield number, np.arange(*min(fits)[1:])

    def symbols(self, ranges: np.ndarray) -> list[Symbol | None]:
        """Return the symbol of each of some ranges, from among all that start where it does."""
        found = []
        linked = pd.Series(symbol_names(self._index, self.entry[ranges])).fillna("").tolist()
        for number, name in zip(ranges.tolist(), linked, strict=True):
            binary = self._index.binary_of(self._index.unit[self.entry[number]])
            there = self._names.starting_at(self.low[number])
            there = [s for s in there if s.byte_size and (s.source == binary.name or not binary.is_object)]
            same = [s for s in there if s.symbol == name]
            alike = same or [s for s in there if names_agree(name_parts(name), name_parts(s.symbol))]
            fitting = alike or there
            found.append(fitting[0] if len(fitting) == 1 else None)
        return found

    def _folded(self, discarded: Ranges, functions: Intervals) -> Ranges:
        """Find the functions without an address whose symbol stands, with their size, on another's code."""
        aliases = self._names.aliases() if len(discarded.row) else []
        claims = pd.DataFrame({"entry": discarded.row, "size": discarded.high})
        claims = claims[claims["size"].isin([alias.byte_size for alias in aliases])]
        claims["linked"] = symbol_names(self._index, claims["entry"].to_numpy())
        # gcc gives no linkage name to a C++ function that is local to its unit, so its plain name must do.
        claims["name"] = claims["linked"].str.replace(r"(\w)<.*", r"\1", regex=True)
        places = pd.DataFrame(
            [
                (name, alias.byte_size, alias.address)
                for alias in aliases
                for name in {alias.symbol, *(name_parts(alias.symbol)[-1:] if alias.is_local else ())}
            ],
            columns=["name", "size", "low"],
        ).astype({"name": "str", "size": np.uint64, "low": np.uint64})
        found = claims.merge(places.drop_duplicates()).drop_duplicates("entry", keep=False)
        kept = functions.covering(found["low"].to_numpy())
        is_copy = (found["linked"] == symbol_names(self._index, kept)) & (
            self._declared_lines(found["entry"].to_numpy()) == self._declared_lines(kept)
        )
        found = found[(kept >= 0) & ~is_copy]
        return Ranges(
            found["entry"].to_numpy(), found["low"].to_numpy(), (found["low"] + found["size"]).to_numpy()
        )

    def _declared_lines(self, entries: np.ndarray) -> np.ndarray:
        return self._index.column(entries, "decl_line", inherit=True).constant(0)

    def _distinct(self, ranges: pd.DataFrame) -> pd.DataFrame:
        """Leave out further descriptions of one function, and the ranges that then overlap nothing."""
        index = self._index
        # Most are copies of an inline function in many units, whose names are one and the same string.
        stored = index.column(ranges["entry"], "linkage_name", inherit=True)
        is_copy = ranges.assign(name=stored.value).duplicated(["low", "high", "name"]) & (
            stored.kind == STRING
        )
        ranges = _overlapping(ranges[~is_copy])
        entries = ranges["entry"].to_numpy()
        files, paths = self._line_tables.names(index.column(entries, "decl_file", inherit=True))
        ranges = ranges.assign(
            name=qualified_names(index, entries),
            file=np.array([*map(os.path.basename, paths), ""])[files],
            line=self._declared_lines(entries),
            source=[index.binary_of(unit).name for unit in index.unit[entries]],
        )
        # An assembler describes each of the labels of one piece of code as a function.
        is_label = np.array([index.languages[unit] == _ASSEMBLER for unit in index.unit[entries]], bool)
        ranges.loc[is_label, "name"], ranges.loc[is_label, "line"] = "", index.unit[entries[is_label]]
        identity = ["name", "file", "line", "source"]
        ranges = _overlapping(ranges.drop_duplicates(["low", *identity]))
        ranges["identity"] = ranges.groupby(identity, dropna=False).ngroup()
        ranges = ranges[ranges.groupby("cluster")["identity"].transform("nunique") > 1]
        # wasm-ld moves the description of a weak function onto the strong one, whose size the symbol has.
        rivals = ranges[ranges.duplicated(["low", "name", "source"], keep=False)]
        sizes = rivals["high"] - rivals["low"]
        has_symbol = pd.Series(
            [
                any(s.byte_size == size for s in self._names.starting_at(low))
                for low, size in zip(rivals["low"], sizes, strict=True)
            ],
            rivals.index,
            bool,
        )
        is_weak = ~has_symbol & has_symbol.groupby(rivals["low"]).transform("any")
        return ranges.drop(rivals.index[is_weak])


def symbol_names(index: Index, entries: np.ndarray) -> pd.api.extensions.ExtensionArray:
    """Return the name that each function's symbol should have."""
    names = pd.Series(linkage_names(index, entries))
    return names.fillna(pd.Series(index.names(entries))).array


def _overlapping(ranges: pd.DataFrame) -> pd.DataFrame:
    """Keep those of some sorted ranges that overlap another, and number each cluster of them."""
    lows, reach = ranges["low"].to_numpy(), np.maximum.accumulate(ranges["high"].to_numpy())
    clusters = np.cumsum(lows >= np.roll(reach, 1))
    return ranges.assign(cluster=clusters)[np.bincount(clusters)[clusters] > 1]
