"""The files of one load, and what built them."""

from collections.abc import Sequence

import pandas as pd

from explorer.binary import Binary
from explorer.binary.tables import header_table
from explorer.dwarf.index.loading import Companion


def header_frame(opened: Sequence[Binary], companions: Sequence[Companion]) -> pd.DataFrame:
    frame = header_table([*opened, *(companion.binary for companion in companions)])
    roles = ["opened"] * len(opened) + [companion.role for companion in companions]
    frame.insert(1, "role", pd.Categorical(roles, ["opened", "debug", "shared", "split"]))
    return frame


def producer_frame(units: pd.DataFrame) -> pd.DataFrame:
    # A split unit and its skeleton are one compilation.
    is_joined = (units["kind"] == "skeleton") & units["signature"].duplicated(keep=False)
    groups = units[units["producer"].notna() & ~is_joined].groupby(
        ["producer", "language", "version"], observed=True, dropna=False
    )
    frame = groups.agg(units=("entry", "size"), entry=("entry", "first")).reset_index()
    return frame.sort_values("units", ascending=False, kind="stable", ignore_index=True)
