"""The entries of `.debug_frame` (DWARF 5, section 6.4.1) and `.eh_frame` (Linux Standard Base, chapter 10).

Each frame description entry (FDE) covers a range of code, and shares a common information entry (CIE) with
others. Only their headers are read here, with no compiled code; `dwarf.unwind` runs their instructions.
"""

import struct
from typing import NamedTuple

import numpy as np

from explorer.binary.model import Binary, Problem
from explorer.binary.sections import Section
from explorer.core.errors import DecodeError
from explorer.core.reader import Reader

_DWARF64 = 0xFFFFFFFF
# The parts of a DW_EH_PE pointer encoding.
_FORMAT, _SIGNED, _BASE, _PC_RELATIVE, _OMITTED = 0x0F, 0x08, 0xF0, 0x10, 0xFF
_WIDTHS = {2: 2, 3: 4, 4: 8, 10: 2, 11: 4, 12: 8}
_LEB128 = (1, 9)
# A CIE's instructions run once for each of its FDEs. Real ones have a few dozen bytes.
_LONGEST_CIE = 4096


class _Common(NamedTuple):
    """What a CIE says. Its instructions lie from `initial_start` to `initial_end`."""

    initial_start: int = 0
    initial_end: int = 0
    code_factor: int = 0
    data_factor: int = 0
    return_register: int = 0
    pointer_width: int = 0
    """0 for a CIE that cannot be read."""
    is_signed: int = 0
    is_relative: int = 0
    has_augmentation: int = 0


FDE = np.dtype(
    [("low", np.uint64), ("byte_size", np.uint64)]
    # `start` is the entry's offset, and `body` that of what follows its range of addresses.
    + [(field, np.int64) for field in ("start", "body", "end", *_Common._fields)]
)


def read_fdes(binary: Binary, section: Section) -> tuple[np.ndarray, list[Problem]]:
    """Return an `FDE` record for each readable entry of a section, and what is wrong with the rest."""
    reader = _SectionReader(binary, section)
    return reader.fdes(), reader.problems


