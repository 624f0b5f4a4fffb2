"""Finds the changes to types, members and symbols, and says which would break a caller that meets them.

Each function returns a row for each change, in which a column such as `entry` is there for both builds,
as `entry_old` and `entry_new`.
"""

from typing import Any

import numpy as np
import pandas as pd

from explorer.dwarf.changes.build import Build
from explorer.dwarf.changes.meanings import SPELLED_FREELY, UNREADABLE
from explorer.dwarf.changes.pairing import SIDES
from explorer.dwarf.changes.spelling import are_among
from explorer.dwarf.changes.symbols import link_names

CHANGES = ("added", "removed", "resized", "moved", "retyped", "renumbered", "realigned")

_TRAITS = ["bit_offset", "bit_size", "binary", "value"]
_TYPE = ["entry", "kind", "bit_size", "type", "exact", "outline", "binary", "qualifiers", "doubts"]


def type_changes(old: Build, new: Build, pairs: pd.DataFrame) -> pd.DataFrame:
    """Return the changes to structs and enums as wholes."""
    tables = []
    for side, build, other in zip(SIDES, (old, new), (new, old), strict=True):
        layouts, pair = build.layouts, _pair_numbers(build, pairs[side])
        # A type that the other build only declares is still there. Compilers omit different unused ones.
        is_known = are_among(layouts["key"], other.layouts["key"])
        is_known |= ~are_among(layouts["key"], other.declared["key"])
        is_listed = (pair >= 0) | (is_known & (old.compilers == new.compilers))
        alone = len(pairs) + (side == "new") * len(old.layouts) + layouts.index
        columns = layouts[["entry", "kind", "bit_size", "alignment", "states_alignment"]]
        tables.append(columns.assign(layout=layouts.index, pair=np.where(pair < 0, alone, pair))[is_listed])
    table = _side_by_side(tables, ["pair"])
    kinds = [table[f"kind_{side}"].replace("class", "struct") for side in SIDES]
    # Where neither build states an alignment, it follows from the members, whose changes are listed.
    is_stated = table["states_alignment_old"].eq(True) | table["states_alignment_new"].eq(True)
    found = _listed(
        table,
        retyped=(kinds[0] != kinds[1]) & kinds[0].notna() & kinds[1].notna(),
        realigned=_differs(table, "alignment") & is_stated,
    )
    for side in SIDES:
        found[f"value_{side}"] = (
            found[f"alignment_{side}"].astype(object).where(found["change"] == "realigned")
        )
    return found.assign(breaks=~found["change"].isin(["added", "removed"]))


def member_changes(old: Build, new: Build, pairs: pd.DataFrame) -> pd.DataFrame:
    """Return the changes to members, bases, variants, enumerators and virtual methods."""
    tables = []
    for side, build in zip(SIDES, (old, new), strict=True):
        members = build.members[["layout", "member", "key", "bit_offset", "value", *_TYPE]]
        pair = _pair_numbers(build, pairs[side])[members["layout"]]
        tables.append(members.assign(pair=pair)[pair >= 0])
    table = _side_by_side(_told_apart(tables), ["pair", "place", "overload", "repeat"])
    is_retyped, is_incompatible = _retypings(table, old.compilers == new.compilers)
    values = [table[f"value_{side}"].fillna("none") for side in SIDES]
    is_renumbered = (values[0] != values[1]) & table["entry_old"].notna() & table["entry_new"].notna()
    found = _listed(
        table.assign(is_incompatible=is_incompatible),
        moved=_differs(table, "bit_offset"),
        retyped=is_retyped,
        renumbered=is_renumbered,
    )
    changes = found["change"]
    breaks = (
        (changes != "added")
        & ((changes != "retyped") | found["is_incompatible"])
        & ~_are_replaced(found, new)
    )
    # An empty base holds nothing that a caller could read.
    breaks &= ~((found["kind_old"] == "base") & found["bit_size_old"].eq(0).fillna(False))
    for change, side, other in (("added", "new", old), ("removed", "old", new)):
        is_method = (changes == change) & (found[f"kind_{side}"] == "virtual method")
        layouts = pairs[SIDES[side == "old"]].to_numpy()[found["pair"][is_method]]
        methods = zip(layouts, found[f"key_{side}"][is_method], strict=True)
        # An override has the slot of a base's method, which the other build has too.
        breaks[is_method] = np.array([not _inherits(other, *method) for method in methods], bool)
    return found.assign(breaks=breaks)


def symbol_changes(old: Build, new: Build) -> pd.DataFrame:
    """Return the changes to functions and variables."""
    columns = ["key", "symbol", "is_exported", "is_weak", *_TYPE]
    tables = [build.symbols[columns].assign(row=build.symbols.index) for build in (old, new)]
    table = _side_by_side(tables, ["key"])
    is_retyped, is_incompatible = _retypings(table, old.compilers == new.compilers)
    found = _listed(table.assign(is_incompatible=is_incompatible), retyped=is_retyped)
    is_told = np.ones(len(found), bool)
    for change, side, build, other in (("added", "new", new, old), ("removed", "old", old, new)):
        is_alone = (found["change"] == change).to_numpy()
        is_told[is_alone] = _are_missed(build.symbols.loc[found[f"row_{side}"][is_alone]], build, other)
    changes = found["change"]
    breaks = found["is_exported_old"].eq(True) & ((changes != "retyped") | found["is_incompatible"])
    # Callers have their own copy of an inline function, but not of a template that is declared extern.
    is_open = (changes == "removed") & found["is_weak_old"].eq(True)
    return found.assign(breaks=breaks.astype("boolean").mask(is_open))[is_told]


