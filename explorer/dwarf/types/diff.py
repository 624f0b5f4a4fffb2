"""The layouts that changed between two builds."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import pandas as pd

from explorer.dwarf.index.attribute_column import as_strings
from explorer.dwarf.names.qualified import qualified_names
from explorer.dwarf.names.spellings import neutral
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.bulk_names import type_names
from explorer.dwarf.types.catalogue import Catalogue, known, whole_bytes
from explorer.dwarf.types.copies import base_names
from explorer.dwarf.types.fields import Elements, Fields, concatenate, objects
from explorer.dwarf.types.shapes import STRUCT_TAGS

CHANGES = ("added", "removed", "resized", "moved", "retyped")

_SIDES = ("old", "new")
_MOST_PAIRINGS = 10_000
_DEEPEST = 64


class _Build:
    """A build's named layouts, and their members. `layout` is a row of `layouts`."""

    def __init__(self, catalogue: Catalogue) -> None:
        copies = catalogue.structs
        # A type without any name is compared as a part of the one that holds it.
        rows = np.flatnonzero(~pd.Series(copies.name).str.contains(r"\(anonymous \w+\)$"))
        ids, names = copies.first[rows], copies.name.take(rows)
        shapes = catalogue.shapes.of(ids)
        columns = {"name": names, "key": neutral(names), "entry": ids, "bit_size": shapes["bit_size"]}
        files = base_names(catalogue.declared_at(ids)["file"])
        self.layouts = pd.DataFrame(
            columns | {"fingerprint": shapes["fingerprint"], "file": files.fillna("")}
        )
        self.members = _members(catalogue, ids)
        structs = catalogue.index.with_tag(*STRUCT_TAGS)
        declared = structs[catalogue.index.column(structs, "declaration").flag]
        keys = pd.Series(neutral(qualified_names(catalogue.index, declared).unique()))
        self.only_declared = keys[~keys.isin(self.layouts["key"])]

    def member_names(self, layout: int) -> set[str]:
        first, end = np.searchsorted(self.members["layout"], [layout, layout + 1])
        return set(self.members["member"].iloc[first:end])


def _members(catalogue: Catalogue, ids: np.ndarray) -> pd.DataFrame:
    index, types = catalogue.index, catalogue.types
    level = objects(catalogue, ids, ids, pd.array([""] * len(ids), "str"))
    found = []
    for _ in range(_DEEPEST):
        fields, elements = Fields(catalogue, level, as_declared=True), Elements(catalogue, level)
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
    is_vtable = rows["flags"] & (sr.COMPILER_MADE | sr.HAS_VTABLE) == sr.COMPILER_MADE | sr.HAS_VTABLE
    columns = {
        "layout": rows["root"],
        "member": names,
        "key": neutral(names.mask(is_vtable, "_vptr").array),
        **{name: rows[name] for name in ("bit_offset", "bit_size", "entry")},
        "type": type_names(index, types, rows["type"]),
        "bare": type_names(index, types, rows["bare"]),
        "is_vtable": is_vtable,
    }
    frame = pd.DataFrame(columns).sort_values("layout", kind="stable", ignore_index=True)
    return frame.assign(repeat=frame.groupby(["layout", "key"]).cumcount())


def _pairs(old: _Build, new: _Build) -> pd.DataFrame:
    """Which layout became which: the columns old and new."""
    tables = [
        build.layouts[["key", "fingerprint"]].reset_index(names=side)
        for side, build in zip(_SIDES, (old, new), strict=True)
    ]
    same = tables[0].merge(tables[1]).drop_duplicates("old").drop_duplicates("new")
    left = [
        table[~table[side].isin(same[side])].groupby("key")[side].agg(list)
        for side, table in zip(_SIDES, tables, strict=True)
    ]
    rivals = pd.concat(left, axis=1, join="inner")
    changed = [
        pair for olds, news in rivals.itertuples(index=False) for pair in _likeliest(old, new, olds, news)
    ]
    return pd.concat(
        [same[list(_SIDES)], pd.DataFrame(changed, columns=list(_SIDES), dtype=np.int64)], ignore_index=True
    )


def _likeliest(old: _Build, new: _Build, olds: list[int], news: list[int]) -> Iterator[tuple[int, int]]:
    """Among several layouts of one name, those from one file or with the same members belong together."""
    if not 1 < len(olds) * len(news) <= _MOST_PAIRINGS:
        yield from zip(olds, news, strict=False)
        return
    before, after = (
        {row: build.member_names(row) for row in rows} for build, rows in ((old, olds), (new, news))
    )

    def likeness(pair: tuple[int, int]) -> float:
        first, second = before[pair[0]], after[pair[1]]
        same_file = old.layouts["file"].iat[pair[0]] == new.layouts["file"].iat[pair[1]]
        return same_file + len(first & second) / max(len(first | second), 1)

    for _, first, second in sorted(
        (-likeness(pair), *pair) for pair in product(olds, news) if likeness(pair)
    ):
        if first in before and second in after:
            del before[first], after[second]
            yield first, second


