"""The variables that live at a fixed place, and where."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.binary import Binary
from explorer.dwarf.attributes.expressions import Operation, read_expression
from explorer.dwarf.index.attribute_column import Column
from explorer.dwarf.index.index import Index
from explorer.dwarf.names.qualified import enclosing, qualified_names
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.bulk_names import types_of
from explorer.dwarf.types.catalogue import Catalogue, Strings

STORAGES = ("static", "thread-local", "relative")
STATIC, THREAD_LOCAL, RELATIVE = range(len(STORAGES))

# A stretch of a variable. An optimiser may split a variable into several, and drop the rest.
SEGMENT = np.dtype(
    [
        ("variable", np.int64),
        ("address", np.uint64),  # unless the storage is static, an offset
        ("start", np.int64),  # in bits of the variable, as is the next
        ("end", np.int64),
        ("storage", np.int8),
    ]
)
_LOW_ADDRESSES = 0x1000
_OP_ADDR, _OP_PIECE, _OP_STACK_VALUE, _OP_WASM_LOCATION = 0x03, 0x93, 0x9F, 0xED
_INDEXED = (0xA1, 0xFB)
_TO_THREAD = (0x9B, 0xE0)
_NUMBERS = ("DW_OP_const", "DW_OP_GNU_const_index")
_ADDRESSES = ("DW_OP_addr", "DW_OP_GNU_addr_index")


class Statics(NamedTuple):
    """By variable, in address order. `segments` is in order of variable."""

    entry: np.ndarray
    type: np.ndarray
    name: Strings
    function: Strings
    segments: np.ndarray
    is_disputed: np.ndarray
    """Whether units define it with different types, and nothing says which the linker kept."""


def read_statics(catalogue: Catalogue, symbol_files: list[Binary]) -> Statics:
    index = catalogue.index
    ids = index.with_tag("variable")
    segments = _segments(index, ids, index.column(ids, "location"))
    segments = segments[_is_live(index, segments, symbol_files)]
    segments = segments[np.lexsort((segments["start"], segments["variable"]))]
    ids, first, rows = np.unique(segments["variable"], return_index=True, return_inverse=True)
    # Each unit that uses an inline variable, and each inlined copy of a function, describes it again.
    places = {name: segments[name][first] for name in ("storage", "address")}
    sources = index.units["source"][index.units["skeleton"][index.unit[ids]]] * (places["storage"] != STATIC)
    frame = pd.DataFrame(places | {"source": sources, "name": qualified_names(index, ids)})
    kept, is_disputed = _linked_copies(catalogue, symbol_files, ids, frame)
    numbers = np.full(len(ids), -1)
    numbers[kept] = np.arange(len(kept))
    segments["variable"] = numbers[rows]
    segments = segments[np.argsort(segments["variable"], kind="stable")][
        np.count_nonzero(numbers[rows] < 0) :
    ]
    ids = ids[kept]
    functions = qualified_names(index, enclosing(index, ids, sr.FUNCTION_TAGS))
    return Statics(
        ids, types_of(index, ids), frame["name"].array.take(kept), functions, segments, is_disputed
    )


def _linked_copies(
    catalogue: Catalogue, symbol_files: list[Binary], ids: np.ndarray, places: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """Return a row for each distinct one of `places`, in address order, and whether its type is disputed.

    A weak definition that lost has the address of the strong one, so the symbol's size tells them apart.
    """
    groups = places.groupby(list(places), sort=False, dropna=False).ngroup().to_numpy()
    kept = np.unique(groups, return_index=True)[1]
    is_disputed = np.zeros(len(kept), bool)
    rows = np.flatnonzero(np.bincount(groups, minlength=1)[groups] > 1)
    shapes = catalogue.shapes.of(ids[rows])
    copies = pd.DataFrame({name: shapes[name] for name in ("bit_size", "fingerprint")}, rows)
    copies = copies.assign(group=groups[rows])[shapes["bit_size"] > 0].drop_duplicates()
    for group, rivals in copies[copies.duplicated("group", keep=False)].groupby("group"):
        address, name = int(places["address"][kept[group]]), catalogue.index.name(ids[kept[group]]) or ""
        sizes = [catalogue.shapes.byte_bits * (symbol_size(one, address, name) or 0) for one in symbol_files]
        fitting = rivals.index[rivals["bit_size"].isin(sizes)]
        kept[group], is_disputed[group] = [*fitting, *rivals.index][0], len(fitting) != 1
    order = np.lexsort([places[name].to_numpy()[kept] for name in ("address", "source", "storage")])
    return kept[order], is_disputed[order]


def _segments(index: Index, ids: np.ndarray, locations: Column) -> np.ndarray:
    """Here `variable` holds ids. Nearly all are one address, which is read in bulk."""
    rows = np.flatnonzero(locations.is_block & (locations.raw > 1))
    ids, starts, lengths = ids[rows], locations.value[rows], locations.raw[rows]
    first, last = index.data[starts], index.data[starts + lengths - 1]
    is_plain, addresses = _plain_addresses(index, index.unit[ids], starts, lengths)
    plain = np.zeros(np.count_nonzero(is_plain), SEGMENT)
    plain["variable"], plain["address"], plain["end"] = ids[is_plain], addresses[is_plain], sr.MOST_BITS
    may_be = np.isin(first, (_OP_ADDR, *_INDEXED, _OP_PIECE)) | np.isin(last, _TO_THREAD)
    may_be |= (first == _OP_WASM_LOCATION) & (index.data[starts + 1] == 3) & (lengths > 7)
    others = [
        (ids[row], *segment)
        for row in np.flatnonzero(may_be & ~is_plain & (last != _OP_STACK_VALUE)).tolist()
        for segment in _pieces(read_expression(index, index.unit[ids[row]], starts[row], lengths[row]))
    ]
    return np.concatenate([plain, np.array(others, SEGMENT)])


def _plain_addresses(
    index: Index, units: np.ndarray, starts: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which expressions are just an address or its index, and those addresses."""
    data, widths = index.data, index.units["address_size"][units]
    is_plain, positions = (data[starts] == _OP_ADDR) & (lengths == widths + 1), starts + 1
    rows = np.flatnonzero(np.isin(data[starts], _INDEXED) & (lengths <= 5))
    slots, is_sound = np.zeros(len(rows), np.int64), np.ones(len(rows), bool)
    for step in range(1, 5):
        byte = data.take(starts[rows] + step, mode="clip").astype(np.int64) * (step < lengths[rows])
        slots |= (byte & 0x7F) << 7 * (step - 1)
        is_sound &= (byte >= 0x80) == (step < lengths[rows] - 1)
    bases, ends = (index.units[field][units[rows]] for field in ("addr_base", "addr_end"))
    positions[rows] = bases + slots * widths[rows]
    is_plain[rows] = is_sound & (bases >= 0) & (positions[rows] + widths[rows] <= ends)
    unknown_ends, unknown_starts = index.pool.unknown
    following = np.searchsorted(unknown_ends, positions + 1)
    is_plain &= np.append(unknown_starts, len(data))[following] >= positions + widths
    addresses, is_big = np.zeros(len(starts), np.uint64), index.units["big_endian"][units] != 0
    for step in range(8):
        byte = data.take(positions + np.where(is_big, widths - 1 - step, step), mode="clip") * (step < widths)
        addresses |= byte.astype(np.uint64) << np.uint64(8 * step)
    return is_plain, addresses


