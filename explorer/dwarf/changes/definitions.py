"""The structs and enums of one build, with their members, enumerators and virtual methods."""

from functools import cached_property

import numpy as np
import pandas as pd

from explorer.core.ragged import first_rows
from explorer.dwarf.attributes.expressions import read_expression
from explorer.dwarf.changes.meanings import MADE_UP
from explorer.dwarf.changes.spelling import name_keys, stems
from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.index.attribute_column import as_strings
from explorer.dwarf.index.index import Index
from explorer.dwarf.names.qualified import enclosing, qualified_names
from explorer.dwarf.spec.tags import tag_code
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.bulk_names import mixed, text_hashes, type_names
from explorer.dwarf.types.catalogue import Catalogue, Copies
from explorer.dwarf.types.copies import base_names
from explorer.dwarf.types.descent import Descent
from explorer.dwarf.types.enumerators import ENUM, enumerators_of, exact_numbers
from explorer.dwarf.types.places import concatenate, objects
from explorer.dwarf.types.resolve import keywords
from explorer.dwarf.types.shapes import STRUCT_TAGS, is_definition

_METHOD, _VARIANT, _BASE = map(tag_code, ("subprogram", "variant", "inheritance"))
_DEEPEST = 64


class Definitions:
    """`layouts` has a row for each distinct named type. In `members`, `layout` is one of those rows."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        structs, (enums, enum_prints) = catalogue.structs, _enum_copies(catalogue)
        # A struct without any name is compared as a part of the one that holds it.
        is_named = ~pd.Series(structs.name).str.contains(r"\(anonymous \w+\)$").to_numpy()
        named = structs.first[is_named]
        names = pd.concat([pd.Series(structs.name[is_named]), pd.Series(enums.name)], ignore_index=True)
        self.layouts = _layouts(catalogue, np.append(named, enums.first), names)
        self.layouts.loc[len(named) :, "fingerprint"] = enum_prints
        parts = [
            _members(catalogue, named),
            _virtual_methods(catalogue.index, named),
            _enumerators(catalogue.index, enums.first, len(named)),
        ]
        self.members = pd.concat(parts).sort_values("layout", kind="stable", ignore_index=True)
        rows = np.where(is_named, np.cumsum(is_named) - 1, -1)
        self._copies = pd.Index(np.append(structs.ids, enums.ids))
        self._rows = np.concatenate([rows[structs.group], len(named) + enums.group, [-1]])

    def rows_of(self, ids: EntryIds) -> np.ndarray:
        """Return the layout that each entry is a copy or a declaration of, or -1."""
        declared = np.append(self.declared["layout"], -1)[self.declared.index.get_indexer(ids)]
        return np.maximum(self._rows[self._copies.get_indexer(ids)], declared)

    @cached_property
    def declared(self) -> pd.DataFrame:
        """The `key` of each mere declaration, by id, and the `layout` if just one has that key."""
        index = self.catalogue.index
        ids = index.with_tag(*STRUCT_TAGS, ENUM)
        ids = ids[index.column(ids, "declaration").flag]
        keys = name_keys(qualified_names(index, ids))
        only = self.layouts["key"].drop_duplicates(keep=False)
        layouts = np.append(only.index, -1)[pd.Index(only).get_indexer(keys)]
        return pd.DataFrame({"key": keys, "layout": layouts}, ids)

    def members_of(self, layout: int) -> pd.DataFrame:
        """Return the rows of `members` that belong to one layout."""
        first, end = np.searchsorted(self.members["layout"], [layout, layout + 1])
        return self.members.iloc[first:end]


def _enum_copies(catalogue: Catalogue) -> tuple[Copies, np.ndarray]:
    """Group the enums by name, size and enumerators. Each group's fingerprint comes with them."""
    index = catalogue.index
    ids = index.with_tag(ENUM)
    ids = ids[is_definition(index, ids)]
    owners, enumerators = enumerators_of(index, ids)
    values = index.column(enumerators, "const_value")
    prints = catalogue.shapes.of(ids, "bit_size")
    # Producers extend a negative number to different widths, and agree on its low half.
    np.add.at(prints, owners, mixed(text_hashes(index.names(enumerators)), values.constant(0) & 0xFFFFFFFF))
    names = pd.Series(catalogue.names(ids))
    # A unit that uses only the enumerators of `typedef enum {...} name` has the enum without the typedef.
    is_made_up = names.str.contains(MADE_UP)
    is_typedef = ~is_made_up & ~index.column(ids, "name", inherit=True).present
    names = (
        names.mask(is_made_up, names.where(is_typedef).groupby(prints).transform("first")).fillna(names).array
    )
    group, keys = pd.factorize(mixed(prints, text_hashes(names)))
    rows = first_rows(group, len(keys))
    return Copies(ids, group, ids[rows], names.take(rows), np.bincount(group)), prints[rows]


