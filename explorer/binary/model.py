"""One file, archive member or slice of a universal file, whatever its container."""

import time
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from explorer.binary.bundles import bundle_of
from explorer.binary.fixups import Fixups
from explorer.binary.relocation_kinds import EM_386, EM_ASCEND, EM_X86_64
from explorer.binary.sections import Section
from explorer.binary.symbols import Symbols
from explorer.core.files import visible_text
from explorer.core.reader import ByteOrder


@cache
def _machine_names() -> dict[object, str]:
    from elftools.elf.enums import ENUM_E_MACHINE

    names: dict[object, str] = {code: name.removeprefix("EM_") for name, code in ENUM_E_MACHINE.items()}
    return names | {EM_386: "i386", EM_X86_64: "x86-64", EM_ASCEND: "Ascend"}


class _Format(NamedTuple):
    """What the rest of the package needs to know about a container. No field has a default."""

    title: str
    sections_are_in_memory: bool
    states_symbol_sizes: bool
    is_for_windows: bool


_FORMATS = {
    "elf": _Format("ELF", sections_are_in_memory=True, states_symbol_sizes=True, is_for_windows=False),
    "mach-o": _Format("Mach-O", sections_are_in_memory=True, states_symbol_sizes=False, is_for_windows=False),
    "pe": _Format("PE", sections_are_in_memory=True, states_symbol_sizes=False, is_for_windows=True),
    "coff": _Format("COFF", sections_are_in_memory=True, states_symbol_sizes=False, is_for_windows=True),
    "wasm": _Format("Wasm", sections_are_in_memory=False, states_symbol_sizes=True, is_for_windows=False),
}


def no_fixups(binary: "Binary") -> Fixups:
    """Serve as the `read_fixups` of a file that holds its pointers as plain addresses."""
    return Fixups.of()


def _unread_fixups(binary: "Binary") -> Fixups:
    """Return no places, and say that there may be some."""
    return Fixups.of(is_complete=False)


class Problem(NamedTuple):
    """A part of a file that could not be read, although the rest could."""

    source: str
    where: str
    message: str


