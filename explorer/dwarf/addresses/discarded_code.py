"""Tells real code from the code that a linker discarded, whose debug data it leaves behind at address 0."""

import numpy as np

from explorer.binary import Binary, Section
from explorer.binary.intervals import Intervals
from explorer.binary.symbols import NO_SECTION, STT_FUNC, STT_NOTYPE, STT_OBJECT
from explorer.dwarf.attributes.lists import Ranges, address_ranges
from explorer.dwarf.index.index import Index
from explorer.dwarf.lines.line_scan import END_SEQUENCE, Rows
from explorer.dwarf.lines.line_tables import LineTables

# The most padding that we expect between one function and the next.
_FUNCTION_GAP = 64


class LiveCode:
    """`functions` and `units` are the ranges of real code, by entry id and by unit number.

    `discarded` holds the functions that were left at address 0, so each `high` is a size.
    """

    def __init__(self, index: Index, line_tables: LineTables) -> None:
        self._index = index
        self._line_tables = line_tables
        # Nothing is discarded from an object, and a load holds at most one linked file with code.
        linked = (source.binary for source in index.sources if not source.binary.is_object)
        self._binary = next((binary for binary in linked if binary.placed), None)
        self._table_at_zero = -1

        ids = index.likely_to_have("low_pc", "ranges", tag="subprogram")
        rows, lows, highs = address_ranges(index, ids)
        described, units = Ranges(ids[rows], lows, highs), address_ranges(index, index.unit_roots)
        starts = np.append(lows, units.low)
        self._code = None if self._binary is None else _code_sections(self._binary, starts[starts != 0])
        functions = _only(described, self._starts_in_code(lows))
        units = _only(units, self._starts_in_code(units.low))
        functions = _within_units(index, functions, units)
        self.functions, self.units = functions, units
        if self._binary is not None and not (functions.low.all() and units.low.all()):
            self._settle_zero(self._binary)
        at_zero = _only(described, lows == 0)
        self.discarded = _only(at_zero, ~np.isin(at_zero.row, self.functions.row[self.functions.low == 0]))

    def is_discarded(self, rows: Rows) -> np.ndarray:
        """Which rows of line tables describe discarded code."""
        ends = np.flatnonzero(rows.flags & END_SEQUENCE)
        starts = np.concatenate([[0], ends + 1])[:-1]
        lows = rows.address[starts]
        is_live = self._starts_in_code(lows)
        if self._binary is not None:
            is_live &= lows != 0
            rivals = np.flatnonzero((lows == 0) & (rows.table[starts] == self._table_at_zero))
            if len(rivals):
                is_live[rivals[self._real_sequence(rows, starts[rivals], ends[rivals])]] = True
        return np.repeat(~is_live, ends + 1 - starts)

    def _starts_in_code(self, lows: np.ndarray) -> np.ndarray:
        return np.ones(len(lows), bool) if self._code is None else self._code.covering(lows) >= 0

    def _settle_zero(self, binary: Binary) -> None:
        """Address 0 holds code, as in firmware, so one function and one unit may really start there."""
        index, functions, units = self._index, self.functions, self.units
        claims = _only(functions, functions.low == 0)
        real = self._real_claim(binary, claims)
        self.functions = _only(functions, (functions.low != 0) | (functions.row == real))
        table_of = self._line_tables.of_unit
        if real >= 0:
            self._table_at_zero = table_of[index.unit[real]]
        elif not _has_data_at_zero(binary):
            # Assembler code may have a unit and lines but no function.
            others = np.setdiff1d(table_of[units.row[units.low == 0]], table_of[index.unit[claims.row]])
            self._table_at_zero = others[0] if len(others) == 1 else -1
        is_real = (table_of[units.row] == self._table_at_zero) & (self._table_at_zero >= 0)
        # The unit's discarded code claims ranges from 0 too, which seldom end where a real function does.
        if real >= 0:
            is_real &= np.isin(units.high, self.functions.high)
        self.units = _only(units, (units.low != 0) | is_real)

    def _real_claim(self, binary: Binary, claims: Ranges) -> int:
        """Of the functions that start at 0, the id of the one that is there, or -1."""
        symbols = binary.symbols
        is_defined = symbols.section != NO_SECTION
        if not (is_defined & (symbols.type == STT_FUNC)).any():
            return self._claim_that_fits(claims)
        is_code = np.isin(symbols.type, (STT_FUNC, STT_NOTYPE))
        rows = np.flatnonzero(is_defined & is_code & (symbols.address == 0))
        sizes = dict(zip(symbols.names(rows), symbols.byte_size[rows].tolist(), strict=True))
        spellings = [
            self._index.column(claims.row, attribute, inherit=True).strings().fillna("")
            for attribute in ("name", "linkage_name", "MIPS_linkage_name")
        ]
        best, real = 0, -1
        for entry, size, *names in zip(claims.row.tolist(), claims.high.tolist(), *spellings, strict=True):
            for symbol, symbol_size in sizes.items():
                evidence = _evidence(symbol, names, size == symbol_size, len(claims.row) == 1)
                if evidence > best:
                    best, real = evidence, entry
        return real

    def _claim_that_fits(self, claims: Ranges) -> int:
        """With no symbols to ask: the function that alone fills the room before the next one."""
        later = self.functions.low[self.functions.low != 0]
        room = int(later.min()) if len(later) else None
        gaps = {
            entry: 0 if room is None else room - size
            for entry, size in zip(claims.row.tolist(), claims.high.tolist(), strict=True)
        }
        fitting = [entry for entry, gap in gaps.items() if 0 <= gap < _FUNCTION_GAP]
        if len(fitting) > 1:
            fitting = [entry for entry in fitting if gaps[entry] == 0]
        return fitting[0] if len(fitting) == 1 else -1

    def _real_sequence(self, rows: Rows, starts: np.ndarray, ends: np.ndarray) -> int:
        """Of a table's sequences from 0: one that ends with a real function, and starts nearest the first."""
        first = self.functions.row[self.functions.low == 0]
        declared = self._index.column(first, "decl_line", inherit=True).constant(0).max(initial=0)
        distances = np.abs(rows.line[starts].astype(np.int64) - declared)
        return int(np.lexsort((distances, ~np.isin(rows.address[ends], self.functions.high)))[0])


