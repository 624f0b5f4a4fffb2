"""ELF headers and notes.

pyelftools spends milliseconds on each file and reads sections one by one, which is too slow for archives
of thousands of members, so the few fixed records are unpacked here.
"""

import struct
from bisect import bisect_right
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from explorer.binary import elf_relocations
from explorer.binary.contents import read_compression_header, read_contents
from explorer.binary.data_relocations import read_fixups
from explorer.binary.elf_symbols import SymbolTable, symbol_sections
from explorer.binary.model import Binary
from explorer.binary.sections import SHT_NOTE, Section, Want
from explorer.binary.symbols import read_names
from explorer.binary.window import Window
from explorer.core.errors import DecodeError
from explorer.core.reader import ByteOrder, Reader

MAGIC = b"\x7fELF"

_IDENT_SIZE = 16
_EI_CLASS = 4
_EI_DATA = 5
_ADDRESS_SIZES = {1: 4, 2: 8}
_ORDERS: dict[int, ByteOrder] = {1: "little", 2: "big"}
_KINDS = {1: "object", 2: "executable", 3: "shared", 4: "core"}
_SHN_XINDEX = 0xFFFF
_PT_LOAD = 1
_NT_GNU_BUILD_ID = 3
_BUILD_ID_SECTIONS = (".note.gnu.build-id", ".notes", ".note")


class _FileHeader(NamedTuple):
    type: int
    machine: int
    entry: int
    phoff: int
    shoff: int
    flags: int
    phentsize: int
    phnum: int
    shentsize: int
    shnum: int
    shstrndx: int


class _SectionHeader(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


_FILE_HEADERS = {4: "HH4xIIII2x5H", 8: "HH4xQQQI2x5H"}
# The type, file offset, physical address and stored size of a segment.
_PROGRAM_HEADERS = {4: "II4xII12x", 8: "I4xQ8xQQ16x"}
_SECTION_HEADERS = {4: "10I", 8: "IIQQQQIIQQ"}


def read_elf(window: Window, path: Path | None, want: Want, first_address: int = 0) -> Binary:
    """An object's sections are given addresses from `first_address` on."""
    binary = _read_headers(window, path)
    wanted = [section for section in binary.sections if section.has_bytes and want(section)]
    notes = [s for s in binary.sections if s.type == SHT_NOTE and s.name in _BUILD_ID_SECTIONS]
    tables = elf_relocations.tables_for(binary, wanted) if binary.is_object else []
    binary.arena = read_contents(window, binary, wanted)
    borrowed = {*notes, *symbol_sections(binary), *tables} - {*wanted}
    # The symbols stay in memory and the relocations do not, so they must not share a buffer.
    for group in (borrowed - {*tables}, borrowed & {*tables}):
        read_contents(window, binary, list(group))
    binary.build_id = next(filter(None, (_build_id(note, binary.order) for note in notes)), None)
    symbols = SymbolTable(binary)
    binary.read_symbols, binary.read_fixups = symbols.columns, read_fixups
    if binary.is_object:
        elf_relocations.relocate(binary, tables, symbols, first_address)
    for section in borrowed:
        section.data = None
    return binary


def _read_headers(window: Window, path: Path | None) -> Binary:
    ident = window.read(0, _IDENT_SIZE, "the ELF header")
    if ident[_EI_CLASS] not in _ADDRESS_SIZES or ident[_EI_DATA] not in _ORDERS:
        raise DecodeError(f"{window.name} has an ELF header of unknown class or byte order", offset=_EI_CLASS)
    address_size, order = _ADDRESS_SIZES[ident[_EI_CLASS]], _ORDERS[ident[_EI_DATA]]
    prefix = "<" if order == "little" else ">"
    record = struct.Struct(prefix + _FILE_HEADERS[address_size])
    header = _FileHeader(*record.unpack(window.read(_IDENT_SIZE, record.size, "the ELF header")))
    binary = Binary(
        name=window.name,
        path=path,
        format="elf",
        kind=_KINDS.get(header.type, f"type {header.type:#x}"),
        order=order,
        address_size=address_size,
        sections=_read_sections(window, header, struct.Struct(prefix + _SECTION_HEADERS[address_size])),
        machine=header.machine,
        flags=header.flags,
        entry=header.entry,
    )
    for section in binary.sections:
        if section.has_bytes:
            # A section outside the file is reported when its contents are asked for.
            with suppress(DecodeError):
                read_compression_header(window, binary, section)
    # Nothing else rests on the program headers, so damage to them only leaves the load addresses unknown.
    with suppress(DecodeError):
        _read_load_addresses(window, binary, header, struct.Struct(prefix + _PROGRAM_HEADERS[address_size]))
    return binary


def _read_load_addresses(window: Window, binary: Binary, header: _FileHeader, record: struct.Struct) -> None:
    if header.phentsize != record.size:
        return
    table = window.read(header.phoff, header.phnum * record.size, "the program headers")
    loads = sorted(row[1:] for row in record.iter_unpack(table) if row[0] == _PT_LOAD and row[3])
    # Some linkers leave every physical address at 0.
    if len(loads) > 1 and not any(address for _, address, _ in loads):
        return
    for section in binary.sections:
        row = bisect_right(loads, section.file_offset, key=lambda load: load[0]) - 1
        if section.is_allocated and section.has_bytes and row >= 0:
            offset, address, size = loads[row]
            if section.file_offset + section.stored_size <= offset + size:
                section.load_address = (address + section.file_offset - offset) % 2**64


def _read_sections(window: Window, header: _FileHeader, record: struct.Struct) -> list[Section]:
    if not header.shoff:
        return []
    if header.shentsize != record.size:
        cause = f"its section headers are said to take {header.shentsize} bytes each, not {record.size}"
        raise DecodeError(f"{window.name} is damaged: {cause}", offset=header.shoff)

    def read_table(count: int) -> list[_SectionHeader]:
        table = window.read(header.shoff, count * record.size, "the section headers")
        return list(map(_SectionHeader._make, record.iter_unpack(table)))

    # Numbers too large for the file header are kept in section 0.
    rows = read_table(header.shnum or max(read_table(1)[0].size, 1))
    names_index = rows[0].link if header.shstrndx == _SHN_XINDEX else header.shstrndx
    if names_index >= len(rows):
        cause = f"its section names are said to be in section {names_index} of {len(rows)}"
        raise DecodeError(f"{window.name} is damaged: {cause}", offset=header.shoff)
    names = window.read(rows[names_index].offset, rows[names_index].size, "the section names")
    sections = []
    for index, (row, name) in enumerate(
        zip(rows, read_names(names, (row.name for row in rows)), strict=True)
    ):
        section = Section(index, name, row.type, row.flags, row.address, row.offset, 0, row.size)
        section.link, section.info, section.alignment = row.link, row.info, row.alignment
        section.stored_size = row.size if section.has_bytes else 0
        sections.append(section)
    return sections


def _build_id(notes: Section, order: ByteOrder) -> bytes | None:
    if notes.data is None:
        return None
    reader = Reader(notes.data.data, order=order)
    with suppress(DecodeError):
        while reader.remaining:
            name_size, value_size, kind = (reader.unsigned(4) for _ in range(3))
            name = reader.take(name_size)
            reader.skip(-name_size % 4)
            value = reader.take(value_size)
            if (name, kind) == (b"GNU\0", _NT_GNU_BUILD_ID):
                return value
            reader.skip(-value_size % 4)
    return None
