"""What types stand for under their typedefs, as hashes that can be compared between builds."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.core.ragged import group_starts
from explorer.dwarf.changes.spelling import UNSETTLED, name_keys, stems
from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.index.index import Index
from explorer.dwarf.names.type_names import UNKNOWN, VOID, TypeNames
from explorer.dwarf.spec.tags import tag_code
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.bulk_names import mixed, text_hashes, types_of
from explorer.dwarf.types.catalogue import TYPEDEF, Catalogue
from explorer.dwarf.types.enumerators import ENUM

MEANING = np.dtype(
    [
        ("exact", np.int64),
        ("outline", np.int64),  # without template arguments
        ("binary", np.int64),  # without qualifiers, and with numbers by their size and encoding alone
        ("qualifiers", np.int8),  # the outermost, which the hashes leave out
        ("doubts", np.int8),
    ]
)
HASHES = ("exact", "outline", "binary")
UNREADABLE, SPELLED_FREELY = 1, 2
# The names that the catalogue makes up for a type that has neither a name nor a typedef.
MADE_UP = r"^typeof\(|^enum \{|\(anonymous \w+\)$"

_FUNCTIONS = [tag_code("subprogram"), tag_code("subroutine_type")]
_PARAMETER, _ELLIPSIS = tag_code("formal_parameter"), tag_code("unspecified_parameters")
_PACK, _POINTER = tag_code("GNU_formal_parameter_pack"), tag_code("pointer_type")
_CONST, _VOLATILE = tag_code("const_type"), tag_code("volatile_type")
_BASE_TYPE, _FLOAT = tag_code("base_type"), 4
_DEEPEST = 256
_DIMENSION = 0x100000001B3


class _Graph(NamedTuple):
    """Types and what they are made of. The first two rows stand for `UNKNOWN` and `VOID`."""

    ids: EntryIds
    inner: np.ndarray  # the row of the type that is pointed at, held or returned
    is_leaf: np.ndarray
    functions: np.ndarray  # for each parameter, the row of its function
    parameters: np.ndarray  # and the row of its type


class ResolvedNames(TypeNames):
    """Spells types with what their typedefs stand for."""

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._tags = index.tag

    def type_of(self, entry: int, attribute: str = "type") -> int:
        """Return the id of an entry's type under its typedefs."""
        return self.resolved(super().type_of(entry, attribute))

    def resolved(self, type_id: int) -> int:
        """Return the type under some typedefs. The typedef that names an unnamed struct or enum stays."""
        for _ in range(_DEEPEST):
            if type_id < 0 or self._tags[type_id] != TYPEDEF:
                break
            inner = super().type_of(type_id)
            is_declared = inner >= 0 and (
                sr.ROLES[self._tags[inner]] == sr.STRUCT or self._tags[inner] == ENUM
            )
            if is_declared and self.qualified_name(inner) is None:
                break
            type_id = inner
        return type_id


def parameters_of(index: Index, functions: EntryIds) -> tuple[np.ndarray, EntryIds]:
    """Return the parameters that callers pass, with `this` and `...`: each function's row, and the id."""
    # A concrete instance may leave out the parameters that were optimised away.
    origins = index.column(functions, "abstract_origin").reference
    rows, ids = index.children_of(np.where(origins >= 0, origins, functions))
    packs = np.flatnonzero(index.tag[ids] == _PACK)
    owners, packed = index.children_of(ids[packs])
    rows, ids = np.append(rows, rows[packs[owners]]), np.append(ids, packed)
    order = np.flatnonzero(np.isin(index.tag[ids], (_PARAMETER, _ELLIPSIS)))
    order = order[np.lexsort((ids[order], rows[order]))]
    rows, ids = rows[order], ids[order]
    is_first = np.diff(rows, prepend=-1) != 0
    # Compilers differ on whether `f()` in C takes `...`, and on the hidden parameters of constructors.
    is_kept = np.where(is_first, index.tag[ids] != _ELLIPSIS, ~index.column(ids, "artificial", True).flag)
    return rows[is_kept], ids[is_kept]


def read_meanings(catalogue: Catalogue, type_ids: EntryIds) -> np.ndarray:
    """Return a `MEANING` record for each type or function. A struct or enum counts by its name alone."""
    graph = _discover(catalogue.index, type_ids)
    found = np.zeros(len(graph.ids), MEANING)
    found["doubts"] = UNREADABLE
    found["doubts"][1] = 0
    found[graph.is_leaf] = _leaves(catalogue, graph.ids[graph.is_leaf])
    is_done = graph.is_leaf | (graph.ids < 0)
    tags = catalogue.index.tags_of(graph.ids.clip(-1))
    scales, lengths = _dimensions(catalogue, graph.ids, tags)
    counts = np.bincount(graph.functions, minlength=len(found))
    places = np.arange(len(graph.functions)) - group_starts(counts)[graph.functions]
    for _ in range(_DEEPEST):
        is_ready = ~is_done & is_done[graph.inner]
        is_ready[graph.functions[~is_done[graph.parameters]]] = False
        if not len(rows := np.flatnonzero(is_ready)):
            break
        found[rows] = _wrapped(found[graph.inner[rows]], tags[rows], scales[rows], lengths[rows])
        passed = np.flatnonzero(is_ready[graph.functions])
        functions, parameters = graph.functions[passed], found[graph.parameters[passed]]
        for name in HASHES:
            np.add.at(found[name], functions, mixed(parameters[name], places[passed]))
        np.bitwise_or.at(found["doubts"], functions, parameters["doubts"])
        is_done[rows] = True
    return found[np.searchsorted(graph.ids, type_ids)]


