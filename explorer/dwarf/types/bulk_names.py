"""The names of many types at once. Each unit has its own copies, so those that read alike are named once."""

import numpy as np
import pandas as pd
import pyarrow as pa

from explorer.core import progress
from explorer.core.columns import repeated_text
from explorer.core.threads import map_in_threads
from explorer.dwarf.index.attribute_column import as_strings, chunks
from explorer.dwarf.index.index import Index, as_ids
from explorer.dwarf.names.qualified import KEYWORDS, coded_qualified_names, qualified_names
from explorer.dwarf.names.read_ahead import ReadAhead
from explorer.dwarf.names.type_names import (
    C_LANGUAGES,
    MOST_AROUND_THIS,
    SPELLED_FROM_PARTS,
    UNKNOWN,
    VOID,
    TypeNames,
)
from explorer.dwarf.spec.tags import tag_code
from explorer.dwarf.types import shape_records as sr

# The numbers and flags that a name is spelled from, by the tags that have them.
_NUMBERS = {
    ("subrange_type", "generic_subrange"): ("count", "lower_bound", "upper_bound"),
    ("subroutine_type", "subprogram", "inlined_subroutine"): ("prototyped", "reference", "rvalue_reference"),
    ("formal_parameter",): ("artificial",),
    ("string_type",): ("byte_size",),
}
_NAMING_TAGS = [*KEYWORDS, tag_code("typedef"), tag_code("base_type")]
_INLINED = tag_code("inlined_subroutine")
_PARAMETER = tag_code("formal_parameter")
_PACK = tag_code("GNU_formal_parameter_pack")
_IS_IN_SIGNATURE = np.isin(np.arange(1 << 16), [_PACK, _PARAMETER, tag_code("unspecified_parameters")])
_IS_SPELLED_FROM_PARTS = np.isin(np.arange(1 << 16), SPELLED_FROM_PARTS)
_IS_FUNCTION = sr.ROLES == sr.FUNCTION
_IS_FUNCTION[sr.FUNCTION_TAGS] = True
_FEW = 200
_READ_AHEAD = 1 << 12
_DEEPEST = 24


def types_of(index: Index, ids: np.ndarray) -> np.ndarray:
    """The id of each entry's type, own or inherited, or else `VOID` or `UNKNOWN`."""
    column = index.column(ids, "type", inherit=True)
    return np.where(column.present & (column.reference < 0), UNKNOWN, column.reference)


def type_names(index: Index, types: TypeNames, type_ids: np.ndarray) -> pd.api.extensions.ExtensionArray:
    """Missing for `VOID` and `UNKNOWN`."""
    codes, names = _coded_type_names(index, types, type_ids)
    return names.take(codes)


def _coded_type_names(
    index: Index, types: TypeNames, type_ids: np.ndarray
) -> tuple[np.ndarray, pd.api.extensions.ExtensionArray]:
    """Return each type's row among some names, and those names."""
    rows, distinct = pd.factorize(as_ids(type_ids))
    if len(distinct) <= _FEW:
        return rows, _one_by_one(index, types, distinct)
    languages, listed = pd.factorize(np.array(index.languages, object))
    hashes = map_in_threads(
        lambda some: _spellings(index, languages, distinct[some], 0), chunks(len(distinct)), "Comparing types"
    )
    alike, keys = pd.factorize(np.concatenate(hashes))
    examples = np.empty(len(keys), np.int64)
    examples[alike] = distinct
    # Outside C, which adds a keyword, a type with a name is spelled as just that.
    is_plain = np.isin(index.tags_of(examples), _NAMING_TAGS)
    is_plain &= ~np.isin(listed, list(C_LANGUAGES))[languages[index.unit[examples.clip(0)]]]
    names = pd.Series(qualified_names(index, np.where(is_plain, examples, -1)))
    rest = np.flatnonzero(names.isna())
    return alike[rows], names.fillna(pd.Series(_one_by_one(index, types, examples[rest]), rest)).array