@dataclass(eq=False, repr=False)
class Binary:
    """One program, library or object as sections and symbols, whichever container it came in.

    `read_binary` and `read_binaries` return these. `problems` lists what could not be read.
    """

    name: str
    path: Path | None
    format: str
    kind: str
    order: ByteOrder
    address_size: int
    sections: list[Section]
    machine: int = 0
    """The machine's number in ELF, whatever the container."""
    arch: str | None = None
    """Apple's name for the architecture of a Mach-O file, such as arm64."""
    flags: int = 0
    entry: int = 0
    image_base: int | None = None
    """The address of a Mach-O or PE program's header. The offsets in crash reports count from there."""
    build_id: bytes | None = None
    """ELF's build ID, Mach-O's UUID, or the GUID that a PE file shares with its PDB."""
    dwarf_elsewhere: str | None = None
    """If the file shows that its debug information is where we do not read it: where, and what to do."""
    arena: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint8))
    """One buffer that the `data` of every section is a view of, for compiled code."""
    problems: list[Problem] = field(default_factory=list)
    externals: list[Section] = field(default_factory=list)
    """Stand-ins that give an address to the undefined and common symbols an object's debug data names."""
    read_symbols: Callable[[], Symbols] = Symbols.empty
    read_fixups: Callable[["Binary"], Fixups] = _unread_fixups
    """Given this binary, it returns the places in its data that a linker or the loader fills in."""
    export_directory: int | None = None
    """The address of a DLL's table of exports. Other files mark their exports in the symbol table."""
    modified_ns: int = field(default_factory=time.time_ns)
    """When the file that was read had last been written; for bytes, when they were read."""

    def __repr__(self) -> str:
        return f"<Binary {self.name}: {self.machine_name} {self.kind}, {len(self.sections)} sections>"

    @property
    def is_object(self) -> bool:
        """Whether the file is a relocatable object, rather than a linked program or library."""
        return self.kind == "object"

    @property
    def format_name(self) -> str:
        """The container's name as it is usually written, such as "ELF"."""
        return _FORMATS[self.format].title

    @property
    def sections_are_in_memory(self) -> bool:
        """Whether code and data share one address space. Wasm's addresses count bytes of its code section."""
        return _FORMATS[self.format].sections_are_in_memory

    @property
    def states_symbol_sizes(self) -> bool:
        """Whether symbols have exact sizes. Otherwise each reaches to the next, and so includes padding."""
        return _FORMATS[self.format].states_symbol_sizes

    @property
    def is_for_windows(self) -> bool:
        """Whether the code follows the conventions of Windows."""
        return _FORMATS[self.format].is_for_windows

    @property
    def has_provisional_addresses(self) -> bool:
        """Whether an address only stands for a section and an offset, until a linker places the section."""
        return self.is_object and self.sections_are_in_memory

    @property
    def has_final_addresses(self) -> bool:
        """Whether a linker has given the sections their places in memory."""
        return not self.is_object and self.sections_are_in_memory

    @property
    def code_file_offset(self) -> int | None:
        """The file offset that code addresses count from, if they are not addresses in memory."""
        if self.sections_are_in_memory:
            return None
        return next((section.file_offset for section in self.sections if section.is_code), None)

    @property
    def shown_path(self) -> str | None:
        """The file's path as printable text, or None if it was given as bytes."""
        return None if self.path is None else visible_text(bytes(self.path))

    @property
    def folder(self) -> Path | None:
        """The folder that holds the file, or holds the .dSYM bundle that the file lies in."""
        return self.path and (bundle_of(self.path) or self.path).parent

    @property
    def machine_name(self) -> str:
        """The name of the processor that the code is for."""
        if self.format == "wasm":
            return "WebAssembly"
        return self.arch or _machine_names().get(self.machine, f"machine {self.machine:#x}")

    @cached_property
    def symbols(self) -> Symbols:
        """The symbol table, which is read on first use."""
        return self.read_symbols()

    def named(self, name: str) -> list[Section]:
        """Return all the sections with this name."""
        return self._sections_by_name.get(name, [])

    def section(self, name: str) -> Section | None:
        """Return the first section with this name, or None."""
        return next(iter(self.named(name)), None)

    def data(self, name: str) -> np.ndarray:
        """Return the contents of the first section called `name`. They are empty if there are none."""
        section = self.section(name)
        return np.empty(0, np.uint8) if section is None or section.data is None else section.data

    def exported_addresses(self) -> np.ndarray | None:
        """Return the addresses that a DLL exports, or None if the file holds no such table."""
        if self.export_directory is None or len(header := self._words(self.export_directory, 8)) < 8:
            return None
        base, count, table = self.image_base or 0, int(header[5]), int(header[7])
        return self._words(base + table, count).astype(np.uint64) + np.uint64(base)

    def _words(self, address: int, count: int) -> np.ndarray:
        section, offset = self.place(address) or (None, 0)
        data = np.empty(0, np.uint8) if section is None or section.data is None else section.data[offset:]
        return data[: 4 * min(count, len(data) // 4)].view("<u4")

    def place(self, address: int) -> tuple[Section, int] | None:
        """Return the section that holds `address` or ends at it, and the address's offset there."""
        row = bisect_right(self.placed, address, key=lambda section: section.address) - 1
        if row < 0 or address > self.placed[row].address + self.placed[row].byte_size:
            return None
        return self.placed[row], address - self.placed[row].address

    @cached_property
    def placed(self) -> list[Section]:
        """The sections that have addresses, in address order."""
        placed = [section for section in self.sections + self.externals if section.has_address]
        return sorted(placed, key=lambda section: (section.address, section.byte_size))

    def report(self, where: str, message: str) -> None:
        """Add an entry to `problems`, unless it repeats a recent one."""
        problem = Problem(self.name, where, message)
        if problem not in self.problems[-20:]:
            self.problems.append(problem)

    @cached_property
    def _sections_by_name(self) -> dict[str, list[Section]]:
        by_name: dict[str, list[Section]] = {}
        for section in self.sections:
            by_name.setdefault(section.name, []).append(section)
        return by_name
