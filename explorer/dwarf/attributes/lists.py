"""Address ranges of entries, and the rows of their range and location lists."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from explorer.binary.relocation_kinds import EM_ARM
from explorer.core.errors import DecodeError
from explorer.dwarf.attributes import list_scan
from explorer.dwarf.index.attribute_column import Column
from explorer.dwarf.index.index import Index, as_ids
from explorer.dwarf.spec import forms

_DATA4, _DATA8 = 0x06, 0x07
_LIKELY_ROWS = 6  # lists that are longer on average are read a second time


class Ranges(NamedTuple):
    """For each range: the row of its entry among the ids that were asked for, its start and its end."""

    row: np.ndarray
    low: np.ndarray
    high: np.ndarray


def is_list(index: Index, column: Column) -> np.ndarray:
    """Which rows of a column of locations or ranges point at a list."""
    found = column.kind == forms.OFFSET
    wide = np.flatnonzero((column.form == _DATA4) | (column.form == _DATA8))
    is_old = index.units["version"][index.unit[column.holder[wide]]] < 4
    found[wide] = is_old & column.is_constant[wide]
    return found


def read_lists(index: Index, column: Column, *, locations: bool) -> np.ndarray:
    """The `list_scan.ROW`s of the lists that a column points at. Their `list` is the column's row."""
    chosen = np.flatnonzero(is_list(index, column))
    if not len(chosen):
        return np.empty(0, list_scan.ROW)
    column = column.take(chosen)
    starts, ends = index.windows(column, "locations" if locations else "ranges")
    starts = np.where(column.unsigned < 1 << 48, starts + column.value, ends)
    owners = as_ids(index.unit[column.holder])
    arguments = (index.data, index.pool.unknown, index.pool.relocated, index.units, owners, starts, ends)
    # Entries do share lists, but only damage makes many of them share a huge one.
    most = len(index.data) + 16 * len(chosen) + (1 << 20)
    rows = np.empty(_LIKELY_ROWS * len(chosen), list_scan.ROW)
    count = list_scan.read_lists(*arguments, locations, most, rows)
    if count > most:
        raise DecodeError(f"the address lists are damaged: they overlap to give over {most:,} rows")
    if count > len(rows):
        list_scan.read_lists(*arguments, locations, most, rows := np.empty(count, list_scan.ROW))
    rows = rows[:count]
    rows["list"] = chosen[rows["list"]]
    return rows


def address_ranges(index: Index, ids: ArrayLike) -> Ranges:
    """The code that each entry covers, in row order.

    Ranges that are empty, unknown or marked as discarded are left out. Discarded code that a linker left
    at address 0 is not: only the symbols can tell it from real code. A split unit's root has no ranges;
    its skeleton's root has them.
    """
    ids = as_ids(ids)
    lists = index.column(ids, "ranges")
    listed = read_lists(index, lists, locations=False)
    plain = np.flatnonzero(~lists.present & (ids >= 0))
    low, high = index.column(ids[plain], "low_pc"), index.column(ids[plain], "high_pc")
    is_known = (low.kind == forms.ADDRESS) & ((high.kind == forms.ADDRESS) | high.is_constant)
    starts, ends = low.unsigned, high.unsigned + low.unsigned * high.is_constant
    if is_known.any() and index.sources[0].binary.machine == EM_ARM:
        # GNU as describes a Thumb function by its symbol, whose lowest bit is no part of the address.
        starts, ends = starts - (starts & np.uint64(1)), ends - (starts & np.uint64(1))
    unused_bits = 64 - 8 * index.units["address_size"][index.unit[ids[plain]]]
    is_discarded = starts >= (~np.uint64(0) >> unused_bits.astype(np.uint64)) - np.uint64(1)
    rows = np.concatenate([plain, listed["list"]])
    lows = np.concatenate([starts, listed["low"].view(np.uint64)])
    highs = np.concatenate([ends, listed["high"].view(np.uint64)])
    is_real = np.concatenate([is_known & ~is_discarded, listed["state"] == list_scan.BOUNDED])
    kept = np.flatnonzero(is_real & (lows < highs))
    kept = kept[np.argsort(rows[kept], kind="stable")]
    return Ranges(rows[kept], lows[kept], highs[kept])
