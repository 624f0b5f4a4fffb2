"""Finds entries by name. `find_typed` is the one resolver of the names that users type."""

import re
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explorer.binary.demangling import demangle
from explorer.core.errors import ExplorerError
from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.index.attribute_column import Column
from explorer.dwarf.index.index import Index
from explorer.dwarf.names.aliases import look_through
from explorer.dwarf.names.keys import TagCodes, as_stored, keys_of_column, keys_of_texts, name_keys, with_tags
from explorer.dwarf.names.mangled import demangled_as, taking, with_linkage_name
from explorer.dwarf.names.qualified import KEYWORDS, coded_qualified_names, declarations
from explorer.dwarf.names.scoping import fits_exactly, fits_loosely, holders, lie_in
from explorer.dwarf.names.typed import TypedName, as_shown, read_typed, split_scopes, stem, without_suffixes
from explorer.dwarf.spec.tags import tag_code

_TYPEDEF = tag_code("typedef")
_LINKED_TAGS = frozenset(map(tag_code, ("subprogram", "inlined_subroutine", "variable")))
_KEYWORD_TAGS = {keyword: tag for tag, keyword in KEYWORDS.items()}
_WITH_KEYWORD = re.compile(r"(struct|class|union|enum) +(?!(?:struct|class|union|enum) )(\S.*)")
_NEEDS_BACKTRACKING = re.compile(r"\(\?<?[=!]|\\[1-9]")
# These languages write a name's package into the name itself, with dots.
_DOTTED_LANGUAGES = ("DW_LANG_Go", "DW_LANG_Zig", "DW_LANG_D")
_RECEIVER_MARKS, _GENERICS = r"\(\*?|\)", r"\[.*\]"
# gdb's way to name a static of one file.
_IN_FILE = re.compile(r"'([^']+\.\w+)'::([^']+)")
_LONGEST_TYPED, _MOST_PARTS = 100_000, 64


def find_typed(index: Index, text: str, tags: TagCodes = None) -> EntryIds:
    """Return the entries, of some tags or of any, that a typed name stands for, in file order.

    The name may be plain, qualified, mangled or demangled. If no entry has just that name, then outer scopes
    and template arguments may be left out, a scope may be a typedef or a function, and parameters choose
    among overloads. Declarations, inlined calls and each unit's copies are all included.
    """
    text = as_shown(text)
    readings = _readings(index, text, tags) if 0 < len(text) <= _LONGEST_TYPED else ()
    return next((np.unique(found) for found in readings if len(found)), np.empty(0, np.int64))


def with_name(index: Index, name: str, tags: TagCodes = None) -> EntryIds:
    """Return the entries whose own or inherited name is exactly `name`."""
    ids = name_keys(index).candidates(keys_of_texts([name]), tags)
    return ids[index.name_column(ids).equals(as_stored(name))]


def find_namesakes(index: Index, ids: EntryIds, tags: TagCodes = None) -> EntryIds:
    """Return the entries that have the same qualified name as one of `ids`."""
    names = index.column(ids, "name", inherit=True)
    alike = name_keys(index).candidates(keys_of_column(names), tags)
    codes, _ = coded_qualified_names(index, np.concatenate([alike, ids]))
    return alike[np.isin(codes[: len(alike)], codes[len(alike) :]) & (codes[: len(alike)] >= 0)]


def find_begun(index: Index, text: str, tags: TagCodes = None) -> EntryIds:
    """Return the members of a scope whose names begin as a qualified name ends, as `thread::jo` does."""
    scope, _, start = as_shown(text).rpartition("::")
    if not scope or not re.fullmatch(r"~?\w*", start):
        return np.empty(0, np.int64)
    outer = _scopes_named(index, scope, [*KEYWORDS, _TYPEDEF])
    _, members = index.children_of(outer)
    members = members[pd.Series(index.names(members)).str.lower().str.startswith(start.lower()).to_numpy()]
    return find_namesakes(index, members, tags)


def find_matching(index: Index, pattern: str, tags: TagCodes = None) -> EntryIds:
    """Return the entries, of some tags or of any, in whose name a regular expression is found."""
    matches = matcher(pattern)

    def matching(some: np.ndarray, names: Column) -> np.ndarray:
        coded = names.arrow_strings().dictionary_encode()
        return some[np.append(matches(coded.dictionary), False)[coded.indices.fill_null(-1).to_numpy()]]

    return np.concatenate(index.map_names(matching, name_keys(index).alike(matches, tags)))


def matcher(pattern: str) -> Callable[[pa.Array], np.ndarray]:
    """Return a function that tells in which of some names a regular expression is found.

    Arrow's regular expressions take linear time, so no pattern can hang the kernel. They spell \\Z as \\z.
    """
    spelled = re.sub(r"\\.", lambda escape: escape[0].replace("Z", "z"), pattern)
    try:
        pc.match_substring_regex(pa.array([""]), spelled)
    except (pa.ArrowInvalid, UnicodeError) as error:
        cause = str(error).removeprefix("Invalid regular expression: ")[:200]
        if _NEEDS_BACKTRACKING.search(pattern):
            cause = "look-ahead, look-behind and back-references are not supported"
        raise ExplorerError(f"{pattern[:200]!r} is not a regular expression we can use: {cause}") from None
    return lambda names: pc.match_substring_regex(names, spelled).to_numpy(zero_copy_only=False)


