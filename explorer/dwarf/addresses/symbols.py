"""Addresses as users give them, and as the symbol tables name them."""

import operator
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explorer.binary import Binary
from explorer.binary.demangling import demangle
from explorer.binary.symbols import NO_SECTION, STB_LOCAL, STB_WEAK, STT_FUNC, STT_TLS
from explorer.core.errors import ExplorerError
from explorer.core.pastes import clean_text
from explorer.dwarf.addresses.function_names import name_parts, names_agree, spelled_alike
from explorer.dwarf.names.mangled import symbol_addresses
from explorer.dwarf.names.typed import outside_brackets, without_suffixes

Addresses = int | str | Iterable[int | str]

ADDRESS_LIMIT = 1 << 64

_HEX = re.compile(r"(?:0x)?0*([0-9a-f]{1,16})", re.IGNORECASE)
_NAME_AND_OFFSET = re.compile(r"(.+?)(?:\+(?:0[xX]([0-9a-fA-F]{1,16})|([0-9]{1,19})))?")
_WORD = re.compile(r"[A-Za-z_]\w*")
_MOST_DEMANGLED = 20_000


class Symbol(NamedTuple):
    """A symbol or a section. `source` is the name of the file or archive member that holds it."""

    symbol: str
    address: int
    byte_size: int
    source: str
    section: str
    is_local: bool = False
    is_weak: bool = False


