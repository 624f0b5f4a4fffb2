"""Mach-O files: their headers, load commands and sections, and the slices of a universal file.

The records are macholib's. Its own reader needs a path and copies every section, so it is not used.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from macholib import mach_o
from macholib.ptypes import sizeof

from explorer.binary import macho_symbols
from explorer.binary.contents import read_compression_header, read_contents, read_table
from explorer.binary.dyld_fixups import bound_fixups, chained_fixups
from explorer.binary.model import Binary
from explorer.binary.relocation_kinds import EM_386, EM_AARCH64, EM_ARM, EM_PPC, EM_PPC64, EM_X86_64
from explorer.binary.sections import (
    SHF_ALLOC,
    SHF_EXECINSTR,
    SHF_WRITE,
    SHT_NOBITS,
    SHT_PROGBITS,
    Section,
    Want,
)
from explorer.binary.window import Window
from explorer.core.errors import DecodeError
from explorer.core.files import visible_text

_KINDS = {1: "object", 2: "executable", 4: "core", 5: "executable", 6: "dylib", 7: "executable"}
_KINDS |= {8: "bundle", 9: "dylib", 10: "dSYM", 11: "bundle"}
_CPUS = {
    7: (EM_386, "i386"),
    12: (EM_ARM, "arm"),
    18: (EM_PPC, "ppc"),
    0x1000007: (EM_X86_64, "x86_64"),
    0x100000C: (EM_AARCH64, "arm64"),
    0x1000012: (EM_PPC64, "ppc64"),
    0x200000C: (EM_AARCH64, "arm64_32"),
}
_VARIANTS = {("x86_64", 8): "x86_64h", ("arm64", 2): "arm64e"}
_VARIANTS |= {("arm", 6): "armv6", ("arm", 9): "armv7", ("arm", 11): "armv7s", ("arm", 12): "armv7k"}
_SUBTYPE_BITS = 0xFFFFFF
_SECTION_RECORDS = {mach_o.LC_SEGMENT: mach_o.section, mach_o.LC_SEGMENT_64: mach_o.section_64}
_COMMANDS = {mach_o.LC_UUID, mach_o.LC_MAIN, mach_o.LC_SYMTAB, mach_o.LC_FUNCTION_STARTS}
_COMMANDS |= {mach_o.LC_DYLD_INFO, mach_o.LC_DYLD_INFO_ONLY, mach_o.LC_DYLD_CHAINED_FIXUPS}
_ZERO_FILLED = (mach_o.S_ZEROFILL, mach_o.S_GB_ZEROFILL, mach_o.S_THREAD_LOCAL_ZEROFILL)
_INSTRUCTIONS = mach_o.S_ATTR_PURE_INSTRUCTIONS | mach_o.S_ATTR_SOME_INSTRUCTIONS
_NAME_SIZE = 16
# These do not fit in a name's 16 bytes, or do not once they are compressed.
_LONG_NAMES = ("str_offsets", "line_str", "loclists", "rnglists", "pubnames", "pubtypes", "gdb_scripts")


def slices(window: Window) -> list[tuple[str, Window]]:
    """Return the architecture and the bytes of each slice of a universal file."""
    header = _record(mach_o.fat_header, window, 0, ">")
    kind = mach_o.fat_arch64 if header.magic == mach_o.FAT_MAGIC_64 else mach_o.fat_arch
    window.check(sizeof(header), header.nfat_arch * sizeof(kind), "the list of slices")
    found, taken = [], 0
    for number in range(header.nfat_arch):
        part = _record(kind, window, sizeof(header) + number * sizeof(kind), ">")
        arch = _cpu(part)[1]
        found.append((arch, window.part(int(part.offset), int(part.size), f"{window.name}({arch})")))
        taken += max(part.size, sizeof(mach_o.mach_header))
        if taken > window.byte_size:
            raise DecodeError(f"{window.name} is damaged: its slices overlap")
    return found


def read_macho(window: Window, path: Path | None, want: Want, first_address: int = 0) -> Binary:
    """Read a file with one architecture. An object's addresses are moved up by `first_address`."""
    magic = window.read(0, 4, "the Mach-O header")
    endian = ">" if magic[0] == 0xFE else "<"
    is_wide = 0xCF in magic
    header = _record(mach_o.mach_header_64 if is_wide else mach_o.mach_header, window, 0, endian)
    machine, arch = _cpu(header)
    binary = Binary(
        name=window.name,
        path=path,
        format="mach-o",
        kind=_KINDS.get(header.filetype, f"type {header.filetype:#x}"),
        order="big" if endian == ">" else "little",
        address_size=8 if is_wide else 4,
        sections=[],
        machine=machine,
        arch=arch,
        flags=int(header.flags),
    )
    commands, segments, section_headers = _read_commands(window, binary, header, endian)
    for section in binary.sections:
        read_compression_header(window, binary, section)
    binary.arena = read_contents(window, binary, [s for s in binary.sections if s.has_bytes and want(s)])
    if uuid := commands.get(mach_o.LC_UUID):
        binary.build_id = bytes(uuid.uuid)
    if main := commands.get(mach_o.LC_MAIN):
        binary.entry = ((binary.image_base or 0) + main.entryoff) % 2**64
    symbols = macho_symbols.SymbolTable(window, binary, commands, section_headers)
    binary.read_symbols = symbols.columns
    if binary.is_object:
        macho_symbols.relocate(window, binary, symbols, section_headers, first_address)
    else:
        _keep_fixups(window, binary, commands, segments)
    if not binary.is_object and symbols.has_debug_map:
        binary.dwarf_elsewhere = (
            "the file has only a debug map: its DWARF is still in the object files. "
            f"Run dsymutil on {path.name if path else 'it'} and keep the .dSYM beside it"
        )
    return binary


