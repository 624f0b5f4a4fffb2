"""What a program's memory holds before its first instruction runs, as far as its file says."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from explorer.binary.data_relocations import is_data_table
from explorer.binary.fixups import Fixups
from explorer.binary.model import Binary
from explorer.binary.sections import SHF_TLS, Section
from explorer.binary.wasm_module import Module
from explorer.core.errors import DecodeError

# Firmware keeps its constants among its code. A program with more code than this has a section for them.
_MOST_CODE = 8 << 20
_NEVER_VARIABLES = (".text.", ".eh_frame", ".gcc_except_table", ".ARM.ex", ".BTF", ".orc_", ".gnu.hash")
# Other sections that take no room in the file, such as .noinit, are left as they were.
_ZEROED = re.compile(r"(?i)bss|common|zero")
_LAST_ADDRESS = (1 << 64) - 1
_ZEROS, _UNKNOWN = -1, -2


class Stretch(NamedTuple):
    """Some memory. `data` is None where it is not known, and empty where it is all zeros."""

    address: int
    length: int
    data: np.ndarray | None


def holds_variables(section: Section) -> bool:
    """Tell whether `InitialMemory` needs the contents of a section."""
    if section.name.startswith(_NEVER_VARIABLES) or (section.is_code and section.byte_size > _MOST_CODE):
        return False
    return section.is_allocated or is_data_table(section)


class InitialMemory:
    """The memory of a program or of an archive's objects. An address counts units of `unit_bytes` bytes."""

    def __init__(self, binaries: list[Binary], unit_bytes: int = 1) -> None:
        self._unit = unit_bytes
        self._binaries = binaries
        stretches = [one for binary in binaries for one in _stretches(binary, unit_bytes) if one.length > 0]
        stretches.sort(key=lambda one: one.address)
        pieces = [np.empty(0, np.uint8) if one.data is None else one.data for one in stretches]
        self._bytes = np.concatenate([*pieces, np.zeros(1, np.uint8)])
        sizes = np.array([len(piece) for piece in pieces], np.int64)
        is_unknown = np.array([one.data is None for one in stretches], bool)
        self._starts = np.array([one.address for one in stretches], np.uint64)
        self._ends = np.array([min(one.address + one.length, _LAST_ADDRESS) for one in stretches], np.uint64)
        # Overlays share their addresses, so an address does not say which is meant.
        is_unknown[1:] |= self._starts[1:] < np.maximum.accumulate(self._ends)[:-1]
        is_unknown[:-1] |= self._starts[1:] < self._ends[:-1]
        self._places = np.select([is_unknown, sizes == 0], [_UNKNOWN, _ZEROS], np.cumsum(sizes) - sizes)
        self.fixups, self.externals, self.has_pointers = Fixups.joined(b.read_fixups(b) for b in binaries)
        """The relocations in address order, their undefined symbols, and whether those are all there are."""
        self._fixup_starts = self.fixups["address"].copy()
        self._fixup_ends = np.maximum.accumulate(self._fixup_starts + self.fixups["byte_size"])

    def room(self, addresses: np.ndarray) -> np.ndarray:
        """Return how many bytes the file gives from each address on; 0 where it does not give the first."""
        if not len(self._starts):
            return np.zeros(len(addresses), np.int64)
        rows = np.searchsorted(self._starts, addresses, "right") - 1
        is_known = (rows >= 0) & (addresses < self._ends[rows]) & (self._places[rows] != _UNKNOWN)
        return np.minimum(self._ends[rows] - addresses, 1 << 56).astype(np.int64) * self._unit * is_known

    def read(self, addresses: np.ndarray, width: int) -> np.ndarray:
        """Return a row of `width` bytes as stored for each address. Those past its `room` mean nothing."""
        if not len(self._starts):
            return np.zeros((len(addresses), width), np.uint8)
        rows = np.searchsorted(self._starts, addresses, "right") - 1
        places = self._places[rows] + (addresses - self._starts[rows]).view(np.int64) * self._unit
        places[self._places[rows] < 0] = len(self._bytes)
        return self._bytes.take(places[:, None] + np.arange(width), mode="clip")

    def fixups_in(self, addresses: np.ndarray, byte_sizes: np.ndarray) -> np.ndarray:
        """Return for each value the last row of `fixups` that touches it, or -1."""
        if not len(self.fixups):
            return np.full(len(addresses), -1)
        rows = (
            np.searchsorted(self._fixup_starts, addresses + (byte_sizes // self._unit).astype(np.uint64)) - 1
        )
        return np.where((rows >= 0) & (self._fixup_ends[rows] > addresses), rows, -1)

    def thread_template(self) -> Stretch | None:
        """Return the section that each thread's variables start as a copy of, if a linker has placed it."""
        binary, *others = self._binaries
        local = [section for section in binary.sections if section.flags & SHF_TLS]
        if others or not local or binary.format != "elf" or binary.is_object or _is_debug_only(binary):
            return None
        first = min(local, key=lambda section: (section.address, not section.has_bytes))
        if any(section.has_bytes and section is not first for section in local):
            return None
        return Stretch(first.address, first.byte_size * first.has_bytes, first.data)


def _is_debug_only(binary: Binary) -> bool:
    """A debug file lists its program's sections, and holds none but the notes."""
    loaded = (section for section in binary.sections if section.is_allocated and section.byte_size)
    return any(not section.has_bytes and (section.is_code or section.name == ".data") for section in loaded)


def _stretches(binary: Binary, unit_bytes: int) -> Iterator[Stretch]:
    if not binary.sections_are_in_memory:
        yield from _wasm_stretches(binary)
    elif not _is_debug_only(binary):
        for section in binary.sections + binary.externals:
            is_template = section.is_allocated and section.has_bytes and not binary.is_object
            if section.has_address or is_template:
                is_zeroed = not section.has_bytes and (section.index < 0 or _ZEROED.search(section.name))
                data = np.empty(0, np.uint8) if is_zeroed else section.data
                yield Stretch(section.address, section.byte_size // unit_bytes, data)


def _wasm_stretches(binary: Binary) -> Iterator[Stretch]:
    """Memory starts as zeros under the segments, unless code or the host has yet to place some of them."""
    module, reached = Module(binary.arena.tobytes(), binary), 0
    try:
        segments = [segment for segment in module.segments if segment.memory == 0]
    except DecodeError:
        return
    # A debug file has neither code nor data.
    if (binary.section("code") is None and not segments) or any(one.address is None for one in segments):
        return
    for address, data in sorted((one.address or 0, one.data) for one in segments):
        yield Stretch(reached, address - reached, np.empty(0, np.uint8))
        yield Stretch(address, len(data), np.frombuffer(data, np.uint8))
        reached = max(reached, address + len(data))
    yield Stretch(reached, _LAST_ADDRESS - reached, np.empty(0, np.uint8))
