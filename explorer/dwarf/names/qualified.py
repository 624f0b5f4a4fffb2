"""Names with the namespaces and classes that enclose them."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from explorer.core.columns import repeated_text
from explorer.core.ragged import first_rows
from explorer.dwarf.index.attribute_column import as_strings, strings_at
from explorer.dwarf.index.index import Index, as_ids
from explorer.dwarf.spec import forms
from explorer.dwarf.spec.tags import tag_code

KEYWORDS = {
    tag_code("structure_type"): "struct",
    tag_code("class_type"): "class",
    tag_code("union_type"): "union",
    tag_code("enumeration_type"): "enum",
    tag_code("interface_type"): "interface",
    tag_code("namespace"): "namespace",
    tag_code("module"): "module",
}
_ENUM, _NAMESPACE = tag_code("enumeration_type"), tag_code("namespace")
_MODULE = tag_code("module")
# In these languages a module only groups entries.
_MODULES_OUTSIDE_NAMES = re.compile(r"DW_LANG_(C\d*|C_plus_plus.*|ObjC.*|Zig)")
_IS_SCOPE = np.isin(np.arange(1 << 16), list(KEYWORDS))
_ANONYMOUS = pa.array([f"(anonymous {KEYWORDS[tag]})" for tag in sorted(KEYWORDS)], pa.large_string())
_NOTHING, _SEPARATOR = (pa.scalar(text, pa.large_string()) for text in ("", "::"))

# Damage can tie references into a cycle; real programs stay far below these.
_MOST_HOPS = 8
_MOST_SCOPES = 64
_TAG_COUNT = 1 << 16


def declarations(index: Index, ids: ArrayLike) -> np.ndarray:
    """Where each entry was first declared: the end of its chain of origins, specifications and signatures."""
    ids = as_ids(ids).copy()
    moving = np.flatnonzero(ids >= 0)
    for _ in range(_MOST_HOPS):
        links = index.tables.abbreviations["link_spec"][index.tables.abbreviation[ids[moving]]]
        moving, links = moving[links >= 0], links[links >= 0]
        if not len(moving):
            break
        codes = index.tables.specs["name"][links]
        for code in np.unique(codes).tolist():
            rows = moving[codes == code]
            targets = index.column(ids[rows], code).reference
            ids[rows] = np.where(targets >= 0, targets, ids[rows])
    return ids


def scopes(index: Index, ids: ArrayLike) -> np.ndarray:
    """The namespace or type that each entry's name belongs to, or -1. Functions do not count."""
    declared = declarations(index, ids)
    found = np.full(len(declared), -1)
    found[declared >= 0] = index.parent[declared[declared >= 0]]
    # The enumerators of a plain enum belong to what encloses it.
    if len(in_enum := np.flatnonzero(index.tags_of(found) == _ENUM)):
        plain = in_enum[~index.column(found[in_enum], "enum_class", inherit=True).flag]
        found[plain] = index.parent[declarations(index, found[plain])]
    modules = np.flatnonzero(index.tags_of(found) == _MODULE)
    units, rows = np.unique(index.unit[found[modules]], return_inverse=True)
    is_outside = [bool(_MODULES_OUTSIDE_NAMES.fullmatch(index.languages[unit])) for unit in units]
    found[modules[np.array(is_outside, bool)[rows]]] = -1
    return np.where(_IS_SCOPE[index.tags_of(found)], found, -1)


def enclosing(index: Index, ids: np.ndarray, tags: list[int]) -> np.ndarray:
    """The nearest ancestor of each entry that has one of `tags`, or -1."""
    found, moving = index.parent[ids].astype(np.int64), np.arange(len(ids))
    while len(moving := moving[(found[moving] >= 0) & ~np.isin(index.tags_of(found[moving]), tags)]):
        found[moving] = index.parent[found[moving]]
    return found


def qualified_names(
    index: Index, ids: ArrayLike, *, inline_namespaces: bool = True
) -> pd.api.extensions.ExtensionArray:
    """Such as `std::__cxx11::string`, or without inline namespaces `std::string`. Missing if unnamed."""
    ids = as_ids(ids)
    names = index.column(ids, "name", inherit=True).arrow_chunks()
    return as_strings(_qualify(index, ids, names, inline_namespaces, 0).chunks)


def coded_qualified_names(
    index: Index, ids: ArrayLike
) -> tuple[np.ndarray, pd.api.extensions.ExtensionArray]:
    """Return the distinct qualified names of some entries, and before them each entry's row there, or -1.

    Each unit repeats the names of its headers, and this spells out only one of the copies.
    """
    ids = as_ids(ids)
    groups = _read_alike(index, ids, 0)
    codes, names = pd.factorize(qualified_names(index, ids[first_rows(groups, groups.max(initial=-1) + 1)]))
    return codes[groups], names


def qualified_column(index: Index, ids: ArrayLike) -> pd.api.extensions.ExtensionArray:
    """Return `qualified_names` for a table. If the text would be huge, the column is categorical."""
    return repeated_text(*coded_qualified_names(index, ids))


def _read_alike(index: Index, ids: np.ndarray, depth: int) -> np.ndarray:
    """Number the entries so that those with one number have the same name, as have all their scopes."""
    if depth > _MOST_SCOPES or not (ids >= 0).any():
        return np.zeros(len(ids), np.int64)
    rows, outer = pd.factorize(scopes(index, ids))
    keys = _read_alike(index, outer, depth + 1)[rows] * (len(ids) + _TAG_COUNT)
    return pd.factorize(keys + _name_codes(index, ids))[0]


def _name_codes(index: Index, ids: np.ndarray) -> np.ndarray:
    """Number the entries by their names, and those without one by their tags."""
    names = index.column(ids, "name", inherit=True)
    rows, positions = pd.factorize(np.where(names.kind == forms.STRING, names.value, -1))
    codes = pd.factorize(strings_at(index.data, positions))[0][rows]
    return np.where(codes >= 0, codes + _TAG_COUNT, index.tags_of(ids))


def scope_prefixes(index: Index, ids: np.ndarray, inline: bool = True, depth: int = 0) -> pa.ChunkedArray:
    """What stands before the names in each of some scopes, such as `std::chrono::`."""
    tags, names = index.tag[ids], index.column(ids, "name", inherit=True).arrow_chunks()
    if names.null_count:
        names = pc.coalesce(names, _ANONYMOUS.take(np.searchsorted(sorted(KEYWORDS), tags)))
    labels = pc.binary_join_element_wise(names, _NOTHING, _SEPARATOR)
    if not inline:
        labels = pc.if_else((tags == _NAMESPACE) & index.column(ids, "export_symbols").flag, _NOTHING, labels)
    return _qualify(index, ids, labels, inline, depth + 1)


def _qualify(
    index: Index, ids: np.ndarray, names: pa.ChunkedArray, inline: bool, depth: int
) -> pa.ChunkedArray:
    enclosing = scopes(index, ids)
    is_inner = enclosing >= 0
    if depth == _MOST_SCOPES or not is_inner.any():
        return names
    rows = np.zeros(len(ids), np.int64)
    rows[is_inner], outer = pd.factorize(enclosing[is_inner])
    prefixes = scope_prefixes(index, outer, inline, depth).take(pa.array(rows, mask=~is_inner))
    return pc.binary_join_element_wise(pc.coalesce(prefixes, _NOTHING), names, _NOTHING)
