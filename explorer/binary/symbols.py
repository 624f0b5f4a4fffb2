"""A symbol table as columns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from explorer.binary.intervals import Intervals
from explorer.binary.sections import Section
from explorer.core.errors import DecodeError
from explorer.core.files import visible_text

STT_NOTYPE = 0
STT_OBJECT = 1
STT_FUNC = 2
STT_SECTION = 3
STT_TLS = 6
STT_GNU_IFUNC = 10

STB_LOCAL = 0
STB_GLOBAL = 1
STB_WEAK = 2

NO_SECTION = -1

_MOST_SHARING = 16


@dataclass(eq=False, repr=False)
class Symbols:
    """A symbol table as arrays, which have a row for each symbol in the file's order."""

    strings: bytes
    name_offset: np.ndarray
    address: np.ndarray
    """Without the Thumb bit. In an object it includes the address we gave the section."""
    byte_size: np.ndarray
    type: np.ndarray
    binding: np.ndarray
    section: np.ndarray
    stored_offset: np.ndarray | None = None
    """Where the names start with the underscore that Mach-O and 32-bit Windows put before each."""
    _intervals: dict[int, Intervals] = field(default_factory=dict)

    @classmethod
    def from_rows(cls, rows: list[tuple[str, int, int, int, int]]) -> Self:
        """Make a table of global symbols from rows of (name, address, byte size, type, section)."""
        names = [row[0].replace("\0", r"\x00").encode() + b"\0" for row in rows]
        return cls(
            strings=b"\0" + b"".join(names),
            name_offset=np.cumsum([1, *map(len, names)])[:-1],
            address=np.array([row[1] for row in rows], np.uint64),
            byte_size=np.array([row[2] for row in rows], np.uint64),
            type=np.array([row[3] for row in rows], np.uint8),
            binding=np.full(len(rows), STB_GLOBAL, np.uint8),
            section=np.array([row[4] for row in rows], np.int64),
        )

    @classmethod
    def empty(cls) -> Self:
        """Return a table with no symbols."""
        return cls.from_rows([])

    def __len__(self) -> int:
        return len(self.address)

    def name(self, row: int) -> str:
        """Return the name of the symbol in one row."""
        return self.names([row])[0]

    def names(self, rows: Iterable[int] | np.ndarray | None = None) -> list[str]:
        """Return the names of the symbols in some rows, or by default in all of them."""
        offsets = self.name_offset if rows is None else self.name_offset[np.asarray(rows, np.int64)]
        return read_names(self.strings, offsets.tolist())

    @property
    def has_underscores(self) -> bool:
        """Whether the file puts an underscore before the names that `names` gives."""
        return self.stored_offset is not None and bool((self.stored_offset != self.name_offset).any())

    def stored_names(self) -> list[str]:
        """Return all names as the file spells them, where `names` spells them as DWARF does."""
        return (
            self.names()
            if self.stored_offset is None
            else read_names(self.strings, self.stored_offset.tolist())
        )

    def find(self, name: str) -> int | None:
        """Return the row of the first symbol called `name`."""
        names = self.names()
        return names.index(name) if name in names else None

    def objects_at(self, address: int) -> list[int]:
        """Return the rows of the defined data symbols that start at an address."""
        return self._objects.get(address, [])

    @cached_property
    def _objects(self) -> dict[int, list[int]]:
        rows = np.flatnonzero((self.type == STT_OBJECT) & (self.section != NO_SECTION))
        found: dict[int, list[int]] = {}
        for address, row in zip(self.address[rows].tolist(), rows.tolist(), strict=True):
            found.setdefault(address, []).append(row)
        return found

    def containing(self, addresses: Iterable[int] | np.ndarray, type: int = STT_FUNC) -> np.ndarray:
        """Return for each address the row of the innermost symbol of this type around it, or -1."""
        if type not in self._intervals:
            of_type = (self.type == type) | ((self.type == STT_GNU_IFUNC) & (type == STT_FUNC))
            rows = np.flatnonzero(of_type & (self.section != NO_SECTION) & (self.byte_size > 0))
            # Of several names for one address, the smallest and then a global one come last and so win.
            rows = rows[np.lexsort((self.binding[rows] == STB_GLOBAL, ~self.byte_size[rows]))]
            self._intervals[type] = Intervals(
                self.address[rows], self.address[rows] + self.byte_size[rows], rows
            )
        return self._intervals[type].covering(np.asarray(addresses, np.uint64))


def read_names(table: bytes, offsets: Iterable[int]) -> list[str]:
    """Entries of a string table; empty for an offset outside it."""
    # Names may share their ends, but only damage makes a great many share one huge string.
    budget = _MOST_SHARING * len(table) + (16 << 20)
    names = []
    for offset in offsets:
        end = table.find(0, offset)
        budget -= (end if end >= 0 else len(table)) - min(offset, len(table))
        if budget < 0:
            raise DecodeError("a string table is damaged: its names overlap far too often", offset=offset)
        names.append(visible_text(table[offset:end]) if end >= 0 else "")
    return names


def first_letters(table: bytes, offsets: np.ndarray) -> np.ndarray:
    """Return the first byte of each entry of a string table, or 0 for an offset outside it."""
    return np.frombuffer(table + b"\0", np.uint8).take(offsets, mode="clip")


def infer_extents(
    sections: list[Section], homes: np.ndarray, addresses: np.ndarray, boundaries: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return types and sizes for the symbols of a format that stores neither.

    A symbol reaches to the next one, to the next of `boundaries`, or to the end of its section.
    """
    # The last row serves NO_SECTION.
    starts = np.array([*(section.address for section in sections), 0], np.uint64)[homes]
    sizes = np.array([*(section.byte_size * section.has_address for section in sections), 0], np.uint64)[
        homes
    ]
    is_code = np.array([*(section.is_code for section in sections), False])[homes]
    is_inside = addresses - starts < sizes
    last = np.array([2**64 - 1], np.uint64)
    edges = np.unique(
        np.concatenate([addresses[is_inside], last, last if boundaries is None else boundaries])
    )
    following = edges.take(np.searchsorted(edges, addresses, side="right"), mode="clip")
    types = np.where(is_inside, np.where(is_code, STT_FUNC, STT_OBJECT), STT_NOTYPE).astype(np.uint8)
    return types, np.where(
        is_inside, np.minimum(following - starts, sizes) - (addresses - starts), np.uint64(0)
    )
