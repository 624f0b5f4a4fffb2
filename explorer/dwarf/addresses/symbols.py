"""Addresses as users give them, and as the symbol tables name them."""

import operator
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explorer.binary import Binary
from explorer.binary.demangling import demangle
from explorer.binary.symbols import NO_SECTION, STT_FUNC, STT_TLS
from explorer.core.errors import ExplorerError

Addresses = int | str | Iterable[int | str]

ADDRESS_LIMIT = 1 << 64

_HEX = re.compile(r"(?:0x)?0*([0-9a-f]{1,16})", re.IGNORECASE)
_NAME_AND_OFFSET = re.compile(r"(.+?)(?:\+(?:0[xX]([0-9a-fA-F]{1,16})|([0-9]{1,19})))?")
_MANGLED_GLOBAL = re.compile(r"_ZL?([0-9]{1,4})")
_ABI_TAG = re.compile(r"\[abi:\w+\]")


class Extent(NamedTuple):
    address: int
    byte_size: int


class AddressNames:
    def __init__(self, opened: list[Binary], debug_files: list[Binary]) -> None:
        self.opened = opened
        self._debug_files = debug_files

    @cached_property
    def binaries(self) -> list[Binary]:
        """The files whose symbols count. A stripped file's were moved to its debug file."""
        is_moved = len(self.opened) == 1 and any(len(debug.symbols) for debug in self._debug_files)
        return self._debug_files if is_moved else self.opened

    def symbols(self, addresses: np.ndarray) -> pd.api.extensions.ExtensionArray:
        """The function symbol around each of some sorted addresses."""
        return self.symbols_around(addresses, STT_FUNC)[0]

    def symbols_around(
        self, addresses: np.ndarray, type: int
    ) -> tuple[pd.api.extensions.ExtensionArray, np.ndarray]:
        """The name and the address of the symbol of some type around each of some sorted addresses."""
        names: list[str] = []
        codes, starts = np.full(len(addresses), -1), np.zeros(len(addresses), np.uint64)
        for binary in self.binaries:
            if not binary.placed:
                continue
            last = binary.placed[-1]
            edges = [binary.placed[0].address, min(last.address + last.byte_size, ADDRESS_LIMIT - 1)]
            first, end = np.searchsorted(addresses, np.array(edges, np.uint64))
            if first < end:
                rows = binary.symbols.containing(addresses[first:end], type)
                found = np.flatnonzero((rows >= 0) & (codes[first:end] < 0))
                own_codes, distinct = pd.factorize(rows[found])
                codes[first + found] = own_codes + len(names)
                starts[first + found] = binary.symbols.address[rows[found]]
                names += binary.symbols.names(distinct)
        return pd.array(names, dtype="str").take(codes, allow_fill=True), starts

    def extents(self, name: str) -> list[Extent]:
        """The distinct places of the symbols, or else the sections, with this name."""
        if "::" in name:
            places = self._by_source_name.get(name)
        else:
            places = self._by_symbol.get(name) or self._by_global_name.get(name)
        if not places:
            sections = (section for binary in self.binaries for section in binary.named(name))
            places = [(section.address, section.byte_size) for section in sections if section.has_address]
        return list(map(Extent._make, sorted(set(places))))

    @cached_property
    def _by_symbol(self) -> dict[str, list[tuple[int, int]]]:
        places: dict[str, list[tuple[int, int]]] = {}
        for symbols in (binary.symbols for binary in self.binaries):
            rows = np.flatnonzero((symbols.section != NO_SECTION) & (symbols.type != STT_TLS))
            extents = zip(symbols.address[rows].tolist(), symbols.byte_size[rows].tolist(), strict=True)
            for name, extent in zip(symbols.names(rows), extents, strict=True):
                places.setdefault(name, []).append(extent)
        return places

    @cached_property
    def _by_source_name(self) -> dict[str, list[tuple[int, int]]]:
        places: dict[str, list[tuple[int, int]]] = {}
        for symbol, extents in self._by_symbol.items():
            # A part that was split off, such as f.cold, is not f. Rust spells :: as two dots.
            if "." not in symbol.replace("..", ""):
                name = demangle(symbol, signature=False)
                for spelling in {name, _ABI_TAG.sub("", name)}:
                    places.setdefault(spelling, []).extend(extents)
        return places

    @cached_property
    def _by_global_name(self) -> dict[str, list[tuple[int, int]]]:
        """C++ names outside any namespace, which can be read off without demangling every symbol."""
        places: dict[str, list[tuple[int, int]]] = {}
        for symbol, extents in self._by_symbol.items():
            if "." not in symbol and (start := _MANGLED_GLOBAL.match(symbol)):
                places.setdefault(symbol[start.end() :][: int(start[1])], []).extend(extents)
        return places

    def resolve(self, text: str) -> int:
        """An address in hex, or a symbol or section with an optional offset, such as `main+0x1c`."""
        text = text.strip()
        number, named = _HEX.fullmatch(text), _NAME_AND_OFFSET.fullmatch(text)
        # A word such as "add" is a name if the file has it, and hex otherwise.
        extents = self.extents(named[1].strip()) if named and not text[0].isdigit() else []
        if number and not extents:
            return int(number[1], 16)
        if not named or not extents:
            raise ExplorerError(f"{text[:80]!r} is not a hex address, or a symbol or section of this file")
        if len(extents) > 1:
            places = ", ".join(f"{extent.address:#x}" for extent in extents[:8])
            raise ExplorerError(f"{named[1]} names {len(extents)} places; give one by its address: {places}")
        return (extents[0].address + (int(named[2], 16) if named[2] else int(named[3] or 0))) % ADDRESS_LIMIT

    def as_array(self, addresses: Addresses, bias: int | str = 0) -> np.ndarray:
        """Exact addresses in the file. The bias is taken from numbers; a name needs none."""
        shift = read_bias(bias)
        given: Any = addresses.to_numpy() if isinstance(addresses, pd.Series | pd.Index) else addresses
        if isinstance(given, np.ndarray) and given.dtype.kind in "iu" and given.min(initial=0) >= 0:
            return given.astype(np.uint64).reshape(-1) - np.uint64(shift)
        if isinstance(given, str):
            given = given.replace(",", " ").split()
        elif isinstance(given, bytes | bytearray) or not isinstance(given, Iterable):
            given = [given]
        elif isinstance(given, np.ndarray):
            given = given.reshape(-1).tolist()
        return np.array([self._one(address, shift) for address in given], np.uint64)

    def _one(self, address: Any, shift: int) -> int:
        if isinstance(address, str):
            is_number = _HEX.fullmatch(address.strip())
            return (self.resolve(address) - (shift if is_number else 0)) % ADDRESS_LIMIT
        try:
            number = operator.index(address)
        except TypeError:
            hint = "; floats cannot hold 64-bit addresses exactly" if isinstance(address, float) else ""
            raise ExplorerError(f"an address is an integer or text, not {address!r:.80}{hint}") from None
        if not 0 <= number < ADDRESS_LIMIT:
            raise ExplorerError(f"{number:#x} is not an address: those run from 0 to 2**64 - 1")
        return (number - shift) % ADDRESS_LIMIT


def read_bias(bias: int | str) -> int:
    """How far above its addresses in the file a program ran. Text is hex; a negative bias wraps."""
    if isinstance(bias, str):
        text = bias.strip()
        if number := _HEX.fullmatch(text.removeprefix("-") or "0"):
            return int(number[1], 16) * (-1 if text.startswith("-") else 1) % ADDRESS_LIMIT
    elif isinstance(bias, int | np.integer) and abs(int(bias)) < ADDRESS_LIMIT:
        return int(bias) % ADDRESS_LIMIT
    raise ExplorerError(f"the load bias must be a 64-bit number such as 0x555555554000, not {bias!r:.80}")
