"""From a name or an id to the one type that it means."""

import re
from difflib import get_close_matches

import numpy as np
import pandas as pd

from explorer.core.errors import ExplorerError
from explorer.dwarf.index.index import Index
from explorer.dwarf.names.aliases import look_through
from explorer.dwarf.names.qualified import KEYWORDS, qualified_names
from explorer.dwarf.names.search import find_namesakes, find_typed
from explorer.dwarf.names.spellings import neutral
from explorer.dwarf.names.type_names import SPELLED_FROM_PARTS
from explorer.dwarf.names.typed import as_shown, base_type, split_scopes, stem
from explorer.dwarf.spec.tags import tag_code, tag_name
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.bulk_names import type_names
from explorer.dwarf.types.catalogue import Catalogue, Copies, whole_bytes
from explorer.dwarf.types.shapes import STRUCT_TAGS, is_definition, is_local

_ENUM = tag_code("enumeration_type")
# Rust, Go, Ada and Pascal name their pointers, arrays and ranges too.
_NAMED_TYPES = np.flatnonzero((sr.ROLES != sr.OTHER) & (sr.ROLES < sr.FIELD)).tolist()
_DERIVED = [tag for tag in SPELLED_FROM_PARTS if tag not in sr.FUNCTION_TAGS]
_STRUCT_OR_CLASS = [tag_code("structure_type"), tag_code("class_type")]
# Rust's enums with fields are structs in DWARF.
_KEYWORD_TAGS = {
    "struct": _STRUCT_OR_CLASS,
    "class": _STRUCT_OR_CLASS,
    "union": [tag_code("union_type")],
    "enum": [_ENUM, *_STRUCT_OR_CLASS],
}
_KEYWORD = re.compile(rf"({'|'.join(_KEYWORD_TAGS)})\s+(.+)", re.DOTALL)
_MADE_UP = re.compile(r"^typeof\(|^enum \{|\(anonymous \w+\)$")
_MOST_LISTED = 20
_MOST_COMPARED = 5000


class AmbiguousTypeError(ExplorerError):
    """A name has several layouts. `candidates` has a row for each, by id."""

    def __init__(self, message: str, candidates: pd.DataFrame | None = None) -> None:
        super().__init__(message)
        self.candidates = pd.DataFrame() if candidates is None else candidates


def choose_type(catalogue: Catalogue, name_or_id: str | int) -> Copies:
    """The copies of a type under its typedefs. An id may also be that of a variable, member or parameter."""
    index = catalogue.index
    if isinstance(name_or_id, str):
        label = as_shown(name_or_id)
        ids = _named(catalogue, label)
    else:
        entry = index.checked(name_or_id)
        label, ids = f"entry {entry}", np.array([entry])
        if index.tag[entry] == tag_code("subprogram") or (
            sr.ROLES[index.tag[entry]] == sr.OTHER and not index.column(ids, "type", inherit=True).present[0]
        ):
            raise ExplorerError(f"{label} is a {tag_name(index.tag[entry])}, which has no layout")
    found = definitions(catalogue, ids)
    # A struct often shares its name with a pointer to it, or with the Rust variant that wraps it.
    is_struct = (sr.ROLES[index.tag[found]] == sr.STRUCT) & ~catalogue.is_variant(found)
    copies = catalogue.copies(found[is_struct] if is_struct.any() else found)
    if len(copies.first) > 1:
        raise _ambiguity(catalogue, label, copies)
    if not len(copies.first):
        _, declared = _under_typedefs(catalogue, ids)
        if len(declared):
            raise ExplorerError(
                f"{catalogue.types.type_name(declared[0])} is only declared (entry {declared[0]}): no unit "
                "that was read defines it. Compilers leave out definitions that a unit does not need"
            )
        raise ExplorerError(f"{label} has no layout: it stands for void, or for a type that cannot be read")
    return copies


def definitions(catalogue: Catalogue, ids: np.ndarray) -> np.ndarray:
    """What some entries stand for, with each declaration replaced by all the definitions of its name."""
    index = catalogue.index
    defined, declared = _under_typedefs(catalogue, ids)
    named = find_namesakes(index, declared, STRUCT_TAGS)
    return np.union1d(defined, named[is_definition(index, named) & ~is_local(index, named)])


