"""Where each variable is at a code address."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.binary import Binary
from explorer.core.columns import optional_integers
from explorer.core.errors import ExplorerError
from explorer.dwarf.addresses.address_map import AddressMap
from explorer.dwarf.addresses.location_text import CFA, KINDS, Location, LocationWriter, Term
from explorer.dwarf.attributes import list_scan
from explorer.dwarf.attributes.decoder import AttributeDecoder
from explorer.dwarf.attributes.expressions import Operation, expression_text, read_expression
from explorer.dwarf.attributes.lists import address_ranges, is_list, read_lists
from explorer.dwarf.index.attribute_column import Column, Stored
from explorer.dwarf.index.index import Index
from explorer.dwarf.names.qualified import declarations
from explorer.dwarf.names.type_names import TypeNames
from explorer.dwarf.spec import forms
from explorer.dwarf.spec.attributes import attribute_code
from explorer.dwarf.spec.tags import tag_code

_PARAMETER = tag_code("formal_parameter")
_VARIABLES = [_PARAMETER, tag_code("variable"), tag_code("constant")]
_BLOCKS = [
    tag_code(name)
    for name in (
        "lexical_block",
        "try_block",
        "catch_block",
        "with_stmt",
        "common_block",
        "GNU_formal_parameter_pack",
    )
]
_CONST_VALUE = attribute_code("const_value")
_MOST_ORIGINS = 8


class _InForce(NamedTuple):
    """The expression that holds at the address, or None if it cannot be read, and the range where it does."""

    operations: tuple[Operation, ...] | None
    low: int | None = None
    high: int | None = None


def variable_frame(
    code: AddressMap,
    decoder: AttributeDecoder,
    types: TypeNames,
    cfa_at: Callable[[Binary, int], Term | None],
    address: int,
    function: int,
) -> pd.DataFrame:
    """Return the variables at an address of one function that owns it."""
    index, shared = code.index, code.shared
    found = code.frames(np.array([address], np.uint64), np.array([function]))
    frames = [entry for entry in found.entry.tolist() if entry >= 0]
    cfa = (cfa_at(index.binary_of(index.unit[function]), address) if frames else None) or CFA
    # The locations of a function that lld folded count from 0.
    address -= int(shared.low[shared.is_moved & (shared.entry == function)].max(initial=0))
    chain = index.ancestors(frames[0]) if frames else []
    by_frame = [_variables_of(index, frame, chain, address) for frame in frames]
    ids = np.concatenate([np.empty(0, np.int64), *by_frame])
    depths = np.repeat(np.arange(len(frames)), [len(found) for found in by_frame])
    stored, constants = (index.column(ids, name, inherit=True) for name in ("location", "const_value"))
    in_force = _in_force(index, stored, address)
    bases = _in_force(index, index.column(frames[-1:], "frame_base"), address)

    def locate(row: int, entry: int) -> Location:
        def constant_text(number: int) -> str:
            signed = (number + (1 << 63)) % (1 << 64) - (1 << 63)
            return decoder.decode(
                entry, _CONST_VALUE, Stored(forms.CONSTANT, signed, signed, 0, entry, 0)
            ).text

        operations = in_force[row].operations
        if constants.present[row] and operations == ():
            decoded = decoder.decode(entry, _CONST_VALUE, constants.row(row))
            return Location("unknown" if decoded.value is None else "constant", decoded.text)
        if operations is None:
            return Location("unknown", "its location cannot be read")
        order = index.binary_of(index.unit[entry]).order
        return LocationWriter(bases[0].operations or (), order, constant_text, cfa).describe(operations)

    locations = [locate(row, entry) for row, entry in enumerate(ids.tolist())]
    lines = index.column(ids, "decl_line", inherit=True).constant(-1).tolist()
    roles = pd.Categorical.from_codes((index.tag[ids] != _PARAMETER).astype(int), ["parameter", "variable"])
    return pd.DataFrame(
        {
            "depth": depths,
            "function": index.names(frames).take(depths),
            "name": index.names(ids),
            "type": pd.array([_type_name(types, entry) for entry in ids.tolist()], "str"),
            "kind": pd.Categorical([location.kind for location in locations], KINDS),
            "location": pd.array([location.text for location in locations], "str"),
            "role": roles,
            "line": optional_integers((line if line >= 0 else None for line in lines), "Int64"),
            "low": optional_integers(found.low for found in in_force),
            "high": optional_integers(found.high for found in in_force),
            "expression": pd.array([expression_text(f.operations or ()) or None for f in in_force], "str"),
            "entry": ids,
        }
    )


def _type_name(types: TypeNames, entry: int) -> str | None:
    try:
        return types.type_name(types.type_of(entry))
    except ExplorerError:
        return None


def _variables_of(index: Index, frame: int, chain: list[int], address: int) -> np.ndarray:
    """A frame's parameters and then its variables, each in the order of their declarations."""
    scopes = _scopes(index, frame, address, chain)
    found = _variables_in(index, scopes)
    # Compilers leave a variable out of a concrete instance when nothing remains of it.
    for _ in range(_MOST_ORIGINS):
        scopes = index.column(scopes, "abstract_origin").reference
        if not len(scopes := np.unique(scopes[scopes >= 0])):
            break
        abstract = _variables_in(index, scopes)
        is_new = ~np.isin(declarations(index, abstract), declarations(index, found))
        found = np.append(found, abstract[is_new])
    return found[np.lexsort((declarations(index, found), index.tag[found] != _PARAMETER))]


