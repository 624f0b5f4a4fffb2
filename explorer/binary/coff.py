"""COFF objects, and the tables of sections that PE programs share with them. The records are pefile's."""

import base64
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pefile

from explorer.binary import coff_symbols
from explorer.binary.contents import read_compression_header, read_contents, read_table
from explorer.binary.model import Binary
from explorer.binary.relocation_kinds import EM_386, EM_AARCH64, EM_ARM, EM_LOONGARCH, EM_RISCV, EM_X86_64
from explorer.binary.sections import (
    SHF_ALLOC,
    SHF_EXECINSTR,
    SHF_TLS,
    SHF_WRITE,
    SHT_NOBITS,
    SHT_PROGBITS,
    Section,
    Want,
)
from explorer.binary.signatures import BIG_OBJECT
from explorer.binary.symbols import read_names
from explorer.binary.window import Window
from explorer.core.files import visible_text

# ELF's number for each machine, and the size of its addresses.
_MACHINES = {0x14C: (EM_386, 4), 0x8664: (EM_X86_64, 8), 0x5064: (EM_RISCV, 8), 0x6264: (EM_LOONGARCH, 8)}
_MACHINES |= dict.fromkeys((0x1C0, 0x1C2, 0x1C4), (EM_ARM, 4))
_MACHINES |= dict.fromkeys((0xAA64, 0xA641, 0xA64E), (EM_AARCH64, 8))
_FLAGS = pefile.SECTION_CHARACTERISTICS
_CODE = _FLAGS["IMAGE_SCN_CNT_CODE"] | _FLAGS["IMAGE_SCN_MEM_EXECUTE"]
_FOR_THE_LINKER = _FLAGS["IMAGE_SCN_LNK_INFO"] | _FLAGS["IMAGE_SCN_LNK_REMOVE"]
_NOT_LOADED = (".debug", ".zdebug", ".gnu_debug", ".gnu.debuglto", ".gnu.lto", ".symtab")
# Linkers cut the names of loaded sections to 8 bytes.
_CUT_NAMES = {".eh_fram": ".eh_frame", ".svm_hea": ".svm_heap"}
_FILE_HEADER_SIZE = 20
_SECTION_HEADER_SIZE = 40
# An object with more than 65,279 sections has this header, which pefile lacks.
_BIG_HEADER = struct.Struct("<6xH36xIII")


class _FileHeader(NamedTuple):
    machine: int
    section_count: int
    symbols_offset: int
    symbol_count: int
    sections_offset: int
    flags: int = 0
    is_big: bool = False


def read_coff(window: Window, path: Path | None, want: Want, first_address: int = 0) -> Binary:
    """Read an object, giving its sections addresses from `first_address` on."""
    binary, symbols, headers = read_tables(window, path, want, 0)
    binary.read_symbols = symbols.columns
    coff_symbols.relocate(window, binary, symbols, headers, first_address)
    if binary.section(".debug$T"):
        binary.dwarf_elsewhere = (
            "the debug information is in Microsoft's CodeView format, which is not read. "
            "For DWARF, compile with MinGW, or with clang and -gdwarf"
        )
    return binary


