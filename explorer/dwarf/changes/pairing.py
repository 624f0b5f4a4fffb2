"""Which type of the old build became which of the new."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from explorer.dwarf.changes.definitions import Definitions
from explorer.dwarf.changes.spelling import are_among, name_keys
from explorer.dwarf.names.qualified import qualified_names

SIDES = ("old", "new")

_MOST_PAIRINGS = 10_000


def pair_layouts(old: Definitions, new: Definitions) -> pd.DataFrame:
    """Return a row for each type that both builds have, with its layouts in the columns old and new."""
    pairs = pd.DataFrame(columns=list(SIDES), dtype=np.int64)
    for match in (_alike, _by_enumerators, _by_name):
        left = [
            build.layouts.drop(pairs[side]).reset_index(names=side)
            for side, build in zip(SIDES, (old, new), strict=True)
        ]
        pairs = pd.concat([pairs, match(old, new, left)[list(SIDES)]], ignore_index=True)
    return pairs


def _alike(old: Definitions, new: Definitions, left: list[pd.DataFrame]) -> pd.DataFrame:
    keys = ["key", "fingerprint"]
    ordered = (table.sort_values(["file_name", "function"], kind="stable") for table in left)
    before, after = (table.assign(repeat=table.groupby(keys).cumcount()) for table in ordered)
    return before.merge(after, on=[*keys, "repeat"])


def _by_enumerators(old: Definitions, new: Definitions, left: list[pd.DataFrame]) -> pd.DataFrame:
    """Pair the enums that have no name by the enumerators that they share."""
    tables = []
    for side, build, table in zip(SIDES, (old, new), left, strict=True):
        is_named = build.catalogue.index.column(table["entry"], "name", inherit=True).present
        unnamed = table[side][(table["kind"] == "enum") & ~is_named]
        members = build.members[build.members["layout"].isin(unnamed)]
        keys = name_keys(qualified_names(build.catalogue.index, members["entry"]))
        files = build.layouts["file_name"].array.take(members["layout"].to_numpy())
        rows = pd.DataFrame({side: members["layout"].to_numpy(), "key": keys, "file": files})
        tables.append(rows.drop_duplicates(["key", "file"], keep=False))
    shared = tables[0].merge(tables[1]).value_counts(list(SIDES)).reset_index()
    return shared.drop_duplicates("old").drop_duplicates("new")


def _by_name(old: Definitions, new: Definitions, left: list[pd.DataFrame]) -> pd.DataFrame:
    keys = ["key", "function"]
    rivals: dict[tuple[str, str], tuple[list[int], list[int]]] = {}
    for number, (side, table) in enumerate(zip(SIDES, left, strict=True)):
        shared = table[are_among(table["key"], left[1 - number]["key"])]
        for row, key, function in shared[[side, *keys]].to_numpy(object).tolist():
            rivals.setdefault((key, function), ([], []))[number].append(row)
    pairs = [pair for olds, news in rivals.values() for pair in _likeliest(old, new, olds, news)]
    return pd.DataFrame(pairs, columns=list(SIDES), dtype=np.int64)


def _likeliest(
    old: Definitions, new: Definitions, olds: list[int], news: list[int]
) -> Iterator[tuple[int, int]]:
    """Among several layouts of one name, those from one file or with the same members belong together."""
    if not 1 < len(olds) * len(news) <= _MOST_PAIRINGS:
        yield from zip(olds, news, strict=False)
        return
    before, after = (
        {row: set(build.members_of(row)["member"]) for row in rows}
        for build, rows in ((old, olds), (new, news))
    )

    def likeness(pair: tuple[int, int]) -> float:
        first, second = before[pair[0]], after[pair[1]]
        same_file = old.layouts["file_name"].iat[pair[0]] == new.layouts["file_name"].iat[pair[1]]
        return same_file + len(first & second) / max(len(first | second), 1)

    for _, first, second in sorted(
        (-likeness(pair), *pair) for pair in product(olds, news) if likeness(pair)
    ):
        if first in before and second in after:
            del before[first], after[second]
            yield first, second
