"""What is at a code address, and a unit's line table, as pandas tables."""

from typing import Any

import numpy as np
import pandas as pd

from explorer.binary import Binary
from explorer.binary.demangling import demangle
from explorer.core.columns import nullable
from explorer.core.errors import DecodeError, ExplorerError
from explorer.core.ragged import group_starts, spread
from explorer.core.threads import map_in_threads
from explorer.dwarf.addresses.address_map import AddressMap, Frames, SourcePlaces
from explorer.dwarf.addresses.symbols import AddressNames
from explorer.dwarf.attributes.decoder import AttributeDecoder
from explorer.dwarf.attributes.lists import address_ranges
from explorer.dwarf.lines import line_scan
from explorer.dwarf.names.qualified import qualified_names
from explorer.dwarf.names.search import find_typed
from explorer.dwarf.spec.tags import tag_code

_FLAGS = {
    "is_stmt": line_scan.IS_STMT,
    "basic_block": line_scan.BASIC_BLOCK,
    "prologue_end": line_scan.PROLOGUE_END,
    "epilogue_begin": line_scan.EPILOGUE_BEGIN,
    "end_sequence": line_scan.END_SEQUENCE,
}


def lookup_frame(code: AddressMap, names: AddressNames, addresses: np.ndarray) -> pd.DataFrame:
    distinct, which = np.unique(addresses, return_inverse=True)
    frames = code.frames(distinct)
    places = _source_places(code, frames, code.positions(distinct))
    # From the frames of the distinct addresses to those of the addresses as they were given.
    counts = np.bincount(frames.row, minlength=len(distinct))
    asked, depth = spread(0, counts[which])
    rows = group_starts(counts)[which][asked] + depth
    entries = frames.entry[rows]
    codes, ids = pd.factorize(entries)
    is_outermost = depth == counts[which][asked] - 1
    jobs = [
        lambda: code.line_tables.paths(places.table[rows], places.file[rows]),
        lambda: code.index.names(ids).take(codes),
        lambda: qualified_names(code.index, ids).take(codes),
        lambda: names.symbols(distinct).take(np.where(is_outermost, which[asked], -1), allow_fill=True),
    ]
    files, functions, qualified, symbols = map_in_threads(lambda job: job(), jobs, "Reading names")
    no_line = places.line[rows] < 0
    columns = {
        "address": addresses[asked],
        "depth": depth,
        "function": functions,
        "file": files,
        "line": nullable(places.line[rows], no_line),
        "column": nullable(places.column[rows], no_line),
        "entry": nullable(entries, entries < 0),
        "qualified_name": qualified,
        "symbol": symbols,
        "asked": asked,
    }
    return pd.DataFrame(columns | section_columns(names.binaries, addresses[asked]), copy=False)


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


def line_frame(code: AddressMap, names: AddressNames, unit: int) -> pd.DataFrame:
    tables, count = code.line_tables, len(code.index.units)
    if isinstance(unit, bool) or not isinstance(unit, int | np.integer) or not 0 <= unit < count:
        raise ExplorerError(f"there is no unit {unit!r}: the file has {count:,}, counted from 0 as in .units")
    numbers = [table] if (table := int(tables.of_unit[unit])) >= 0 else []
    rows = tables.run(numbers)
    if numbers and (fault := tables.fault(table)):
        raise DecodeError(f"{fault.source}, {fault.where}: {fault.message}")
    is_discarded = code.live.is_discarded(rows)
    distinct, which = np.unique(rows.address, return_inverse=True)
    frames = code.frames(distinct)
    entries = frames.entry[frames.depth == 0][which]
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
    return pd.DataFrame(columns | section_columns(names.binaries, rows.address))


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
    owners, chain = code.functions.covering(lows), [entry, *index.ancestors(entry)]
    is_real = np.isin(owners, chain) | ((entry < owners) & (owners < index.end[entry]))
    return pd.DataFrame({"low": lows[is_real], "high": highs[is_real]})


def symbol_entry(code: AddressMap, decoder: AttributeDecoder, symbol: str, address: int) -> int | None:
    if (function := int(code.functions.covering(np.array([address], np.uint64))[0])) >= 0:
        return function
    # Compilers number or prefix the symbols of static locals: calls.0 and main.calls.
    index = code.index
    for name in dict.fromkeys([symbol, *symbol.split("."), demangle(symbol).rpartition("::")[2]]):
        named = find_typed(index, name, [tag_code("variable")])
        for entry in named[index.column(named, "location").is_block].tolist():
            operations = decoder.entry(entry)["location"].value
            if operations and operations[0].operands[:1] == (address,):
                return int(entry)
    return None
