"""Finds entries by name."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explorer.core.errors import ExplorerError
from explorer.dwarf.index.attribute_column import Column
from explorer.dwarf.index.index import Index
from explorer.dwarf.names.qualified import KEYWORDS, qualified_names

_MANGLED = ("_Z", "_R")
_KEYWORD_TAGS = {keyword: tag for tag, keyword in KEYWORDS.items()}
_WITH_KEYWORD = re.compile(r"(struct|class|union|enum) +(\S+)")
_NEEDS_BACKTRACKING = re.compile(r"\(\?<?[=!]|\\[1-9]")
_BRACKETS_AND_SCOPES = re.compile(r"::|operator\W+|->|[<>()\[\]{}]")


def find_named(index: Index, name: str, ids: np.ndarray | None = None) -> np.ndarray:
    """Those of `ids`, or of all entries, whose name, qualified name or mangled name is `name`.

    A type is also found as C writes it, such as `struct item`.
    """
    found = [_find_exactly(index, name, ids)]
    if written := _WITH_KEYWORD.fullmatch(name):
        types = find_named(index, written[2], ids)
        found.append(types[index.tag[types] == _KEYWORD_TAGS[written[1]]])
    last = last_component(name)
    if last != name:
        candidates = _find_exactly(index, last, ids)
        for inline in (True, False):
            full = pd.Series(qualified_names(index, candidates, inline_namespaces=inline))
            found.append(candidates[full == name.removeprefix("::")])
    if name.startswith(_MANGLED):
        for attribute in ("linkage_name", "MIPS_linkage_name"):
            found.append(_find_exactly(index, name, ids, attribute))
    return found[0] if len(found) == 1 else np.unique(np.concatenate(found))


def find_matching(index: Index, pattern: str, ids: np.ndarray | None = None) -> np.ndarray:
    """Those of `ids`, or of all entries, in whose name a regular expression is found.

    Arrow's regular expressions take linear time, so no pattern can hang the kernel. They spell \\Z as \\z.
    """
    spelled = re.sub(r"\\.", lambda escape: escape[0].replace("Z", "z"), pattern)

    def matching(some: np.ndarray, names: Column) -> np.ndarray:
        coded = names.arrow_strings().dictionary_encode()
        hits = pc.match_substring_regex(coded.dictionary, spelled).to_numpy(zero_copy_only=False)
        return some[np.append(hits, False)[coded.indices.fill_null(-1).to_numpy()]]

    try:
        pc.match_substring_regex(pa.array([""]), spelled)
    except (pa.ArrowInvalid, UnicodeError) as error:
        cause = str(error).removeprefix("Invalid regular expression: ")[:200]
        if _NEEDS_BACKTRACKING.search(pattern):
            cause = "look-ahead, look-behind and back-references are not supported"
        raise ExplorerError(f"{pattern[:200]!r} is not a regular expression we can use: {cause}") from None
    return np.concatenate(index.map_names(matching, ids))


def _find_exactly(index: Index, name: str, ids: np.ndarray | None, attribute: str = "name") -> np.ndarray:
    # A name that is not UTF-8 is shown with escapes, and is found as it is shown.
    shown = name.encode("utf-8", "backslashreplace")
    wanted = re.sub(rb"\\x([89a-f][0-9a-f])", lambda escape: bytes([int(escape[1], 16)]), shown)
    return np.concatenate(index.map_names(lambda some, names: some[names.equals(wanted)], ids, attribute))


def last_component(name: str) -> str:
    """What follows the last `::` outside brackets."""
    depth = start = 0
    for match in _BRACKETS_AND_SCOPES.finditer(name):
        depth += (match[0] in "<([{") - (match[0] in ">)]}")
        if match[0] == "::" and depth == 0:
            start = match.end()
    return name[start:]
