"""What is at a code address, and a unit's line table, as pandas tables."""

from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explorer.binary import Binary
from explorer.binary.demangling import demangle
from explorer.binary.symbols import STT_FUNC
from explorer.core.columns import nullable, repeated_text
from explorer.core.errors import DecodeError
from explorer.core.ragged import rows_of_groups
from explorer.core.threads import map_in_threads, run_in_threads
from explorer.dwarf.addresses.address_map import AddressMap, Frames, Owners, SourcePlaces
from explorer.dwarf.attributes.decoder import AttributeDecoder
from explorer.dwarf.attributes.lists import address_ranges
from explorer.dwarf.index.index import Index
from explorer.dwarf.lines import line_scan
from explorer.dwarf.names.qualified import coded_qualified_names, qualified_names
from explorer.dwarf.names.search import find_typed
from explorer.dwarf.spec.tags import tag_code

_RIVALS_NAMED = 5
_FLAGS = {
    "is_stmt": line_scan.IS_STMT,
    "basic_block": line_scan.BASIC_BLOCK,
    "prologue_end": line_scan.PROLOGUE_END,
    "epilogue_begin": line_scan.EPILOGUE_BEGIN,
    "end_sequence": line_scan.END_SEQUENCE,
}


class _Texts(NamedTuple):
    """A text for each of many frames, as its row among a few texts, or -1."""

    codes: np.ndarray
    texts: pd.api.extensions.ExtensionArray

    def take(self, rows: np.ndarray) -> pd.api.extensions.ExtensionArray:
        return repeated_text(self.codes[rows], self.texts)


def lookup_frame(
    code: AddressMap, addresses: np.ndarray, functions: np.ndarray | None = None
) -> pd.DataFrame:
    """Return the table of `DebugInfo.lookup`. `functions` picks an owner for each address, or all with -1."""
    names = code.names
    distinct, which = np.unique(addresses, return_inverse=True)
    owners, _ = run_in_threads([lambda: code.owners(distinct), lambda: code.inlined], "Finding functions")
    owned = distinct[owners.row]
    frames, places, texts = _describe(code, owned, owners)
    # From the frames of the distinct addresses to those of the addresses as they were given.
    asked, rows = rows_of_groups(np.bincount(owners.row[frames.row], minlength=len(distinct)), which)
    if functions is not None:
        is_wanted = (functions[asked] < 0) | (functions[asked] == owners.function[frames.row[rows]])
        asked, rows = asked[is_wanted], rows[is_wanted]
    owner, depth, entries, lines, source_columns = (part[rows] for part in (*frames, *places))
    # A million addresses have several million frames, so their memory is worth giving back.
    del frames, places
    qualified, plain, files, symbols = map_in_threads(
        lambda some: some.take(rows), texts, "Reading names and lines"
    )
    no_line = lines < 0
    columns: dict[str, Any] = {
        "address": addresses[asked],
        "depth": depth,
        "function": plain,
        "file": files,
        "line": nullable(lines, no_line),
        "column": nullable(source_columns, no_line.copy()),
        "entry": nullable(entries, entries < 0),
        "qualified_name": qualified,
        "symbol": symbols,
        "asked": asked,
    }
    if len(code.shared):
        columns |= {name: column.take(owner) for name, column in _owner_columns(code, owners).items()}
    return pd.DataFrame(columns | section_columns(names.binaries, columns["address"]), copy=False)


def _describe(
    code: AddressMap, addresses: np.ndarray, owners: Owners
) -> tuple[Frames, tuple[np.ndarray, np.ndarray], list[_Texts]]:
    """Return the frames at sorted addresses, with their lines and columns and all their texts."""
    frames = code.frames(addresses, owners.function)
    jobs = [
        lambda: _named(code.index, frames.entry),
        lambda: _placed(code, addresses, owners, frames),
        lambda: _symbols(code, addresses, owners, _outermost_rows(frames, owners)),
    ]
    (qualified, plain), (places, files), symbols = run_in_threads(jobs, "Reading names and lines")
    return frames, places, [qualified, plain, files, symbols]


def _outermost_rows(frames: Frames, owners: Owners) -> np.ndarray:
    """Return the row of each frame's owner, or -1 for the frame of an inlined call."""
    return np.where(frames.entry == owners.function[frames.row], frames.row, -1)


