"""ELF symbol tables."""

import numpy as np

from explorer.binary.contents import records
from explorer.binary.model import Binary
from explorer.binary.relocation_kinds import EM_ARM
from explorer.binary.sections import SHT_DYNSYM, SHT_SYMTAB, SHT_SYMTAB_SHNDX, Section
from explorer.binary.symbols import NO_SECTION, STT_FUNC, STT_GNU_IFUNC, Symbols

SHN_UNDEF = 0
SHN_COMMON = 0xFFF2
_SHN_LORESERVE = 0xFF00
_SHN_XINDEX = 0xFFFF

_FIELDS = {
    4: "name:u4 value:u4 size:u4 info:u1 other:u1 shndx:u2",
    8: "name:u4 info:u1 other:u1 shndx:u2 value:u8 size:u8",
}


def symbol_sections(binary: Binary) -> list[Section]:
    """The symbol table, its strings and its long section numbers: as many of the three as there are."""
    sections = binary.sections
    table = next((s for kind in (SHT_SYMTAB, SHT_DYNSYM) for s in sections if s.type == kind), None)
    if table is None or table.link >= len(sections):
        return []
    long_numbers = [s for s in sections if s.type == SHT_SYMTAB_SHNDX and s.link == table.index]
    return [table, sections[table.link], *long_numbers[:1]]


class SymbolTable:
    """The table as stored. It keeps no hold on the binary, which would delay freeing the debug sections."""

    def __init__(self, binary: Binary, sections: list[Section] | None = None) -> None:
        """`sections` names another table and its strings than those of `symbol_sections`."""
        stored = [section.data for section in sections or symbol_sections(binary)]
        table, strings, long_numbers = [*stored, None, None, None][:3]
        self.rows = records(table, _FIELDS[binary.address_size], binary)
        self._strings = strings
        self._long_numbers = records(long_numbers, "number:u4", binary)["number"]
        self._sections = binary.sections
        self._is_object = binary.is_object
        self._has_thumb_bit = binary.machine == EM_ARM

    def section_numbers(self) -> np.ndarray:
        stored = self.rows["shndx"].astype(np.int64)
        numbers = np.where(stored < _SHN_LORESERVE, stored, SHN_UNDEF)
        if len(self._long_numbers) == len(stored):
            numbers = np.where(stored == _SHN_XINDEX, self._long_numbers, numbers)
        return np.where((numbers == SHN_UNDEF) | (numbers >= len(self._sections)), NO_SECTION, numbers)

    def values(self) -> np.ndarray:
        """What a relocation against each symbol yields."""
        values = self.rows["value"].astype(np.uint64)
        if self._is_object:
            # The last row serves NO_SECTION.
            bases = np.array([*(section.address for section in self._sections), 0], np.uint64)
            values += bases[self.section_numbers()]
        return values

    def columns(self) -> Symbols:
        types = self.rows["info"] & 0xF
        addresses = self.values()
        if self._has_thumb_bit:
            addresses[(types == STT_FUNC) | (types == STT_GNU_IFUNC)] &= ~np.uint64(1)
        return Symbols(
            strings=b"" if self._strings is None else self._strings.tobytes(),
            name_offset=self.rows["name"].astype(np.int64),
            address=addresses,
            byte_size=self.rows["size"].astype(np.uint64),
            type=types,
            binding=self.rows["info"] >> 4,
            section=self.section_numbers(),
        )