def _pieces(operations: tuple[Operation, ...]) -> list[tuple[int, int, int, int]]:
    """The address, start, end and storage of each piece that is in memory."""
    found, start, first = [], 0, 0
    for number, operation in enumerate([*operations, None]):
        if operation is None or operation.name in ("DW_OP_piece", "DW_OP_bit_piece"):
            scale = 8 if operation and operation.name == "DW_OP_piece" else 1
            end = (
                min(start + scale * (operation.operands[0] or 0), sr.MOST_BITS) if operation else sr.MOST_BITS
            )
            if place := _evaluate(operations[first:number]):
                found.append((place[0] % (1 << 64), start, end, place[1]))
            start, first = end, number + 1
    return found


def _evaluate(operations: tuple[Operation, ...]) -> tuple[int, int] | None:
    """The address and storage, if the operations only add up constants."""
    total, storage = 0, None
    for operation in operations:
        name, operands = operation.name, operation.operands
        if None in operands:
            return None
        if name.startswith((*_ADDRESSES, *_NUMBERS, "DW_OP_plus_uconst")) and len(operands) == 1:
            total += operands[0]
            storage = STATIC if storage is None and name.startswith(_ADDRESSES) else storage
        elif name.endswith("tls_address"):
            storage = THREAD_LOCAL
        elif name == "DW_OP_WASM_location":
            storage = RELATIVE
        elif name != "DW_OP_plus":
            return None
    return None if storage is None else (total, storage)


def _is_live(index: Index, segments: np.ndarray, symbol_files: list[Binary]) -> np.ndarray:
    """Linkers leave what they discard at -1 or -2, or else at its offset from 0."""
    ids, addresses = segments["variable"], segments["address"]
    unused_bits = (64 - 8 * index.units["address_size"][index.unit[ids]]).astype(np.uint64)
    is_live = addresses < (~np.uint64(0) >> unused_bits) - np.uint64(1)
    rows = np.flatnonzero((addresses < _LOW_ADDRESSES) & (segments["storage"] == STATIC))
    for binary in (one for one in symbol_files if one.has_final_addresses):
        for row, name in zip(rows.tolist(), index.names(ids[rows]).fillna(""), strict=True):
            address = int(addresses[row])
            is_placed = address > 0 and binary.place(address) is not None
            is_live[row] = is_placed or symbol_size(binary, address, name) is not None
    # So does the partial link that makes a kernel module. An object's first code is at 0.
    rows = rows[addresses[rows] == 0]
    for binary in (one for one in symbol_files if one.has_provisional_addresses):
        if (place := binary.place(0)) and place[0].is_code:
            names = index.names(ids[rows]).fillna("")
            is_live[rows] = [symbol_size(binary, 0, name) is not None for name in names]
    return is_live


def symbol_size(binary: Binary, address: int, name: str) -> int | None:
    """Return the size of a variable's symbol, whose name may be mangled or numbered; 0 if it states none."""
    symbols = binary.symbols
    for row in symbols.objects_at(address):
        if name and name in symbols.name(row) and binary.sections[symbols.section[row]].is_allocated:
            return int(symbols.byte_size[row]) if binary.states_symbol_sizes else 0
    return None