def diff_frame(old_catalogue: Catalogue, new_catalogue: Catalogue) -> pd.DataFrame:
    old, new = _Build(old_catalogue), _Build(new_catalogue)
    pairs = _pairs(old, new)
    layouts, members = [], []
    for side, build, other in zip(_SIDES, (old, new), (new, old), strict=True):
        pair_of = pd.Series(pairs.index, pairs[side]).reindex(build.layouts.index, fill_value=-1).to_numpy()
        alone = len(pairs) + (side == "new") * len(old.layouts) + build.layouts.index
        # A type that the other build only declares is still there, and how it is laid out is not known.
        paired = build.layouts.assign(pair=np.where(pair_of < 0, alone, pair_of))
        layouts.append(
            paired.loc[~paired["key"].isin(other.only_declared), ["pair", "name", "entry", "bit_size"]]
        )
        members.append(
            build.members.assign(pair=pair_of[build.members["layout"]])[pair_of[build.members["layout"]] >= 0]
        )
    wholes = _side_by_side(layouts, ["pair"])
    parts = _side_by_side(members, ["pair", "key", "repeat"])
    owners = wholes.set_index("pair")
    found = pd.concat([_changes(wholes), _changes(parts, _is_retyped(parts))], ignore_index=True)
    owners = owners.reindex(found["pair"]).set_axis(found.index)
    name = owners["name_new"].fillna(owners["name_old"])
    return _published(found.assign(name=name, whole_old=owners["entry_old"], whole_new=owners["entry_new"]))


def _side_by_side(tables: list[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    exact = [
        table.astype({name: "Int64" for name in ("entry", "bit_size", "bit_offset") if name in table})
        for table in tables
    ]
    return exact[0].merge(exact[1], "outer", keys, suffixes=("_old", "_new"))


def _is_retyped(parts: pd.DataFrame) -> pd.Series:
    """Where only what a typedef stands for has changed, that is added to both names."""

    def differs(column: str) -> pd.Series:
        old, new = (parts[f"{column}_{side}"].fillna("") for side in _SIDES)
        rows = old != new
        rows[rows.copy()] = np.asarray(neutral(old[rows].array) != neutral(new[rows].array))
        return rows & parts["is_vtable_old"].eq(False) & parts["entry_new"].notna()

    in_name = differs("type")
    beneath = differs("bare") & ~in_name
    for side in _SIDES:
        parts.loc[beneath, f"type_{side}"] += " (" + parts.loc[beneath, f"bare_{side}"] + ")"
    return in_name | beneath


def _changes(table: pd.DataFrame, is_retyped: pd.Series | None = None) -> pd.DataFrame:
    def differs(name: str) -> pd.Series:
        """What is unknown in either build is not known to have changed."""
        old, new = table[f"{name}_old"], table[f"{name}_new"]
        return ((old != new) & (old >= 0) & (new >= 0)).fillna(False)

    tests = {
        "added": table["entry_old"].isna(),
        "removed": table["entry_new"].isna(),
        "resized": differs("bit_size"),
    }
    if is_retyped is not None:
        tests |= {"moved": differs("bit_offset"), "retyped": is_retyped}
    return pd.concat([table[rows].assign(change=change) for change, rows in tests.items()])


def _published(found: pd.DataFrame) -> pd.DataFrame:
    found = found.assign(
        member=found["member_new"].fillna(found["member_old"]),
        change=pd.Categorical(found["change"], CHANGES),
        place=found["bit_offset_new"].fillna(found["bit_offset_old"]),
    ).sort_values(["name", "pair", "place", "member", "change"], na_position="first", ignore_index=True)

    def both(name: str, source: str, convert: Callable[[np.ndarray], object]) -> dict[str, object]:
        return {
            f"{side}_{name}": convert(found[f"{source}_{side}"].to_numpy(np.int64, na_value=-1))
            for side in _SIDES
        }

    columns = {
        **{name: found[name] for name in ("name", "member", "change")},
        **both("offset", "bit_offset", lambda bits: known(bits // 8)),
        **both("byte_size", "bit_size", whole_bytes),
        **{f"{side}_type": found[f"type_{side}"] for side in _SIDES},
        **both("bit_offset", "bit_offset", known),
        **both("bit_size", "bit_size", known),
        **both("entry", "entry", known),
        **both("layout", "whole", known),
    }
    return pd.DataFrame(columns)
