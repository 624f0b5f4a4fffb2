"""Objects in memory and their parts, each with its path."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from explorer.core.ragged import group_starts
from explorer.dwarf.types import members
from explorer.dwarf.types.catalogue import Catalogue, Strings

PLACE = np.dtype(
    [
        ("bit_offset", np.int64),  # from the start of the root
        ("bit_size", np.int64),
        ("root", np.int32),  # the caller's number for what this is a part of
        ("entry", np.int32),  # the nearest member or variable
        ("type", np.int32),
        ("bare", np.int32),  # see `SHAPE`, as for the last two
        ("flags", np.int16),
        ("role", np.int8),
    ],
    align=True,
)


class Places(NamedTuple):
    rows: np.ndarray
    paths: pa.Array

    def take(self, rows: np.ndarray) -> "Places":
        return Places(self.rows.take(rows), self.paths.take(rows))


def arrow(texts: Strings) -> pa.Array:
    array = pa.array(texts, pa.large_string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def joined(*texts: pa.Array | str) -> pa.Array:
    parts = [_scalar(text) if isinstance(text, str) else text for text in (*texts, "")]
    return pc.binary_join_element_wise(*parts)


@cache
def _scalar(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())


def concatenate(some: list[Places]) -> Places:
    return Places(np.concatenate([one.rows for one in some]), pa.concat_arrays([one.paths for one in some]))


def objects(catalogue: Catalogue, entries: np.ndarray, type_ids: np.ndarray, names: Strings) -> Places:
    """Whole objects of some types, each its own root."""
    shapes, rows = catalogue.shapes.of(type_ids), np.zeros(len(entries), PLACE)
    rows["root"], rows["entry"], rows["type"] = np.arange(len(rows)), entries, type_ids
    for name in ("bit_size", "bare", "flags", "role"):
        rows[name] = shapes[name]
    return Places(rows, arrow(names))


def inside(outer: Places, rows: np.ndarray, steps: pa.Array) -> Places:
    """Return one part of each place, given its record within the place and what it adds to the path."""
    rows["root"], rows["bit_offset"] = (
        outer.rows["root"],
        members.shifted(rows["bit_offset"], outer.rows["bit_offset"]),
    )
    return Places(rows, joined(outer.paths, steps))


def in_tree_order(parents: list[np.ndarray]) -> np.ndarray:
    """The rows of all levels end to end, reordered so that each is followed by its descendants.

    For each level, `parents` holds sorted rows of the level above; for the first, zeros.
    """
    sizes = [np.ones(len(level), np.int64) for level in parents]
    for depth in range(len(parents) - 1, 0, -1):
        np.add.at(sizes[depth - 1], parents[depth], sizes[depth])
    positions = [np.array([-1])]
    for level, size in zip(parents, sizes, strict=True):
        before = group_starts(size)
        is_eldest = np.diff(level, prepend=-1) != 0
        positions.append(positions[-1][level] + 1 + before - np.maximum.accumulate(before * is_eldest))
    order = np.empty(sum(map(len, parents)), np.int64)
    order[np.concatenate(positions[1:])] = np.arange(len(order))
    return order
