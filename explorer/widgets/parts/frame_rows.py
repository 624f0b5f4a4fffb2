"""The rows of an arrangement, one after another, with arrows between them."""

from typing import Any

import numpy as np
import pandas as pd

from explorer.widgets.parts.part import State
from explorer.widgets.parts.rows import Rows

_MOST_ARROWS = 60


class FrameRows(Rows):
    arrows: np.ndarray | None = None
    """For each row of the frame, the position that it points at, or -1."""

    def count(self) -> int:
        return len(self.arrangement)

    def page(self, start: int, stop: int) -> pd.DataFrame:
        return self.arrangement.page(start, stop)

    def locate(self, label: Any) -> int | None:
        return self.arrangement.position_of(label)

    def state(self) -> State:
        state = super().state()
        state["height"] = max(2, min(self.height, len(self.arrangement.answer)))
        # Arrows mean something only while neighbours on screen are neighbours in the frame.
        drawn = self.arrows is not None and self.arrangement.is_as_given
        state["arrows"] = self._arrows_near(state["start"], len(state["lines"])) if drawn else None
        return state

    def _arrows_near(self, start: int, count: int) -> list[list[int]]:
        targets = self.arrows
        assert targets is not None
        leaving = start + np.flatnonzero(targets[start : start + count] >= 0)
        arriving = np.flatnonzero((targets >= start) & (targets < start + count))[:_MOST_ARROWS]
        return [[int(row), int(targets[row])] for row in np.union1d(leaving, arriving)]
