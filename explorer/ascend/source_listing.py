"""A kernel's instructions under the lines of source that they come from."""

from functools import cache

import numpy as np
import pandas as pd

from explorer.ascend.device_file import DeviceFile
from explorer.ascend.source import is_own_source
from explorer.ascend.tables import require_columns
from explorer.core.errors import ExplorerError

_LONGEST_TEXT = 60


def under_source_lines(instructions: pd.DataFrame, kernel: DeviceFile) -> pd.DataFrame:
    """Return a kernel's instructions with a heading row above each run that comes from one line of source.

    The line is that of the innermost frame in your own source, and every row has it in `source_file` and
    `source_line`. A heading has `is_heading` set, a negative label, and no bytes. Its `name` gives the place
    and, if the file is at hand, the line's text.
    """
    require_columns(instructions, ("address", "function", "name", "word", "unit"), "a kernel")
    if (info := kernel.debug_info) is None:
        raise ExplorerError(
            f"{kernel.name} has no DWARF, so its source lines are not known; build it with -g"
        )
    frames = info.lookup(instructions["address"].to_numpy())
    is_own = frames["file"].isin([file for file in frames["file"].dropna().unique() if is_own_source(file)])
    own = (
        frames.assign(is_library=~is_own)
        .sort_values(["asked", "is_library", "depth"])
        .drop_duplicates("asked")
    )
    rows = instructions.assign(source_file=own["file"].astype("str").array, source_line=own["line"].array)
    places = rows.groupby(["function", "source_file", "source_line"], dropna=False).ngroup().to_numpy()
    starts_run = np.diff(places, prepend=-1) != 0
    listing = rows.take(np.arange(len(rows)).repeat(1 + starts_run))
    is_heading = np.zeros(len(listing), dtype=bool)
    is_heading[starts_run.nonzero()[0] + np.arange(starts_run.sum())] = True
    listing.index = pd.Index(np.where(is_heading, -1 - listing.index, listing.index))

    source_text = cache(info.source_text)

    def title(file: object, line: int) -> str:
        if not isinstance(file, str):
            return "no source line"
        found = source_text(file)
        text = (
            found.lines[line - 1] if found and not found.is_changed and 0 < line <= len(found.lines) else ""
        )
        return f"{file.rpartition('/')[2]}:{line or '?'}  {text.strip()[:_LONGEST_TEXT]}".rstrip()

    names, runs = listing["name"].astype("str"), rows[starts_run]
    names[is_heading] = list(map(title, runs["source_file"], runs["source_line"].fillna(0)))
    listing = listing.astype({"word": "UInt32"}).assign(name=names, is_heading=is_heading)
    for column in ("word", "kind", "unit", "target"):
        listing[column] = listing[column].mask(is_heading)
    listing.loc[is_heading, ["byte_size", "msdebug_differs", "cut_off"]] = 0, False, False
    return listing
