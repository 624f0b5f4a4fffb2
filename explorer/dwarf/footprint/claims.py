"""The stretches of the loaded sections that symbols and variables lay claim to."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.binary import Binary, Section
from explorer.binary.intervals import Intervals
from explorer.binary.symbols import STB_GLOBAL, STB_WEAK, STT_FUNC, STT_GNU_IFUNC, STT_OBJECT, STT_SECTION
from explorer.dwarf.addresses.symbols import AddressNames
from explorer.dwarf.footprint.regions import DATA, THREAD, Regions
from explorer.dwarf.globals.variables import STATIC, THREAD_LOCAL, Statics
from explorer.dwarf.types.catalogue import Catalogue


class Claims(NamedTuple):
    """Stretches from the place `start` up to `end`. Of two that start together, the shorter comes last."""

    start: np.ndarray
    end: np.ndarray
    label: np.ndarray

    def covering(self, places: np.ndarray) -> np.ndarray:
        """Return the label of the innermost claim on each place, or -1."""
        return Intervals(*self).covering(places)


class Variables(NamedTuple):
    """Each part of a variable that has a fixed place. A size that is not known counts as 1."""

    entry: np.ndarray
    address: np.ndarray
    byte_size: np.ndarray
    storage: np.ndarray

    @classmethod
    def of(cls, catalogue: Catalogue, statics: Statics) -> "Variables":
        """Measure the variables by their types."""
        parts = statics.segments
        bits = catalogue.shapes.of(statics.entry, "bit_size")[parts["variable"]]
        sizes = (np.minimum(bits, parts["end"]) - parts["start"] + 7) // 8
        return cls(statics.entry[parts["variable"]], parts["address"], sizes.clip(1), parts["storage"])

    @property
    def end(self) -> int:
        """The address after the last variable."""
        return int((self.address + self.byte_size.astype(np.uint64))[self.storage == STATIC].max(initial=0))

    def claims(self, regions: Regions) -> Claims:
        """Return the variables that lie in the regions, labelled with their entries."""
        starts = np.full(len(self.entry), -1)
        for storage, space in ((STATIC, DATA), (THREAD_LOCAL, THREAD)):
            starts[self.storage == storage] = regions.data_places(
                self.address[self.storage == storage], space
            )
        rows = np.flatnonzero(starts >= 0)
        rows = rows[np.lexsort((-rows, -self.byte_size[rows]))]
        ends = np.minimum(starts[rows] + self.byte_size[rows], regions.end[regions.at(starts[rows])])
        return Claims(starts[rows], ends, self.entry[rows])


class SymbolClaims:
    """A row for each stretch that symbols name. Those with the same start and size are one row."""

    def __init__(self, regions: Regions, names: AddressNames) -> None:
        numbers = {region.section: number for number, region in enumerate(regions.all)}
        self._binaries = names.binaries
        tables = [
            _placed(regions, binary, _homes(numbers, opened, binary)).assign(binary=number)
            for number, (opened, binary) in enumerate(zip(names.opened, names.binaries, strict=True))
        ]
        table = pd.concat(tables).sort_values(["start", "end", "rank"], ascending=[True, False, True])
        is_first = ~table.duplicated(["start", "end"]).to_numpy()
        self._table = table.assign(claim=np.cumsum(is_first) - 1)
        first = table[is_first]
        self.claims = Claims(first["start"].to_numpy(), first["end"].to_numpy(), np.arange(len(first)))
        # The last rows serve -1, which is no symbol.
        self.is_code = np.append(first["is_code"], False)
        self.is_exact = np.append(first["is_exact"], True)
        """Whether the file states the size. Otherwise the symbol reaches to whatever comes next."""

    def names(self, claims: np.ndarray) -> pd.DataFrame:
        """Return the `symbol` that each of some claims goes by, and its other names as `aliases`."""
        table = self._table[self._table["claim"].isin(claims)].sort_values("binary", kind="stable")
        names = [
            name
            for number, rows in table.groupby("binary")["row"]
            for name in self._binaries[number].symbols.names(rows)
        ]
        table = table.assign(symbol=pd.array(names, "str"))
        # The name that programmers use is seldom the one with underscores before it.
        table["is_reserved"] = table["symbol"].str.match("_[^ZR]")
        table = table.sort_values(["claim", "is_reserved", "rank"]).drop_duplicates(["claim", "symbol"])
        is_alias = table.duplicated("claim")
        aliases: dict[int, list[str]] = {}
        for claim, name in zip(table["claim"][is_alias], table["symbol"][is_alias], strict=True):
            aliases.setdefault(claim, []).append(name)
        found = table[~is_alias].set_index("claim")[["symbol"]]
        found["aliases"] = pd.Series({claim: ", ".join(own) for claim, own in aliases.items()}, dtype="str")
        return found.reindex(claims)


def _homes(numbers: dict[Section | None, int], opened: Binary, binary: Binary) -> np.ndarray:
    """Return the region of each section of `binary`, which may be the debug file of `opened`, or -1."""
    sections = opened.sections
    if binary is not opened:
        twins = {(section.name, section.address): section for section in sections}
        sections = [twins.get((section.name, section.address), section) for section in binary.sections]
    # The last row serves symbols that have no section.
    return np.array([*(numbers.get(section, -1) for section in sections), -1])


def _placed(regions: Regions, binary: Binary, homes: np.ndarray) -> pd.DataFrame:
    """Return the symbols of one file that cover some bytes, with their places."""
    symbols = binary.symbols
    rows = np.flatnonzero((homes[symbols.section] >= 0) & (symbols.type != STT_SECTION))
    homes = homes[symbols.section[rows]]
    offsets = symbols.address[rows] - regions.address[homes]
    is_inside = offsets < regions.byte_size[homes].astype(np.uint64)
    rows, homes = rows[is_inside], homes[is_inside]
    starts, types = regions.start[homes] + offsets[is_inside].astype(np.int64), symbols.type[rows]
    sizes = np.minimum(symbols.byte_size[rows], (regions.end[homes] - starts).astype(np.uint64))
    ends, is_sized = starts + sizes.astype(np.int64), sizes > 0
    is_function = (types == STT_FUNC) | (types == STT_GNU_IFUNC)
    # Assembler code often gives a function no size. It then reaches to the next function or variable.
    is_open = is_function & ~is_sized & binary.states_symbol_sizes
    is_open &= Intervals(starts[is_sized], ends[is_sized], rows[is_sized]).covering(starts) < 0
    edges = np.union1d(starts[is_sized | is_open], regions.end[homes])
    ends[is_open] = edges[np.searchsorted(edges, starts[is_open], "right")]
    bindings = symbols.binding[rows]
    columns = {
        "row": rows,
        "start": starts,
        "end": ends,
        "is_code": is_function | ((types != STT_OBJECT) & regions.is_code[homes]),
        "is_exact": is_sized & binary.states_symbol_sizes,
        # A weak name is often one of many defaults for a function, such as those of interrupt handlers.
        "rank": np.select([bindings == STB_GLOBAL, bindings == STB_WEAK], [0, 2], 1),
    }
    return pd.DataFrame(columns)[ends > starts]
