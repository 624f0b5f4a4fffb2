"""Links an object in memory: gives its sections addresses and fills in its debug data."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from explorer.binary.fixups import FIXUP, Fixups
from explorer.binary.model import Binary
from explorer.binary.relocation_kinds import ULEB128, Action, Kind
from explorer.binary.sections import SHF_ALLOC, SHT_NOBITS, Section
from explorer.core.errors import DecodeError

# An undefined symbol has no size, yet debug data may point some way into it.
_ROOM_FOR_UNDEFINED = 4096
_LONGEST_ULEB128 = 10
_TYPES_NAMED = 8
_USUAL_FIELD = 4


class Relocations(NamedTuple):
    """The relocations of one section, as columns."""

    offset: np.ndarray
    number: np.ndarray
    symbol: np.ndarray
    addend: np.ndarray | None
    """None when the addend is what the field already holds."""


class Externals(NamedTuple):
    """Which of an object's symbols are undefined or common, with all symbols' sizes and names."""

    is_external: np.ndarray
    byte_size: np.ndarray
    names: Callable[[np.ndarray], list[str]]


Tables = Collection[tuple[Section, Relocations | None]]
"""Sections with their relocations, or with None where those cannot be read."""
KindOf = Callable[[int], Kind | None]


def link(
    binary: Binary,
    stored: Mapping[Section, np.ndarray],
    parse: Callable[[Binary, np.ndarray], Relocations | None],
    externals: Externals,
    values: np.ndarray,
    kinds: Mapping[int, Kind],
    homes: np.ndarray | None = None,
) -> None:
    """Fill in the debug data of a Mach-O or COFF object, and keep its variables' relocations for later."""
    tables = [(section, parse(binary, table)) for section, table in stored.items() if section.is_relocated]
    place_externals(binary, tables, externals, values)
    apply_tables(binary, tables, values, kinds.get, homes)
    kept = {section.index: table for section, table in stored.items() if not section.is_relocated}
    binary.read_fixups = partial(_data_fixups, kept, parse, externals, values, kinds)


def needs_relocations(section: Section) -> bool:
    """Tell whether `link` has a use for a section's relocations."""
    return section.data is not None and (section.is_relocated or not section.is_code)


def _data_fixups(
    stored: Mapping[int, np.ndarray],
    parse: Callable[[Binary, np.ndarray], Relocations | None],
    externals: Externals,
    values: np.ndarray,
    kinds: Mapping[int, Kind],
    binary: Binary,
) -> Fixups:
    parts = []
    for number, table in stored.items():
        if (parsed := parse(binary, table)) is None:
            return Fixups.of(is_complete=False)
        if not binary.sections[number].has_address:
            continue
        rows = np.zeros(len(parsed.offset), FIXUP)
        rows["address"] = parsed.offset.view(np.uint64) + np.uint64(binary.sections[number].address)
        rows["byte_size"], rows["external"], rows["adds_contents"] = _USUAL_FIELD, -1, True
        for code, kind in kinds.items():
            if kind.bits:
                rows["byte_size"][parsed.number == code] = _byte_width(kind)
                rows["is_understood"][parsed.number == code] = kind.action == Action.ADD
        # Two relocations of one place give the difference of two addresses.
        _, places, counts = np.unique(parsed.offset, return_inverse=True, return_counts=True)
        rows["is_understood"] &= (counts[places] == 1) & (parsed.symbol < len(values))
        is_external = np.append(externals.is_external, False).take(parsed.symbol, mode="clip")
        rows["target"] = np.append(values, np.uint64(0)).take(parsed.symbol, mode="clip") * ~is_external
        rows["external"][is_external] = np.arange(np.count_nonzero(is_external))
        names = externals.names(parsed.symbol[is_external])
        has_underscores = binary.symbols.has_underscores
        parts.append(Fixups(rows, [n.removeprefix("_") if has_underscores else n for n in names], True))
    return Fixups.joined(parts)


