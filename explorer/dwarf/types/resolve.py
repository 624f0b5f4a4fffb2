"""From a name or an id to the one type that it means."""

import re
from difflib import get_close_matches

import numpy as np
import pandas as pd

from explorer.core.errors import ExplorerError
from explorer.dwarf.index.index import Index
from explorer.dwarf.names.qualified import KEYWORDS, qualified_names
from explorer.dwarf.names.search import find_named, last_component
from explorer.dwarf.spec.tags import tag_code, tag_name
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.catalogue import TYPEDEF, Catalogue, Copies, Strings, whole_bytes
from explorer.dwarf.types.shapes import STRUCT_TAGS, is_definition, is_local
from explorer.dwarf.types.template_names import is_shorthand

_ENUM = tag_code("enumeration_type")
_NAMED_TYPES = [*STRUCT_TAGS, TYPEDEF, _ENUM, tag_code("base_type"), tag_code("template_alias")]
_STRUCT_OR_CLASS = [tag_code("structure_type"), tag_code("class_type")]
# Rust's enums with fields are structs in DWARF.
_KEYWORD_TAGS = {
    "struct": _STRUCT_OR_CLASS,
    "class": _STRUCT_OR_CLASS,
    "union": [tag_code("union_type")],
    "enum": [_ENUM, *_STRUCT_OR_CLASS],
}
_KEYWORD = re.compile(rf"({'|'.join(_KEYWORD_TAGS)})\s+(.+)", re.DOTALL)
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


def as_shown(typed: str) -> str:
    """A name without the space around it, and with escapes for what is not Unicode, as names are shown."""
    return typed.strip().encode(errors="backslashreplace").decode()


def definitions(catalogue: Catalogue, ids: np.ndarray) -> np.ndarray:
    """What some entries stand for, with each declaration replaced by all the definitions of its name."""
    index = catalogue.index
    defined, declared = _under_typedefs(catalogue, ids)
    found = [defined]
    # A search by name has met the definitions of the declarations that it met.
    met = set(qualified_names(index, np.intersect1d(ids, defined)).dropna())
    for name in set(qualified_names(index, declared).dropna()) - met:
        named = find_named(index, f"::{name}", index.with_tag(*STRUCT_TAGS))
        found.append(named[is_definition(index, named) & ~is_local(index, named)])
    return np.unique(np.concatenate(found))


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
    name, tags = (keyword[2], _KEYWORD_TAGS[keyword[1]]) if keyword else (text, _NAMED_TYPES)
    types = index.with_tag(*tags)
    if len(found := find_named(index, name, types)):
        return found
    codes, distinct = pd.factorize(index.names(types))
    names, last = pd.Series(distinct), last_component(name)
    stem, bracket, _ = last.replace(" ", "").partition("<")
    packed = names.str.replace(" ", "")
    found = types[np.append(packed.str.startswith(f"{stem}<") if bracket else packed == stem, False)[codes]]
    # Outer namespaces are often left out.
    for fits in (_ends_with, is_shorthand):
        spellings = (qualified_names(index, found, inline_namespaces=inline) for inline in (True, False))
        if len(fitting := found[np.any([fits(name, full) for full in spellings], axis=0)]):
            return fitting
    if name.endswith(")") and (made_up := catalogue.structs.name == name).any():
        return catalogue.structs.first[np.flatnonzero(made_up)]
    nearest = sorted(qualified_names(index, found).unique(), key=len)[:5] or _nearest(last, names)
    hint = f"; the nearest are {', '.join(nearest)}" if nearest else ""
    raise ExplorerError(f"no {keyword[1] if keyword else 'type'} is named {name[:200]!r}{hint}")


def _ends_with(typed: str, names: Strings) -> np.ndarray:
    """Compilers space template arguments differently."""
    full, wanted = "::" + pd.Series(names).str.replace(" ", ""), typed.replace(" ", "")
    return (full == wanted if wanted.startswith("::") else full.str.endswith(f"::{wanted}")).to_numpy()


def _nearest(name: str, names: pd.Series) -> list[str]:
    instances = names[names.str.startswith(name.partition("<")[0] + "<")]
    if len(instances):
        return sorted(instances, key=len)[:5]
    lengths = (names.str.len() - len(name)).abs()
    alike = names[lengths[lengths <= 3].nsmallest(_MOST_COMPARED).index].tolist()
    return get_close_matches(name[:200], alike, 3, 0.7)


def keywords(index: Index, ids: np.ndarray) -> list[str]:
    return [KEYWORDS.get(tag, "type") for tag in index.tag[ids].tolist()]


def _ambiguity(catalogue: Catalogue, label: str, copies: Copies) -> AmbiguousTypeError:
    index, ids = catalogue.index, copies.first
    columns = {
        "name": copies.name,
        "kind": pd.array(keywords(index, ids), "str"),
        "byte_size": whole_bytes(catalogue.shapes.of(ids, "bit_size")),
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