def summaries(index: Index, types: TypeNames, ids: np.ndarray) -> pd.api.extensions.ExtensionArray:
    """Return `TypeNames.summary` for many entries; it is missing where an entry has no type."""

    def summarise(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        codes, shown = pd.factorize(_shown_types(index, ids[rows]))
        return codes.astype(np.int32), shown

    own_codes, shown = zip(*map_in_threads(summarise, chunks(len(ids)), "Reading types"), strict=True)
    listed = np.concatenate(shown)
    codes, names = _coded_type_names(index, types, listed)
    names[codes[listed == UNKNOWN][:1]] = types.type_name(UNKNOWN)
    parts = np.split(codes.astype(np.int32), np.cumsum(list(map(len, shown[:-1]))))
    return repeated_text(np.concatenate(list(map(np.take, parts, own_codes))), names)


def _shown_types(index: Index, ids: np.ndarray) -> np.ndarray:
    tags = index.tag[ids]
    is_own = _IS_SPELLED_FROM_PARTS[tags]
    shown = np.where(is_own, ids, types_of(index, np.where(is_own, -1, ids)))
    # An inlined call has the signature of its origin, and origins are far fewer.
    calls = np.flatnonzero(tags == _INLINED)
    origins = index.column(ids[calls], "abstract_origin").reference
    shown[calls] = np.where(origins >= 0, origins, ids[calls])
    return shown


def _one_by_one(index: Index, types: TypeNames, type_ids: np.ndarray) -> pd.api.extensions.ExtensionArray:
    pieces, starts = [], range(0, len(type_ids), _READ_AHEAD)
    for start in progress.track(starts, "Naming types", len(starts)):
        some = type_ids[start : start + _READ_AHEAD]
        spell = (types if len(some) <= _FEW else ReadAhead(index, some, types)).type_name
        names = [None if one in (VOID, UNKNOWN) else spell(one) for one in some.tolist()]
        pieces.append(pa.array(names, pa.large_string()))
    return as_strings(pieces)


def mixed(*columns: np.ndarray) -> np.ndarray:
    """A hash of each row of some integer columns."""
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        state = (state + column.astype(np.uint64) + np.uint64(1)) * np.uint64(0x2545F4914F6CDD1D)
        state ^= state >> np.uint64(29)
    return state.view(np.int64)


def text_hashes(texts: pd.api.extensions.ExtensionArray) -> np.ndarray:
    """0 where the text is missing."""
    codes, distinct = pd.factorize(texts)
    return np.append(np.fromiter(map(hash, distinct.tolist()), np.int64, len(distinct)), 0)[codes]


def _spellings(index: Index, languages: np.ndarray, entries: np.ndarray, depth: int) -> np.ndarray:
    """A hash of all that the name of each type, parameter or dimension is made from."""
    keys = entries.copy()
    if depth == _DEEPEST or not (is_entry := entries >= 0).any():
        return keys
    rows, ids = pd.factorize(entries[is_entry])
    tags = index.tag[ids]
    roles, names = sr.ROLES[tags], np.zeros(len(ids), np.int64)
    # A signature holds neither the function's name nor those of its parameters.
    is_named = ~(_IS_IN_SIGNATURE[tags] | _IS_FUNCTION[tags])
    is_named[is_named] = index.column(ids[is_named], "name", inherit=True).present
    codes, texts = coded_qualified_names(index, ids[is_named])
    names[is_named] = np.append(text_hashes(texts), 0)[codes]
    own = mixed(tags, names, is_named, languages[index.unit[ids]])
    has_parts = (roles == sr.ARRAY) | _IS_FUNCTION[tags] | (tags == _PACK)
    for holders, attributes in _NUMBERS.items():
        detailed = np.flatnonzero(np.isin(tags, list(map(tag_code, holders))))
        for column in (index.column(ids[detailed], attribute, inherit=True) for attribute in attributes):
            own[detailed] = mixed(own[detailed], column.kind, column.value)

    # A name ends the spelling, except where C++ treats it as a hint.
    is_whole = is_named & np.isin(tags, _NAMING_TAGS)
    # Of the type of `this`, a signature shows only the qualifiers, so methods of many classes read alike.
    hidden = np.flatnonzero(tags == _PARAMETER)
    hidden = hidden[index.column(ids[hidden], "artificial", inherit=True).flag]
    own[hidden], is_whole[hidden] = mixed(own[hidden], _wrapper_tags(index, ids[hidden])), True
    typed = np.flatnonzero(~is_whole & (roles != sr.RANGE))
    owned = np.flatnonzero(roles == sr.MEMBER_POINTER)
    parents, children = _parts(index, ids, np.flatnonzero(has_parts))
    inner = [types_of(index, ids[typed]), index.column(ids[owned], "containing_type").reference, children]
    ranks = np.arange(len(parents)) - np.searchsorted(parents, parents)
    places = [np.full(len(typed), -1), np.full(len(owned), -2), ranks]
    parts = mixed(_spellings(index, languages, np.concatenate(inner), depth + 1), np.concatenate(places))
    np.add.at(own, np.concatenate([typed, owned, parents]), parts)
    keys[is_entry] = mixed(own)[rows]
    return keys


def _wrapper_tags(index: Index, parameters: np.ndarray) -> np.ndarray:
    """Return a hash of the pointers and qualifiers that the type of each parameter starts with."""
    rows, ids = pd.factorize(types_of(index, parameters))
    hashes = np.zeros(len(ids), np.int64)
    for _ in range(MOST_AROUND_THIS):
        ids = np.where(_IS_SPELLED_FROM_PARTS[index.tags_of(ids)], ids, VOID)
        hashes, ids = mixed(hashes, index.tags_of(ids)), types_of(index, ids)
    return hashes[rows]


def _parts(index: Index, ids: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the dimensions or parameters of some rows of `ids`, and before them the row of each."""
    is_function = _IS_FUNCTION[index.tag[ids[rows]]]
    origins = index.column(np.where(is_function, ids[rows], -1), "abstract_origin").reference
    owners, children = index.children_of(np.where(origins >= 0, origins, ids[rows]))
    is_part = ~is_function[owners] | _IS_IN_SIGNATURE[index.tag[children]]
    return rows[owners[is_part]], children[is_part]