def next_free_address(binary: Binary) -> int:
    return max((_after(s) for s in binary.sections + binary.externals if s.has_address), default=0)


def place_sections(binary: Binary, first_address: int) -> None:
    """Give an object's sections addresses from `first_address` on, so that no two share one."""
    for section in binary.sections:
        section.address = 0
    placed = [section for section in binary.sections if section.has_address]
    # Code goes first, so that an object with one code section shows the offsets that other tools print.
    placed.sort(key=lambda section: not (section.is_code and section.byte_size))
    _assign_addresses(binary, placed, first_address)


def place_at(binary: Binary, section: Section, address: int) -> None:
    """Give a section an address, which must leave room for it."""
    section.address = address
    if _after(section) >> (8 * binary.address_size):
        cause = f"{section.name} takes {section.byte_size:,} bytes, more than its addresses can reach"
        raise DecodeError(f"{binary.name} is damaged: {cause}")


def place_externals(binary: Binary, tables: Tables, externals: Externals, values: np.ndarray) -> None:
    """Set the `values` of symbols that live in no section. At 0, they would seem to be the first code."""
    count = len(externals.is_external)
    used = np.zeros(count + 1, bool)
    for _, relocations in tables:
        if relocations is not None:
            used[np.minimum(relocations.symbol, count)] = True
    chosen = np.flatnonzero(used[:-1] & externals.is_external)
    if len(chosen):
        address = next_free_address(binary)
        for name, size in zip(externals.names(chosen), externals.byte_size[chosen].tolist(), strict=True):
            size = size or _ROOM_FOR_UNDEFINED
            binary.externals.append(Section(-1, name, SHT_NOBITS, SHF_ALLOC, 0, 0, 0, size))
        _assign_addresses(binary, binary.externals, address)
        values[chosen] = [external.address for external in binary.externals]


def apply_tables(
    binary: Binary, tables: Tables, values: np.ndarray, kind_of: KindOf, homes: np.ndarray | None = None
) -> None:
    """Fill in the sections' data. `values` has each symbol's value, and `homes` its section's number."""
    repeated = np.array(
        [len(binary.named(s.name)) > 1 and not s.is_allocated for s in binary.sections] + [False]
    )
    for section, relocations in tables:
        if section.data is None:
            continue
        if relocations is None:
            binary.report(section.name, "the section is left out, because its relocations cannot be read")
            section.data = None
            continue
        _apply_table(binary, section, relocations, values, kind_of)
        if section.name in (".debug_loc", ".debug_ranges"):
            section.relocated = relocations.offset[relocations.offset.view(np.uint64) < section.byte_size]
        if repeated.any() and homes is not None and len(homes):
            _note_targets(section, relocations, homes.take(relocations.symbol, mode="clip"), repeated)


def _after(section: Section) -> int:
    """A gap follows each section, so that its end address belongs to no other."""
    return (section.address + section.byte_size + 16) & ~15


def _assign_addresses(binary: Binary, sections: list[Section], address: int) -> None:
    for section in sections:
        place_at(binary, section, address)
        address = _after(section)


def _apply_table(
    binary: Binary, section: Section, relocations: Relocations, values: np.ndarray, kind_of: KindOf
) -> None:
    assert section.data is not None
    kinds = {number: kind_of(number) for number in np.unique(relocations.number).tolist()}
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
            if kind.action == Action.SET_RELATIVE:
                amounts -= offsets.view(np.uint64) + np.uint64(section.address)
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
    if kind.action == Action.SUBTRACT:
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
    section: Section, relocations: Relocations, homes: np.ndarray, repeated: np.ndarray
) -> None:
    rows = np.flatnonzero(repeated[homes])
    if len(rows):
        rows = rows[np.argsort(relocations.offset[rows])]
        section.targets = relocations.offset[rows], homes[rows]
