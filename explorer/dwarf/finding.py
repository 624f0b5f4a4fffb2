"""What a typed name means: all its entries, the different things among them, and the likeliest one."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from explorer.binary import Binary
from explorer.core.errors import ExplorerError
from explorer.dwarf.globals.table import Globals
from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.index.index import Index
from explorer.dwarf.names.aliases import look_through
from explorer.dwarf.names.keys import TagCodes, with_tags
from explorer.dwarf.names.mangled import symbol_addresses
from explorer.dwarf.names.qualified import declarations, enclosing, qualified_names
from explorer.dwarf.names.scoping import holders
from explorer.dwarf.names.search import find_typed
from explorer.dwarf.names.typed import as_shown, without_suffixes
from explorer.dwarf.spec.tags import tag_code, tag_name
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.catalogue import TYPEDEF, Catalogue, Strings
from explorer.dwarf.types.copies import identities
from explorer.dwarf.types.resolve import unnamed_types
from explorer.dwarf.types.shapes import STRUCT_TAGS, is_local

_FUNCTION, _INLINED = sr.FUNCTION_TAGS
_USES = [_INLINED, *map(tag_code, ("call_site", "GNU_call_site", "imported_declaration"))]
_SYMBOLS = map(tag_code, ("subprogram", "variable", "constant", "enumerator", "namespace", "module"))
_MAJOR = [*np.flatnonzero((sr.ROLES != sr.OTHER) & (sr.ROLES <= sr.FIELD)).tolist(), *_SYMBOLS]
_PATH = re.compile(r"&.*|.*(?:\.\w+|\.\(discriminant\)|\])")
_SYMBOL = re.compile(r"^_?_Z|^transaction clone for |\[clone |@|::operator \w")
_MOST_LISTED = 20


class Finder:
    """Adds to `find_typed` the names that no entry has: spelled types, symbols and the paths of fields."""

    def __init__(
        self,
        catalogue: Catalogue,
        statics: Globals,
        binaries: Callable[[], list[Binary]],
        behind_symbol: Callable[[str, int], int | None],
    ) -> None:
        self._catalogue, self._index, self._statics = catalogue, catalogue.index, statics
        self._binaries, self._behind_symbol = binaries, behind_symbol

    def entries(self, name: str, tags: TagCodes = None) -> EntryIds:
        """Return every entry that a name stands for, in file order."""
        readings = (with_tags(self._index, ids, tags) for ids in self._readings(as_shown(name), tags))
        return next((ids for ids in readings if len(ids)), np.empty(0, np.int64))

    def distinct(self, name: str, tags: TagCodes = None) -> EntryIds:
        """Return an id for each different thing of this name: types, symbols, then members and locals."""
        index, ids = self._index, self.entries(name, tags)
        # A template's constructors have its bare name, which the class itself has not.
        if _is_constructor(index, ids).any():
            ids = np.union1d(ids, find_typed(index, name, STRUCT_TAGS))
        origins = index.column(ids, "abstract_origin").reference
        ids = np.unique(np.where(origins >= 0, origins, ids))
        if not len(ids := ids[~index.column(ids, "signature").present]):
            raise ExplorerError(f"no entry is named {name[:200]!r}")
        is_struct, is_declared = sr.ROLES[index.tag[ids]] == sr.STRUCT, index.column(ids, "declaration").flag
        if (is_struct & ~is_declared).any():
            ids, is_declared = ids[~(is_struct & is_declared)], is_declared[~(is_struct & is_declared)]
        ranks = (is_declared, index.tag[ids] == TYPEDEF, sr.ROLES[index.tag[ids]] == sr.OTHER)
        ids = ids[np.lexsort((ids, *ranks, _is_minor(index, ids)))]
        return ids[~pd.Series(identities(self._catalogue, ids)).duplicated()]

    def only(self, name: str) -> int:
        """Return the one thing of this name. Members, constructors and locals count only failing others."""
        # Parameters and inlined calls are most of a program, and their names need seldom be read.
        index, ids = self._index, self.distinct(name, _MAJOR if len(self.entries(name, _MAJOR)) else None)
        # The users of `struct item` take in those of a typedef for it that is called `item` too.
        types = look_through(index, ids, lambda passed: index.tag[passed] == TYPEDEF)
        is_alias = (index.tag[ids] == TYPEDEF) & np.asarray(index.names(types) == index.names(ids))
        is_major = ~(_is_minor(index, ids) | _is_constructor(index, ids) | is_alias)
        ids = ids[is_major] if is_major.any() else ids
        if len(ids) == 1:
            return int(ids[0])
        listed = "".join(f"\n  id {entry}: {self._label(entry)}" for entry in ids[:_MOST_LISTED].tolist())
        raise ExplorerError(f"{name} names {len(ids):,} different things; choose one by its id:{listed}")

    def _label(self, entry: int) -> str:
        types, tag = self._catalogue.types, int(self._index.tag[entry])
        name = types.qualified_name(entry) or types.summary(entry)
        return f"{tag_name(tag)} {name}{types.parameters(entry) if tag == _FUNCTION else ''}"

    def _readings(self, text: str, tags: TagCodes) -> Iterator[EntryIds]:
        typed = find_typed(self._index, text, tags)
        # A symbol may be declared under its own name and defined under an alias's, as destructors are.
        yield np.union1d(typed, self._behind(text)) if _SYMBOL.search(text) else typed
        yield unnamed_types(self._catalogue, text)
        # An alias, such as `calloc` for `__libc_calloc`, is only in the symbol table.
        yield from map(self._behind, dict.fromkeys([text, without_suffixes(text)]))
        if _PATH.fullmatch(text):
            with suppress(ExplorerError):
                yield self._statics.entries_at(text)

    def _behind(self, symbol: str) -> EntryIds:
        addresses = symbol_addresses(self._binaries(), symbol).tolist()
        behind = {self._behind_symbol(symbol, address) for address in addresses}
        return np.array(sorted(entry for entry in behind if entry is not None), np.int64)


def likeliest(index: Index, ids: EntryIds) -> int:
    """Return the entry that a search should land on: a definition before a declaration or a call."""
    tags = index.tag[ids]
    is_declared = index.column(ids, "declaration").flag | index.column(ids, "signature").present
    is_use = np.isin(tags, _USES) | (enclosing(index, ids, [_INLINED]) >= 0)
    is_placed = np.any([index.column(ids, name).present for name in ("low_pc", "ranges", "location")], axis=0)
    ranks = (
        ~is_placed,
        tags == TYPEDEF,
        sr.ROLES[tags] == sr.OTHER,
        _is_minor(index, ids),
        is_declared,
        is_use,
    )
    return int(ids[np.lexsort(ranks)[0]])


def scope_names(index: Index, ids: EntryIds) -> Strings:
    """Return the qualified name of each entry's class, namespace or function, or else its parent's name."""
    is_call = index.tag[ids] == _INLINED
    outer = holders(index, ids)
    # A call of a function that is in no scope is better told by its caller.
    outer[is_call & (outer < 0)] = enclosing(index, ids[is_call & (outer < 0)], sr.FUNCTION_TAGS)
    codes, distinct = pd.factorize(np.where(outer >= 0, outer, index.parent[ids]))
    return qualified_names(index, distinct).take(codes)


def _is_minor(index: Index, ids: EntryIds) -> np.ndarray:
    return is_local(index, ids) | (sr.ROLES[index.tag[ids]] >= sr.FIELD)


def _is_constructor(index: Index, ids: EntryIds) -> np.ndarray:
    owners = index.parent[declarations(index, ids)]
    own, outer = (pd.Series(index.names(some)).str.replace("<.*", "", regex=True) for some in (ids, owners))
    is_method = np.isin(index.tag[ids], sr.FUNCTION_TAGS) & (sr.ROLES[index.tags_of(owners)] == sr.STRUCT)
    return is_method & (own == outer).to_numpy()
