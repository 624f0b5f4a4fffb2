"""The size of each function's stack frame."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.binary import Binary, demangle
from explorer.binary.relocation_kinds import EM_S390
from explorer.core import progress
from explorer.core.columns import nullable
from explorer.core.errors import ExplorerError
from explorer.dwarf.addresses.address_map import AddressMap
from explorer.dwarf.addresses.symbols import AddressNames
from explorer.dwarf.names.qualified import qualified_names
from explorer.dwarf.spec import frame_instructions as cfi
from explorer.dwarf.unwind import rule_scan
from explorer.dwarf.unwind.tables import UnwindTable, UnwindTables

# On s390 the CFA lies beyond a save area that the caller provides. Its size goes by the size of an address.
_S390_SAVE_AREA = {4: 96, 8: 160}


class _Unfinished(NamedTuple):
    """A frame that has to be followed through the code from `low` to `high`, starting at `depth` bytes."""

    row: int
    binary: Binary
    low: int
    high: int
    depth: int | None


def stack_frame(tables: UnwindTables, code: AddressMap, name: str) -> pd.DataFrame:
    """Return the table of `DebugInfo.stack_use`."""
    if not tables.tables[0].binaries[0].sections_are_in_memory:
        raise ExplorerError(f"{name} is Wasm, which has no unwind tables: the engine sizes its stack frames")
    frame = pd.concat([_measure(table, code) for table in tables.tables], ignore_index=True)
    if frame.empty and tables.other_format:
        # With no debug information either, nothing says where the functions are.
        tables.readable(name)
    return frame.sort_values(["byte_size", "address"], ascending=[False, True], ignore_index=True)


def _measure(table: UnwindTable, code: AddressMap) -> pd.DataFrame:
    fdes, index = table.fdes, code.index
    sizes, unfinished = _sizes_in_table(table)
    entries, lows, highs = _functions(table, code)
    # A function is entered at the first range that it lists.
    firsts = np.unique(entries, return_index=True)[1]
    firsts = firsts[np.unique(lows[firsts], return_index=True)[1]]
    others = firsts[table.covering(lows[firsts]) < 0]
    homes = [index.binary_of(unit) for unit in index.unit[entries[others]].tolist()]
    spans = zip(homes, lows[others].tolist(), highs[others].tolist(), strict=True)
    unfinished += [_Unfinished(row, *span, None) for row, span in enumerate(spans, len(fdes))]
    sizes = np.append(sizes, np.full(len(others), -1))
    is_dynamic = np.zeros(len(sizes), bool)
    if unfinished:
        from explorer.dwarf.unwind.stack_pointer import code_readers

        readers = code_readers(table.binaries)
        for row, binary, low, high, depth in progress.track(
            unfinished, "Reading functions' code", len(unfinished)
        ):
            size, grows = readers[binary].depth(low, high, depth)
            sizes[row], is_dynamic[row] = -1 if size is None or size >> 62 else size, bool(grows)
    addresses = np.append(fdes["low"], lows[others])
    owners = np.append(_owners(fdes["low"], entries, lows), entries[others])
    sources = [table.homes[home].binary.name for home in fdes["home"].tolist()] + [
        home.name for home in homes
    ]
    return pd.DataFrame(
        {
            "name": _names(code, table, addresses, owners),
            "byte_size": nullable(sizes, sizes < 0),
            "is_dynamic": pd.arrays.BooleanArray(is_dynamic, sizes < 0),
            "entry": nullable(owners, owners < 0),
            "address": addresses,
            "source": pd.array(sources, "str"),
        }
    )


def _sizes_in_table(table: UnwindTable) -> tuple[np.ndarray, list[_Unfinished]]:
    """Return each FDE's size, or -1 where the CFA leaves the stack pointer, and how to go on from there."""
    fdes, (rows, rules, _, outcomes), _ = table.run(table.fdes)
    owners, bases, offsets = rows["fde"], rules[rule_scan.CFA_RULE], rules[rule_scan.CFA_OFFSET]
    if (first := table.binaries[0]).machine == EM_S390:
        offsets = offsets - _S390_SAVE_AREA[first.address_size]
    is_register = bases & rule_scan.KIND_MASK == cfi.REGISTER
    on_stack = is_register & (bases == outcomes["stack_rule"][owners])
    sizes = np.zeros(len(fdes), np.int64)
    np.maximum.at(sizes, owners, offsets * on_stack)
    leaving, firsts = np.unique(owners[~on_stack], return_index=True)
    switches = np.flatnonzero(~on_stack)[firsts]
    sizes[leaving] = -1
    # A part that was split off a function starts with a frame that was made elsewhere.
    switches = switches[is_register[switches] & (rows["low"][switches] > 0)]
    unfinished = []
    for switch in switches.tolist():
        fde = fdes[owners[switch]]
        # One row may stand for a whole prologue, so the code is read from the start of the row before it.
        low, high = int(fde["low"]) + int(rows["low"][switch - 1]), int(fde["low"] + fde["byte_size"])
        binary = table.homes[fde["home"]].binary
        unfinished.append(_Unfinished(int(owners[switch]), binary, low, high, int(offsets[switch - 1])))
    return sizes, unfinished


def _functions(table: UnwindTable, code: AddressMap) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the entry, start and end of each range of the functions that are for a table's architecture."""
    entries, lows, highs = code.live.functions
    units, own = code.index.unit[entries], set(table.binaries)
    is_own = np.isin(units, [unit for unit in np.unique(units).tolist() if code.index.binary_of(unit) in own])
    return entries[is_own], lows[is_own], highs[is_own]


def _owners(addresses: np.ndarray, entries: np.ndarray, lows: np.ndarray) -> np.ndarray:
    """Return the first function with a range that starts at each address, or -1."""
    starts, firsts = np.unique(lows, return_index=True)
    return np.append(entries[firsts], -1)[pd.Index(starts).get_indexer(pd.Index(addresses))]


def _names(code: AddressMap, table: UnwindTable, addresses: np.ndarray, owners: np.ndarray) -> pd.Series:
    names = pd.Series(qualified_names(code.index, owners), dtype="str")
    rows = np.flatnonzero(names.isna())
    rows = rows[np.argsort(addresses[rows])]
    own = [binary for binary in code.names.binaries if binary in table.binaries]
    symbols = AddressNames(own or table.binaries, []).symbols(addresses[rows])
    names.iloc[rows] = pd.Series(symbols).map(demangle, na_action="ignore").astype("str").array
    return names