class _SectionReader:
    def __init__(self, binary: Binary, section: Section) -> None:
        self._binary, self._section = binary, section
        self._data = np.empty(0, np.uint8) if section.data is None else section.data
        self._is_eh = section.name == ".eh_frame"
        self._order = "<" if binary.order == "little" else ">"
        self.problems: list[Problem] = []

    def fdes(self) -> np.ndarray:
        starts, ends = self._walk()
        is_wide = self._numbers(starts, "u4") == _DWARF64
        marks = starts + np.where(is_wide, 12, 4)
        fields, owners = marks + 4, self._numbers(marks, "i4").astype(np.int64)
        # In .eh_frame the pointer to the CIE counts backwards, and has four bytes in any entry.
        if self._is_eh:
            is_cie, owners = owners == 0, marks - owners
        else:
            if is_wide.any():
                fields[is_wide], owners[is_wide] = fields[is_wide] + 4, self._numbers(marks[is_wide], "i8")
            is_cie = owners == -1
        offsets = starts[is_cie]
        spans = zip(offsets.tolist(), fields[is_cie].tolist(), ends[is_cie].tolist(), strict=True)
        commons = np.array([*(self._common(*span) for span in spans), _Common()], np.int64)
        starts, fields, ends, owners = (part[~is_cie] for part in (starts, fields, ends, owners))
        rows = offsets.searchsorted(owners)
        rows[np.append(offsets, -1)[rows] != owners] = -1
        table = np.zeros((len(starts), len(FDE.descr)), np.int64)
        table[:, -len(_Common._fields) :] = commons[rows]
        fdes = table.view(FDE)[:, 0]
        fdes["start"], fdes["body"], fdes["end"] = starts, fields + 2 * fdes["pointer_width"], ends
        is_sound = (fdes["pointer_width"] > 0) & (fdes["body"] <= ends)
        if len(unknown := self._section.unknown[:, 0]):
            is_sound &= np.searchsorted(unknown, starts) == np.searchsorted(unknown, fdes["body"])
        if not is_sound.all():
            count = np.count_nonzero(~is_sound)
            self._report(
                starts[~is_sound][0], f"{count:,} entries are cut off or have no readable CIE or address"
            )
            fdes, fields = fdes[is_sound], fields[is_sound]
        self._read_ranges(fdes, fields)
        return fdes

    def _walk(self) -> tuple[np.ndarray, np.ndarray]:
        """Return where each entry starts and ends, leaving out the zeros that end a table."""
        data, size = self._data.data, len(self._data)
        narrow, wide = (struct.Struct(self._order + layout).unpack_from for layout in ("I", "4xQ"))
        start, bounds = 0, [0]
        while start + 8 <= size:
            (length,) = narrow(data, start)
            if length == _DWARF64 and start + 12 <= size:
                length = max(wide(data, start)[0], 8) + 8
            start += length + 4
            bounds.append(start)
        if start > size:
            bounds.pop()
            self._report(bounds[-1], "the entry is cut off, so the rest of the section cannot be read")
        edges = np.array(bounds, np.int64)
        has_contents = edges[1:] - edges[:-1] >= 8
        return edges[:-1][has_contents], edges[1:][has_contents]

    def _numbers(self, offsets: np.ndarray, kind: str) -> np.ndarray:
        """Return the numbers of one kind, such as "u4", that start at some offsets."""
        count = max(len(self._data) - int(kind[1]) + 1, 0)
        return np.ndarray(count, self._order + kind, self._data, strides=(1,))[offsets]

    def _common(self, offset: int, start: int, end: int) -> _Common:
        try:
            return self._read_common(
                Reader(self._data.data, start, end=end, order=self._binary.order, name="it")
            )
        except DecodeError as error:
            self._report(offset, f"the CIE cannot be read: {error.cause}")
            return _Common()

    def _read_common(self, reader: Reader) -> _Common:
        if reader.remaining > _LONGEST_CIE:
            raise reader.error(f"is longer than {_LONGEST_CIE:,} bytes")
        version, letters, address_size = reader.unsigned(1), reader.c_string(), self._binary.address_size
        if version not in (1, 3, 4):
            raise reader.error(f"has version {version}, not 1, 3 or 4")
        if version == 4:
            address_size = reader.unsigned(1)
            if reader.unsigned(1) or address_size not in (2, 4, 8):
                raise reader.error("has segments, or addresses of an unknown size")
        numbers = reader.uleb128(), reader.sleb128(), reader.unsigned(1) if version == 1 else reader.uleb128()
        if max(map(abs, numbers)) >> 31:
            raise reader.error("has a factor or register that is far too large")
        encoding, has_augmentation = 0, letters.startswith(b"z")
        if has_augmentation:
            encoding = _address_encoding(
                letters, Reader(reader.take(reader.uleb128()), name="it"), address_size
            )
        elif letters not in (b"", b"S"):
            raise reader.error(f"has the unknown augmentation {letters[:20]!r}")
        if encoding & _BASE not in (0, _PC_RELATIVE):
            raise reader.error(f"has the unknown pointer encoding {encoding:#x}")
        pointers = _width(reader, encoding, address_size), encoding & _SIGNED, encoding & _PC_RELATIVE
        return _Common(reader.position, reader.end, *numbers, *pointers, has_augmentation)

    def _read_ranges(self, fdes: np.ndarray, fields: np.ndarray) -> None:
        kinds = fdes["pointer_width"] * np.where(fdes["is_signed"], -1, 1)
        for kind in set(kinds.tolist()):
            rows, width = kinds == kind, abs(kind)
            own, stored = fields[rows], f"{'i' if kind < 0 else 'u'}{width}"
            fdes["low"][rows], fdes["byte_size"][rows] = (
                self._numbers(own, stored),
                self._numbers(own + width, stored),
            )
        places = fields.astype(np.uint64) + np.uint64(self._section.address)
        fdes["low"] += np.where(fdes["is_relative"], places, np.uint64(0))
        if self._is_eh:
            fdes["low"] &= np.uint64((1 << 8 * self._binary.address_size) - 1)

    def _report(self, offset: int, message: str) -> None:
        self.problems.append(Problem(self._binary.name, f"{self._section.name}+{offset:#x}", message))


def _address_encoding(letters: bytes, values: Reader, address_size: int) -> int:
    """Return how a CIE's FDEs store addresses. Each letter of its augmentation may have a value."""
    if b"R" not in letters:
        return 0
    for letter in letters[1 : letters.index(b"R")].decode("latin-1"):
        if letter == "L":
            values.skip(1)
        elif letter == "P" and (encoding := values.unsigned(1)) != _OMITTED:
            if encoding & _FORMAT in _LEB128:
                values.uleb128()
            else:
                values.skip(_width(values, encoding, address_size))
        elif letter not in "PSBG":
            raise values.error(f"has the unknown augmentation {letters[:20]!r}")
    return values.unsigned(1)


def _width(reader: Reader, encoding: int, address_size: int) -> int:
    if encoding & _FORMAT in (0, _SIGNED):
        return address_size
    if encoding & _FORMAT not in _WIDTHS:
        raise reader.error(f"has the unknown pointer encoding {encoding:#x}")
    return _WIDTHS[encoding & _FORMAT]
