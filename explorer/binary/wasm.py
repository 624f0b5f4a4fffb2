"""Wasm modules and objects as sections."""

from copy import copy
from pathlib import Path

import numpy as np

from explorer.binary.model import Binary, no_fixups
from explorer.binary.sections import SHF_ALLOC, SHF_EXECINSTR, SHT_PROGBITS, Section, Want
from explorer.binary.wasm_fixups import object_fixups
from explorer.binary.wasm_module import Function, Memory, Module, Segment, read_name
from explorer.binary.window import Window
from explorer.core.errors import DecodeError, ExplorerError
from explorer.core.files import Source, read_source, source_name, source_path
from explorer.core.reader import Reader

__all__ = ["MAGIC", "Function", "Memory", "Module", "Segment", "read_module", "read_wasm"]

MAGIC = b"\0asm"

_HEADER = MAGIC + b"\x01\0\0\0"
_COMPONENT_LAYER = b"\x01\0"
_CUSTOM = 0
_CODE = 10
_SECTION_NAMES = (
    "custom type import function table memory global export start element code data datacount tag"
)


def read_module(source: Source) -> Module:
    """A module with its functions, memories and data segments."""
    data = read_source(source)
    if not data.startswith(MAGIC):
        raise ExplorerError(f"{source_name(source)} is not a Wasm module")
    return Module(data, _parse(data, source_name(source), source_path(source), lambda section: True))


def read_wasm(window: Window, path: Path | None, want: Want) -> Binary:
    """An object needs no relocating: it is written as if it were linked on its own."""
    return _parse(window.read(0, window.byte_size, "the module"), window.name, path, want)


def _parse(data: bytes, name: str, path: Path | None, want: Want) -> Binary:
    if data.startswith(MAGIC) and data[6:8] == _COMPONENT_LAYER:
        raise DecodeError(
            f"{name} is a Wasm component, not a core module; jco transpile writes out the modules inside it",
            offset=len(MAGIC),
        )
    if not data.startswith(_HEADER):
        raise DecodeError(f"{name} is not a Wasm module of version 1", offset=len(MAGIC))
    sections = _read_sections(Reader(data, len(_HEADER), name=name))
    kind = "object" if any(section.name == "linking" for section in sections) else "module"
    binary = Binary(name, path, "wasm", kind, "little", 4, sections)
    # The copy shares the sections and problems, and spares the binary a reference to itself.
    binary.read_symbols = Module(data, copy(binary)).symbols
    binary.read_fixups = object_fixups if binary.is_object else no_fixups
    binary.arena = np.frombuffer(data, np.uint8).copy()
    for section in sections:
        if want(section):
            section.data = binary.arena[section.file_offset : section.file_offset + section.byte_size]
        if section.name == "build_id":
            reader = Reader(data, section.file_offset, name=name)
            binary.build_id = reader.take(reader.uleb128())
    return binary


def _read_sections(reader: Reader) -> list[Section]:
    names = dict(enumerate(_SECTION_NAMES.split()))
    sections: list[Section] = []
    while reader.remaining:
        kind, size = reader.unsigned(1), reader.uleb128()
        contents = Reader(reader.data, reader.position, end=reader.position + size, name=reader.name)
        reader.skip(size)
        name = read_name(contents) if kind == _CUSTOM else names.get(kind, f"section {kind}")
        flags = SHF_ALLOC | SHF_EXECINSTR if kind == _CODE else 0
        start, size = contents.position, contents.remaining
        sections.append(Section(len(sections), name, SHT_PROGBITS, flags, 0, start, size, size, info=kind))
    return sections
