"""How many bytes of its scope each variable has a location for, by the rules of llvm-dwarfdump."""

from functools import partial
from typing import NamedTuple

import numpy as np

from explorer.core.limits import Limit
from explorer.core.ragged import rows_of_groups
from explorer.dwarf.attributes import list_scan
from explorer.dwarf.attributes.lists import read_lists
from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.index.index import Index
from explorer.dwarf.quality.bodies import Bodies, are_inside, map_bodies, survey, tag_set
from explorer.dwarf.quality.location_scan import ENTRY_VALUE, measure_overlaps
from explorer.dwarf.spec.tags import tag_code

_IS_VARIABLE = tag_set("variable", "formal_parameter")
_IS_FUNCTION = tag_set("subprogram", "inlined_subroutine")
_MEMBER, _BLOCK, _FUNCTION_TYPE = map(tag_code, ("member", "lexical_block", "subroutine_type"))
# A small file can give thousands of entries one long list, or one origin with thousands of variables.
_PAIRS = Limit("the pairs of a location and a range of its scope in a few functions", 1 << 32, "pairs")
_COPIES = Limit("the variables of a few functions' inlined calls", 1 << 25, "variables")


class Measures(NamedTuple):
    """A row for each variable. `function` is the copy that it is in, and `within` holds that copy's code.

    A variable that its copy leaves out has no bytes in scope, and its `entry` is the abstract one.
    """

    entry: EntryIds
    function: EntryIds
    within: EntryIds
    scope_bytes: np.ndarray
    covered_bytes: np.ndarray
    entry_value_bytes: np.ndarray


def measure(index: Index) -> tuple[Measures, EntryIds]:
    """Measure the variables of all functions. Also return every function and inlined call that has code."""
    functions = index.with_tag("subprogram")
    is_abstract = _are_abstract(index, functions)
    concrete = functions[~is_abstract]
    concrete = concrete[~are_inside(index, concrete, functions[is_abstract])]
    parts, copies = zip(*map_bodies(index, concrete, partial(_measure, index), "Measuring"), strict=True)
    return Measures._make(map(np.concatenate, zip(*parts, strict=True))), np.concatenate(copies)


def _are_abstract(index: Index, scopes: EntryIds) -> np.ndarray:
    return index.column(scopes, "declaration").present | index.column(scopes, "inline").present


def _measure(index: Index, bodies: Bodies) -> tuple[Measures, EntryIds]:
    ids, tags, scopes = bodies.ids, bodies.tags, bodies.scopes
    is_closed = tags == _FUNCTION_TYPE
    is_closed[scopes] = _are_abstract(index, ids[scopes])
    has_code, is_function = bodies.byte_size > 0, _IS_FUNCTION[tags]
    is_open = ~is_closed & ~are_inside(index, ids, ids[is_closed])
    is_open &= has_code | are_inside(index, ids, ids[has_code])
    is_counted = _IS_VARIABLE[tags] & is_open
    members = np.flatnonzero((tags == _MEMBER) & is_open)
    is_counted[members] = index.column(ids[members], "const_value").present
    rows = np.flatnonzero(is_counted)
    rows = rows[(tags[rows] == _MEMBER) | ~index.column(ids[rows], "declaration").present]

    scope_bytes = bodies.byte_size[bodies.nearest(rows, has_code)]
    amounts = scope_bytes, *_covered(index, bodies, rows, scope_bytes)
    functions, copies = bodies.nearest(rows, is_function), np.flatnonzero(is_function & is_open)
    lacking, omitted = _omitted(index, ids, copies, rows, functions)
    functions = np.append(functions, lacking)
    is_holder = (has_code & (tags == tag_code("subprogram"))) | (bodies.parent < 0)
    within = np.where(is_holder[functions], functions, bodies.nearest(functions, is_holder))
    padded = (np.append(amount, np.zeros(len(omitted), np.int64)) for amount in amounts)
    found = np.append(ids[rows], omitted), ids[functions], ids[within], *padded
    order = np.argsort(functions, kind="stable")
    return Measures._make(part[order] for part in found), ids[copies[has_code[copies]]]


def _covered(
    index: Index, bodies: Bodies, rows: np.ndarray, scope_bytes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the bytes that have a location, and those of them that rest on an entry value."""
    ids = bodies.ids[rows]
    locations = index.column(ids, "location")
    listed = read_lists(index, locations, locations=True)
    is_whole = locations.is_block | index.column(ids, "const_value").present
    is_whole[listed["list"][listed["state"] == list_scan.DEFAULT]] = True
    is_ignored = is_whole.copy()
    is_ignored[listed["list"][listed["state"] == list_scan.DAMAGED]] = True
    kept = np.flatnonzero((listed["state"] == list_scan.BOUNDED) & ~is_ignored[listed["list"]])
    lists, ranges = listed["list"][kept], bodies.ranges
    parents = bodies.parent[rows[lists]]
    counts = np.bincount(ranges.row, minlength=len(bodies.ids))
    _PAIRS.check(int(counts[parents].sum()))
    lows, highs = (listed[edge][kept].view(np.uint64) for edge in ("low", "high"))
    shared = np.zeros(len(kept), np.uint64)
    measure_overlaps(lows, highs, parents, np.append(0, np.cumsum(counts)), ranges.low, ranges.high, shared)
    by_entry = survey(index, ids[lists], listed["expression"][kept], listed["length"][kept]) & ENTRY_VALUE
    covered, from_entry = (bodies.sums(rows[lists], part)[rows] for part in (shared, shared * by_entry))
    return np.where(is_whole, scope_bytes, covered), from_entry


def _omitted(
    index: Index, ids: EntryIds, copies: np.ndarray, variables: np.ndarray, functions: np.ndarray
) -> tuple[np.ndarray, EntryIds]:
    """Find the variables of abstract functions that a copy has no entry for.

    `copies`, `variables` and the `functions` of those are rows of `ids`. Returns each copy's row, and the
    abstract variable that it lacks.
    """
    origins = index.column(ids[copies], "abstract_origin").reference
    abstract, which = np.unique(origins[origins >= 0], return_inverse=True)
    owners, declared = _declared_in(index, abstract)
    asked, found = rows_of_groups(np.bincount(owners, minlength=len(abstract)), which, _COPIES)
    lacking, expected = copies[origins >= 0][asked], declared[found]
    held = index.column(ids[variables], "abstract_origin").reference
    held = np.sort(np.append(functions[held >= 0] << 32 | held[held >= 0], np.iinfo(np.int64).max))
    keys = lacking << 32 | expected
    is_omitted = held[np.searchsorted(held, keys)] != keys
    return lacking[is_omitted], expected[is_omitted]


def _declared_in(index: Index, functions: EntryIds) -> tuple[np.ndarray, EntryIds]:
    """Return the variables that each copy of some abstract functions should locate, after their rows."""
    owners = np.flatnonzero(index.column(functions, "inline").present)
    scopes, found = functions[owners], [(owners[:0], owners[:0])]
    while len(scopes):
        rows, children = index.children_of(scopes)
        owners, tags = owners[rows], index.tag[children]
        found.append((owners[_IS_VARIABLE[tags]], children[_IS_VARIABLE[tags]]))
        owners, scopes = owners[tags == _BLOCK], children[tags == _BLOCK]
    owners, variables = map(np.concatenate, zip(*found, strict=True))
    # A static variable or a constant is described once, for all the copies.
    settled = [index.column(variables, name).present for name in ("location", "const_value", "declaration")]
    kept = np.flatnonzero(~np.any(settled, axis=0))
    kept = kept[np.argsort(owners[kept], kind="stable")]
    return owners[kept], variables[kept]
