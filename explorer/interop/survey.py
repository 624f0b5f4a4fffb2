"""The outcome of one kind of load at every offset."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from explorer.core import progress
from explorer.core.errors import one_of
from explorer.core.scalars import BYTE_SIZES
from explorer.interop.errors import ForeignReadError
from explorer.interop.foreign import has_elements
from explorer.interop.reading import LOADS, read
from explorer.interop.types import Array, Struct

OUTCOMES = ("ok", "warning", "error")
# How much of a flexible array at the end of a struct is surveyed.
FLEXIBLE_BYTES = 16


def extent(value: Any, type: Array | Struct | None, load: str) -> int:
    """Return how many bytes the object spans, as far as its type and its length tell."""
    if isinstance(type, Struct):
        open_ends = [member.offset + FLEXIBLE_BYTES for member in type.members if not member.byte_size]
        return max([type.byte_size, *open_ends, 1])
    element_size = type.element_size if isinstance(type, Array) else BYTE_SIZES[one_of("load", load, LOADS)]
    length = max(len(value) if has_elements(value) else 0, type.length if isinstance(type, Array) else 0)
    return max(element_size * max(length, 1), 1)


def outcomes(
    value: Any, type: Array | Struct | None, load: str, offsets: Iterable[int] | None = None
) -> pd.DataFrame:
    """Return what `read` gives at each of some offsets, by default at every byte of the object.

    Each offset has a row, and is that row's label.
    """
    offsets = range(extent(value, type, load)) if offsets is None else list(offsets)
    rows: list[tuple[Any, ...]] = []
    for offset in progress.track(offsets, "Reading at every offset", len(offsets)):
        try:
            done = read(value, type, offset, load)
        except ForeignReadError as error:
            rows.append((offset, "error", error.path, None, error.cause, error.sulong_text))
        else:
            outcome = "warning" if done.warnings else "ok"
            rows.append((offset, outcome, done.path, done.text, "; ".join(done.warnings) or None, None))
    texts = dict.fromkeys(["path", "result", "note", "sulong_text"], "str")
    frame = pd.DataFrame(rows, index=offsets, columns=["offset", "outcome", *texts])
    return frame.astype({"offset": "int64", "outcome": pd.CategoricalDtype(OUTCOMES), **texts})