def _name_givers(index: Index, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each entry's row among the fewer entries that give them their names, and those entries."""
    rows, ids = pd.factorize(entries)
    origins = index.column(ids, "abstract_origin").reference
    codes, ids = pd.factorize(np.where((origins < 0) | index.column(ids, "name").present, ids, origins))
    return codes.astype(np.int32)[rows], ids


def _placed(
    code: AddressMap, addresses: np.ndarray, owners: Owners, frames: Frames
) -> tuple[tuple[np.ndarray, np.ndarray], _Texts]:
    """Return each frame's line and column, and the path of its file."""
    places = _source_places(code, frames, code.positions(addresses, owners))
    _forget_unplaced_lines(code, owners, frames, places)
    codes, paths = code.line_tables.coded_paths(places.table, places.file)
    return (places.line, places.column), _Texts(codes.astype(np.int32), pd.array(paths, "str"))


def _named(index: Index, entries: np.ndarray) -> tuple[_Texts, _Texts]:
    """Return the qualified and the plain names. Entries in address order lie close, and so read quickly."""
    rows, ids = _name_givers(index, entries)
    codes, qualified = coded_qualified_names(index, ids)
    return _Texts(codes.astype(np.int32)[rows], qualified), _Texts(rows, index.names(ids))


def _symbols(code: AddressMap, addresses: np.ndarray, owners: Owners, rows: np.ndarray) -> _Texts:
    """Return the symbol of each of some rows of `owners`; it is missing for -1."""
    found, names, _ = code.names.coded_around(addresses, STT_FUNC)
    own = []
    if (is_shared := owners.shared >= 0).any():
        codes, ranges = pd.factorize(owners.shared[is_shared])
        own = [symbol and symbol.symbol for symbol in code.shared.symbols(ranges)]
        found[is_shared] = len(names) + codes
    return _Texts(np.append(found, -1).astype(np.int32)[rows], pd.array([*names, *own], "str"))


def _owner_columns(code: AddressMap, owners: Owners) -> dict[str, Any]:
    """Number the owners of each address, and name each one's rivals, or in an archive its member."""
    index, firsts = code.index, np.searchsorted(owners.row, owners.row)
    columns: dict[str, Any] = {"owner": np.arange(len(firsts)) - firsts}
    if len(code.names.opened) > 1:
        units = np.where(owners.function >= 0, index.unit[owners.function], -1)
        members = pd.array([index.binary_of(unit).name for unit in range(len(index.units))], "str")
        return columns | {"source": members.take(units, allow_fill=True)}
    contested = np.flatnonzero(np.bincount(owners.row)[owners.row] > 1)
    names = pd.Series(qualified_names(index, owners.function[contested])).fillna("?").tolist()
    texts = []
    for _, group in groupby(zip(firsts[contested].tolist(), names, strict=True), key=itemgetter(0)):
        all_names = [name for _, name in group]
        more = f" and {extra:,} more" if (extra := len(all_names) - 1 - _RIVALS_NAMED) > 0 else ""
        for own in range(len(all_names)):
            others = [name for row, name in enumerate(all_names[: _RIVALS_NAMED + 1]) if row != own]
            texts.append(", ".join(others[:_RIVALS_NAMED]) + more)
    rows = np.full(len(firsts), -1)
    rows[contested] = np.arange(len(contested))
    return columns | {"shared_with": pd.array(texts, "str").take(rows, allow_fill=True)}


def _forget_unplaced_lines(code: AddressMap, owners: Owners, frames: Frames, places: SourcePlaces) -> None:
    """A function that lld folded has lost its inlined calls, so a line within one would not be its own."""
    if code.shared.is_moved.any():
        ranges, rows = owners.shared[frames.row], owners.row[frames.row]
        is_lost = (ranges >= 0) & code.shared.is_moved[ranges] & np.isin(rows, rows[frames.depth > 0])
        places.table[is_lost] = places.line[is_lost] = -1


def _source_places(code: AddressMap, frames: Frames, innermost: SourcePlaces) -> SourcePlaces:
    """Only the innermost frame stands where the line table says; a caller stands where it made the call."""
    index = code.index
    places = SourcePlaces._make(part[frames.row] for part in innermost)
    places.line[places.table < 0] = -1
    callers = np.flatnonzero(frames.depth > 0)
    codes, calls = pd.factorize(frames.entry[callers - 1])
    places.table[callers] = code.line_tables.of_unit[index.unit[calls]][codes]
    places.file[callers] = index.column(calls, "call_file").constant(-1)[codes]
    places.line[callers] = index.column(calls, "call_line").constant(-1)[codes]
    places.column[callers] = index.column(calls, "call_column").constant(0)[codes]
    return places


def section_columns(binaries: list[Binary], addresses: np.ndarray, linked: bool = False) -> dict[str, Any]:
    """In an object an address is ours, and what it stands for is a section and an offset.

    With `linked`, a linked file gives the section too.
    """
    objects = [binary for binary in binaries if binary.has_provisional_addresses]
    sections = [
        (binary, section) for binary in (binaries if linked else objects) for section in binary.placed
    ]
    if not sections:
        return {}
    starts = np.array([section.address for _, section in sections], np.uint64)
    sizes = np.array([section.byte_size for _, section in sections], np.uint64)
    rows = np.searchsorted(starts, addresses, side="right") - 1
    offsets = addresses - starts[rows]
    rows[offsets > sizes[rows]] = -1
    labels = {"source": [binary.name for binary, _ in sections], "section": [s.name for _, s in sections]}
    if not objects:
        return {"section": pd.array(labels["section"], dtype="str").take(rows, allow_fill=True)}
    columns = {
        name: pd.array(texts, dtype="str").take(rows, allow_fill=True) for name, texts in labels.items()
    }
    return columns | {"section_offset": nullable(offsets, rows < 0)}


def line_frame(code: AddressMap, unit: int) -> pd.DataFrame:
    tables, unit = code.line_tables, code.index.checked_unit(unit)
    numbers = [table] if (table := int(tables.of_unit[unit])) >= 0 else []
    rows = tables.run(numbers)
    if numbers and (fault := tables.fault(table)):
        raise DecodeError(f"{fault.source}, {fault.where}: {fault.message}")
    is_discarded = code.live.is_discarded(rows)
    functions = code.functions.covering(rows.address)
    for number, own in code.shared.own_rows(rows, np.flatnonzero(code.shared.table == table)):
        functions[own] = code.shared.entry[number]
    order = np.argsort(rows.address, kind="stable")
    frames, entries = code.frames(rows.address[order], functions[order]), np.empty(len(order), np.int64)
    entries[order] = frames.entry[frames.depth == 0]
    entries[is_discarded | (rows.flags & (line_scan.END_SEQUENCE | line_scan.ADDRESS_UNKNOWN) != 0)] = -1
    columns = {
        "address": nullable(rows.address.copy(), rows.flags & line_scan.ADDRESS_UNKNOWN != 0),
        "file": tables.paths(rows.table, rows.file),
        "line": rows.line.astype(np.int64),
        "column": rows.column.astype(np.int64),
        "discriminator": rows.discriminator.astype(np.int64),
        **{name: rows.flags & bit != 0 for name, bit in _FLAGS.items()},
        "discarded": is_discarded,
        "function": code.index.names(entries),
        "entry": nullable(entries, entries < 0),
    }
    return pd.DataFrame(columns | section_columns(code.names.binaries, rows.address))


def line_flags(rows: pd.DataFrame) -> pd.Series:
    """Return the names of the flags that are set in each of some rows of `DebugInfo.lines`, as text."""
    names = [*_FLAGS, "discarded"]
    codes, masks = pd.factorize(rows[names].to_numpy(np.int64) @ (1 << np.arange(len(names))))
    texts = [" ".join(name for bit, name in enumerate(names) if mask >> bit & 1) for mask in masks]
    return pd.Series(pd.array(texts, "str").take(codes), rows.index)


def range_frame(code: AddressMap, entry: int) -> pd.DataFrame:
    index = code.index
    _, lows, highs = address_ranges(index, [entry])
    # Discarded code still has addresses, but another function or none is found at them.
    order, chain = np.argsort(lows), [entry, *index.ancestors(entry)]
    rows, functions, _ = code.owners(lows[order])
    is_real = np.zeros(len(lows), bool)
    is_real[
        order[rows[np.isin(functions, chain) | ((entry < functions) & (functions < index.end[entry]))]]
    ] = True
    if (is_moved := code.shared.is_moved & (code.shared.entry == entry)).any():
        return pd.DataFrame({"low": code.shared.low[is_moved], "high": code.shared.high[is_moved]})
    return pd.DataFrame({"low": lows[is_real], "high": highs[is_real]})


def symbol_entry(code: AddressMap, decoder: AttributeDecoder, symbol: str, address: int) -> int | None:
    # Mach-O and 32-bit Windows store an underscore before each name.
    there = [found.symbol for found in code.names.starting_at(address)]
    symbol = symbol[1:] if symbol not in there and symbol[1:] in there else symbol
    owners = code.owners(np.array([address], np.uint64))
    if owners.function[0] >= 0:
        rows = np.arange(len(owners.row))
        is_named = _symbols(code, np.full(len(rows), address, np.uint64), owners, rows).take(rows) == symbol
        return int(owners.function[np.argmax(is_named)])
    # Compilers number or prefix the symbols of static locals: calls.0 and main.calls.
    # Microsoft's mangling starts with the name, as in ?calls@.
    index = code.index
    for name in dict.fromkeys(
        [symbol, *symbol.lstrip("?").replace("@", ".").split("."), demangle(symbol).rpartition("::")[2]]
    ):
        named = find_typed(index, name, [tag_code("variable")])
        for entry in named[index.column(named, "location").is_block].tolist():
            operations = decoder.entry(entry)["location"].value
            if operations and operations[0].operands[:1] == (address,):
                return int(entry)
    return None
