"""Source lines for kernels that have DWARF."""

from typing import NamedTuple

import pandas as pd


class SourceFrame(NamedTuple):
    function: str | None
    file: str | None
    line: int | None
    column: int | None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return f"{self.function or '?'} at {place or 'an unknown line'}"


def source_frames(lookup: pd.DataFrame) -> tuple[SourceFrame, ...]:
    """The rows that `DebugInfo.lookup` gives for one address, innermost first."""
    rows = lookup.sort_values("depth")[list(SourceFrame._fields)].astype(object)
    frames = (SourceFrame(*(None if pd.isna(cell) else cell for cell in row)) for row in rows.to_numpy())
    return tuple(frame for frame in frames if frame.function or frame.file)
