"""Unit headers (DWARF 5, section 7.5.1), and finding the next unit after a damaged one."""

import re
import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple

from explorer.core.errors import DecodeError
from explorer.core.reader import ByteOrder
from explorer.dwarf.index import arrays

_DWARF64 = b"\xff\xff\xff\xff"
_NOT_ZERO = re.compile(rb"[^\0]")
# What follows the length in a 32-bit header: the version, then the fields up to the address size.
_LIKELY_HEADER = {
    "little": re.compile(rb"(?=(?:[\x02-\x04]\x00....|\x05\x00[\x01-\x06])[\x02\x04\x08])", re.DOTALL),
    "big": re.compile(rb"(?=(?:\x00[\x02-\x04]....|\x00\x05[\x01-\x06])[\x02\x04\x08])", re.DOTALL),
}


class Header(NamedTuple):
    """The first fields of a `arrays.UNIT`, with positions that still count from the section."""

    start: int
    end: int
    root_position: int
    version: int
    unit_type: int
    offset_size: int
    address_size: int
    abbrev_offset: int
    signature: int
    type_offset: int
    is_cut: bool = False


class HeaderReader:
    """Reads the headers of one section. `holds_types` marks version 4's .debug_types."""

    def __init__(self, data: memoryview, order: ByteOrder, holds_types: bool) -> None:
        self._data = data
        self._order = order
        self._prefix = "<" if order == "little" else ">"
        self._holds_types = holds_types
        self._last: Header | None = None

    def headers(self, report: Callable[[int, str], None]) -> Iterator[Header]:
        """Every readable header. Damage goes to `report` with its offset."""
        start = self._skip_padding(0)
        while start < len(self._data):
            try:
                header = self._read(start)
            except DecodeError as error:
                following = self._search(start)
                report(start, f"{error.cause}; {following - start:,} bytes are left out")
                start = following
                continue
            if not self._starts_unit(header.end):
                # Either this length is wrong or the next header is. The scan will tell if entries are cut.
                if (found := self._search(start)) < header.end:
                    report(start, f"the unit claims {header.end - start:,} bytes, but has {found - start:,}")
                header = header._replace(end=min(header.end, found), is_cut=True)
            yield header
            start = self._skip_padding(header.end)

    def _read(self, start: int) -> Header:
        """A header is asked for first to check the length of the unit before, then for itself."""
        if self._last is None or self._last.start != start:
            self._last = self._parse(start)
        return self._last

    def _parse(self, start: int) -> Header:
        wide = self._data[start : start + 4] == _DWARF64
        offset, position = ("q", start + 4) if wide else ("I", start)

        def take(layout: str) -> tuple[int, ...]:
            nonlocal position
            layout = self._prefix + layout
            try:
                values = struct.unpack_from(layout, self._data, position)
            except struct.error:
                raise DecodeError("the unit's header is cut off") from None
            position += struct.calcsize(layout)
            return values

        length, version = take(offset + "H")
        end = position - 2 + length
        if version == 5:
            unit_type, address_size, abbrev_offset = take("BB" + offset)
        elif 2 <= version <= 4:
            unit_type = arrays.TYPE if self._holds_types else arrays.COMPILE
            abbrev_offset, address_size = take(offset + "B")
        else:
            raise DecodeError(f"the unit has DWARF version {version}, and we read versions 2 to 5")
        signature = type_offset = 0
        if unit_type in (arrays.TYPE, arrays.SPLIT_TYPE):
            signature, type_offset = take("q" + offset)
        elif unit_type in (arrays.SKELETON, arrays.SPLIT_COMPILE):
            (signature,) = take("q")
        elif unit_type not in (arrays.COMPILE, arrays.PARTIAL):
            raise DecodeError(f"the unit is of the unknown type {unit_type:#x}")
        if not 1 <= address_size <= 8:
            raise DecodeError(f"the unit claims addresses of {address_size} bytes")
        if end < position:
            raise DecodeError("the unit is shorter than its header")
        sizes = (8 if wide else 4, address_size)
        return Header(start, end, position, version, unit_type, *sizes, abbrev_offset, signature, type_offset)

    def header_at(self, start: int) -> Header | None:
        """Return the header at an offset, whether or not its length is right, or None if there is none."""
        try:
            return self._read(start)
        except DecodeError:
            return None

    def _end_of(self, start: int) -> int | None:
        return header.end if (header := self.header_at(start)) else None

    def _starts_unit(self, start: int) -> bool:
        """Whether a unit, or the end of the section, comes next."""
        if start >= len(self._data):
            return start == len(self._data)
        start = self._skip_padding(start)
        return start == len(self._data) or self._end_of(start) is not None

    def _skip_padding(self, start: int) -> int:
        found = _NOT_ZERO.search(self._data, start)
        if found is None:
            return len(self._data)
        if found.start() == start:
            return start
        # A length may itself begin with zeros.
        starts = range(max(found.start() - 3, start), found.start() + 1)
        return next((at for at in starts if 0 < (self._end_of(at) or 0) <= len(self._data)), start)

    def _search(self, after: int) -> int:
        """The next header whose length leads to another, or else the end of the section."""
        for match in _LIKELY_HEADER[self._order].finditer(self._data, after + 5):
            start = match.start() - 4
            if (end := self._end_of(start)) is not None and self._starts_unit(end):
                return start
        return len(self._data)