def _keep_fixups(window: Window, binary: Binary, commands: dict[int, Any], segments: list[int]) -> None:
    if chained := commands.get(mach_o.LC_DYLD_CHAINED_FIXUPS):
        table = read_table(window, binary, chained.dataoff, chained.datasize, "the chained fixups")
        binary.read_fixups = partial(chained_fixups, table.tobytes())
    elif info := commands.get(mach_o.LC_DYLD_INFO_ONLY) or commands.get(mach_o.LC_DYLD_INFO):
        opcodes = read_table(window, binary, info.bind_off, info.bind_size, "the bind opcodes")
        if len(opcodes) == info.bind_size:
            binary.read_fixups = partial(bound_fixups, opcodes.tobytes(), segments)


def _record(kind: Any, window: Window, offset: int, endian: str) -> Any:
    return kind.from_str(window.read(offset, sizeof(kind), f"a {kind.__name__}"), _endian_=endian)


def _cpu(header: Any) -> tuple[int, str]:
    """Return ELF's number for the machine, and Apple's name for the architecture."""
    machine, arch = _CPUS.get(header.cputype, (0, f"cpu {header.cputype:#x}"))
    return machine, _VARIANTS.get((arch, header.cpusubtype & _SUBTYPE_BITS), arch)


def _read_commands(
    window: Window, binary: Binary, header: Any, endian: str
) -> tuple[dict[int, Any], list[int], list[Any]]:
    """Add the sections to `binary`.

    Return the other commands by number, the addresses of the segments, and the headers of the sections.
    """
    commands, segments, section_headers = {}, [], []
    for number, start, end in _command_spans(window, header, endian):
        if number in _COMMANDS:
            commands[number] = _record(mach_o.LC_REGISTRY[number], window, start, endian)
        elif kind := _SECTION_RECORDS.get(number):
            segment = _record(mach_o.LC_REGISTRY[number], window, start, endian)
            start += sizeof(segment)
            segments.append(int(segment.vmaddr))
            if start + segment.nsects * sizeof(kind) > end:
                cause = f"a segment is said to have {segment.nsects:,} sections, more than its command holds"
                raise DecodeError(f"{window.name} is damaged: {cause}", offset=start)
            if _text(segment.segname) == "__TEXT":
                binary.image_base = int(segment.vmaddr)
            for row in range(segment.nsects):
                section_headers.append(_record(kind, window, start + row * sizeof(kind), endian))
                binary.sections.append(_section(len(binary.sections), section_headers[-1]))
    return commands, segments, section_headers


def _command_spans(window: Window, header: Any, endian: str) -> Iterator[tuple[int, int, int]]:
    """Yield the number of each load command, and where its contents start and end."""
    position, end = sizeof(header), sizeof(header) + header.sizeofcmds
    window.check(position, header.sizeofcmds, "the load commands")
    for _ in range(header.ncmds):
        command = _record(mach_o.load_command, window, position, endian)
        if not sizeof(command) <= command.cmdsize <= end - position:
            cause = f"a load command is said to take {command.cmdsize:,} bytes"
            raise DecodeError(f"{window.name} is damaged: {cause}", offset=position)
        yield int(command.cmd), position + sizeof(command), position + command.cmdsize
        position += command.cmdsize


def _section(index: int, header: Any) -> Section:
    stored, segment = _text(header.sectname), _text(header.segname)
    is_debug = segment == "__DWARF" or header.flags & mach_o.S_ATTR_DEBUG
    flags = 0 if is_debug else SHF_ALLOC
    # Old dSYMs give the program's sections no size, and so say nothing of where code lies.
    flags |= SHF_EXECINSTR if header.flags & _INSTRUCTIONS and header.size else 0
    flags |= SHF_WRITE if segment.startswith("__DATA") else 0
    # A dSYM lists the program's sections, but gives them no place in the file.
    has_bytes = header.offset and header.flags & mach_o.SECTION_TYPE not in _ZERO_FILLED
    return Section(
        index,
        _standard_name(stored),
        SHT_PROGBITS if has_bytes else SHT_NOBITS,
        flags,
        address=int(header.addr),
        file_offset=int(header.offset),
        stored_size=int(header.size) if has_bytes else 0,
        byte_size=int(header.size),
        stored_name=stored,
        segment=segment,
    )


def _standard_name(stored: str) -> str:
    if not stored.startswith(("__debug_", "__zdebug_", "__eh_frame", "__svm_heap")):
        return stored
    prefix, _, kind = stored[2:].partition("_")
    if len(stored) == _NAME_SIZE:
        kind = next((whole for whole in _LONG_NAMES if whole.startswith(kind)), kind)
    return f".{prefix}_{kind}"


def _text(name: bytes) -> str:
    return visible_text(name.partition(b"\0")[0])