def _under_typedefs(catalogue: Catalogue, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The types that some entries stand for: those that are defined, and the structs that are not."""
    index, bare = catalogue.index, ids.copy()
    # The type of a concrete variable or parameter may be stated only by its origin.
    is_typed = sr.ROLES[index.tag[ids]] == sr.OTHER
    bare[is_typed] = index.column(ids[is_typed], "type", inherit=True).reference
    is_plain = (sr.ROLES[index.tags_of(bare)] == sr.STRUCT) & is_definition(index, bare)
    bare[~is_plain] = catalogue.shapes.of(bare[~is_plain], "bare", complete=False)
    bare = bare[bare >= 0]
    is_declared = index.column(bare, "declaration").flag & ~index.column(bare, "byte_size").present
    return bare[~is_declared], bare[is_declared]


def _named(catalogue: Catalogue, text: str) -> np.ndarray:
    index = catalogue.index
    if not len(index):
        raise ExplorerError("the file has no debug information, so no types").advising(".problems says why")
    keyword = _KEYWORD.fullmatch(text)
    # Go names a struct by its whole declaration, keyword included.
    keyword = keyword if keyword and not keyword[2].startswith("{ ") and keyword[2] != "{}" else None
    name, tags = (keyword[2], _KEYWORD_TAGS[keyword[1]]) if keyword else (text, _NAMED_TYPES)
    if len(found := find_typed(index, name, tags)) or len(found := unnamed_types(catalogue, text)):
        return found
    last = split_scopes(name)[-1]
    alike = qualified_names(index, find_typed(index, stem(last), tags)).unique()
    nearest = sorted(alike, key=len)[:5] or _nearest(
        last, pd.Series(index.names(index.with_tag(*tags)).unique())
    )
    hint = f"; the nearest are {', '.join(nearest)}" if nearest else ""
    raise ExplorerError(f"no {keyword[1] if keyword else 'type'} is named {name[:200]!r}{hint}")


def unnamed_types(catalogue: Catalogue, text: str) -> np.ndarray:
    """Return the unnamed types that our tables print as `text`, such as `typeof(config)` or `int *`."""
    index, base = catalogue.index, base_type(text)
    if _MADE_UP.search(text):
        ids = index.with_tag(*STRUCT_TAGS, _ENUM)
        ids = ids[~index.column(ids, "name", inherit=True).present]
        return ids[catalogue.names(ids).isin([text, text.partition(" ")[2]])]
    bases = (
        np.array([-1]) if base == "void" else find_typed(index, base if base != text else "", _NAMED_TYPES)
    )
    if not len(bases):
        return bases
    ids = index.with_tag(*_DERIVED)
    ids = ids[np.isin(look_through(index, ids, lambda types: np.isin(index.tag[types], _DERIVED)), bases)]
    return ids[neutral(type_names(index, catalogue.types, ids)).isin(neutral(pd.array([text], "str")))]


def _nearest(name: str, names: pd.Series) -> list[str]:
    lengths = (names.dropna().str.len() - len(name)).abs()
    alike = names[lengths[lengths <= 3].nsmallest(_MOST_COMPARED).index].tolist()
    return get_close_matches(name[:200], alike, 3, 0.7)


def keywords(index: Index, ids: np.ndarray) -> list[str]:
    return [KEYWORDS.get(tag, "type") for tag in index.tag[ids].tolist()]


def _ambiguity(catalogue: Catalogue, label: str, copies: Copies) -> AmbiguousTypeError:
    index, ids = catalogue.index, copies.first
    columns = {
        "name": copies.name,
        "kind": pd.array(keywords(index, ids), "str"),
        "byte_size": whole_bytes(catalogue.shapes.of(ids, "bit_size"), catalogue.shapes.byte_bits),
        "copies": copies.counts,
        **catalogue.declared_at(ids),
        "unit": index.names(index.unit_roots[index.unit[ids]]),
    }
    frame = pd.DataFrame(columns, pd.Index(ids, name="id")).sort_values(
        "copies", ascending=False, kind="stable"
    )
    lines = [f"{label} has {len(frame)} different layouts; choose one by its id:"]
    for row in frame.head(_MOST_LISTED).itertuples():
        place = "" if pd.isna(row.file) else f", at {row.file}:{row.line}"
        unit = "" if pd.isna(row.unit) else f", first in {row.unit}"
        count = f"{row.copies} {'copy' if row.copies == 1 else 'copies'}"
        lines.append(
            f"  id {row.Index}: {row.kind} {row.name[:200]}, {row.byte_size} bytes{place}; {count}{unit}"
        )
    if len(frame) > _MOST_LISTED:
        lines.append(f"  and {len(frame) - _MOST_LISTED} more, in this error's .candidates")
    return AmbiguousTypeError("\n".join(lines), frame)
