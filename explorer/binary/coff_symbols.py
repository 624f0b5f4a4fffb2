"""The symbols of a COFF object or PE program, and the relocations of an object."""

from functools import cached_property
from typing import Any

import numpy as np

from explorer.binary import relocations
from explorer.binary.contents import read_table, records
from explorer.binary.model import Binary
from explorer.binary.relocation_kinds import (
    ADD32,
    ADD64,
    EM_386,
    EM_AARCH64,
    EM_ARM,
    EM_X86_64,
    NONE,
    PC32_FROM_END,
)
from explorer.binary.relocations import Externals, Relocations
from explorer.binary.symbols import (
    NO_SECTION,
    STB_GLOBAL,
    STB_WEAK,
    STT_FUNC,
    STT_NOTYPE,
    STT_SECTION,
    STT_TLS,
    Symbols,
    first_letters,
    infer_extents,
    read_names,
)
from explorer.binary.window import Window

FIELDS = "zeros:u4 name:u4 value:u4 section:u2 type:u2 storage:u1 extras:u1"
BIG_FIELDS = FIELDS.replace("section:u2", "section:u4")

_EXTERNAL, _STATIC, _LABEL, _WEAK_EXTERNAL = 2, 3, 6, 105
_FUNCTION_TYPE = 0x20
_RELOCATION_SIZE = 10
_MANY_RELOCATIONS = 0x1000000
# Addresses of 32 and 64 bits, and offsets in a section. Debug and thread-local sections stay at address 0,
# so an offset in one is its address.
_KINDS = {
    EM_386: {0: NONE, 6: ADD32, 11: ADD32, 20: PC32_FROM_END},
    EM_X86_64: {0: NONE, 1: ADD64, 2: ADD32, 4: PC32_FROM_END, 11: ADD32},
    EM_ARM: {0: NONE, 1: ADD32, 15: ADD32},
    EM_AARCH64: {0: NONE, 1: ADD32, 8: ADD32, 14: ADD64},
}


class SymbolTable:
    """The table as stored. It keeps no hold on the binary, which would delay freeing the debug sections."""

    def __init__(self, binary: Binary, table: np.ndarray | None, fields: str, strings: bytes) -> None:
        self.rows = records(table, fields, binary)
        self._long_names = strings
        self._sections = binary.sections
        self._has_underscores = binary.machine == EM_386

    def section_numbers(self) -> np.ndarray:
        numbers = self.rows["section"].astype(np.int64) - 1
        return np.where(numbers < len(self._sections), numbers, NO_SECTION)

    def values(self) -> np.ndarray:
        """Return the address of each symbol. That of an undefined or common one is 0."""
        # The last row serves NO_SECTION.
        bases = np.array([*(s.address if s.has_address else 0 for s in self._sections), 0], np.uint64)
        return np.where(self.rows["section"] == 0, 0, self.rows["value"]) + bases[self.section_numbers()]

    def names(self, rows: np.ndarray) -> list[str]:
        strings, offsets = self._name_table
        return read_names(strings, offsets[rows].tolist())

    @cached_property
    def _name_table(self) -> tuple[bytes, np.ndarray]:
        """One table of all names, and each row's offset in it. Short names lie in the rows."""
        short = np.zeros((len(self.rows), 9), np.uint8)
        short[:, :8] = self.rows.view(np.uint8).reshape(-1, self.rows.itemsize)[:, :8]
        long = short.size + self.rows["name"].astype(np.int64)
        offsets = np.where(self.rows["zeros"] == 0, long, np.arange(0, short.size, 9))
        return short.tobytes() + self._long_names, offsets

    def columns(self) -> Symbols:
        strings, offsets = self._name_table
        kept = self._is_symbol() & np.isin(self.rows["storage"], (_EXTERNAL, _STATIC, _LABEL, _WEAK_EXTERNAL))
        rows, offsets = self.rows[kept], offsets[kept]
        homes, addresses = self.section_numbers()[kept], self.values()[kept]
        letters = first_letters(strings, offsets)
        # A label lies inside a function, and does not end it.
        is_label = rows["storage"] == _LABEL
        types, sizes = infer_extents(self._sections, np.where(is_label, NO_SECTION, homes), addresses)
        types[np.isin(homes, [s.index for s in self._sections if s.is_allocated and not s.has_address])] = (
            STT_TLS
        )
        # Each object that was linked leaves symbols such as .text where its part of a section starts.
        is_section = (rows["storage"] == _STATIC) & (letters == ord("."))
        # Linkers mark places too, as with __data_start__, and those must not hide what really lies there.
        is_typed = (types == STT_FUNC) & (rows["type"] == _FUNCTION_TYPE)
        is_mark = (types == STT_FUNC) & ~is_typed & np.isin(addresses, addresses[is_typed])
        types[is_mark], types[is_section], sizes[is_mark | is_section] = STT_NOTYPE, STT_SECTION, 0
        bindings = np.select(
            [rows["storage"] == _EXTERNAL, rows["storage"] == _WEAK_EXTERNAL], [STB_GLOBAL, STB_WEAK]
        )
        return Symbols(
            strings=strings,
            name_offset=offsets + ((letters == ord("_")) & self._has_underscores),
            address=addresses,
            byte_size=sizes,
            type=types,
            binding=bindings.astype(np.uint8),
            section=homes,
            stored_offset=offsets,
        )

    def _is_symbol(self) -> np.ndarray:
        """A symbol may be followed by rows of further facts, which can look like anything."""
        is_symbol, end = np.ones(len(self.rows), bool), 0
        claims = np.flatnonzero(self.rows["extras"])
        for row, count in zip(claims.tolist(), self.rows["extras"][claims].tolist(), strict=True):
            if row >= end:
                end = row + 1 + count
                is_symbol[row + 1 : end] = False
        return is_symbol


def relocate(
    window: Window, binary: Binary, symbols: SymbolTable, headers: list[Any], first_address: int
) -> None:
    """Give an object's sections addresses from `first_address` on, and fill in its debug data."""
    relocations.place_sections(binary, first_address)
    stored = {
        section: _read_relocations(window, binary, header, f"the relocations of {section.name}")
        for section, header in zip(binary.sections, headers, strict=True)
        if header.NumberOfRelocations and relocations.needs_relocations(section)
    }
    externals = Externals(symbols.rows["section"] == 0, symbols.rows["value"], symbols.names)
    kinds = _KINDS.get(binary.machine, {})
    relocations.link(binary, stored, _parse, externals, symbols.values(), kinds, symbols.section_numbers())


def _read_relocations(window: Window, binary: Binary, header: Any, what: str) -> np.ndarray:
    start, count = header.PointerToRelocations, header.NumberOfRelocations
    if header.Characteristics & _MANY_RELOCATIONS:
        # The first row holds the count, and is included in it.
        count = int.from_bytes(read_table(window, binary, start, 4, what).tobytes(), "little") - 1
        start += _RELOCATION_SIZE
    return read_table(window, binary, start, max(count, 0) * _RELOCATION_SIZE, what)


def _parse(binary: Binary, table: np.ndarray) -> Relocations | None:
    rows = records(table, "offset:u4 symbol:u4 number:u2", binary)
    if not len(rows):
        return None
    return Relocations(rows["offset"].astype(np.int64), rows["number"], rows["symbol"].astype(np.int64), None)
