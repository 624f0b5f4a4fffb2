"""Turns the names and source lines that users type into places in the code."""

import re
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.core.errors import ExplorerError, whole_number
from explorer.core.memory import check_room
from explorer.core.ragged import spread
from explorer.dwarf.addresses.address_map import AddressMap
from explorer.dwarf.addresses.function_names import name_parts, names_agree
from explorer.dwarf.addresses.line_code import FILE_AND_LINE, line_code_frame
from explorer.dwarf.addresses.lookup import lookup_frame
from explorer.dwarf.addresses.symbols import (
    ADDRESS_LIMIT,
    Addresses,
    Symbol,
    only_address,
    split_offset,
    strongest,
)
from explorer.dwarf.attributes.lists import Ranges, address_ranges
from explorer.dwarf.names.qualified import enclosing, qualified_names
from explorer.dwarf.names.search import find_typed
from explorer.dwarf.spec.tags import tag_code

_SUBPROGRAM, _INLINED = tag_code("subprogram"), tag_code("inlined_subroutine")
_LEAST_BYTES_AN_ADDRESS = 200

# A search is slow, and a long list of bare addresses holds few words like these.
_LIKELY_NAME = re.compile(r"[a-fA-F]{1,7}|[a-fA-F]{1,3}\d")


class Place(NamedTuple):
    """An address, and the function that is meant there; -1 means all that own it."""

    address: int
    function: int = -1


def lookup_typed(code: AddressMap, addresses: Addresses, bias: int | str) -> pd.DataFrame:
    """Look up numbers and names. A name may stand for several places, which then share their `asked`."""
    numbers, names = code.names.read(addresses, bias, partial(is_hex_name, code))
    check_room(len(numbers) * _LEAST_BYTES_AN_ADDRESS)
    if not names:
        return lookup_frame(code, numbers)
    found = {name: find_places(code, name) for name in dict.fromkeys(names.values())}
    counts = np.ones(len(numbers), np.int64)
    counts[list(names)] = [len(found[name]) for name in names.values()]
    asked, _ = spread(0, counts)
    numbers, functions, is_named = numbers[asked], np.full(len(asked), -1), np.isin(asked, list(names))
    places = [place for name in names.values() for place in found[name]]
    numbers[is_named] = np.array([place.address for place in places], np.uint64)
    functions[is_named] = [place.function for place in places]
    frame = lookup_frame(code, numbers, functions)
    return frame.assign(asked=asked[frame["asked"]])


def only_place(code: AddressMap, address: int | str, bias: int | str, owner: int) -> Place:
    """Return the one place that a number or a name stands for, with its function if it has any."""
    numbers, names = code.names.read(address, bias, partial(is_hex_name, code))
    if len(numbers) != 1:
        raise ExplorerError(f"one address is needed here, not {len(numbers):,}")
    places = find_places(code, names[0]) if names else [Place(int(numbers[0]))]
    number = only_address(names.get(0, ""), [place.address for place in places])
    functions = code.owners(np.array([number], np.uint64)).function.tolist()
    if not 0 <= whole_number(owner, "owner") < len(functions):
        raise ExplorerError(f"there is no owner {owner}: {number:#x} has {len(functions)}, counted from 0")
    return places[0] if places[0].function >= 0 else Place(number, functions[owner])


def is_hex_name(code: AddressMap, word: str) -> bool:
    """Tell whether a word that reads as hex, such as `add`, names a symbol or any function."""
    if not word[:1].isalpha():
        return False
    return code.names.is_hex_symbol(word) or bool(
        _LIKELY_NAME.fullmatch(word) and (len(function_ranges(code, word)[0]) or _inlined_places(code, word))
    )


