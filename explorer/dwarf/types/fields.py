"""The fields of many structs in memory."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from explorer.core import limits
from explorer.core.ragged import group_starts, spread
from explorer.dwarf.index.index import Index
from explorer.dwarf.types import members
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.bulk_names import type_names, types_of
from explorer.dwarf.types.catalogue import Catalogue
from explorer.dwarf.types.deep_types import DEEP, Tables, held_entries
from explorer.dwarf.types.places import PLACE, Places, arrow, concatenate, inside

_MOST_QUALIFIERS = 32


class FieldTable:
    """The fields that source code can name in some structs, through bases, variants and anonymous members.

    `as_declared` lists bases in place of their fields, and variants besides theirs. A struct of -1 has none.
    """

    def __init__(self, catalogue: Catalogue, structs: np.ndarray, as_declared: bool = False) -> None:
        found = _named_fields(catalogue, structs, as_declared)
        self.fields = found.take(np.lexsort((found.rows["bit_offset"], found.rows["root"])))
        """By struct and then by offset. The root of each is its struct's row."""
        self.counts = np.bincount(self.fields.rows["root"], minlength=len(structs))
        self._starts = group_starts(self.counts)

    def rows_of(self, structs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each pair of a place in `structs`, which holds rows of structs, and a row of `fields`."""
        return spread(self._starts[structs], self.counts[structs], limits.FIELDS)

    @cached_property
    def is_placed(self) -> np.ndarray:
        """By struct, whether the offsets and sizes of all its fields are known."""
        rows = self.fields.rows
        in_doubt = rows["root"][(rows["bit_offset"] < 0) | (rows["bit_size"] < 0)]
        return np.bincount(in_doubt, minlength=len(self.counts)) == 0


class Fields:
    """The fields of some places. `group` says which of the table's structs each place is."""

    def __init__(self, places: Places, table: FieldTable, group: np.ndarray) -> None:
        self._places, self.table, self.group = places, table, group
        self.counts = table.counts[group]
        """How many fields each place has."""

    def of(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each pair of one of these places and a row of the table's fields in it."""
        which, rows = self.table.rows_of(self.group[places])
        return places[which], rows

    def every(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each pair of a place and a row of the table's fields in it."""
        return self.table.rows_of(self.group)

    def at(self, places: np.ndarray, rows: np.ndarray) -> Places:
        return inside(self._places.take(places), *self.table.fields.take(rows))


class _Parts(NamedTuple):
    """What some structs hold directly. `starts` and `counts` are by struct, and the rest by part."""

    starts: np.ndarray
    counts: np.ndarray
    places: Places
    is_base: np.ndarray
    is_listed: np.ndarray
    is_passed: np.ndarray
    """Its own fields count as those of the struct."""


def _part_keys(structs: np.ndarray, is_base: np.ndarray) -> np.ndarray:
    """A struct has fewer parts where it is a base, so it has two keys."""
    return 2 * structs.astype(np.int64) + is_base


def _read_parts(catalogue: Catalogue, as_declared: bool, keys: np.ndarray) -> _Parts:
    index = catalogue.index
    parts = members.read_members(catalogue.shapes, keys // 2, whole=keys % 2 == 0)
    rows = np.zeros(len(parts), PLACE)
    for name in ("bit_offset", "bit_size", "entry", "bare", "flags", "role"):
        rows[name] = parts[name]
    rows["type"] = types_of(index, parts["entry"])
    is_base, is_variant = parts["kind"] == members.BASE, parts["kind"] == members.VARIANT
    is_base |= parts["kind"] == members.VIRTUAL_BASE
    names = pd.Series(index.names(np.where(is_variant, parts["bare"], parts["entry"])))
    is_passed = (names.isna().to_numpy() | is_base | is_variant) & (parts["role"] == sr.STRUCT)
    names = names.mask(names.isna() & (parts["kind"] == members.DISCRIMINANT), "(discriminant)")
    names[is_base] = None
    if as_declared:
        # clang names a base by the typedef that the source used, and gcc by the class.
        names[is_base] = "(base " + type_names(index, catalogue.types, parts["bare"][is_base]) + ")"
        rows["type"][is_base] = parts["bare"][is_base]
        is_passed &= ~is_base
        rows["bit_size"][is_variant] = 0
    is_listed = names.notna().to_numpy() & (as_declared | ~is_passed)
    counts = np.bincount(parts["owner"], minlength=len(keys))
    places = Places(rows, arrow(("." + names).fillna("").array))
    return _Parts(group_starts(counts), counts, places, is_base, is_listed, is_passed)


def _named_fields(catalogue: Catalogue, structs: np.ndarray, as_declared: bool) -> Places:
    """Each has its struct's row as its root, and a path such as ".count"."""
    tables = Tables(partial(_read_parts, catalogue, as_declared))
    rows = np.zeros(len(structs), PLACE)
    rows["root"], rows["bare"] = np.arange(len(structs)), structs
    nothing = pa.repeat(pa.scalar("", pa.large_string()), len(rows))
    level = Places(rows, nothing).take(np.flatnonzero(structs >= 0))
    found, is_base, count = [level.take(np.empty(0, np.int64))], np.zeros(len(level.rows), bool), 0
    # A route is the last base on the way to a row, as a row of `bases`: its id, and its own route.
    routes, found_routes = np.full(len(level.rows), -1), [np.empty(0, np.int64)]
    bases: list[tuple[int, int]] = []
    while len(level.rows):
        limits.NESTING.check(len(found) - 2, f"the type at entry {structs[level.rows['root'][0]]}")
        keys = _part_keys(level.rows["bare"], is_base)
        if len(found) == DEEP:
            held = catalogue.shapes.of(held_entries(catalogue.shapes, level.rows["bare"]))
            held = held[(held["role"] == sr.STRUCT) & (held["own_role"] >= sr.FIELD)]
            tables.read_ahead(np.append(keys, _part_keys(held["bare"], held["own_role"] == sr.BASE)))
        parts, groups = tables.of(keys)
        limits.FIELDS.check(count := count + int(parts.counts[groups].sum()))
        owners, chosen = spread(parts.starts[groups], parts.counts[groups])
        inner, routes = inside(level.take(owners), *parts.places.take(chosen)), routes[owners]
        listed, passed = parts.is_listed[chosen].nonzero()[0], parts.is_passed[chosen].nonzero()[0]
        found.append(inner.take(listed))
        found_routes.append(routes[listed])
        level, routes, is_base = inner.take(passed), routes[passed], parts.is_base[chosen[passed]]
        entered = zip(level.rows["bare"][is_base].tolist(), routes[is_base].tolist(), strict=True)
        routes[is_base] = len(bases) + np.arange(np.count_nonzero(is_base))
        bases += entered
    fields = concatenate(found)
    return _told_apart(catalogue.index, fields, np.concatenate(found_routes), bases) if bases else fields


def _told_apart(index: Index, fields: Places, routes: np.ndarray, bases: list[tuple[int, int]]) -> Places:
    """A base's field that shares its name is `.Base::field`, with as many bases as it takes."""
    frame = pd.DataFrame({"root": fields.rows["root"], "path": pd.array(fields.paths, "str")})
    ids, earlier = np.array(bases).T
    for _ in range(_MOST_QUALIFIERS):
        if not len(rows := np.flatnonzero(frame.duplicated(keep=False) & (routes >= 0))):
            break
        scopes = index.names(ids[routes[rows]]).fillna("(anonymous)")
        frame.loc[rows, "path"] = "." + scopes + "::" + frame["path"][rows].str.removeprefix(".").array
        routes[rows] = earlier[routes[rows]]
    return Places(fields.rows, arrow(frame["path"].array))