def _within_units(index: Index, functions: Ranges, units: Ranges) -> Ranges:
    """Cut off hand-written functions where their units end. Their sizes are whatever `.size` was told."""
    is_assembled = np.array(["Assembler" in language for language in index.languages], bool)
    rows = np.flatnonzero(is_assembled[index.unit[functions.row]])
    if not len(rows) or not len((units := _only(units, is_assembled[units.row])).row):
        return functions
    found = Intervals(units.low, units.high, np.arange(len(units.row))).covering(functions.low[rows])
    is_own = (found >= 0) & (units.row[found] == index.unit[functions.row[rows]])
    highs, rows = functions.high.copy(), rows[is_own]
    highs[rows] = np.minimum(highs[rows], units.high[found[is_own]])
    return functions._replace(high=highs)


def _only(ranges: Ranges, kept: np.ndarray) -> Ranges:
    return Ranges._make(part[kept] for part in ranges)


def _code_sections(binary: Binary, starts: np.ndarray) -> Intervals:
    """Find the sections that hold code, given where the debug data says that pieces of code start."""
    flagged = _spans(binary, [section for section in binary.placed if section.is_code])
    if not len(strays := starts[flagged.covering(starts) < 0]):
        return flagged
    # Some linkers give no execute flag to code that is copied into RAM.
    homes = set(binary.symbols.section[binary.symbols.type == STT_FUNC].tolist())
    firsts = set(strays.tolist())
    return _spans(binary, [s for s in binary.placed if s.is_code or s.index in homes or s.address in firsts])


def _spans(binary: Binary, sections: list[Section]) -> Intervals:
    # In Wasm, address 0 is the count of functions.
    skipped = 0 if binary.sections_are_in_memory else 1
    starts = np.array([section.address + skipped for section in sections], np.uint64)
    ends = np.array([min(section.address + section.byte_size, 2**64 - 1) for section in sections], np.uint64)
    return Intervals(starts, ends, np.arange(len(sections)))


def _has_data_at_zero(binary: Binary) -> bool:
    """Such as a vector table. Arm and RISC-V mark data among code with a symbol named $d."""
    symbols = binary.symbols
    rows = np.flatnonzero((symbols.section != NO_SECTION) & (symbols.address == 0))
    return STT_OBJECT in symbols.type[rows] or any(name.startswith("$d") for name in symbols.names(rows))


def _evidence(symbol: str, names: list[str], is_same_size: bool, is_only_claim: bool) -> int:
    """How surely a symbol is that of the function with this name and these linkage names; 0 if it is not."""
    name, *linkage_names = names
    # Compilers add suffixes such as .isra.0.
    if symbol and ("".join(linkage_names) or name) in (symbol, symbol.partition(".")[0]):
        return 2 + is_same_size
    # Symbols get renamed, and gcc gives static C++ functions no linkage name.
    return int(is_same_size and (is_only_claim or (bool(name) and name.partition("<")[0] in symbol)))
