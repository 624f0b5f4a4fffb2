"""The text of range lists and location lists."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np

from explorer.core import progress
from explorer.dwarf.attributes import list_scan
from explorer.dwarf.attributes.expressions import EMPTY, ExpressionTexts, address_text
from explorer.dwarf.attributes.lists import read_lists
from explorer.dwarf.index.attribute_column import Column, chunks
from explorer.dwarf.index.index import Index

_WITHOUT_BOUNDS = {
    list_scan.DEFAULT: "elsewhere",
    list_scan.UNKNOWN: "<unknown addresses>",
    list_scan.DISCARDED: "<discarded by the linker>",
    list_scan.DAMAGED: "<the rest of the list is damaged or missing>",
}


def row_texts(index: Index, column: Column, rows: np.ndarray, locations: bool) -> Iterator[str]:
    """A line for each of the `rows` that `read_lists` gave for a column."""
    binary_of, expressions = cache(index.binary_of), ExpressionTexts(index)
    for chunk in chunks(len(rows)):
        some = rows[chunk]
        units = index.unit[column.holder[some["list"]]]
        bounds = (some[bound].view(np.uint64) for bound in ("low", "high"))
        fields = (units, some["state"], *bounds, some["expression"], some["length"])
        for unit, state, low, high, position, length in zip(*(f.tolist() for f in fields), strict=True):
            binary = binary_of(unit)
            text = (
                _WITHOUT_BOUNDS.get(state) or f"[{address_text(binary, low)}, {address_text(binary, high)})"
            )
            if locations and state != list_scan.DAMAGED:
                text += f": {expressions.text(unit, position, length)}"
            yield text


def list_texts(index: Index, column: Column, locations: bool) -> list[str]:
    """The lines of each list, for a column whose rows all point at lists."""
    rows = read_lists(index, column, locations=locations)
    lines = list(progress.track(row_texts(index, column, rows, locations), "Reading lists", len(rows)))
    ends = np.searchsorted(rows["list"], np.arange(len(column.kind) + 1)).tolist()
    return ["\n".join(lines[start:end]) or EMPTY for start, end in pairwise(ends)]
