"""Links an object in memory: gives its sections addresses and fills in its debug data."""

from typing import NamedTuple

import numpy as np

from explorer.binary.elf_symbols import SHN_COMMON, SHN_UNDEF, SymbolTable, records
from explorer.binary.model import Binary
from explorer.binary.relocation_kinds import EM_MIPS, ULEB128, Action, Kind, kind_of
from explorer.binary.sections import SHF_ALLOC, SHT_CREL, SHT_NOBITS, SHT_REL, SHT_RELA, Section
from explorer.binary.symbols import STT_TLS
from explorer.core.errors import DecodeError

# An undefined symbol has no size, yet debug data may point some way into it.
_ROOM_FOR_UNDEFINED = 4096
_LONGEST_ULEB128 = 10
_TABLE_TYPES = (SHT_REL, SHT_RELA, SHT_CREL)
_TYPES_NAMED = 8


class _Relocations(NamedTuple):
    offset: np.ndarray
    number: np.ndarray
    symbol: np.ndarray
    addend: np.ndarray | None
    """None when the addend is what the field already holds."""


def tables_for(binary: Binary, sections: list[Section]) -> list[Section]:
    """The relocation tables of `sections`. Code and data are shown as stored, so theirs are left out."""
    indices = {section.index for section in sections if not section.is_allocated}
    return [table for table in binary.sections if table.type in _TABLE_TYPES and table.info in indices]


def next_free_address(binary: Binary) -> int:
    return max((_after(s) for s in binary.sections + binary.externals if s.has_address), default=0)


def relocate(binary: Binary, tables: list[Section], symbols: SymbolTable, first_address: int) -> None:
    for section in binary.sections:
        section.address = 0
    placed = [section for section in binary.sections if section.has_address]
    # Code goes first, so that an object with one code section shows the offsets that other tools print.
    placed.sort(key=lambda section: not (section.is_code and section.byte_size))
    address = _assign_addresses(binary, placed, first_address)
    if not tables:
        return
    for table in tables:
        if table.type == SHT_CREL:
            binary.report(
                table.name, "compact relocations are not read; build without -Wa,--crel, or link the file"
            )
            table.data = None
    parsed = [_parse(binary, table) for table in tables]
    values = symbols.values()
    _place_externals(binary, symbols, parsed, values, address)
    repeated = np.array(
        [len(binary.named(s.name)) > 1 and not s.is_allocated for s in binary.sections] + [False]
    )
    homes = symbols.section_numbers()
    for table, relocations in zip(tables, parsed, strict=True):
        section = binary.sections[table.info]
        if table.data is None and section.data is not None:
            binary.report(section.name, "the section is left out, because its relocations cannot be read")
            section.data = None
        if section.data is not None:
            _apply_table(binary, section, relocations, values)
            if section.name in (".debug_loc", ".debug_ranges"):
                section.relocated = relocations.offset[relocations.offset.view(np.uint64) < section.byte_size]
            if repeated.any() and len(homes):
                _note_targets(section, relocations, homes.take(relocations.symbol, mode="clip"), repeated)


def _after(section: Section) -> int:
    """A gap follows each section, so that its end address belongs to no other."""
    return (section.address + section.byte_size + 16) & ~15


def _assign_addresses(binary: Binary, sections: list[Section], address: int) -> int:
    for section in sections:
        section.address = address
        address = _after(section)
        if address >> (8 * binary.address_size):
            cause = f"{section.name} takes {section.byte_size:,} bytes, more than its addresses can reach"
            raise DecodeError(f"{binary.name} is damaged: {cause}")
    return address


def _place_externals(
    binary: Binary, symbols: SymbolTable, parsed: list[_Relocations], values: np.ndarray, address: int
) -> None:
    """Left at 0, the symbols that live in no section would seem to be the start of the code."""
    rows = symbols.rows
    used = np.zeros(len(rows) + 1, bool)
    for relocations in parsed:
        used[np.minimum(relocations.symbol, len(rows))] = True
    homeless = (rows["shndx"] == SHN_UNDEF) | (rows["shndx"] == SHN_COMMON)
    chosen = np.flatnonzero(used[:-1] & homeless & (rows["name"] != 0) & (rows["info"] & 0xF != STT_TLS))
    if len(chosen):
        for name, size in zip(binary.symbols.names(chosen), rows["size"][chosen].tolist(), strict=True):
            size = size or _ROOM_FOR_UNDEFINED
            binary.externals.append(Section(-1, name, SHT_NOBITS, SHF_ALLOC, 0, 0, 0, size))
        _assign_addresses(binary, binary.externals, address)
        values[chosen] = [external.address for external in binary.externals]


