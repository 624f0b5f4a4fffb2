"""The exported function or variable through which callers meet each type."""

import numpy as np
import pandas as pd

from explorer.core.ragged import first_rows
from explorer.dwarf.changes.definitions import Definitions
from explorer.dwarf.changes.meanings import parameters_of
from explorer.dwarf.changes.spelling import are_among
from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.index.index import Index
from explorer.dwarf.names.aliases import look_through
from explorer.dwarf.spec.tags import tag_code
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.bulk_names import types_of
from explorer.dwarf.types.catalogue import TYPEDEF
from explorer.dwarf.types.copies import base_names

_FUNCTION, _FUNCTION_TYPE, _NAMESPACE = map(tag_code, ("subprogram", "subroutine_type", "namespace"))
_IS_WRAPPER = (sr.ROLES == sr.ALIAS) | (sr.ROLES == sr.POINTER)
_PRIVATE_HEADER = (
    r"(?i)(?:priv(?:ate)?|internals?|impl|[_-]p|[_-]int)\.h\w*$|(?:^|/)(?:private|internal)/[^/]*$"
)
_SOURCE_FILE = r"(?i)\.(?:c|cc|cp|cpp|cxx|c\+\+|m|mm)$"


def reached_through(build: Definitions, symbols: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return for each layout the label of the nearest of some `symbols` that leads to it, or -1.

    The second array tells where it is not certain that callers see the type.
    """
    layouts, symbols = build.layouts, symbols[symbols["entry"] >= 0]
    is_opaque, may_be_opaque = _opaque_types(build)
    # The library may have made an instance of a template for its own use alone.
    certain = _walk(build, symbols[~symbols["is_weak"]], layouts["entry"][is_opaque | may_be_opaque])
    possible = _walk(build, symbols, layouts["entry"][is_opaque])
    return np.where(certain >= 0, certain, possible), certain < 0


def _walk(build: Definitions, roots: pd.DataFrame, closed: pd.Series) -> np.ndarray:
    """Spread the labels of `roots` to the layouts that they lead to.

    No pointer is followed into one of the `closed` entries. A caller that holds one by value knows it anyway.
    """
    index, firsts = build.catalogue.index, np.append(build.layouts["entry"], -1)
    # Each entry is met at most twice: at twice its id by value, and at one more behind a pointer.
    through, is_seen = np.full(len(build.layouts), -1), np.zeros(2 * len(index), bool)
    is_seen[2 * closed + 1] = True
    is_behind = np.zeros(len(roots), bool)
    ids, labels = roots["entry"].to_numpy(np.int64), roots.index.to_numpy()
    while len(ids):
        layouts = build.rows_of(ids)
        ids = np.where(layouts >= 0, firsts[layouts], ids)
        codes, distinct = pd.factorize(2 * ids + is_behind)
        rows = first_rows(codes, len(distinct))[~is_seen[distinct]]
        ids, labels, layouts, is_behind = ids[rows], labels[rows], layouts[rows], is_behind[rows]
        is_seen[distinct] = True
        reached = np.flatnonzero(layouts >= 0)[::-1]
        reached = reached[through[layouts[reached]] < 0]
        through[layouts[reached]] = labels[reached]
        roles = sr.ROLES[index.tag[ids]]
        is_behind = (roles == sr.POINTER) | (is_behind & (roles == sr.ALIAS))
        rows, ids = _steps(index, ids)
        labels, is_behind = labels[rows], is_behind[rows]
    return through


def _steps(index: Index, ids: EntryIds) -> tuple[np.ndarray, EntryIds]:
    """Return the types and virtual methods that some entries lead to: the row of each source, and the id."""
    tags, every = index.tag[ids], np.arange(len(ids))
    functions = np.flatnonzero((tags == _FUNCTION) | (tags == _FUNCTION_TYPE))
    callers, parameters = parameters_of(index, ids[functions])
    structs = np.flatnonzero((sr.ROLES[tags] == sr.STRUCT) | (sr.ROLES[tags] == sr.VARIANTS))
    owners, parts = index.children_of(ids[structs])
    is_field = (sr.ROLES[index.tag[parts]] >= sr.FIELD) & ~index.column(parts, "declaration").flag
    is_part = is_field | index.column(parts, "vtable_elem_location").present
    rows = np.concatenate([every, every, functions[callers], structs[owners[is_part]]])
    stands_for = index.column(ids, "signature").reference
    found = np.concatenate([types_of(index, ids), stands_for, types_of(index, parameters), parts[is_part]])
    return rows[found >= 0], found[found >= 0]


def _opaque_types(build: Definitions) -> tuple[np.ndarray, np.ndarray]:
    """Tell which layouts callers know only by name, and of which that may be so.

    The first are defined in a source file and named by a header. The others are defined in a header that
    looks private: by its name, because another header has their typedef, or because some units do without it.
    """
    catalogue, index, layouts = build.catalogue, build.catalogue.index, build.layouts
    in_source = layouts["file_name"].str.contains(_SOURCE_FILE).to_numpy()
    # A template's members point at its arguments, wherever those are defined.
    is_public = ~in_source & ~layouts["name"].str.contains("<", regex=False).to_numpy()
    members = build.members[is_public[build.members["layout"]] & (build.members["kind"] == "member")]
    typedefs = index.with_tag(TYPEDEF)
    typedefs = typedefs[(index.depth[typedefs] == 1) | (index.tags_of(index.parent[typedefs]) == _NAMESPACE)]
    users = np.append(members["entry"], typedefs).astype(np.int64)
    targets = look_through(index, types_of(index, users), lambda ids: _IS_WRAPPER[index.tag[ids]])
    rows = build.rows_of(targets)
    users, rows = users[rows >= 0], rows[rows >= 0]
    files = pd.Series(base_names(catalogue.declared_at(users)["file"]))
    is_elsewhere = files.notna() & (files != layouts["file_name"].array.take(rows))
    in_header = (is_elsewhere & ~files.str.contains(_SOURCE_FILE)).to_numpy()
    is_named = layouts.index.isin(rows[in_header])
    # A class such as Widget::Impl is declared by the class around it.
    scopes = layouts["key"].str.replace(r"::\w+$", "", regex=True)
    is_nested = are_among(scopes, layouts["key"][is_public])
    # A unit of C that only declares a struct has not seen its definition. C++ compilers also skip seen ones.
    is_c = np.array(["C_plus_plus" not in language for language in index.languages], bool)
    is_unseen = layouts.index.isin(build.declared["layout"][is_c[index.unit[build.declared.index]]])
    has_typedef = layouts.index.isin(rows[in_header & (index.tag[users] == TYPEDEF)])
    is_private = layouts["file"].str.contains(_PRIVATE_HEADER).to_numpy()
    may_be_opaque = ~in_source & (is_private | (has_typedef & is_c[index.unit[layouts["entry"]]]) | is_unseen)
    return in_source & (is_named | is_nested | is_unseen), may_be_opaque
