"""How the footprint of a program changed between two builds."""

from collections import Counter

import pandas as pd

from explorer.dwarf.footprint.folders import level
from explorer.dwarf.footprint.views import SIZES, Footprint

_SUMS = [name for size in SIZES for name in (f"old_{size}", f"new_{size}", f"{size}_change")]
# Compilers number static locals and clones, as in calls.2 and f.part.0, and anew in each build.
_NUMBERING = r"\.\d+\b"


def growth_frame(old: Footprint, new: Footprint, by: str, within: str) -> pd.DataFrame:
    """Return the table of `dwarf.growth`."""
    before, after = old.rows(by), new.rows(by)
    if paths := "name" if by == "file" else "file" if "file" in before else None:
        moves = _moves(set(before[paths].dropna()), set(after[paths].dropna()))
        before = before.assign(**{paths: before[paths].map(moves).astype("str").fillna(before[paths])})
    both = pd.concat([_as_side(after, "new", "old"), _as_side(before, "old", "new")], ignore_index=True)
    if by == "symbol":
        both["name"] = both["name"].str.replace(_NUMBERING, "", regex=True)
    keys = [both["name"]]
    if by == "folder":
        keys.append(both["file"])
    elif "file" in both and before["file"].count() and after["file"].count():
        # Only namesakes need their files to tell them apart, so a function that moved is still one row.
        namesakes = pd.concat([side["name"][side.duplicated("name")] for side in (before, after)])
        keys.append(both["file"].where(both["name"].isin(namesakes)))
    groups = both.groupby(keys, sort=False, dropna=False)
    labels = [name for name in ("name", "kind", "section", "file", "old_entry", "new_entry") if name in both]
    counts = [name for name in both if name.endswith("_instances")]
    sums = groups[[*(name for name in _SUMS if name in both), *counts]].sum(skipna=False)
    frame = pd.concat([groups[labels].first(), sums], axis=1).reset_index(drop=True)
    for size in SIZES:
        frame[f"{size}_change"] = frame[f"new_{size}"] - frame[f"old_{size}"]
    first = [name for name in labels if name in ("name", "kind")]
    frame = frame[[*first, *_SUMS, *sorted(counts, reverse=True), *labels[len(first) :]]]
    if by == "folder":
        frame = level(frame, within, _SUMS)
    order = frame.assign(moved=frame["byte_size_change"].abs(), stored=frame["stored_size_change"].abs())
    order = order.sort_values(["moved", "stored", "name"], ascending=[False, False, True])
    return frame.loc[order.index].reset_index(drop=True)


def _as_side(frame: pd.DataFrame, side: str, other: str) -> pd.DataFrame:
    """Name the measures after their build. In the other build, these rows stand for no bytes."""
    measures = [name for name in (*SIZES, "instances") if name in frame]
    renamed = frame.rename(columns={name: f"{side}_{name}" for name in (*measures, "entry")})
    return renamed.assign(**{f"{other}_{name}": 0 for name in measures})


def _moves(old: set[str], new: set[str]) -> dict[str, str]:
    """Pair the paths that only one build has by how they end, since builds are often made in two folders."""
    moves: dict[str, str] = {}
    old, new = old - new, new - old
    for length in range(1, max((path.count("/") + 2 for path in old), default=0)):
        ends = [{path: tuple(path.split("/")[-length:]) for path in side} for side in (old, new)]
        counts = [Counter(side.values()) for side in ends]
        targets = {end: path for path, end in ends[1].items() if counts[0][end] == counts[1][end] == 1}
        moves |= {path: targets[end] for path, end in ends[0].items() if end in targets}
        old, new = old - set(moves), new - set(moves.values())
    return moves