def _are_missed(symbols: pd.DataFrame, build: Build, other: Build) -> np.ndarray:
    """Tell which of some symbols that the other build lacks are changes, and not a compiler's choice."""
    is_missed = symbols["is_exported"] & (~symbols["is_weak"] | (build.compilers == other.compilers))
    if build.is_program and is_missed.any():
        # A program holds copies of its libraries' variables, and may have inlined any function away.
        index = other.catalogue.index
        ids = index.with_tag("subprogram", "variable")
        described = link_names(index, ids[index.column(ids, "external", inherit=True).flag])
        is_missed &= ~symbols["symbol"].str.contains("@") & ~are_among(symbols["symbol"], described)
        is_missed &= ~symbols["is_weak"] & ((symbols["entry"] >= 0) | (build.compilers == other.compilers))
    if build.compilers != other.compilers:
        # A constructor has up to three symbols, and clang leaves out those that nothing can call.
        variants = [
            table["key"].str.replace(r"([CD])[0-3]([EIB])", r"\1\2", regex=True)
            for table in (symbols, other.symbols)
        ]
        is_missed &= ~are_among(*variants)
    return is_missed.to_numpy(bool)


def _pair_numbers(build: Build, layouts: pd.Series) -> np.ndarray:
    numbers = np.full(len(build.layouts), -1)
    numbers[layouts] = layouts.index
    return numbers


def _told_apart(tables: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Add the keys that match members. Namesakes go by their types if those are unchanged, else in order."""
    both = pd.concat(tables, keys=SIDES, names=["side", None]).reset_index("side")
    both["place"] = pd.factorize(both["key"])[0] * 2 + (both["kind"] == "virtual method")
    keys = ["pair", "place", "exact"]
    is_shared = both.duplicated(keys, keep=False) & ~both.duplicated(["side", *keys], keep=False)
    both["overload"] = both["exact"] * is_shared
    both["repeat"] = both.groupby(["side", "pair", "place", "overload"], sort=False).cumcount()
    return [both.iloc[rows].drop(columns="side") for rows in np.split(np.arange(len(both)), [len(tables[0])])]


def _side_by_side(tables: list[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    """Join the tables of two builds. Their integers stay exact where one side is missing."""
    exact = [
        table.astype({name: "Int64" for name in table.select_dtypes("integer") if name not in keys})
        for table in tables
    ]
    return exact[0].merge(exact[1], "outer", keys, suffixes=("_old", "_new"))


def _retypings(table: pd.DataFrame, is_one_compiler: bool) -> tuple[pd.Series, pd.Series]:
    """Tell which rows have another type, and in which that is more than a matter of qualifiers or names."""

    def differs(name: str) -> pd.Series:
        return (table[f"{name}_old"] != table[f"{name}_new"]).fillna(False).astype(bool)

    old, new = (table[f"doubts_{side}"].to_numpy(np.int64, na_value=UNREADABLE) for side in SIDES)
    is_comparable = ((old | new) & SPELLED_FREELY == 0) | is_one_compiler
    is_retyped = differs("outline") | differs("qualifiers") | (differs("exact") & is_comparable)
    return is_retyped & ((old | new) & UNREADABLE == 0), differs("binary")


def _differs(table: pd.DataFrame, name: str) -> pd.Series:
    """What is unknown in either build is not known to have changed."""
    old, new = table[f"{name}_old"], table[f"{name}_new"]
    return ((old != new) & (old >= 0) & (new >= 0)).fillna(False)


def _listed(table: pd.DataFrame, **more: pd.Series) -> pd.DataFrame:
    """Return a row for each change: those that anything can undergo, and the `more` that hold."""
    tests = {"added": table["entry_old"].isna(), "removed": table["entry_new"].isna()}
    tests |= {"resized": _differs(table, "bit_size"), **more}
    return pd.concat([table[rows].assign(change=change) for change, rows in tests.items()], ignore_index=True)


def _are_replaced(found: pd.DataFrame, new: Build) -> np.ndarray:
    """Tell which rows remove a member whose place, type and number a new one has, of its own or in a base."""

    def traits(change: str, side: str) -> list[tuple[Any, ...]]:
        rows = found.loc[found["change"] == change, ["pair", *(f"{name}_{side}" for name in _TRAITS)]]
        return list(map(tuple, rows.to_numpy(object, na_value=None).tolist()))

    added = set(traits("added", "new"))
    bases = found[(found["change"] == "added") & (found["kind_new"] == "base") & (found["bit_size_new"] > 0)]
    layouts = new.rows_of(bases["type_new"].to_numpy(np.int64))
    for pair, start, layout in zip(bases["pair"], bases["bit_offset_new"], layouts, strict=True):
        members = new.members_of(layout)[_TRAITS].to_numpy(object).tolist()
        added.update((pair, start + offset, *rest) for offset, *rest in members)
    is_replaced = (found["change"] == "removed").to_numpy(copy=True)
    is_replaced[is_replaced.copy()] = [row in added for row in traits("removed", "old")]
    return is_replaced


def _inherits(build: Build, layout: int, key: str) -> bool:
    """Tell whether a class has a virtual method of this name from one of its bases."""
    waiting, seen = [layout], {-1, layout}
    while waiting:
        members = build.members_of(owner := waiting.pop())
        if owner != layout and ((members["key"] == key) & (members["kind"] == "virtual method")).any():
            return True
        bases = set(build.rows_of(members["type"][members["kind"] == "base"].to_numpy()).tolist()) - seen
        waiting += bases
        seen |= bases
    return False