class AddressNames:
    """The symbols of a file or of an archive's members, by address and by name."""

    def __init__(self, opened: list[Binary], debug_files: list[Binary]) -> None:
        self.opened = opened
        self._debug_files = debug_files

    @cached_property
    def binaries(self) -> list[Binary]:
        """The files whose symbols count. A stripped file's were moved to its debug file."""
        has_debug_files = len(self._debug_files) == len(self.opened)
        is_moved = has_debug_files and any(len(debug.symbols) for debug in self._debug_files)
        return self._debug_files if is_moved else self.opened

    def symbols(self, addresses: np.ndarray) -> pd.api.extensions.ExtensionArray:
        """The function symbol around each of some sorted addresses."""
        return self.symbols_around(addresses, STT_FUNC)[0]

    def symbols_around(
        self, addresses: np.ndarray, type: int
    ) -> tuple[pd.api.extensions.ExtensionArray, np.ndarray]:
        """The name and the address of the symbol of some type around each of some sorted addresses."""
        codes, names, starts = self.coded_around(addresses, type)
        return pd.array(names, dtype="str").take(codes, allow_fill=True), starts

    def coded_around(self, addresses: np.ndarray, type: int) -> tuple[np.ndarray, list[str], np.ndarray]:
        """Return the same as `symbols_around`, with each name as a row of a list of names, or -1."""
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
        return codes, names, starts

    def starting_at(self, address: int) -> list[Symbol]:
        """Return the symbols that start at an address."""
        starts, wanted = self._defined["address"], np.uint64(address)
        return self._described(np.arange(starts.searchsorted(wanted), starts.searchsorted(wanted, "right")))

    def nearest_before(self, address: int) -> list[Symbol]:
        """Return the last symbols to start at or before an address, which is how debuggers name code."""
        starts = self._defined["address"]
        end = starts.searchsorted(np.uint64(address), "right")
        return self.starting_at(int(starts[end - 1])) if end else []

    def aliases(self) -> list[Symbol]:
        """Return the function symbols that share their address with another."""
        rows = np.flatnonzero(self._defined["type"] == STT_FUNC)
        return self._described(rows[pd.Index(self._defined["address"][rows]).duplicated(keep=False)])

    def called(self, name: str) -> list[Symbol]:
        """Return the symbols with this plain or stored name. A strong definition hides the weak ones."""
        rows = np.flatnonzero(self._names == name)
        if not len(rows) and name.startswith("_") and any(b.symbols.has_underscores for b in self.binaries):
            rows = np.flatnonzero(self._names == name[1:])
        return strongest(self._described(rows))

    def printed_as(self, name: str) -> list[Symbol]:
        """Return the symbols that `symbols` prints just so, for a name with parameters, or a vtable's."""
        addresses = symbol_addresses(self.binaries, name).tolist() if "(" in name or " for " in name else []
        there = (symbol for address in addresses for symbol in self.starting_at(address))
        return strongest([symbol for symbol in there if demangle(symbol.symbol) == name])

    def resembling(self, name: str) -> list[Symbol]:
        """Return the symbols that a tool may print as `name`: overloads, instances and clones included."""
        parts = name_parts(name)
        words = [word for part in parts[-2:] for word in _WORD.findall(part)]
        # A mangled name holds its words as they are, apart from these.
        words = [word for word in words if word != "std" and not word.startswith("operator")]
        names = self._names if words else self._names[:0]
        for word in words:
            names = names[names.str.contains(word, regex=False)]
        found = self._described(names.index.to_numpy()[:_MOST_DEMANGLED])
        return [symbol for symbol in found if names_agree(parts, name_parts(symbol.symbol))]

    def demangled_as(self, name: str) -> list[Symbol]:
        """Return the symbols that demangle to `name`, or failing that do so apart from their arguments."""
        parts = name_parts(name)
        alike = [symbol for symbol in self.resembling(name) if name_parts(symbol.symbol) == parts]
        same = [symbol for symbol in alike if spelled_alike(demangle(symbol.symbol), name)]
        # A part that was split off, such as f.cold, is not f. Go's assembler functions all have a suffix.
        stored = [(symbol, symbol.symbol.removesuffix(".abi0")) for symbol in alike]
        whole = [symbol for symbol, own in stored if without_suffixes(own) == own]
        return strongest(same or (whole if without_suffixes(name) == name else []))

    def sections(self, name: str) -> list[Symbol]:
        """Return the sections with this name that have an address."""
        return [
            Symbol(name, section.address, section.byte_size, binary.name, name)
            for binary in self.binaries
            for section in binary.named(name)
            if section.has_address
        ]

    @cached_property
    def _defined(self) -> dict[str, np.ndarray]:
        """The symbols that have an address, in its order: each one's binary, its row there and its type."""
        parts = []
        for number, symbols in enumerate(binary.symbols for binary in self.binaries):
            rows = np.flatnonzero((symbols.section != NO_SECTION) & (symbols.type != STT_TLS))
            parts.append((symbols.address[rows], np.full(len(rows), number), rows, symbols.type[rows]))
        columns = list(map(np.concatenate, zip(*parts, strict=True)))
        order = np.argsort(columns[0], kind="stable")
        return {
            name: part[order]
            for name, part in zip(("address", "binary", "row", "type"), columns, strict=True)
        }

    @cached_property
    def _names(self) -> pd.Series:
        names = [binary.symbols.names() for binary in self.binaries]
        places = zip(self._defined["binary"].tolist(), self._defined["row"].tolist(), strict=True)
        return pd.Series([names[binary][row] for binary, row in places], dtype="str")

    def _described(self, rows: np.ndarray) -> list[Symbol]:
        found = []
        places = zip(*(self._defined[name][rows].tolist() for name in ("binary", "row")), strict=True)
        for number, run in groupby(places, key=operator.itemgetter(0)):
            binary, own = self.binaries[number], [row for _, row in run]
            symbols = binary.symbols
            columns = (symbols.address, symbols.byte_size, symbols.section, symbols.binding)
            for name, address, size, section, binding in zip(
                symbols.names(own), *(column[own].tolist() for column in columns), strict=True
            ):
                home = binary.name, binary.sections[section].name
                found.append(Symbol(name, address, size, *home, binding == STB_LOCAL, binding == STB_WEAK))
        return found

    def resolve(self, text: str) -> int:
        """Return the one address that a symbol or section stands for, with any offset, as in `main+0x1c`."""
        name, offset = split_offset(text)
        found = self.called(name) or self.printed_as(name) or self.demangled_as(name) or self.sections(name)
        if not found:
            raise ExplorerError(f"{text[:80]!r} is not a hex address, or a symbol or section of this file")
        return (only_address(name, [symbol.address for symbol in found]) + (offset or 0)) % ADDRESS_LIMIT

    def as_array(self, addresses: Addresses, bias: int | str = 0) -> np.ndarray:
        """Return exact addresses in the file. The bias is taken from numbers; a name needs none."""
        numbers, names = self.read(addresses, bias)
        for row, name in names.items():
            numbers[row] = self.resolve(name)
        return numbers

    def read(
        self, addresses: Addresses, bias: int | str, is_name: Callable[[str], bool] | None = None
    ) -> tuple[np.ndarray, dict[int, str]]:
        """Return the numbers among some addresses, less the bias, and by their rows those that are names.

        `is_name` judges a word that also reads as hex. By default only a symbol's name is one.
        """
        shift = np.uint64(read_bias(bias))
        given: Any = addresses.to_numpy() if isinstance(addresses, pd.Series | pd.Index) else addresses
        if isinstance(given, np.ndarray) and given.dtype.kind in "iu" and given.min(initial=0) >= 0:
            return given.astype(np.uint64).reshape(-1) - shift, {}
        if isinstance(given, str):
            given = _words(clean_text(given, "the list of addresses"))
        elif isinstance(given, bytes | bytearray) or not isinstance(given, Iterable):
            given = [given]
        elif isinstance(given, np.ndarray):
            given = given.reshape(-1).tolist()
        if set(map(type, given := list(given))) == {int} and min(given) >= 0 and max(given) < ADDRESS_LIMIT:
            return np.array(given, np.uint64) - shift, {}
        items = [self._number_or_name(each, is_name or self.is_hex_symbol) for each in given]
        names = {row: item for row, item in enumerate(items) if isinstance(item, str)}
        return np.array([0 if isinstance(item, str) else item for item in items], np.uint64) - shift, names

    def _number_or_name(self, address: Any, is_name: Callable[[str], bool]) -> int | str:
        if isinstance(address, str):
            text = address.strip().encode(errors="backslashreplace").decode()
            digits = _HEX.fullmatch(text)
            # A word such as "add" is a name if the file has it, and hex otherwise.
            return int(digits[1], 16) if digits and (text[0].isdigit() or not is_name(text)) else text
        try:
            number = operator.index(address)
        except TypeError:
            hint = "; floats cannot hold 64-bit addresses exactly" if isinstance(address, float) else ""
            raise ExplorerError(f"an address is an integer or text, not {address!r:.80}{hint}") from None
        if not 0 <= number < ADDRESS_LIMIT:
            raise ExplorerError(f"{number:#x} is not an address: those run from 0 to 2**64 - 1")
        return number

    def is_hex_symbol(self, word: str) -> bool:
        """Tell whether a word that reads as hex is also the name of a symbol."""
        return word in self._hex_words

    @cached_property
    def _hex_words(self) -> set[str]:
        """The names, plain or of C++ functions outside any namespace, that also read as hex."""
        alike = self._names[self._names.str.match(r"(?:_ZL?\d+)?[a-fA-F]")]
        return {
            name for name in (demangle(symbol, signature=False) for symbol in alike) if _HEX.fullmatch(name)
        }


