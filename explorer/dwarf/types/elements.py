"""The elements of many arrays in memory. All of an array's dimensions are one level."""

import numpy as np
import pandas as pd
import pyarrow as pa

from explorer.core.ragged import spread
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.bulk_names import types_of
from explorer.dwarf.types.catalogue import Catalogue
from explorer.dwarf.types.places import Places, inside, joined, objects

_MOST_DIMENSIONS = 32
_COLUMN_MAJOR = 1


class ArrayTable:
    """The element types and dimensions of some array types. One of -1 has no elements.

    By array and then by axis, `firsts` holds the first index, `lengths` the number of indices, and `steps`
    how many elements lie between one index and the next.
    """

    def __init__(self, catalogue: Catalogue, arrays: np.ndarray) -> None:
        index = catalogue.index
        shapes = catalogue.shapes.of(arrays)
        self.element = objects(catalogue, arrays, types_of(index, arrays), pd.array([], "str")).rows
        owners, ranges = index.children_of(arrays[arrays >= 0])
        is_range = sr.ROLES[index.tag[ranges]] == sr.RANGE
        owners, ranges = np.flatnonzero(arrays >= 0)[owners[is_range]], ranges[is_range]
        self.ranks = np.bincount(owners, minlength=len(arrays))
        is_sound = (self.ranks > 0) & (self.ranks <= _MOST_DIMENSIONS) & (shapes["stride"] > 0)
        is_sound &= shapes["count"] * shapes["stride"].astype(float) <= shapes["bit_size"]
        self.stride, self.count = shapes["stride"], shapes["count"].clip(0) * is_sound
        self.is_open = (shapes["count"] == 0) & (self.ranks == 1) & is_sound
        """It has as many elements as its object has room for."""

        owners, ranges = owners[is_sound[owners]], ranges[is_sound[owners]]
        _, axes = spread(0, self.ranks * is_sound)
        self.lengths = np.ones((len(arrays), axes.max(initial=0) + 1), np.int64)
        self.lengths[owners, axes] = catalogue.shapes.of(ranges, "count").clip(1)
        self.lengths[self.is_open, 0] = sr.MOST_BITS
        self.firsts = np.zeros_like(self.lengths)
        lower = index.column(ranges, "lower_bound")
        self.firsts[owners, axes] = np.where(
            lower.is_constant, lower.value, catalogue.shapes.first_index[index.unit[ranges]]
        )
        is_fortran = np.char.startswith(np.array(index.languages, str), "DW_LANG_Fortran")[index.unit[arrays]]
        ordering = index.column(arrays, "ordering")
        by_columns = np.where(ordering.present, ordering.value == _COLUMN_MAJOR, is_fortran)
        before = np.cumprod(self.lengths, axis=1) // self.lengths
        after = np.cumprod(self.lengths[:, ::-1], axis=1)[:, ::-1] // self.lengths
        self.steps = np.where(by_columns[:, None], before, after).clip(1)


class Elements:
    """The elements of some places. By place, `count` is 0 for what is no array of a known size."""

    def __init__(self, places: Places, table: ArrayTable, group: np.ndarray) -> None:
        self._places, self._table, self._group = places, table, group
        self.stride, self.count = table.stride[group], table.count[group]
        if len(rows := table.is_open[group].nonzero()[0]):
            self.count[rows] = places.rows["bit_size"][rows].clip(0) // self.stride[rows]

    def dimensions(self, place: int) -> list[tuple[range, int]]:
        """The indices of each dimension, and how many elements lie between one and the next."""
        table, group = self._table, self._group[place]
        lengths = self.count[place : place + 1] if table.is_open[group] else table.lengths[group]
        columns = (table.firsts[group], lengths, table.steps[group])
        listed = zip(*(column[: table.ranks[group]].tolist() for column in columns), strict=True)
        return [(range(first, first + length), step) for first, length, step in listed]

    def at(self, places: np.ndarray, numbers: np.ndarray) -> Places:
        """Elements by their number in memory."""
        table, outer, groups = self._table, self._places.take(places), self._group[places]
        rows, ranks = table.element.take(groups), table.ranks[groups]
        rows["bit_offset"], rows["entry"] = numbers * self.stride[places], outer.rows["entry"]
        rows["bit_size"] = np.minimum(rows["bit_size"], self.stride[places])
        steps = []
        for axis in range(ranks.max(initial=1)):
            indices = (
                numbers // table.steps[groups, axis] % table.lengths[groups, axis]
                + table.firsts[groups, axis]
            )
            step = joined("[", pa.array(indices, mask=ranks <= axis).cast(pa.large_string()), "]")
            steps.append(step.fill_null("") if step.null_count else step)
        return inside(outer, rows, joined(*steps) if len(steps) > 1 else steps[0])