def _variables_in(index: Index, scopes: np.ndarray) -> np.ndarray:
    children = index.children_of(scopes)[1]
    children = children[np.isin(index.tag[children], _VARIABLES)]
    return children[~index.column(children, "declaration").flag]


def _scopes(index: Index, frame: int, address: int, chain: list[int]) -> np.ndarray:
    """The frame, and its blocks that hold `address` or are in `chain`, the ancestors of the inner frames."""
    levels = [np.array([frame])]
    while len(levels[-1]):
        blocks = index.children_of(levels[-1])[1]
        blocks = blocks[np.isin(index.tag[blocks], _BLOCKS)]
        # A block that has no addresses only groups its variables.
        is_open = ~(index.column(blocks, "low_pc").present | index.column(blocks, "ranges").present)
        rows, lows, highs = address_ranges(index, blocks)
        is_open[rows[(lows <= address) & (address < highs)]] = True
        levels.append(blocks[is_open | np.isin(blocks, chain)])
    return np.concatenate(levels)


def _in_force(index: Index, column: Column, address: int) -> list[_InForce]:
    """For each row of a column of locations. Where there is none, the expression is empty."""
    units = index.unit[column.holder].tolist()
    found = [_InForce(() if is_sound else None) for is_sound in ~column.present | is_list(index, column)]
    for row in np.flatnonzero(column.is_block).tolist():
        found[row] = _InForce(read_expression(index, units[row], column.value[row], column.raw[row]))
    rows = read_lists(index, column, locations=True)
    lows, highs = rows["low"].view(np.uint64), rows["high"].view(np.uint64)
    covers = (rows["state"] == list_scan.BOUNDED) & (lows <= address) & (address < highs)
    is_unreadable = np.isin(rows["state"], (list_scan.UNKNOWN, list_scan.DAMAGED))
    # Later assignments win: the default, then doubt, then the first row that covers the address.
    for chosen in (rows["state"] == list_scan.DEFAULT, is_unreadable, covers):
        for number in np.flatnonzero(chosen)[::-1]:
            row, start, length = (int(rows[number][field]) for field in ("list", "expression", "length"))
            operations = None if is_unreadable[number] else read_expression(index, units[row], start, length)
            bounds = (int(lows[number]), int(highs[number])) if covers[number] else ()
            found[row] = _InForce(operations, *bounds)
    return found
