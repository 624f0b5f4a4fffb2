"""The rows of a DataFrame, filtered and sorted by position so that the frame is never copied."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from explorer.widgets.parts.part import State
from explorer.widgets.parts.rows import Column, Rows

_MOST_ARROWS = 60


def _has_own_order(column: pd.Series) -> bool:
    """Wide integers and lists sort by value; as text, 16 would come before 8."""
    return set(map(type, column.dropna())) in ({int}, {list}, {tuple})


class FrameRows(Rows):
    def __init__(self, *arguments: Any, on_narrow: Callable[[Column, object], object] | None) -> None:
        super().__init__(*arguments)
        self._narrowed = on_narrow
        self.sorting: tuple[str, bool] | None = None
        """The column, and whether it ascends."""
        self.fill(pd.DataFrame(), None, None)

    def fill(self, frame: pd.DataFrame, passing: np.ndarray | None, arrows: np.ndarray | None) -> None:
        self.source = frame
        self.selected = None
        self.contents += 1
        self._arrows = arrows
        if self.sorting and self.sorting[0] not in frame.columns:
            self.sorting = None
        self.keep(passing)

    def keep(self, passing: np.ndarray | None) -> None:
        """Show only the rows of the mask, or all of them."""
        self.passing = None if passing is None else np.flatnonzero(passing)
        """The positions of the rows that pass, in the frame's own order."""
        self._arrange(self.sorting)

    def _arrange(self, sorting: tuple[str, bool] | None) -> None:
        self._order = self.passing if sorting is None else self._sorted(*sorting)
        self.sorting = sorting
        self.top = 0
        self.position = None if self.selected is None else self.position_of(self.selected.id)

    def _sorted(self, name: str, ascending: bool) -> np.ndarray:
        column = self.source[name] if self.passing is None else self.source[name].take(self.passing)
        if isinstance(column.dtype, pd.CategoricalDtype) and not column.cat.ordered:
            column = column.cat.reorder_categories(column.cat.categories.sort_values())
        elif column.dtype == object and not _has_own_order(column):
            column = column.astype("str")
        order = column.reset_index(drop=True).sort_values(ascending=ascending, kind="stable").index.to_numpy()
        return order if self.passing is None else self.passing[order]

    def on_sort(self, number: int) -> None:
        """Ascending, then descending, then as given."""
        name = self.columns[number].name
        self._arrange(None if self.sorting == (name, False) else (name, self.sorting != (name, True)))

    def on_narrow(self, position: int, number: int) -> None:
        if self._narrowed and position < self.count():
            self.pick(position)
            assert self.selected is not None
            self._narrowed(self.columns[number], self.selected[self.columns[number].name])

    def count(self) -> int:
        return len(self.source if self._order is None else self._order)

    def page(self, start: int, stop: int) -> pd.DataFrame:
        return (
            self.source.iloc[start:stop] if self._order is None else self.source.take(self._order[start:stop])
        )

    def position_of(self, label: Any) -> int | None:
        """Where the row with this index label is shown, if it is."""
        row = int(self.source.index.get_indexer_for([label])[0])
        if row < 0 or self._order is None:
            return None if row < 0 else row
        places = np.flatnonzero(self._order == row)
        return int(places[0]) if len(places) else None

    def header(self, column: Column, sample: pd.DataFrame) -> State:
        real = column.name in sample.columns
        header = super().header(column, sample) | {"sortable": real}
        if (
            real
            and self._narrowed
            and sample[column.name].dtype.kind != "f"
            and sample[column.name].dtype != object
        ):
            header["narrows"] = True
        if self.sorting and self.sorting[0] == column.name:
            header["sort"] = "ascending" if self.sorting[1] else "descending"
        return header

    def state(self) -> State:
        state = super().state()
        state["height"] = max(2, min(self.height, len(self.source)))
        # Arrows mean something only while neighbours on screen are neighbours in the frame.
        drawn = self._arrows is not None and self._order is None
        state["arrows"] = self._arrows_near(state["start"], len(state["lines"])) if drawn else None
        return state

    def _arrows_near(self, start: int, count: int) -> list[list[int]]:
        targets = self._arrows
        assert targets is not None
        leaving = start + np.flatnonzero(targets[start : start + count] >= 0)
        arriving = np.flatnonzero((targets >= start) & (targets < start + count))[:_MOST_ARROWS]
        return [[int(row), int(targets[row])] for row in np.union1d(leaving, arriving)]