def find_places(code: AddressMap, text: str) -> list[Place]:
    """Return the places of a source line, or of a symbol, function or section with an optional offset."""
    if FILE_AND_LINE.fullmatch(text):
        runs = line_code_frame(code, text)
        if runs.empty:
            raise ExplorerError(f"{text[:200]} has no code in this file; try a line near it")
        return list(dict.fromkeys(map(Place, runs["low"].tolist(), runs["within_entry"].fillna(-1).tolist())))
    (name, offset), names = split_offset(text), code.names
    places = (
        symbol_places(code, names.called(name) or names.printed_as(name), offset or 0)
        or _function_places(code, name, offset or 0)
        or symbol_places(code, names.demangled_as(name) or names.sections(name), offset or 0)
        or ([] if offset else _inlined_places(code, name))
    )
    if not places:
        raise ExplorerError(f"{text[:80]!r} is not a hex address, or the name of any code in this file")
    if offset is not None:
        only_address(name, [(place.address - offset) % ADDRESS_LIMIT for place in places])
    return sorted(set(places))


def symbol_places(code: AddressMap, symbols: list[Symbol], offset: int) -> list[Place]:
    """Return the place at an offset from each symbol or section, in the function that belongs to it."""
    places = []
    for symbol in symbols:
        address = (symbol.address + offset) % ADDRESS_LIMIT
        ranges, _ = code.shared.covering(np.array([address], np.uint64))
        places += [Place(address, owner) for owner in _owners_named(code, ranges, symbol) or [-1]]
    return places


def _owners_named(code: AddressMap, ranges: np.ndarray, symbol: Symbol) -> list[int]:
    """Return the functions, among some that share code, that belong to a symbol or lie in a section."""
    if not len(ranges):
        return []
    entries, parts = code.shared.entry[ranges], name_parts(symbol.symbol)
    own = [
        entry
        for entry, its in zip(entries.tolist(), code.shared.symbols(ranges), strict=True)
        if its and its.source == symbol.source and symbol.symbol in (its.symbol, its.section)
    ]
    names = zip(entries.tolist(), qualified_names(code.index, entries).fillna(""), strict=True)
    return own or [entry for entry, name in names if names_agree(parts, name_parts(name))]


def function_ranges(code: AddressMap, name: str) -> Ranges:
    """Return the real code of the functions that a typed name stands for."""
    live, shared = code.live.functions, code.shared
    ids = find_typed(code.index, name, [_SUBPROGRAM])
    own, moved = np.isin(live.row, ids), shared.is_moved & np.isin(shared.entry, ids)
    return Ranges._make(
        np.append(first[own], second[moved])
        for first, second in zip(live, (shared.entry, shared.low, shared.high), strict=True)
    )


def _function_places(code: AddressMap, name: str, offset: int) -> list[Place]:
    entries, lows, _ = function_ranges(code, name)
    # A function is entered at the first range that it lists.
    entries, firsts = np.unique(entries, return_index=True)
    starts = lows[firsts].tolist()
    # A weak function that a strong one replaced keeps its code, but has lost its symbol or has a weak one.
    by_name: dict[str, list[Symbol]] = {}
    for symbol in (
        symbol for low in set(starts) for symbol in code.names.starting_at(low) if symbol.byte_size
    ):
        by_name.setdefault(symbol.symbol, []).append(symbol)
    kept = {symbol.address for namesakes in by_name.values() for symbol in strongest(namesakes)} or set(
        starts
    )
    places = []
    for address in ((low + offset) % ADDRESS_LIMIT for low in kept):
        owners = code.owners(np.array([address], np.uint64)).function
        places += [Place(address, owner) for owner in np.intersect1d(owners, entries).tolist() or [-1]]
    return places


def _inlined_places(code: AddressMap, name: str) -> list[Place]:
    """A function with no code of its own stands for the start of each inlined copy."""
    calls = find_typed(code.index, name, [_INLINED])
    rows, lows, _ = address_ranges(code.index, calls)
    rows, firsts = np.unique(rows, return_index=True)
    order = np.argsort(lows[firsts])
    lows, holders = lows[firsts][order], enclosing(code.index, calls[rows], [_SUBPROGRAM])[order]
    owners = code.owners(lows)
    real = owners.row[owners.function == holders[owners.row]]
    return list(map(Place, lows[real].tolist(), holders[real].tolist()))
