"""Tells which entries lie in the scopes that a typed name gives, working outwards a scope at a time."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.index.attribute_column import strings_at
from explorer.dwarf.index.index import Index
from explorer.dwarf.names.keys import as_stored, keys_of_column, keys_of_texts
from explorer.dwarf.names.qualified import KEYWORDS, declarations, enclosing, qualified_names
from explorer.dwarf.names.spellings import is_shorthand
from explorer.dwarf.names.typed import stem, telling_words
from explorer.dwarf.spec import forms
from explorer.dwarf.spec.tags import tag_code

FUNCTION_TAGS = [tag_code("subprogram"), tag_code("inlined_subroutine")]

# Tells which of some entries are called by one part of a typed name.
Fits = Callable[[Index, EntryIds, str], np.ndarray]

_NAMESPACE, _ENUM, _MODULE = map(tag_code, ("namespace", "enumeration_type", "module"))
_UNNAMED = re.compile(r"\(anonymous |\{(?:lambda|unnamed)|<lambda|\$_\d")
_MOST_SCOPES = 64


def holders(index: Index, ids: EntryIds) -> EntryIds:
    """Return the namespace, type or function in which each entry was first declared, or -1."""
    return enclosing(index, declarations(index, ids), [*KEYWORDS, *FUNCTION_TAGS])


def fits_exactly(index: Index, ids: EntryIds, part: str) -> np.ndarray:
    """Tell which entries have just this name. A scope without one is called as `qualified_names` does."""
    names = index.column(ids, "name", inherit=True)
    unnamed = [tag for tag, keyword in KEYWORDS.items() if part == f"(anonymous {keyword})"]
    return names.equals(as_stored(part)) | (~names.present & np.isin(index.tag[ids], unnamed))


def fits_loosely(index: Index, ids: EntryIds, part: str) -> np.ndarray:
    """Tell which entries have this name, if template arguments may be left out or spelled another way."""
    names, wanted = index.column(ids, "name", inherit=True), stem(part)
    rows = np.flatnonzero(keys_of_column(names) == keys_of_texts([part])[0])
    codes, positions = pd.factorize(names.value[rows])
    texts = pd.Series(strings_at(index.data, positions))
    fits = np.zeros(len(ids), bool)
    if wanted.startswith("operator") and " " in wanted:
        fits[rows] = is_shorthand(part, texts.array)[codes]
    elif not part[len(wanted) :].lstrip().startswith("<"):
        fits[rows] = texts.str.match(rf"{re.escape(wanted)}(?: ?<.*>)?$").to_numpy()[codes]
    else:
        is_likely = texts.str.startswith(wanted)
        for word in telling_words(part):
            is_likely &= texts.str.contains(word, regex=False)
        rows = rows[is_likely.to_numpy()[codes]]
        fits[rows] = is_shorthand(part, qualified_names(index, ids[rows]))
    if _UNNAMED.match(part):
        is_unnamed = (names.kind != forms.STRING) | (keys_of_column(names) == keys_of_texts([""])[0])
        fits |= is_unnamed & ((index.tag[ids] == _NAMESPACE) == ("namespace" in part))
    return fits


def lie_in(index: Index, ids: EntryIds, scopes: Sequence[str], fits: Fits, is_rooted: bool) -> np.ndarray:
    """Tell which entries lie in `scopes`, which are given from the outermost on.

    Unless the name `is_rooted`, further scopes may lie around those.
    """

    def walk(inner: EntryIds, left: int, steps: int) -> np.ndarray:
        if not len(inner) or steps == _MOST_SCOPES or not (left or is_rooted):
            return np.full(len(inner), steps < _MOST_SCOPES)
        codes, outer = pd.factorize(holders(index, inner))
        # A qualified name does not say which function a local is in.
        found = ((outer < 0) | np.isin(index.tags_of(outer), FUNCTION_TAGS)) & (left == 0)
        rows = np.flatnonzero((outer >= 0) & ~found)
        if left:
            named = rows[fits(index, outer[rows], scopes[left - 1])]
            found[named] = walk(outer[named], left - 1, steps + 1)
            rows = rows[~found[rows]]
        passed = rows[_may_be_left_out(index, outer[rows], fits is fits_exactly)]
        found[passed] = walk(outer[passed], left, steps + 1)
        return found[codes]

    return walk(ids, len(scopes), 0)


def _may_be_left_out(index: Index, scopes: EntryIds, is_exact: bool) -> np.ndarray:
    """Source code names neither inline namespaces, plain enums and unnamed scopes, nor Rust's `{impl#0}`."""
    tags = index.tag[scopes]
    found = (tags == _NAMESPACE) & index.column(scopes, "export_symbols").flag
    found |= (tags == _MODULE) | (tags == _ENUM) & ~index.column(scopes, "enum_class", inherit=True).flag
    if is_exact:
        return found
    names = index.column(scopes, "name", inherit=True)
    # Before DWARF 5, nothing says that the libraries' versioned namespaces are inline.
    passed = (names.equals(inline) for inline in (b"__cxx11", b"__1", b"__ndk1"))
    is_unnamed = ~names.present | (keys_of_column(names) == keys_of_texts([""])[0])
    return np.logical_or.reduce([found, is_unnamed, *passed])
