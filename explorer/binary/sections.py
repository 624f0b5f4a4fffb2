"""A section, in ELF's terms whatever the container."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

SHT_NULL = 0
SHT_PROGBITS = 1
SHT_SYMTAB = 2
SHT_RELA = 4
SHT_NOTE = 7
SHT_NOBITS = 8
SHT_REL = 9
SHT_DYNSYM = 11
SHT_SYMTAB_SHNDX = 18
SHT_CREL = 0x40000014

SHF_WRITE = 0x1
SHF_ALLOC = 0x2
SHF_EXECINSTR = 0x4
SHF_TLS = 0x400
SHF_COMPRESSED = 0x800

_NO_RANGES = np.empty((0, 2), np.int64)


@dataclass(eq=False, slots=True)
class Section:
    """One section of a binary. Its type and flags are in ELF's terms, whatever the container."""

    index: int
    name: str
    """The sections that we decode go by their names in ELF, such as .debug_info for Mach-O's __debug_info."""
    type: int
    flags: int
    address: int
    """In an object this is ours, chosen so that no two sections share an address."""
    file_offset: int
    stored_size: int
    byte_size: int
    """The size once decompressed, or in memory."""
    link: int = 0
    info: int = 0
    alignment: int = 0
    """What the address must be a multiple of; 0 where it is not read, as in containers other than ELF."""
    load_address: int | None = None
    """Where an ELF program's headers put the stored bytes. Firmware copies them from there to `address`."""
    stored_name: str | None = None
    """The name as a Mach-O, PE or COFF file spells it."""
    segment: str | None = None
    """The Mach-O segment that the section belongs to."""
    compression: str | None = None
    data: np.ndarray | None = field(default=None, repr=False)
    """Decompressed and relocated. None when it was not asked for, takes no room in the file or is damaged."""
    unknown: np.ndarray = field(default_factory=lambda: _NO_RANGES, repr=False)
    """Sorted (start, end) rows: where relocations that we could not apply begin."""
    targets: tuple[np.ndarray, np.ndarray] | None = field(default=None, repr=False)
    """Sorted offsets of values that point into a section whose name repeats, and that section's index."""
    relocated: np.ndarray | None = field(default=None, repr=False)
    """In the address lists of DWARF 4, which two zeros end: the offsets of the values that were relocated."""

    @property
    def is_code(self) -> bool:
        """Whether the section holds instructions."""
        return bool(self.flags & SHF_EXECINSTR)

    @property
    def is_allocated(self) -> bool:
        """Whether the section is part of the program's image in memory."""
        return bool(self.flags & SHF_ALLOC)

    @property
    def has_address(self) -> bool:
        """Whether the section has a place in memory.

        A thread-local section has none. It is a template, whose variables have offsets and not addresses.
        """
        return self.is_allocated and not self.flags & SHF_TLS

    @property
    def is_relocated(self) -> bool:
        """Whether we fill in its relocations in an object. Code and data are shown as stored."""
        return not self.is_allocated or self.name == ".eh_frame"

    @property
    def has_bytes(self) -> bool:
        """Whether the file stores contents for the section, which it does not for .bss."""
        return self.type not in (SHT_NULL, SHT_NOBITS)

    def is_unknown(self, start: int, end: int) -> bool:
        """Return whether a relocation that we could not apply touches the value in these bytes."""
        if not len(self.unknown):
            return False
        row = np.searchsorted(self.unknown[:, 1], start, side="right")
        return bool(row < len(self.unknown) and self.unknown[row, 0] < end)


Want = Callable[[Section], bool]