def _layouts(catalogue: Catalogue, ids: EntryIds, names: pd.Series) -> pd.DataFrame:
    index, shapes = catalogue.index, catalogue.shapes.of(ids)
    owners, children = index.children_of(ids)
    states_alignment = index.column(ids, "alignment").present
    states_alignment[owners[index.column(children, "alignment").present]] = True
    paths = catalogue.declared_at(ids)["file"]
    columns = {
        "name": names,
        "key": name_keys(names.array),
        "kind": pd.array(keywords(index, ids), "str"),
        "entry": ids,
        "bit_size": shapes["bit_size"],
        "alignment": np.where(shapes["flags"] & sr.LACKS_DEFINITION, sr.UNKNOWN, shapes["alignment"]),
        "states_alignment": states_alignment,
        "fingerprint": shapes["fingerprint"],
        "file": paths,
        "file_name": base_names(paths).fillna(""),
        "function": name_keys(qualified_names(index, enclosing(index, ids, sr.FUNCTION_TAGS))).fillna(""),
    }
    return pd.DataFrame(columns)


def _members(catalogue: Catalogue, ids: EntryIds) -> pd.DataFrame:
    index, types = catalogue.index, catalogue.types
    level = objects(catalogue, ids, ids, pd.array([""] * len(ids), "str"))
    found, descent = [], Descent(catalogue, as_declared=True)
    for _ in range(_DEEPEST):
        fields, elements = descent.fields(level), descent.elements(level)
        found.append(fields.at(*fields.every()))
        arrays = np.flatnonzero(elements.count)
        level = concatenate([found[-1], elements.at(arrays, np.zeros_like(arrays))])
        level = level.take(np.flatnonzero(np.isin(level.rows["role"], (sr.STRUCT, sr.ARRAY))))
        is_unnamed = pd.Series(type_names(index, types, level.rows["type"])).str.contains(
            "{...}", regex=False
        )
        if not len((level := level.take(np.flatnonzero(is_unnamed))).rows):
            break
    places = concatenate(found)
    rows, names = places.rows, pd.Series(as_strings([places.paths])).str.removeprefix(".")
    entries = rows["entry"].astype(np.int64)
    is_vtable = rows["flags"] & (sr.COMPILER_MADE | sr.HAS_VTABLE) == sr.COMPILER_MADE | sr.HAS_VTABLE
    holders = index.parent[entries].astype(np.int64)
    is_variant = index.tag[holders] == _VARIANT
    values = np.full(len(rows), None)
    values[is_variant] = exact_numbers(index, holders[is_variant], "discr_value")
    kinds = np.select([index.tag[entries] == _BASE, is_variant], ["base", "variant"], "member")
    columns = {
        "layout": rows["root"],
        "member": names,
        "key": stems(name_keys(names.mask(is_vtable, "_vptr").array)),
        "kind": pd.array(kinds, "str"),
        "entry": entries,
        **{name: rows[name] for name in ("bit_offset", "type")},
        "bit_size": np.where(is_variant & (rows["bit_size"] == 0), sr.UNKNOWN, rows["bit_size"]),
        # Each compiler has its own type for the pointer to the vtable.
        "is_typed": ~is_vtable,
        "value": values,
    }
    return pd.DataFrame(columns)


def _virtual_methods(index: Index, ids: EntryIds) -> pd.DataFrame:
    owners, children = index.children_of(ids)
    slots = index.column(np.where(index.tag[children] == _METHOD, children, -1), "vtable_elem_location")
    rows = np.flatnonzero(slots.is_block)
    # gcc gives a destructor no slot, and clang always gives it the first.
    rows = rows[~pd.Series(index.names(children[rows])).str.startswith("~").to_numpy()]
    values, known = np.full(len(rows), None), dict[bytes, int | None]()
    for place, row in enumerate(rows.tolist()):
        if (stored := slots.block(row)) not in known:
            steps = read_expression(index, index.unit[children[row]], slots.value[row], slots.raw[row])
            known[stored] = steps[0].operands[0] if len(steps) == 1 and steps[0].operands else None
        values[place] = known[stored]
    return _numbered(index, "virtual method", owners[rows], children[rows], values).assign(
        type=children[rows], is_typed=True
    )


def _enumerators(index: Index, enums: EntryIds, first_layout: int) -> pd.DataFrame:
    owners, ids = enumerators_of(index, enums)
    return _numbered(index, "enumerator", first_layout + owners, ids, exact_numbers(index, ids))


def _numbered(
    index: Index, kind: str, layouts: np.ndarray, ids: EntryIds, values: np.ndarray
) -> pd.DataFrame:
    """Return rows of `members` for parts that have a number and take no room."""
    names = index.names(ids).fillna("")
    columns = {"layout": layouts, "member": names, "key": stems(name_keys(names)), "entry": ids}
    frame = pd.DataFrame(columns | {"kind": pd.array([kind] * len(ids), "str"), "value": values})
    return frame.assign(bit_offset=sr.UNKNOWN, bit_size=sr.UNKNOWN, type=-1, is_typed=False)