def read_tables(
    window: Window, path: Path | None, want: Want, offset: int
) -> tuple[Binary, coff_symbols.SymbolTable, list[Any]]:
    """Read the file header at `offset`, which is 0 only in an object, and the sections and symbols.

    The sections' own headers come last in the result. Addresses still count from the image's base.
    """
    header = _file_header(window, offset)
    machine, address_size = _MACHINES.get(header.machine, (0, 4))
    binary = Binary(
        name=window.name,
        path=path,
        format="pe" if offset else "coff",
        kind="executable" if offset else "object",
        order="little",
        address_size=address_size,
        sections=[],
        machine=machine,
        flags=header.flags,
    )
    fields = coff_symbols.BIG_FIELDS if header.is_big else coff_symbols.FIELDS
    table, strings = None, b""
    if header.symbols_offset:
        size = header.symbol_count * (20 if header.is_big else 18)
        table = read_table(window, binary, header.symbols_offset, size, "the symbols")
        start = header.symbols_offset + size
        length = int.from_bytes(read_table(window, binary, start, 4, "the long names").tobytes(), "little")
        strings = read_table(window, binary, start, length, "the long names").tobytes() if length else b""
    data = window.read(
        header.sections_offset, header.section_count * _SECTION_HEADER_SIZE, "the section headers"
    )
    headers = [
        _record(pefile.PE.__IMAGE_SECTION_HEADER_format__, data[start : start + _SECTION_HEADER_SIZE])
        for start in range(0, len(data), _SECTION_HEADER_SIZE)
    ]
    for index, name in enumerate(_section_names(headers, strings)):
        binary.sections.append(_section(index, name, headers[index], binary.is_object))
        read_compression_header(window, binary, binary.sections[-1])
    binary.arena = read_contents(window, binary, [s for s in binary.sections if s.has_bytes and want(s)])
    return binary, coff_symbols.SymbolTable(binary, table, fields, strings), headers


def _record(layout: Any, data: bytes) -> Any:
    record = pefile.Structure(layout)
    record.__unpack__(data)
    return record


def _file_header(window: Window, offset: int) -> _FileHeader:
    data = window.read(offset, _FILE_HEADER_SIZE, "the COFF header")
    if data.startswith(BIG_OBJECT):
        machine, sections, place, symbols = _BIG_HEADER.unpack(
            window.read(0, _BIG_HEADER.size, "the COFF header")
        )
        return _FileHeader(machine, sections, place, symbols, _BIG_HEADER.size, is_big=True)
    header = _record(pefile.PE.__IMAGE_FILE_HEADER_format__, data)
    return _FileHeader(
        header.Machine,
        header.NumberOfSections,
        header.PointerToSymbolTable,
        header.NumberOfSymbols,
        offset + _FILE_HEADER_SIZE + header.SizeOfOptionalHeader,
        header.Characteristics,
    )


def _section_names(headers: list[Any], strings: bytes) -> list[str]:
    stored = [header.Name.partition(b"\0")[0] for header in headers]
    offsets = [_long_name_offset(name, len(strings)) for name in stored]
    return [
        long or visible_text(short) for long, short in zip(read_names(strings, offsets), stored, strict=True)
    ]


def _long_name_offset(name: bytes, otherwise: int) -> int:
    """A name of over 8 bytes lies in the string table, at "/" and decimal digits or "//" and base 64."""
    if name.startswith(b"//"):
        with suppress(ValueError):
            return int.from_bytes(base64.b64decode(name[2:].rjust(8, b"A"), validate=True))
    return int(name[1:]) if name.startswith(b"/") and name[1:].isdigit() else otherwise


def _section(index: int, name: str, header: Any, is_object: bool) -> Section:
    traits = header.Characteristics
    flags = 0 if name.startswith(_NOT_LOADED) or (is_object and traits & _FOR_THE_LINKER) else SHF_ALLOC
    flags |= SHF_EXECINSTR if traits & _CODE else 0
    flags |= SHF_WRITE if traits & _FLAGS["IMAGE_SCN_MEM_WRITE"] else 0
    flags |= SHF_TLS if name.partition("$")[0] == ".tls" else 0
    # In a program, the bytes in the file are padded to a round size, or leave out zeros at the end.
    byte_size = header.SizeOfRawData if is_object else header.Misc_VirtualSize or header.SizeOfRawData
    stored_size = min(header.SizeOfRawData, byte_size) if header.PointerToRawData else 0
    return Section(
        index,
        _CUT_NAMES.get(name, name),
        SHT_PROGBITS if stored_size else SHT_NOBITS,
        flags,
        address=0 if is_object else header.VirtualAddress,
        file_offset=header.PointerToRawData,
        stored_size=stored_size,
        byte_size=byte_size,
        stored_name=name,
    )