def _discover(index: Index, type_ids: EntryIds) -> _Graph:
    is_seen, nothing = np.zeros(len(index), bool), np.empty(0, np.int64)
    ids, inner, is_leaf = [np.array([UNKNOWN, VOID])], [np.array([UNKNOWN, VOID])], [np.zeros(2, bool)]
    functions, parameters, level = [nothing], [nothing], type_ids
    while len(level := pd.unique(level[(level >= 0) & ~is_seen[level.clip(0)]])):
        is_seen[level] = True
        tags, stands_for = index.tag[level], index.column(level, "signature").reference
        is_function = np.isin(tags, _FUNCTIONS)
        ends = np.isin(sr.ROLES[tags], (sr.STRUCT, sr.SCALAR, sr.UNSPECIFIED)) & (stands_for < 0)
        targets = np.where(stands_for >= 0, stands_for, types_of(index, np.where(ends, -1, level)))
        owners, passed = parameters_of(index, level[is_function])
        ids.append(level)
        inner.append(targets if len(ids) <= _DEEPEST else np.full(len(level), UNKNOWN))
        is_leaf.append(ends)
        functions.append(level[is_function][owners])
        parameters.append(types_of(index, passed) if len(ids) <= _DEEPEST else np.full(len(passed), UNKNOWN))
        level = np.append(inner[-1], parameters[-1])
    order = np.argsort(every := np.concatenate(ids))
    every, owners = every[order], np.concatenate(functions)
    by_function = np.argsort(owners, kind="stable")
    return _Graph(
        every,
        np.searchsorted(every, np.concatenate(inner)[order]),
        np.concatenate(is_leaf)[order],
        np.searchsorted(every, owners[by_function]),
        np.searchsorted(every, np.concatenate(parameters)[by_function]),
    )


def _leaves(catalogue: Catalogue, ids: EntryIds) -> np.ndarray:
    index, found = catalogue.index, np.zeros(len(ids), MEANING)
    codes, distinct = pd.factorize(catalogue.names(ids), use_na_sentinel=False)
    names = pd.Series(distinct)
    keys = name_keys(names.mask(names.str.contains(MADE_UP), "{...}").array)
    found["exact"] = found["binary"] = text_hashes(keys)[codes]
    found["outline"] = text_hashes(stems(keys))[codes]
    found["doubts"] = SPELLED_FREELY * names.str.contains(UNSETTLED).to_numpy()[codes]
    numbers = np.flatnonzero(index.tag[ids] == _BASE_TYPE)
    found["binary"][numbers] = formats = catalogue.shapes.of(ids[numbers], "fingerprint")
    # One floating type goes by several names, such as __float128 and _Float128.
    is_float = index.column(ids[numbers], "encoding").constant() == _FLOAT
    found["exact"][numbers] = found["outline"][numbers] = mixed(formats, found["exact"][numbers] * ~is_float)
    # An assembler gives this type to a function whose type it does not know.
    is_unspecified = sr.ROLES[index.tag[ids]] == sr.UNSPECIFIED
    found["doubts"][is_unspecified & ~index.column(ids, "name").present] = UNREADABLE
    return found


def _dimensions(catalogue: Catalogue, ids: EntryIds, tags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a factor and a term for each array's hash, such that an array of arrays equals a flat one."""
    index, arrays = catalogue.index, np.flatnonzero(sr.ROLES[tags] == sr.ARRAY)
    owners, ranges = index.children_of(ids[arrays])
    ranks = np.bincount(owners, minlength=len(arrays))
    axes = np.arange(len(owners)) - group_starts(ranks)[owners]
    scales, lengths = np.ones(len(ids), np.int64), np.zeros(len(ids), np.int64)
    scales[arrays] = _DIMENSION**ranks
    np.add.at(lengths, arrays[owners], mixed(catalogue.shapes.of(ranges, "count")) * _DIMENSION**axes)
    return scales, lengths


def _wrapped(inner: np.ndarray, tags: np.ndarray, scales: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the meanings of types that are made from `inner`. An array has its elements' qualifiers."""
    roles, is_function = sr.ROLES[tags], np.isin(tags, _FUNCTIONS)
    is_new = is_function | (roles == sr.POINTER) | (roles == sr.MEMBER_POINTER)
    # Old versions of DWARF have one tag for both kinds of reference.
    kinds = np.where(is_function, sr.FUNCTION, np.where(tags == _POINTER, 0, roles))
    for name in HASHES:
        qualifiers = inner["qualifiers"] * (~is_function & (name != "binary"))
        inner[name] = np.where(is_new, mixed(inner[name], qualifiers, kinds), inner[name] * scales + lengths)
    inner["qualifiers"] = inner["qualifiers"] * ~is_new | (tags == _CONST) | 2 * (tags == _VOLATILE)
    return inner
