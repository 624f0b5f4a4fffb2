"""Finds entries through their linkage names, and tells overloads apart."""

import re

import numpy as np
import pandas as pd

from explorer.binary import Binary
from explorer.binary.demangling import demangle
from explorer.binary.symbols import NO_SECTION, Symbols
from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.index.index import Index
from explorer.dwarf.names.keys import (
    LINKAGE_NAMES,
    TagCodes,
    as_stored,
    keys_of_column,
    keys_of_texts,
    name_keys,
    with_tags,
)
from explorer.dwarf.names.qualified import declarations
from explorer.dwarf.names.scoping import FUNCTION_TAGS
from explorer.dwarf.names.spellings import is_shorthand
from explorer.dwarf.names.type_names import TypeNames
from explorer.dwarf.names.typed import TypedName, read_typed, stem, telling_words

_MOST_WORDS = 8
_DEMANGLERS_WORDS = re.compile(r"^[\w -]+ (?:for|to) |\[clone .*|@.*")
_RUST_IMPL = re.compile(r"<(?:impl (?:.+ for )?)?(?:&(?:mut )?)?(.+?)(?: as .+)?>")


def with_linkage_name(index: Index, name: str, tags: TagCodes) -> EntryIds:
    """Return the entries whose own or inherited linkage name is `name`."""
    keys, wanted = name_keys(index), as_stored(name)

    def among(ids: EntryIds) -> EntryIds:
        return ids[np.any([index.column(ids, one, inherit=True).equals(wanted) for one in LINKAGE_NAMES], 0)]

    # A mangled name nearly always holds the entry's plain name, which spares reading all linkage names.
    plain = demangle(name, signature=False)
    if plain != name and len(
        found := among(keys.candidates(keys_of_texts(read_typed(plain).parts[-1:]), tags))
    ):
        return found
    if not len(stating := keys.linked_as(name)):
        return stating
    inheriting = among(keys.candidates(keys_of_column(index.name_column(stating)), tags))
    return np.union1d(inheriting, with_tags(index, stating, tags))


def symbol_addresses(binaries: list[Binary], name: str) -> np.ndarray:
    """Return the addresses of the defined symbols that have just this name, as stored or demangled."""
    found = [np.empty(0, np.uint64)]
    for symbols in (binary.symbols for binary in binaries if name):
        starts = [match.start() for match in re.finditer(re.escape(as_stored(name)) + b"\0", symbols.strings)]
        rows = np.flatnonzero(np.isin(symbols.name_offset, starts))
        if not len(rows) and ("::" in name or "(" in name):
            rows = _may_demangle_as(symbols, name)
            rows = rows[np.array([demangle(symbol) == name for symbol in symbols.names(rows)], bool)]
        found.append(symbols.address[rows[symbols.section[rows] != NO_SECTION]])
    return np.unique(np.concatenate(found))


def _may_demangle_as(symbols: Symbols, name: str) -> np.ndarray:
    """Return the rows of the symbols that hold a name's rarest word, which is mangled with its length."""
    words = telling_words(_DEMANGLERS_WORDS.sub("", name))[:_MOST_WORDS]
    counts = {stored: symbols.strings.count(stored) for stored in (as_stored(f"{len(w)}{w}") for w in words)}
    # The standard library's tables and thunks may hold no such word, but all start alike.
    otherwise = b"_ZT" if _DEMANGLERS_WORDS.match(name) and b"_ZT" in symbols.strings else None
    if (rarest := min(filter(counts.__getitem__, counts), key=counts.__getitem__, default=otherwise)) is None:
        return np.empty(0, np.int64)
    places = np.array([match.start() for match in re.finditer(rarest, symbols.strings)])
    starts = np.array([symbols.strings.rfind(0, 0, place) for place in places.tolist()])
    following = np.searchsorted(places, symbols.name_offset)
    return np.flatnonzero(np.append(starts, len(symbols.strings))[following] < symbols.name_offset)


def demangled_as(index: Index, ids: EntryIds, typed: TypedName, exactly: bool) -> EntryIds:
    """Return those of `ids` whose linkage name reads as the typed name.

    Unless `exactly`, outer scopes and generics may be left out, and Rust's `<T as Trait>::f` is `T::f`.
    """
    codes, names = pd.factorize(linkage_names(index, ids))
    is_likely = pd.Series(names).str.startswith(("_Z", "_R"))
    # Demangling is slow, and a mangled name holds the names of its scopes as they are.
    for word in telling_words("::".join(typed.parts[:-1]))[-_MOST_WORDS:]:
        is_likely &= pd.Series(names).str.contains(word, regex=False)
    fits = np.zeros(len(names) + 1, bool)
    for row, name in zip(np.flatnonzero(is_likely).tolist(), names[is_likely.to_numpy()], strict=True):
        own = read_typed(demangle(name))
        if exactly:
            fits[row] = own.parts == typed.parts and typed.parameters in (None, own.parameters)
        else:
            fits[row] = _bare_parts(own)[-len(typed.parts) :] == list(typed.parts)
    return ids[fits[codes]]


def taking(index: Index, ids: EntryIds, parameters: str) -> EntryIds:
    """Return the functions among `ids` that take these parameters, such as `(const char *, int) const`."""
    ids = ids[np.isin(index.tag[ids], FUNCTION_TAGS)]
    codes, declared = pd.factorize(declarations(index, ids))
    # Each unit declares a function again, and its linkage name tells those copies.
    mangled = pd.Series(linkage_names(index, declared))
    groups = pd.factorize(mangled.fillna(pd.Series(declared).astype("str")))[0]
    examples = declared[np.unique(groups, return_index=True)[1]].tolist()
    spellings = [
        pd.array([f"f{types.parameters(one)}" for one in examples], "str")
        for types in (TypeNames(index), TypeNames(index, keeps_typedefs=False))
    ]
    # A method that is only const may be asked for without the word.
    for wanted in (f"f{parameters}", f"f{parameters} const"):
        if (fits := np.any([is_shorthand(wanted, spelled) for spelled in spellings], axis=0)).any():
            break
    return ids[fits[groups[codes]]]


def linkage_names(index: Index, ids: EntryIds) -> pd.api.extensions.ExtensionArray:
    """Return the mangled name of each entry, from the standard attribute or the older one."""
    new, old = (pd.Series(index.column(ids, one, inherit=True).strings()) for one in LINKAGE_NAMES)
    return new.fillna(old).array


def _bare_parts(name: TypedName) -> list[str]:
    paths = (
        read_typed(impl[1]).parts if (impl := _RUST_IMPL.fullmatch(part)) else [part] for part in name.parts
    )
    return [stem(part) for path in paths for part in path]
