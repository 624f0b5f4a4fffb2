"""Which entries, of any kind, are copies of one another in different units."""

import numpy as np
import pandas as pd

from explorer.dwarf.index.index import Index
from explorer.dwarf.names.qualified import declarations, enclosing, qualified_names
from explorer.dwarf.names.search import find_namesakes, with_name
from explorer.dwarf.names.spellings import neutral
from explorer.dwarf.spec.tags import tag_code
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.bulk_names import mixed, text_hashes, type_names, types_of
from explorer.dwarf.types.catalogue import Catalogue, Strings, known
from explorer.dwarf.types.resolve import definitions
from explorer.dwarf.types.shapes import STRUCT_TAGS, is_definition, is_local

WRAPPERS = (sr.ALIAS, sr.POINTER, sr.MEMBER_POINTER, sr.ARRAY)

_FUNCTION, _VARIABLE, _PARAMETER = map(tag_code, ("subprogram", "variable", "formal_parameter"))
_FUNCTION_TYPE, _ENUM = tag_code("subroutine_type"), tag_code("enumeration_type")
_CALLS = (tag_code("call_site"), tag_code("GNU_call_site"))
_OWNERS = [*STRUCT_TAGS, *sr.FUNCTION_TAGS, _FUNCTION_TYPE, _ENUM, tag_code("namespace"), tag_code("module")]


def copies_of(catalogue: Catalogue, entry: int) -> np.ndarray:
    """The entries that stand for the same thing as this one, itself included."""
    index, own = catalogue.index, np.array([entry])
    tag, name = int(index.tag[entry]), index.name(entry)
    if sr.ROLES[tag] == sr.STRUCT:
        return np.union1d(_struct_copies(catalogue, own), own)
    if name is None and sr.ROLES[tag] == sr.OTHER:
        return own
    if name is None:
        alike = index.with_tag(tag)
        prints = catalogue.shapes.of(np.append(alike, entry), "fingerprint")
        alike = alike[prints[:-1] == prints[-1]]
    else:
        if tag == _FUNCTION and index.column(own, "external", inherit=True).flag[0]:
            # gcc describes a call of memcpy as one of __builtin_memcpy, which links to that name.
            own = np.append(own, with_name(index, f"__builtin_{name}", [tag]))
        alike = with_name(index, name, [tag])
    keys = identities(catalogue, np.append(alike, entry))
    return np.union1d(alike[keys[:-1] == keys[-1]], own)


def _struct_copies(catalogue: Catalogue, own: np.ndarray) -> np.ndarray:
    """Definitions with the same name and layout, and the declarations of that name."""
    index, defined = catalogue.index, definitions(catalogue, own)
    is_defined = len(catalogue.copies(defined).first) == 1
    example = defined[:1] if is_defined else own
    name = qualified_names(index, example)[0]
    if pd.isna(name):
        alike = index.with_tag(*STRUCT_TAGS)
        alike = alike[~index.column(alike, "name", inherit=True).present]
    else:
        alike = find_namesakes(index, example, STRUCT_TAGS)
    declared = alike[index.column(alike, "declaration").flag & ~index.column(alike, "signature").present]
    if pd.isna(name) or is_local(index, example)[0]:
        lines = index.column(np.append(alike, example), "decl_line").constant()
        alike, declared = alike[lines[:-1] == lines[-1]], declared[:0]
    if not is_defined:
        return declared
    alike = alike[is_definition(index, alike)]
    groups = catalogue.copies(np.append(alike, example)).group
    return np.union1d(alike[groups[:-1] == groups[-1]], declared)


def identities(catalogue: Catalogue, ids: np.ndarray) -> np.ndarray:
    """A hash that is equal for copies, and for the declarations and the definition of a symbol."""
    index = catalogue.index
    parents = index.parent[ids]
    is_parameter = (index.tag[ids] == _PARAMETER) & np.isin(
        index.tags_of(parents), (_FUNCTION, _FUNCTION_TYPE)
    )
    # A declaration need not name its parameters, so they go by their function and their place in it.
    codes, functions = pd.factorize(parents[is_parameter].astype(np.int64))
    keys = np.empty(len(ids), np.int64)
    ranks = _parameter_ranks(index, declarations(index, ids[is_parameter]))
    keys[is_parameter] = mixed(_own_identities(catalogue, functions)[codes], ranks)
    keys[~is_parameter] = _own_identities(catalogue, ids[~is_parameter])
    return keys


