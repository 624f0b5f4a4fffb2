"""The symbols of a Mach-O file, and the relocations of an object."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from macholib import mach_o

from explorer.binary import relocations
from explorer.binary.contents import read_table, records
from explorer.binary.model import Binary
from explorer.binary.relocation_kinds import ADD32, ADD64, EM_AARCH64, EM_X86_64, NONE, SUB32, SUB64, Kind
from explorer.binary.relocations import Externals, Relocations
from explorer.binary.symbols import (
    NO_SECTION,
    STB_GLOBAL,
    STB_WEAK,
    STT_NOTYPE,
    STT_TLS,
    Symbols,
    first_letters,
    infer_extents,
    read_names,
)
from explorer.binary.window import Window
from explorer.core.errors import DecodeError
from explorer.core.reader import Reader

_N_OSO = 0x66
_WEAK = mach_o.N_WEAK_REF | mach_o.N_WEAK_DEF
_THREAD_LOCAL = range(mach_o.S_THREAD_LOCAL_REGULAR, mach_o.S_THREAD_LOCAL_VARIABLES + 1)
_RELOCATION_SIZE = 8
# A relocation's number here is its type, plus one of these if its field is a plain one of that width.
_FIELD32, _FIELD64 = 0x100, 0x200
_ADDS = {_FIELD32: ADD32, _FIELD64: ADD64}
_SUBTRACTORS = {EM_X86_64: 5, EM_AARCH64: 1}
# An unwind table points at its personality routine with one of these, which we do not follow.
_GOT_SLOTS = {EM_X86_64: 4, EM_AARCH64: 7}
# On 32-bit machines these types mark a difference of two addresses, which moving both leaves as it is.
_DIFFERENCES = (1, 2, 3, 4)


class SymbolTable:
    """The table as stored. It keeps no hold on the binary, which would delay freeing the debug sections."""

    def __init__(self, window: Window, binary: Binary, commands: dict[int, Any], headers: list[Any]) -> None:
        size = binary.address_size
        table, self.strings, self._function_starts = None, b"", b""
        if command := commands.get(mach_o.LC_SYMTAB):
            table = read_table(window, binary, command.symoff, command.nsyms * (8 + size), "the symbols")
            self.strings = read_table(
                window, binary, command.stroff, command.strsize, "the names of symbols"
            ).tobytes()
        if command := commands.get(mach_o.LC_FUNCTION_STARTS):
            starts = read_table(window, binary, command.dataoff, command.datasize, "the function starts")
            self._function_starts = starts.tobytes()
        self.rows = records(table, f"name:u4 type:u1 section:u1 description:u2 value:u{size}", binary)
        self.moves = np.zeros(len(binary.sections) + 1, np.uint64)
        """How far each section was moved. The last row serves NO_SECTION."""
        self._sections = binary.sections
        self._image_base = binary.image_base or 0
        self._thread_local = [
            n for n, h in enumerate(headers) if h.flags & mach_o.SECTION_TYPE in _THREAD_LOCAL
        ]

    @property
    def has_debug_map(self) -> bool:
        """Whether the symbols name the object files that the linker left the DWARF in."""
        return _N_OSO in self.rows["type"]

    @property
    def is_undefined(self) -> np.ndarray:
        return self.rows["type"] & (mach_o.N_STAB | mach_o.N_TYPE) == mach_o.N_UNDF

    def section_numbers(self) -> np.ndarray:
        numbers = self.rows["section"].astype(np.int64) - 1
        is_defined = self.rows["type"] & (mach_o.N_STAB | mach_o.N_TYPE) == mach_o.N_SECT
        return np.where(is_defined & (numbers < len(self._sections)), numbers, NO_SECTION)

    def values(self) -> np.ndarray:
        """Return the address of each symbol. That of an undefined or common one is 0."""
        return np.where(self.is_undefined, 0, self.rows["value"]) + self.moves[self.section_numbers()]

    def names(self, rows: np.ndarray) -> list[str]:
        return read_names(self.strings, self.rows["name"][rows].tolist())

    def columns(self) -> Symbols:
        kept = self.rows["type"] & mach_o.N_STAB == 0
        rows, homes, addresses = self.rows[kept], self.section_numbers()[kept], self.values()[kept]
        offsets = rows["name"].astype(np.int64)
        letters = first_letters(self.strings, offsets)
        types, sizes = infer_extents(self._sections, homes, addresses, self._boundaries())
        types[np.isin(homes, self._thread_local)] = STT_TLS
        # The assembler's own labels, such as ltmp0, share their addresses with real symbols.
        is_label = np.isin(letters, list(b"lL")) & (rows["type"] & mach_o.N_EXT == 0)
        types[is_label], sizes[is_label] = STT_NOTYPE, 0
        bindings = np.where(rows["description"] & _WEAK, STB_WEAK, STB_GLOBAL) * (rows["type"] & mach_o.N_EXT)
        return Symbols(
            strings=self.strings,
            name_offset=offsets + (letters == ord("_")),
            address=addresses,
            byte_size=sizes,
            type=types,
            binding=bindings.astype(np.uint8),
            section=homes,
            stored_offset=offsets,
        )

    def _boundaries(self) -> np.ndarray:
        """Stripping leaves the list of where functions start, so no symbol need cover a nameless one."""
        reader, address, starts = Reader(self._function_starts), self._image_base, []
        with suppress(DecodeError):
            while reader.remaining and (step := reader.uleb128()):
                address = (address + step) % 2**64
                starts.append(address)
        return np.array(starts, np.uint64)


def relocate(window: Window, binary: Binary, symbols: SymbolTable, headers: list[Any], shift: int) -> None:
    """Move all of an object up by `shift`, and fill in its debug data.

    Its sections already have addresses of their own, and keep their distances.
    """
    placed = [section for section in binary.sections if section.has_address]
    moves = [shift if section.has_address else -section.address % 2**64 for section in binary.sections]
    for section in placed:
        relocations.place_at(binary, section, section.address + shift)
    symbols.moves[:-1] = moves
    # A relocation names a symbol, a section, or an address somewhere in the object.
    values = np.concatenate([symbols.values(), np.array([*moves, shift], np.uint64)])
    stored = {
        section: read_table(
            window,
            binary,
            header.reloff,
            header.nreloc * _RELOCATION_SIZE,
            f"the relocations of {section.name}",
        )
        for section, header in zip(binary.sections, headers, strict=True)
        if header.nreloc and relocations.needs_relocations(section)
    }
    externals = Externals(symbols.is_undefined, symbols.rows["value"], symbols.names)
    parse = partial(_parse, len(symbols.rows), len(values))
    relocations.link(binary, stored, parse, externals, values, _kinds(binary.machine))


def _kinds(machine: int) -> dict[int, Kind]:
    if (subtractor := _SUBTRACTORS.get(machine)) is not None:
        return _ADDS | {_FIELD32 + subtractor: SUB32, _FIELD64 + subtractor: SUB64, _GOT_SLOTS[machine]: NONE}
    return _ADDS | {_FIELD32 + number: NONE for number in _DIFFERENCES}


def _parse(symbol_count: int, value_count: int, binary: Binary, table: np.ndarray) -> Relocations | None:
    if not len(table):
        return None
    rows = records(table, "offset:u4 info:u4", binary)
    offset, info = rows["offset"].astype(np.int64), rows["info"].astype(np.int64)
    if binary.order == "little":
        target, is_relative, width = info & 0xFFFFFF, info >> 24 & 1, info >> 25 & 3
        is_symbol, number = info >> 27 & 1, info >> 28
    else:
        target, is_relative, width = info >> 8, info >> 7 & 1, info >> 5 & 3
        is_symbol, number = info >> 4 & 1, info & 15
    is_sound = np.where(is_symbol, target < symbol_count, (target > 0) & (target <= len(binary.sections)))
    target = np.where(is_sound, np.where(is_symbol, target, symbol_count + target - 1), value_count)
    # A scattered relocation, of 32-bit machines, packs its fields beside the offset.
    scattered = offset >> 31 == 1
    first = offset[scattered]
    is_relative[scattered], width[scattered], number[scattered] = (
        first >> 30 & 1,
        first >> 28 & 3,
        first >> 24 & 15,
    )
    offset[scattered], target[scattered] = first & 0xFFFFFF, value_count - 1
    number += np.where(is_relative, 0, np.array([0, 0, _FIELD32, _FIELD64])[width])
    return Relocations(offset, number, target, None)