def strongest(symbols: list[Symbol]) -> list[Symbol]:
    """Leave out the weak symbols if there is a strong one."""
    has_strong = any(not (symbol.is_weak or symbol.is_local) for symbol in symbols)
    return [symbol for symbol in symbols if not (has_strong and symbol.is_weak)]


def split_offset(text: str) -> tuple[str, int | None]:
    """Return the name and the offset, if any, of a text such as `main+0x1c` or `main+28`."""
    if not (match := _NAME_AND_OFFSET.fullmatch(text)):
        return text, None
    return match[1].strip(), int(match[2], 16) if match[2] else int(match[3]) if match[3] else None


def only_address(name: str, addresses: list[int]) -> int:
    """Return the one address among those that a name stands for, or raise an error that lists them."""
    if len(distinct := sorted(set(addresses))) > 1:
        places = ", ".join(map(hex, distinct[:8]))
        raise ExplorerError(f"{name} names {len(distinct)} places; give one by its address: {places}")
    return distinct[0]


def _words(text: str) -> list[str]:
    """Split a list at its commas and spaces. A signature, an operator or `vtable for X` is one name."""
    words = []
    for line in text.split("\n"):
        if re.search(r"[(<\[{]|\boperator\b|\w (?:for|to) ", line):
            cuts = [token.start() for token in outside_brackets(line) if token[0] == ","]
            words += [line[a + 1 : b] for a, b in pairwise([-1, *cuts, len(line)]) if line[a + 1 : b].strip()]
        else:
            words += line.replace(",", " ").split()
    return words


def read_bias(bias: int | str) -> int:
    """How far above its addresses in the file a program ran. Text is hex; a negative bias wraps."""
    if isinstance(bias, str):
        text = bias.strip()
        if number := _HEX.fullmatch(text.removeprefix("-") or "0"):
            return int(number[1], 16) * (-1 if text.startswith("-") else 1) % ADDRESS_LIMIT
    elif isinstance(bias, int | np.integer) and abs(int(bias)) < ADDRESS_LIMIT:
        return int(bias) % ADDRESS_LIMIT
    raise ExplorerError(f"the load bias must be a 64-bit number such as 0x555555554000, not {bias!r:.80}")
