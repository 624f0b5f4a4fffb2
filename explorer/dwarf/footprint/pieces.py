"""Cuts the loaded sections into pieces that each have one owner. Every view is a sum over those pieces."""

from functools import cached_property

import numpy as np
import pandas as pd

from explorer.core.ragged import spread
from explorer.dwarf.addresses.address_map import AddressMap, Owners
from explorer.dwarf.addresses.owners import Members
from explorer.dwarf.attributes.lists import address_ranges
from explorer.dwarf.footprint.claims import SymbolClaims, Variables
from explorer.dwarf.footprint.regions import CODE, Regions
from explorer.dwarf.lines.line_scan import END_SEQUENCE

KINDS = ("code", "data", "padding", "unclaimed", "headers")
IS_CODE, IS_DATA, PADDING, UNCLAIMED, HEADERS = range(len(KINDS))

_MOST_CODE_PADDING = 64
_MOST_DATA_PADDING = 1 << 21


class Pieces:
    """`whole` has a row for each piece, in order, from its place `start` up to the next row's.

    Its other columns are `region`, `kind`, the `symbol`'s claim, the entries `function` and `variable`, and
    the function's `shared` range. Each is -1 where there is none.
    """

    def __init__(self, code: AddressMap, variables: Variables) -> None:
        self._code = code
        self.regions = regions = Regions(code.names.opened, variables.end)
        self.symbols = SymbolClaims(regions, code.names)
        named, typed = self.symbols.claims, variables.claims(regions)
        functions = regions.code_places(np.concatenate(code.live.functions[1:]))
        edges = [regions.start, regions.stored_end, functions, *named[:2], *typed[:2]]
        starts = _distinct(np.concatenate(edges))
        starts = starts[starts < regions.byte_size.sum()]
        pieces = pd.DataFrame({"start": starts, "region": regions.at(starts)})
        function, shared = self._owners(pieces)
        symbol, variable = named.covering(starts), typed.covering(starts)
        # A variable may be longer than its type, as one that ends in a flexible array is.
        rows = np.flatnonzero((symbol >= 0) & (variable < 0) & self.symbols.is_exact[symbol])
        variable[rows] = variable[np.searchsorted(starts, named.start[symbol[rows]])]
        function[variable >= 0] = -1
        # Where a symbol's size is a guess, that of its function or variable is better.
        is_described = (function >= 0) | (variable >= 0)
        symbol[~self.symbols.is_exact[symbol] & ~is_described & np.isin(symbol, symbol[is_described])] = -1
        is_code = (function >= 0) | (self.symbols.is_code[symbol] & (variable < 0))
        kind = np.select([is_code, is_described | (symbol >= 0)], [IS_CODE, IS_DATA], UNCLAIMED)
        pieces = pieces.assign(symbol=symbol, function=function, shared=shared, variable=variable, kind=kind)
        self.whole = pieces.assign(kind=self._with_gaps_told_apart(pieces))

    def sizes(self, pieces: pd.DataFrame) -> pd.DataFrame:
        """Return the three sizes of each of `whole` or of a finer cut of it."""
        regions, starts, homes = self.regions, pieces["start"].to_numpy(), pieces["region"].to_numpy()
        sizes = np.diff(starts, append=regions.byte_size.sum())
        stored, in_ram = sizes * (starts < regions.stored_end[homes]), sizes * regions.is_in_ram[homes]
        return pd.DataFrame({"byte_size": sizes, "stored_size": stored, "ram_size": in_ram}, copy=False)

    def cut(self, *edges: np.ndarray) -> pd.DataFrame:
        """Return `whole`, with its pieces cut further at some places."""
        own = self.whole["start"].to_numpy()
        starts = _distinct(np.concatenate([own, *edges]))
        counts = np.diff(np.searchsorted(starts, own), append=len(starts))
        columns = {name: np.repeat(column.to_numpy(), counts) for name, column in self.whole.items()}
        return pd.DataFrame(columns | {"start": starts}, copy=False)

    @cached_property
    def file_edges(self) -> np.ndarray:
        """The places at which the line tables pass from one source file to another."""
        tables = self._code.line_tables

        def edges(numbers: np.ndarray) -> np.ndarray:
            rows = tables.run(numbers)
            is_end = rows.flags & END_SEQUENCE != 0
            return rows.address[is_end | np.roll(is_end, 1) | (rows.file != np.roll(rows.file, 1))]

        found = self._code.for_tables(edges, np.arange(len(tables.tables)))
        return self.regions.code_places(np.concatenate([np.empty(0, np.uint64), *found]))

    @cached_property
    def call_edges(self) -> np.ndarray:
        """The places at which inlined calls start and end."""
        ranges = address_ranges(self._code.index, self._code.inlined)
        return self.regions.code_places(np.concatenate([ranges.low, ranges.high]))

    def line_files(self, pieces: pd.DataFrame) -> tuple[np.ndarray, pd.api.extensions.ExtensionArray]:
        """Return the distinct files that the line tables give, and before them each piece's row, or -1."""
        kinds, functions = pieces["kind"].to_numpy(), pieces["function"].to_numpy()
        may_be_code = (kinds == IS_CODE) | ((kinds == UNCLAIMED) & self.regions.is_code[pieces["region"]])
        # Where sections share their addresses, only a function says whose lines those are.
        rows, addresses = self._by_address(pieces, functions >= 0 if self._overlaps else may_be_code)
        owners = Owners(np.arange(len(rows)), functions[rows], pieces["shared"].to_numpy()[rows])
        places = self._code.positions(addresses, owners)
        pairs, keys = pd.factorize(places.table << 32 | places.file)
        own, paths = pd.factorize(self._code.line_tables.paths(keys >> 32, keys & 0xFFFFFFFF))
        codes = np.full(len(pieces), -1)
        codes[rows] = own[pairs]
        return codes, paths

    def origins(self, pieces: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return each piece's variable or the function that it was written in, and whether it is inlined."""
        functions, entries = pieces["function"].to_numpy(), pieces["variable"].to_numpy().copy()
        rows, addresses = self._by_address(pieces, functions >= 0)
        codes, calls = pd.factorize(self._code.innermost(addresses, functions[rows]))
        origins = self._code.index.column(calls, "abstract_origin").reference
        entries[rows] = np.where(origins >= 0, origins, calls)[codes]
        is_inlined = np.zeros(len(pieces), bool)
        is_inlined[rows] = calls[codes] != functions[rows]
        return entries, is_inlined

    @cached_property
    def _overlaps(self) -> bool:
        return self.regions.code_overlaps

    def _by_address(self, pieces: pd.DataFrame, is_wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows of some pieces and their addresses, in the order of the addresses."""
        rows = np.flatnonzero(is_wanted)
        addresses = self.regions.addresses(*(pieces[name].to_numpy()[rows] for name in ("start", "region")))
        order = np.argsort(addresses, kind="stable")
        return rows[order], addresses[order]

    def _owners(self, pieces: pd.DataFrame) -> np.ndarray:
        """Return each piece's function and shared range. Folded code counts for the one that was kept."""
        homes = pieces["region"].to_numpy()
        rows, addresses = self._by_address(pieces, self.regions.spaces[homes] & CODE != 0)
        members = self._members(homes[rows]) if self._overlaps and len(self._code.names.opened) > 1 else None
        owners = self._code.owners(addresses, members)
        chosen = np.flatnonzero(owners.function >= 0)
        if members:
            units = self._code.index.unit[owners.function[chosen]]
            chosen = chosen[members.of_address[owners.row[chosen]] == members.of_unit[units]]
        elif self._overlaps:
            chosen = chosen[self._lie_in(Owners._make(p[chosen] for p in owners), homes[rows])]
        is_moved = np.append(self._code.shared.is_moved, False)[owners.shared[chosen]]
        chosen = chosen[np.argsort(is_moved, kind="stable")]
        chosen = chosen[np.unique(owners.row[chosen], return_index=True)[1]]
        found = np.full((2, len(pieces)), -1)
        found[:, rows[owners.row[chosen]]] = owners.function[chosen], owners.shared[chosen]
        return found

    def _members(self, homes: np.ndarray) -> Members:
        index = self._code.index
        numbers = {binary: number for number, binary in enumerate(self._code.names.opened)}
        of_region = np.array([numbers[region.binary] for region in self.regions.all], np.int64)
        of_unit = [numbers.get(index.binary_of(unit), -1) for unit in range(len(index.units))]
        return Members(of_region[homes], np.array(of_unit, np.int64))

    def _lie_in(self, owners: Owners, homes: np.ndarray) -> np.ndarray:
        """Tell which functions are in the region that they were found for, and not in a rival."""
        shared = self._code.shared
        regions = [self.regions.all[home] for home in homes[owners.row].tolist()]
        symbols = [*shared.symbols(np.arange(len(shared))), None]
        pairs = zip(regions, (symbols[number] for number in owners.shared.tolist()), strict=True)
        return np.array([symbol is None or symbol.section == region.name for region, symbol in pairs], bool)

    def _with_gaps_told_apart(self, pieces: pd.DataFrame) -> np.ndarray:
        """Return the kinds. Padding follows something, and is just enough to align what is next."""
        regions, kinds = self.regions, pieces["kind"].to_numpy().copy()
        rows = np.flatnonzero(kinds == UNCLAIMED)
        starts, homes = pieces["start"].to_numpy()[rows], pieces["region"].to_numpy()[rows]
        sizes = self.sizes(pieces)["byte_size"].to_numpy()[rows]
        following = regions.addresses(starts + sizes, homes)
        most = np.where(regions.is_code[homes], _MOST_CODE_PADDING, _MOST_DATA_PADDING).astype(np.uint64)
        alignments = np.minimum(following & -following, np.minimum(regions.alignment[homes], most))
        is_padding = (sizes.astype(np.uint64) < alignments) & (starts > regions.start[homes])
        is_padding &= kinds[rows - 1] != UNCLAIMED
        # A short string or constant without a symbol can lie where padding could.
        candidates = np.flatnonzero(is_padding & ~regions.is_code[homes])
        for home, some in pd.Series(candidates).groupby(homes[candidates]):
            if (data := regions.all[home].data) is not None and len(data):
                own = some.to_numpy()
                gaps, offsets = spread(starts[own] - regions.start[home], sizes[own])
                is_padding[own[gaps[(data.take(offsets, mode="clip") != 0) & (offsets < len(data))]]] = False
        kinds[rows[is_padding]] = PADDING
        # In Wasm, what lies between functions and between data segments is their counts, sizes and addresses.
        is_wasm = np.array([not region.binary.sections_are_in_memory for region in regions.all], bool)
        kinds[rows[(is_wasm & ~regions.is_in_ram)[homes]]] = HEADERS
        return kinds


def _distinct(places: np.ndarray) -> np.ndarray:
    """Sorting is several times as fast here as the hashing in `np.unique`."""
    places = np.sort(places)
    return places[np.diff(places, prepend=-1) > 0]
