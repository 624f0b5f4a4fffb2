"""The loaded sections of a file, laid end to end so that each of their bytes has a place of its own.

Addresses cannot serve for that: overlays, thread-local sections and Wasm's code and data all share theirs.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.binary import Binary, Section
from explorer.binary.intervals import Intervals
from explorer.binary.sections import SHF_TLS, SHF_WRITE
from explorer.binary.wasm_module import Module
from explorer.core.columns import optional_integers
from explorer.core.errors import DecodeError
from explorer.core.ragged import group_starts, spread

# The kinds of address by which debug information can point into a region. A region may have several.
CODE, DATA, THREAD = 1, 2, 4

_MOST_BYTES = 1 << 62
_USUAL_ALIGNMENT = 16


class Region(NamedTuple):
    """A loaded section, or a part of a Wasm module's memory."""

    binary: Binary
    name: str
    byte_size: int
    stored_size: int
    address: int = 0
    """The address that symbols and debug information give to its first byte."""
    spaces: int = 0
    is_in_ram: bool = False
    section: Section | None = None
    data: np.ndarray | None = None


class Regions:
    """The regions as arrays. A *place* counts bytes from the start of the first region."""

    def __init__(self, binaries: list[Binary], variables_end: int) -> None:
        """`variables_end` is the address after the last variable, which no section of a Wasm module tells."""
        found = (
            _sections(binary) if binary.sections_are_in_memory else _wasm_parts(binary, variables_end)
            for binary in binaries
        )
        self.all = regions = [region for own in found for region in own if region.byte_size > 0]
        if sum(region.byte_size for region in regions) > _MOST_BYTES:
            raise DecodeError(f"{binaries[0].name} is damaged: its sections are larger than any memory")
        sections = [region.section for region in regions]
        self.name = pd.array([region.name for region in regions], "str")
        self.source = pd.array([region.binary.name for region in regions], "str")
        self.byte_size = np.array([region.byte_size for region in regions], np.int64)
        self.start = group_starts(self.byte_size)
        self.end = self.start + self.byte_size
        self.stored_end = self.start + np.array([region.stored_size for region in regions], np.int64)
        self.address = np.array([region.address for region in regions], np.uint64)
        self.load_address = optional_integers(one.load_address if one else None for one in sections)
        self.spaces = np.array([region.spaces for region in regions], np.int64)
        self.is_in_ram = np.array([region.is_in_ram for region in regions], bool)
        self.is_code = np.array([bool(section and section.is_code) for section in sections], bool)
        self.alignment = np.array(
            [(section and section.alignment) or _USUAL_ALIGNMENT for section in sections], np.uint64
        )
        self.knows_stored = not any(map(_is_debug_file, binaries))
        """A file of debug information alone does not say which sections its program stores."""

    def at(self, places: np.ndarray) -> np.ndarray:
        """Return the region of each place."""
        return np.searchsorted(self.start, places, "right") - 1

    def addresses(self, places: np.ndarray, regions: np.ndarray) -> np.ndarray:
        """Return the address of each place, given its region."""
        return self.address[regions] + (places - self.start[regions]).astype(np.uint64)

    def code_places(self, addresses: np.ndarray) -> np.ndarray:
        """Return every place that has one of some code addresses."""
        addresses, rows = np.sort(addresses), np.flatnonzero(self.spaces & CODE)
        first, end = (np.searchsorted(addresses, edge) for edge in self._extents(rows))
        owners, found = spread(first, (end - first).clip(0))
        return self.start[rows[owners]] + (addresses[found] - self.address[rows[owners]]).astype(np.int64)

    def data_places(self, addresses: np.ndarray, space: int) -> np.ndarray:
        """Return the place of each address of a variable, or -1 unless exactly one region has it."""
        rows = np.flatnonzero(self.spaces & space)
        if not len(rows):
            return np.full(len(addresses), -1)
        lows, highs = self._extents(rows)
        begun, ended = (np.searchsorted(np.sort(edge), addresses, "right") for edge in (lows, highs))
        found = Intervals(lows, highs, rows).covering(addresses)
        places = self.start[found] + (addresses - self.address[found]).astype(np.int64)
        return np.where((begun - ended == 1) & (found >= 0), places, -1)

    @property
    def code_overlaps(self) -> bool:
        """Whether a code address can mean several places, as with overlays or an archive of Wasm objects."""
        lows, highs = map(np.sort, self._extents(np.flatnonzero(self.spaces & CODE)))
        return bool((lows[1:] < highs[:-1]).any())

    def _extents(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.address[rows], self.address[rows] + self.byte_size[rows].astype(np.uint64)


def _is_debug_file(binary: Binary) -> bool:
    code = [section for section in binary.sections if section.is_code and section.byte_size]
    return bool(code) and not any(section.has_bytes for section in code)


def _is_copied(section: Section) -> bool:
    return section.load_address not in (None, section.address)


def _sections(binary: Binary) -> Iterator[Region]:
    loaded = [section for section in binary.sections if section.is_allocated]
    # A thread-local variable goes by its offset from the first such section.
    thread_start = min((section.address for section in loaded if section.flags & SHF_TLS), default=0)
    # Firmware that copies its data to RAM leaves the rest in flash, even if that is marked as writable.
    copies_data = any(section.flags & SHF_WRITE and _is_copied(section) for section in loaded)
    for section in loaded:
        name, address, spaces = section.stored_name or section.name, section.address, CODE | DATA
        if not section.has_address:
            address, spaces = (address, 0) if binary.is_object else (address - thread_start, THREAD)
        stays = copies_data and section.load_address is not None
        yield Region(
            binary,
            f"{section.segment},{name}" if section.segment else name,
            section.byte_size,
            min(section.stored_size, section.byte_size),
            address,
            spaces,
            _is_copied(section) or (bool(section.flags & SHF_WRITE) and not stays),
            section,
            section.data,
        )


def _wasm_parts(binary: Binary, variables_end: int) -> Iterator[Region]:
    """Yield the code, each data segment, the segments' headers, and the zeroed variables after them."""
    for section in binary.sections:
        if section.is_code:
            yield Region(binary, section.name, section.byte_size, section.byte_size, 0, CODE, False, section)
    module = Module(binary.arena.tobytes(), binary)
    headers, reached = module.contents("data").remaining, 0
    for segment in module.segments:
        size, address = len(segment.data), segment.address or 0
        spaces = DATA if segment.address is not None and segment.memory == 0 else 0
        data = np.frombuffer(segment.data, np.uint8)
        yield Region(binary, segment.name or "data", size, size, address, spaces, True, None, data)
        headers, reached = headers - size, max(reached, address + size)
    yield Region(binary, "data", headers, headers)
    if not binary.is_object and all(segment.address is not None for segment in module.segments):
        yield Region(binary, ".bss", variables_end - reached, 0, reached, DATA, True)
