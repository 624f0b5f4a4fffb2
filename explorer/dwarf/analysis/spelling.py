"""The names of many types at once. Each unit has its own copies, so those that read alike are named once."""

import re

import numpy as np
import pandas as pd

from explorer.core import progress
from explorer.dwarf.analysis import shape_records as sr
from explorer.dwarf.index import Index, as_ids
from explorer.dwarf.qualified import qualified_names
from explorer.dwarf.type_names import UNKNOWN, VOID, TypeNames

_NUMBERS = (
    "count",
    "lower_bound",
    "upper_bound",
    "prototyped",
    "artificial",
    "reference",
    "rvalue_reference",
)
_INTEGER = re.compile(
    r"\b(?:unsigned|signed|long|short|__int128)(?: (?:unsigned|signed|long|short|int|char|__int128)\b)*\b"
)
_NOISE = re.compile(r"\b(?:struct|class|union|enum) |(?<=\()void(?=\))|(?<=\d)[UL]+\b| ")
_FEW = 200
_DEEPEST = 24


def types_of(index: Index, ids: np.ndarray) -> np.ndarray:
    """The id of each entry's type, own or inherited, or else `VOID` or `UNKNOWN`."""
    column = index.column(ids, "type", inherit=True)
    return np.where(column.present & (column.reference < 0), UNKNOWN, column.reference)


def type_names(index: Index, types: TypeNames, type_ids: np.ndarray) -> pd.api.extensions.ExtensionArray:
    """Missing for `VOID` and `UNKNOWN`."""
    rows, distinct = pd.factorize(as_ids(type_ids))
    if len(distinct) > _FEW:
        languages = pd.factorize(np.array(index.languages, object))[0]
        alike, keys = pd.factorize(_spellings(index, languages, distinct, 0))
        rows, examples = alike[rows], np.empty(len(keys), np.int64)
        examples[alike] = distinct
        distinct = examples
    listed = progress.track(distinct.tolist(), "Naming types", len(distinct))
    return pd.array([None if one in (VOID, UNKNOWN) else types.type_name(one) for one in listed], "str").take(
        rows
    )


def neutral(names: pd.api.extensions.ExtensionArray) -> pd.api.extensions.ExtensionArray:
    """Type names without what differs between C and C++, or between gcc and clang."""

    def integer(match: re.Match[str]) -> str:
        return "".join(sorted(match[0].removesuffix(" int").split()))

    codes, distinct = pd.factorize(names)
    plain = [
        _NOISE.sub("", _INTEGER.sub(integer, name)).replace("_Bool", "bool") for name in distinct.tolist()
    ]
    return pd.array(plain, "str").take(codes, allow_fill=True)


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
    is_named = index.column(ids, "name", inherit=True).present
    names[is_named] = text_hashes(qualified_names(index, ids[is_named]))
    own = mixed(tags, names, is_named, languages[index.unit[ids]])
    has_parts = (roles == sr.ARRAY) | (roles == sr.FUNCTION)
    detailed = np.flatnonzero((roles == sr.FUNCTION) | (roles == sr.RANGE) | (roles == sr.OTHER))
    for column in (index.column(ids[detailed], attribute) for attribute in _NUMBERS):
        own[detailed] = mixed(own[detailed], column.kind, column.value)

    # A name ends the spelling, except where C++ treats it as a hint.
    is_whole = is_named & ((roles == sr.ALIAS) | (roles == sr.SCALAR) | (roles == sr.STRUCT))
    typed = np.flatnonzero(~is_whole & (roles != sr.RANGE))
    owned = np.flatnonzero(roles == sr.MEMBER_POINTER)
    parents, children = index.children_of(ids[has_parts])
    parents = np.flatnonzero(has_parts)[parents]
    inner = [types_of(index, ids[typed]), index.column(ids[owned], "containing_type").reference, children]
    places = [np.full(len(typed), -1), np.full(len(owned), -2), children - ids[parents]]
    parts = mixed(_spellings(index, languages, np.concatenate(inner), depth + 1), np.concatenate(places))
    np.add.at(own, np.concatenate([typed, owned, parents]), parts)
    keys[is_entry] = mixed(own)[rows]
    return keys
