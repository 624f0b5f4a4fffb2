"""Steps from many objects in memory to their fields and elements, a level at a time."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explorer.core import limits
from explorer.core.ragged import group_starts, rows_of_groups, spread
from explorer.dwarf.index.index import Index
from explorer.dwarf.types import members
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.bulk_names import type_names, types_of
from explorer.dwarf.types.catalogue import Catalogue, Strings

PLACE = np.dtype(
    [
        ("bit_offset", np.int64),  # from the start of the root
        ("bit_size", np.int64),
        ("root", np.int32),  # the caller's number for what this is a part of
        ("entry", np.int32),  # the nearest member or variable
        ("type", np.int32),
        ("bare", np.int32),  # see `SHAPE`, as for the last two
        ("flags", np.int16),
        ("role", np.int8),
    ],
    align=True,
)
_MOST_DIMENSIONS = 32
_MOST_QUALIFIERS = 32
_COLUMN_MAJOR = 1


class Places(NamedTuple):
    rows: np.ndarray
    paths: pa.Array

    def take(self, rows: np.ndarray) -> "Places":
        return Places(self.rows.take(rows), self.paths.take(rows))


def arrow(texts: Strings) -> pa.Array:
    array = pa.array(texts, pa.large_string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def joined(*texts: pa.Array | str) -> pa.Array:
    parts = [pa.scalar(text, pa.large_string()) if isinstance(text, str) else text for text in (*texts, "")]
    return pc.binary_join_element_wise(*parts)


def concatenate(some: list[Places]) -> Places:
    return Places(np.concatenate([one.rows for one in some]), pa.concat_arrays([one.paths for one in some]))


def objects(catalogue: Catalogue, entries: np.ndarray, type_ids: np.ndarray, names: Strings) -> Places:
    """Whole objects of some types, each its own root."""
    shapes, rows = catalogue.shapes.of(type_ids), np.zeros(len(entries), PLACE)
    rows["root"], rows["entry"], rows["type"] = np.arange(len(rows)), entries, type_ids
    for name in ("bit_size", "bare", "flags", "role"):
        rows[name] = shapes[name]
    return Places(rows, arrow(names))


def _inside(outer: Places, rows: np.ndarray, steps: pa.Array) -> Places:
    rows["root"], rows["bit_offset"] = (
        outer.rows["root"],
        members.shifted(rows["bit_offset"], outer.rows["bit_offset"]),
    )
    return Places(rows, joined(outer.paths, steps))


class Fields:
    """The fields that source code can name in some places, through bases, variants and anonymous members.

    `as_declared` lists bases in place of their fields, and variants besides theirs.
    `group` says which struct each place is, and `owner` which struct each row of `table` is in.
    """

    def __init__(self, catalogue: Catalogue, places: Places, as_declared: bool = False) -> None:
        self._places = places
        is_struct = places.rows["role"] == sr.STRUCT
        self.group, structs = pd.factorize(np.where(is_struct, places.rows["bare"], -1))
        table = _named_fields(catalogue, structs, as_declared)
        self.table = table.take(np.lexsort((table.rows["bit_offset"], table.rows["root"])))
        self.owner = self.table.rows["root"]
        self._counts = np.bincount(self.owner, minlength=len(structs))
        self.counts = self._counts[self.group]
        """How many fields each place has."""

    def of(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each pair of one of these places and a row of `table` in it."""
        which, rows = rows_of_groups(self._counts, self.group[places], limits.FIELDS)
        return places[which], rows

    def every(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pair of a place and a row of `table` in it."""
        return self.of(np.arange(len(self.group)))

    def at(self, places: np.ndarray, rows: np.ndarray) -> Places:
        return _inside(self._places.take(places), *self.table.take(rows))


def _named_fields(catalogue: Catalogue, structs: np.ndarray, as_declared: bool) -> Places:
    """Each has its struct's row as its root, and a path such as ".count"."""
    index = catalogue.index
    rows = np.zeros(len(structs), PLACE)
    rows["root"], rows["bare"] = np.arange(len(structs)), structs
    nothing = pa.repeat(pa.scalar("", pa.large_string()), len(rows))
    level = Places(rows, nothing).take(np.flatnonzero(structs >= 0))
    found, whole, count = [level.take(np.empty(0, np.int64))], np.ones(len(level.rows), bool), 0
    # A route is the last base on the way to a row, as a row of `bases`: its id, and its own route.
    routes, found_routes = np.full(len(level.rows), -1), [np.empty(0, np.int64)]
    bases: list[tuple[int, int]] = []
    while len(level.rows):
        limits.NESTING.check(len(found) - 2, f"the type at entry {structs[level.rows['root'][0]]}")
        limits.FIELDS.check(count := count + members.count_members(index, level.rows["bare"]))
        parts = members.read_members(catalogue.shapes, level.rows["bare"], whole)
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
        inner = _inside(level.take(parts["owner"]), rows, arrow(("." + names).fillna("").array))
        is_listed = names.notna().to_numpy() & (as_declared | ~is_passed)
        found.append(inner.take(np.flatnonzero(is_listed)))
        level, whole = inner.take(np.flatnonzero(is_passed)), ~is_base[is_passed]
        routes, is_entered = routes[parts["owner"]], is_base & is_passed
        found_routes.append(routes[is_listed])
        entered = zip(parts["bare"][is_entered].tolist(), routes[is_entered].tolist(), strict=True)
        routes[is_entered] = len(bases) + np.arange(np.count_nonzero(is_entered))
        bases += entered
        routes = routes[is_passed]
    fields = concatenate(found)
    return _told_apart(index, fields, np.concatenate(found_routes), bases) if bases else fields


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


class Elements:
    """The elements of the arrays among some places. All of an array's dimensions are one level.

    By place, `count` is 0 for what is no array of a known size.
    """

    def __init__(self, catalogue: Catalogue, places: Places) -> None:
        index, self._places = catalogue.index, places
        is_array = (places.rows["role"] == sr.ARRAY) & (places.rows["flags"] & sr.ENDLESS == 0)
        self._group, arrays = pd.factorize(np.where(is_array, places.rows["bare"], -1))
        shapes = catalogue.shapes.of(arrays)
        self._element = objects(catalogue, arrays, types_of(index, arrays), pd.array([], "str")).rows
        owners, ranges = index.children_of(arrays[arrays >= 0])
        is_range = sr.ROLES[index.tag[ranges]] == sr.RANGE
        owners, ranges = np.flatnonzero(arrays >= 0)[owners[is_range]], ranges[is_range]
        self._ranks = np.bincount(owners, minlength=len(arrays))
        is_sound = (self._ranks > 0) & (self._ranks <= _MOST_DIMENSIONS) & (shapes["stride"] > 0)
        is_sound &= shapes["count"] * shapes["stride"].astype(float) <= shapes["bit_size"]
        self.stride = shapes["stride"][self._group]
        stated, held = shapes["count"][self._group], places.rows["bit_size"].clip(0) // self.stride.clip(1)
        is_open = (stated == 0) & (self._ranks == 1)[self._group]
        self.count = np.where(is_open, held, stated.clip(0)) * is_sound[self._group]

        owners, ranges = owners[is_sound[owners]], ranges[is_sound[owners]]
        _, axes = spread(0, self._ranks * is_sound)
        self._lengths = np.ones((len(arrays), axes.max(initial=0) + 1), np.int64)
        self._lengths[owners, axes] = catalogue.shapes.of(ranges, "count").clip(1)
        np.maximum.at(self._lengths[:, 0], self._group[is_open], self.count[is_open])
        self._firsts = np.zeros_like(self._lengths)
        lower = index.column(ranges, "lower_bound")
        self._firsts[owners, axes] = np.where(
            lower.is_constant, lower.value, catalogue.shapes.first_index[index.unit[ranges]]
        )
        is_fortran = np.char.startswith(np.array(index.languages, str), "DW_LANG_Fortran")[index.unit[arrays]]
        ordering = index.column(arrays, "ordering")
        by_columns = np.where(ordering.present, ordering.value == _COLUMN_MAJOR, is_fortran)
        before = np.cumprod(self._lengths, axis=1) // self._lengths
        after = np.cumprod(self._lengths[:, ::-1], axis=1)[:, ::-1] // self._lengths
        self._steps = np.where(by_columns[:, None], before, after).clip(1)

    def dimensions(self, place: int) -> list[tuple[range, int]]:
        """The indices of each dimension, and how many elements lie between one and the next."""
        group = self._group[place]
        listed = zip(
            *(table[group].tolist() for table in (self._firsts, self._lengths, self._steps)), strict=True
        )
        return [(range(first, first + length), step) for first, length, step in listed][: self._ranks[group]]

    def at(self, places: np.ndarray, numbers: np.ndarray) -> Places:
        """Elements by their number in memory."""
        outer, groups = self._places.take(places), self._group[places]
        rows = self._element.take(groups)
        rows["bit_offset"], rows["entry"] = numbers * self.stride[places], outer.rows["entry"]
        rows["bit_size"] = np.minimum(rows["bit_size"], self.stride[places])
        steps = []
        for axis in range(max(self._ranks[groups].max(initial=0), 1)):
            indices = (
                numbers // self._steps[groups, axis] % self._lengths[groups, axis]
                + self._firsts[groups, axis]
            )
            digits = pa.array(indices, mask=self._ranks[groups] <= axis).cast(pa.large_string())
            steps.append(joined("[", digits, "]").fill_null(""))
        return _inside(outer, rows, joined(*steps) if len(steps) > 1 else steps[0])


def in_tree_order(parents: list[np.ndarray]) -> np.ndarray:
    """The rows of all levels end to end, reordered so that each is followed by its descendants.

    For each level, `parents` holds sorted rows of the level above; for the first, zeros.
    """
    sizes = [np.ones(len(level), np.int64) for level in parents]
    for depth in range(len(parents) - 1, 0, -1):
        np.add.at(sizes[depth - 1], parents[depth], sizes[depth])
    positions = [np.array([-1])]
    for level, size in zip(parents, sizes, strict=True):
        before = group_starts(size)
        is_eldest = np.diff(level, prepend=-1) != 0
        positions.append(positions[-1][level] + 1 + before - np.maximum.accumulate(before * is_eldest))
    order = np.empty(sum(map(len, parents)), np.int64)
    order[np.concatenate(positions[1:])] = np.arange(len(order))
    return order


def merge_children(*found: tuple[np.ndarray, Places]) -> tuple[np.ndarray, Places]:
    """Some children with their parents' rows, as one level."""
    parents = np.concatenate([rows for rows, _ in found])
    order = np.argsort(parents, kind="stable")
    return parents[order], concatenate([places for _, places in found]).take(order)
