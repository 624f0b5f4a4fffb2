"""Source lines for kernels that have DWARF."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

# The folders of CANN's headers, of its compiler's, and of the template libraries that are built on it. A
# header with no folder at all cannot be told from those. Operators' own sources lie under the toolkit too.
_LIBRARY = re.compile(
    r"(?:^|/)(?:tikcpp|tikcfw|ccec_compiler|bisheng_compiler|ascendc/include|asc/(?:include|impl)|lib/clang"
    r"|usr/include|(?:aarch64|x86_64)-linux/(?:include|ascendc)|include/(?:ascendc|c\+\+|catlass|pto|tileop))/"
    r"|^[^/]*\.h(?:pp)?$"
)


class SourceFrame(NamedTuple):
    """One frame of an inline chain: a function and a place in the source. What is unknown is None."""

    function: str | None
    file: str | None
    line: int | None
    column: int | None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return f"{self.function or '?'} at {place or 'an unknown line'}"


def is_own_source(file: str | None) -> bool:
    """Tell whether a path is that of the user's own code, and not of a library's header."""
    return bool(file) and not _LIBRARY.search(str(file))


def own_frame(frames: Sequence[SourceFrame]) -> SourceFrame:
    """Return the innermost frame that is in the user's own source, or else the innermost of all."""
    return next((frame for frame in frames if is_own_source(frame.file)), frames[0])


def source_frames(lookup: pd.DataFrame) -> tuple[SourceFrame, ...]:
    """Return the rows that `DebugInfo.lookup` gives for one address, innermost first."""
    # Folded code has a chain for each of its owners, and they must not be mixed.
    first = lookup[lookup["owner"] == 0] if "owner" in lookup else lookup
    rows = first.sort_values("depth")[list(SourceFrame._fields)].astype(object)
    frames = (SourceFrame(*(None if pd.isna(cell) else cell for cell in row)) for row in rows.to_numpy())
    return tuple(frame for frame in frames if frame.function or frame.file)
