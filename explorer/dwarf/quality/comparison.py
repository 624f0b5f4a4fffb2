"""The variables whose coverage differs between two builds."""

import numpy as np
import pandas as pd

from explorer.dwarf.quality.coverage import Coverage

_CHANGES = ["lost", "worse", "better", "gained", "removed", "added"]
_NAMING = ["file", "function", "name"]
# Code that merely moves changes a share by a little.
_LEAST_CHANGE = 0.01


def change_frame(old: Coverage, new: Coverage) -> pd.DataFrame:
    """Return the table of `dwarf.coverage_changes`."""
    before, after = _source_variables(old), _source_variables(new)
    keyed = [_with_places(own, other) for own, other in ((before, after), (after, before))]
    sides = [
        frame.set_index([*_NAMING, "place"]).add_prefix(prefix).reset_index()
        for frame, prefix in zip(keyed, ("old_", "new_"), strict=True)
    ]
    both = sides[0].merge(sides[1], "outer", [*_NAMING, "place"])
    was, now = (both[f"{side}_coverage"].fillna(0) for side in ("old", "new"))
    is_gone, is_new = (
        both[f"{side}_coverage"].isna()
        & ~both["function"].isin(build.function_names(build.copies).categories)
        for side, build in (("new", new), ("old", old))
    )
    gain = now - was
    reasons = {
        "removed": is_gone,
        "added": is_new,
        "lost": (was > 0) & (now == 0),
        "gained": (was == 0) & (now > 0),
        "worse": gain <= -_LEAST_CHANGE,
        "better": gain >= _LEAST_CHANGE,
    }
    codes = np.select(list(reasons.values()), list(map(_CHANGES.index, reasons)), -1)
    both["change"], both["difference"] = pd.Categorical.from_codes(codes, pd.Index(_CHANGES)), gain
    both["line"] = both["new_line"].fillna(both["old_line"])
    both = both.astype(dict.fromkeys(("line", "old_copies", "new_copies", "old_entry", "new_entry"), "Int64"))
    both["line"], both["file"] = both["line"].mask(both["line"] == 0), both["file"].mask(both["file"] == "")
    shown = ["name", "function", "change", "old_coverage", "new_coverage", "difference", "file", "line"]
    changed = both.loc[codes >= 0, [*shown, "old_copies", "new_copies", "old_entry", "new_entry"]]
    return changed.sort_values(["change", "difference"], kind="stable", ignore_index=True)


def _source_variables(build: Coverage) -> pd.DataFrame:
    """Return a row for each variable of the source, with the mean of its copies and the worst of them."""
    rows = build.variables
    rows = rows[~rows["is_discarded"] & rows["name"].notna() & rows["function"].notna()]
    rows = rows.sort_values("coverage", kind="stable")
    codes, paths = build.files.names(build.index.column(rows["entry"], "decl_file", inherit=True))
    # Two builds are often made in different folders.
    names = pd.Series([*paths, ""], dtype="str").str.replace(r".*[/\\]", "", regex=True)
    lines = build.index.column(rows["entry"], "decl_line", inherit=True).constant(0)
    groups = rows.assign(file=names.array.take(codes), line=lines).groupby([*_NAMING, "line"], observed=True)
    found = groups.agg(coverage=("coverage", "mean"), copies=("entry", "size"), entry=("entry", "first"))
    return found.reset_index().astype({"function": "str"})


def _with_places(own: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """Tell a function's variables of one name apart by their order, or by line if their number changed."""
    groups = own.groupby(_NAMING)["line"]
    theirs = own[_NAMING].merge(other.groupby(_NAMING, as_index=False).size(), "left", _NAMING)["size"]
    return own.assign(place=groups.cumcount().where(groups.transform("size") == theirs, own["line"]))