def _readings(index: Index, text: str, tags: TagCodes) -> Iterator[EntryIds]:
    """Yield what each way to read the text finds, from the strictest to the loosest."""
    yield np.concatenate([_written_exactly(index, text, tags), _without_package(index, text, tags)])
    if written := _WITH_KEYWORD.fullmatch(text):
        yield with_tags(index, find_typed(index, written[2], [_KEYWORD_TAGS[written[1]]]), tags)
    if in_file := _IN_FILE.fullmatch(text):
        ids = find_typed(index, in_file[2], tags)
        units = "/" + pd.Series(index.names(index.unit_roots[index.unit[ids]]))
        yield ids[units.str.endswith("/" + in_file[1].lstrip("/")).to_numpy()]
    symbol = without_suffixes(text)
    if (demangled := demangle(symbol)) != symbol:
        yield with_linkage_name(index, symbol, tags)
    yield from _loose_readings(index, read_typed(demangled), tags)
    if re.fullmatch(r"[\w.$]+", symbol) and (tags is None or not _LINKED_TAGS.isdisjoint(tags)):
        yield with_linkage_name(index, symbol, tags)


def _written_exactly(index: Index, text: str, tags: TagCodes) -> EntryIds:
    *scopes, last = split_scopes(text.removeprefix("::"))
    found = with_name(index, text, tags)
    if last == text:
        return found
    ids = with_name(index, last, tags)
    return np.concatenate([found, ids[lie_in(index, ids, scopes, fits_exactly, True)]])


def _without_package(index: Index, text: str, tags: TagCodes) -> EntryIds:
    """Such as `work` for `main.work`, `http.Get` for `net/http.Get`, or `Rec.Sum` for `main.(*Rec).Sum`."""
    is_dotted = np.isin(index.languages, _DOTTED_LANGUAGES)
    if not is_dotted.any():
        return np.empty(0, np.int64)
    wanted = re.sub(rf"{_RECEIVER_MARKS}|\[\.\.\.\]", "", without_suffixes(text))
    ids = name_keys(index).candidates(keys_of_texts([wanted, re.sub(r"\.\w+$", "[", wanted)]), tags)
    ids = ids[is_dotted[index.unit[ids]]]
    names = pd.Series(index.names(ids))
    # A name such as `*main.Rec` is that of another type, and one such as `main.go` may be a file's.
    is_in_package = names.str.match(r"[\w./%-]+\.") & (index.depth[ids] > 0)
    names = "." + names.str.replace(_RECEIVER_MARKS, "", regex=True)
    names = names if "[" in wanted else names.str.replace(_GENERICS, "", regex=True)
    return ids[(is_in_package & names.str.endswith((f".{wanted}", f"/{wanted}"))).to_numpy()]


def _loose_readings(index: Index, typed: TypedName, tags: TagCodes) -> Iterator[EntryIds]:
    *scopes, last = typed.parts
    alike = name_keys(index).candidates(keys_of_texts([last]), tags)
    if not last or not len(alike) or len(scopes) > _MOST_PARTS:
        return

    def overloads(ids: EntryIds) -> EntryIds:
        return taking(index, ids, typed.parameters) if typed.parameters and len(ids) else ids

    def as_demangled(ids: EntryIds) -> EntryIds:
        same = demangled_as(index, ids, typed, exactly=True) if typed.parameters else ids[:0]
        # clang gives a constructor's linkage name only to its definitions.
        return ids[np.isin(declarations(index, ids), declarations(index, same))] if len(same) else same

    named = alike[fits_loosely(index, alike, stem(last))]
    near = named[lie_in(index, named, list(map(stem, scopes)), fits_loosely, typed.is_rooted)]
    yield as_demangled(near)
    ids = near[fits_loosely(index, near, last)]
    # A name that is whole but for its arguments means that one, and not its namesakes in other scopes.
    if scopes or typed.parameters:
        yield overloads(ids[lie_in(index, ids, scopes, fits_loosely, True)])
    yield overloads(ids[lie_in(index, ids, scopes, fits_loosely, typed.is_rooted)])
    if not scopes:
        return
    if len(classes := _scopes_named(index, "::".join(scopes), [_TYPEDEF])):
        ids = named[np.isin(holders(index, named), classes)]
        yield as_demangled(ids)
        yield overloads(ids[fits_loosely(index, ids, last)])
    # Rust's symbols name the type and the trait of a method, where its entries have only `{impl#0}`.
    ids = alike[np.isin(index.languages, ["DW_LANG_Rust"])[index.unit[alike]]]
    yield demangled_as(index, ids, typed, exactly=True)
    yield demangled_as(index, ids, typed, exactly=False)


def _scopes_named(index: Index, text: str, tags: list[int]) -> EntryIds:
    """Return the scopes that a name stands for, with each typedef replaced by its type."""
    ids = find_typed(index, text, tags)
    is_alias = index.tag[ids] == _TYPEDEF
    types = look_through(index, ids[is_alias], lambda passed: index.tag[passed] == _TYPEDEF)
    return np.union1d(ids[~is_alias], find_namesakes(index, types[types >= 0], list(KEYWORDS)))