def _parameter_ranks(index: Index, parameters: np.ndarray) -> np.ndarray:
    rows, children = index.children_of(np.unique(index.parent[parameters].clip(0)))
    rows, children = rows[index.tag[children] == _PARAMETER], children[index.tag[children] == _PARAMETER]
    ranks = np.append(np.arange(len(rows)) - np.searchsorted(rows, rows), -1)
    return ranks[pd.Index(children).get_indexer(parameters)]


def _own_identities(catalogue: Catalogue, ids: np.ndarray) -> np.ndarray:
    index = catalogue.index
    tags, roles = index.tag[ids], sr.ROLES[index.tag[ids]]
    names = text_hashes(neutral(qualified_names(index, ids)))
    keys = mixed(tags, names)
    is_symbol = ((tags == _FUNCTION) | (tags == _VARIABLE)) & index.column(ids, "external", inherit=True).flag
    keys[is_symbol] = mixed(keys[is_symbol], _overloads(index, declarations(index, ids[is_symbol])))
    is_type = (roles != sr.OTHER) & (roles < sr.FIELD) & ((names != 0) | (roles != sr.SCALAR))
    prints = catalogue.shapes.of(ids[is_type], "fingerprint")
    keys[is_type] = mixed(keys[is_type], prints, text_hashes(neutral(spelled(catalogue, ids[is_type]))))

    rest = ids[is_placed := ~is_symbol & ~is_type]
    places = source_places(catalogue, rest)
    returns = (
        index.column(rest, name).value * np.isin(index.tag[rest], _CALLS)
        for name in ("call_return_pc", "low_pc")
    )
    keys[is_placed] = mixed(
        keys[is_placed],
        text_hashes(neutral(owner_names(catalogue, owners_of(index, rest)))),
        text_hashes(neutral(catalogue.type_names(rest))),
        text_hashes(base_names(places["file"])),
        places["line"].to_numpy(np.int64, na_value=0),
        index.column(rest, "call_column").constant(0),
        *returns,
    )
    return keys


def _overloads(index: Index, declared: np.ndarray) -> np.ndarray:
    """Tells functions of one name apart: by mangled name, or for constructors, which may lack it, by line."""
    mangled = [
        pd.Series(index.column(declared, name).strings()) for name in ("linkage_name", "MIPS_linkage_name")
    ]
    names = mangled[0].fillna(mangled[1])
    keys = text_hashes(names.where(names.str.startswith(("_Z", "_R"))).array)
    is_method = sr.ROLES[index.tags_of(index.parent[declared])] == sr.STRUCT
    return np.where(is_method & (keys == 0), index.column(declared, "decl_line").constant(), keys)


def spelled(catalogue: Catalogue, ids: np.ndarray) -> Strings:
    """Each entry's type; an unnamed type is spelled out itself."""
    index = catalogue.index
    is_own = np.isin(sr.ROLES[index.tag[ids]], (*WRAPPERS, sr.FUNCTION)) & ~index.column(ids, "name").present
    return type_names(index, catalogue.types, np.where(is_own, ids, types_of(index, ids)))


def source_places(catalogue: Catalogue, ids: np.ndarray) -> dict[str, Strings]:
    """The file and line where each entry is declared, or where an inlined call is made."""
    is_call = catalogue.index.column(ids, "call_file").present
    declared = catalogue.declared_at(np.where(is_call, -1, ids))
    if not is_call.any():
        return declared
    called = catalogue.declared_at(np.where(is_call, ids, -1), "call")
    return {
        name: pd.Series(column).fillna(pd.Series(called[name])).array for name, column in declared.items()
    }


def base_names(paths: Strings) -> Strings:
    """Units spell the path to one header in different ways."""
    codes, distinct = pd.factorize(paths)
    return pd.Series(distinct).str.replace(r".*[/\\]", "", regex=True).array.take(codes, allow_fill=True)


def owners_of(index: Index, ids: np.ndarray) -> np.ndarray:
    """The function, type or namespace around each entry, or -1."""
    return enclosing(index, ids, _OWNERS)


def owner_names(catalogue: Catalogue, owners: np.ndarray) -> Strings:
    codes, distinct = pd.factorize(known(owners))
    return catalogue.names(distinct.to_numpy(np.int64)).take(codes, allow_fill=True)
