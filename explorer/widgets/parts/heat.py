"""A heat map of counts, in which the user clicks a cell or drags a box."""

from collections.abc import Callable, Sequence

import numpy as np

from explorer.widgets.parts.part import Part, State


class HeatMap(Part):
    """`on_pick` gets the range of rows and the range of columns. Keep it small: every count travels."""

    kind = "heat"

    def __init__(
        self, label: str, on_pick: Callable[[range, range], object], *, unit: str, empty: str
    ) -> None:
        super().__init__()
        self.label = label
        self.unit = unit
        self.empty = empty
        self._picked = on_pick
        self.show(np.zeros((0, 0), np.int64), [], [])

    def show(
        self,
        counts: np.ndarray,
        rows: Sequence[str],
        columns: Sequence[str],
        breaks: Sequence[int] = (),
        ends: tuple[Sequence[str], Sequence[str]] | None = None,
    ) -> None:
        """`rows` and `columns` label where each starts, and `ends` where each of them ends.

        A line is drawn above the rows in `breaks`.
        """
        self.ends = ends or (rows, columns)
        self.counts, self.rows, self.columns, self.breaks = counts, rows, columns, breaks

    def on_pick(self, top: int, left: int, bottom: int, right: int) -> None:
        if 0 <= top <= bottom < len(self.rows) and 0 <= left <= right < len(self.columns):
            self._picked(range(top, bottom + 1), range(left, right + 1))

    def state(self) -> State:
        return {
            "label": self.label,
            "unit": self.unit,
            "empty": self.empty,
            "counts": self.counts.tolist(),
            "rows": list(self.rows),
            "columns": list(self.columns),
            "ends": [list(labels) for labels in self.ends],
            "breaks": list(self.breaks),
        }