def _parse(binary: Binary, table: Section) -> _Relocations:
    size = binary.address_size
    has_addends = table.type == SHT_RELA
    rows = records(table.data, f"offset:u{size} info:u{size}" + f" addend:i{size}" * has_addends, binary)
    info = rows["info"]
    if size == 4:
        symbol, number = info >> 8, info & 0xFF
    elif binary.machine == EM_MIPS and binary.order == "little":
        # MIPS64 stores a 32-bit symbol and then four single bytes, whatever the byte order.
        symbol, number = info.astype(np.uint32), (info >> 32).astype(np.uint32).byteswap()
    else:
        symbol, number = info >> 32, info.astype(np.uint32)
    addend = rows["addend"].astype(np.int64).view(np.uint64) if has_addends else None
    return _Relocations(rows["offset"].astype(np.int64), number, symbol.astype(np.int64), addend)


def _apply_table(binary: Binary, section: Section, relocations: _Relocations, values: np.ndarray) -> None:
    assert section.data is not None
    kinds = {number: kind_of(binary.machine, number) for number in np.unique(relocations.number).tolist()}
    if strange := [number for number, kind in kinds.items() if kind is None]:
        listed = ", ".join(map(str, strange[:_TYPES_NAMED]))
        cause = f"relocation type {listed} is not known for {binary.machine_name}"
        _leave_unknown(binary, section, relocations.offset[np.isin(relocations.number, strange)], cause)
    for kind, number in sorted((kind, number) for number, kind in kinds.items() if kind):
        if kind.action == Action.NONE:
            continue
        rows = np.flatnonzero(relocations.number == number)
        offsets, symbols = relocations.offset[rows], relocations.symbol[rows]
        last_offset = len(section.data) - _byte_width(kind)
        sound = (offsets >= 0) & (offsets <= last_offset) & (symbols < len(values))
        if not sound.all():
            _leave_unknown(binary, section, offsets[~sound], "a relocation names no symbol or no place")
            rows, offsets, symbols = rows[sound], offsets[sound], symbols[sound]
        if len(rows):
            amounts = values[symbols] - np.uint64(kind.bias)
            if relocations.addend is not None:
                amounts += relocations.addend[rows]
            if kind.must_fit and (too_far := amounts >> kind.bits != 0).any():
                cause = f"the sections together pass {kind.bits}-bit addresses (open one member by itself)"
                _leave_unknown(binary, section, offsets[too_far], cause)
            _apply(section.data, binary.order, kind, offsets, amounts, relocations.addend is None)


def _byte_width(kind: Kind) -> int:
    return max(kind.bits // 8, 1)


def _apply(
    data: np.ndarray, order: str, kind: Kind, offsets: np.ndarray, amounts: np.ndarray, in_place: bool
) -> None:
    if kind.action == Action.SET_RELATIVE:
        amounts -= offsets.view(np.uint64)
    elif kind.action == Action.SUBTRACT:
        amounts = -amounts
    keeps_old = in_place or kind.action >= Action.ADD
    if kind.bits == ULEB128:
        _apply_uleb128(data, offsets, amounts, keeps_old)
        return
    width = _byte_width(kind)
    # Row n of this view is the field that starts at byte n.
    dtype = np.dtype(f"{'<' if order == 'little' else '>'}u{width}")
    fields = np.ndarray(len(data) - width + 1, dtype, data, strides=(1,))
    if keeps_old:
        amounts += fields[offsets]
    if kind.bits == 6:
        amounts = (amounts & 0x3F) | (fields[offsets] & 0xC0)
    fields[offsets] = amounts


def _apply_uleb128(data: np.ndarray, offsets: np.ndarray, amounts: np.ndarray, adds: bool) -> None:
    """Each number keeps its length. Like written addition, this goes digit by digit with a carry."""
    for _ in range(_LONGEST_ULEB128):
        old = data[offsets]
        if adds:
            amounts = amounts + (old & 0x7F)
        data[offsets] = (old & 0x80) | (amounts & 0x7F)
        goes_on = (old >= 0x80) & (offsets + 1 < len(data))
        offsets, amounts = offsets[goes_on] + 1, amounts[goes_on] >> 7


def _leave_unknown(binary: Binary, section: Section, offsets: np.ndarray, cause: str) -> None:
    """The width of such a field is unknown too, so its first byte stands for it."""
    where = f"{section.name}+{int(offsets.view(np.uint64).min()):#x}"
    binary.report(where, f"{cause}; the values in {len(offsets):,} places are unknown")
    starts = np.union1d(section.unknown[:, 0], offsets[(offsets >= 0) & (offsets < section.byte_size)])
    section.unknown = np.column_stack((starts, starts + 1))


def _note_targets(
    section: Section, relocations: _Relocations, homes: np.ndarray, repeated: np.ndarray
) -> None:
    rows = np.flatnonzero(repeated[homes])
    if len(rows):
        rows = rows[np.argsort(relocations.offset[rows])]
        section.targets = relocations.offset[rows], homes[rows]
