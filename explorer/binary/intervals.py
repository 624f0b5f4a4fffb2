"""Finds which of many address ranges covers each of many addresses."""

import numpy as np


class Intervals:
    """Ranges with a label each. Of those that start together, the last given wins."""

    def __init__(self, starts: np.ndarray, ends: np.ndarray, labels: np.ndarray) -> None:
        order = np.argsort(starts, kind="stable")
        self._starts, self._ends, self._labels = starts[order], ends[order], labels[order]
        reaches_furthest = self._ends == np.maximum.accumulate(self._ends)
        self._enclosing = np.maximum.accumulate(np.where(reaches_furthest, np.arange(len(order)), 0))

    def covering(self, addresses: np.ndarray) -> np.ndarray:
        """The label of the last range to start at or before each address, or else of one around it; or -1."""
        if not len(self._starts):
            return np.full(len(addresses), -1)
        last = np.searchsorted(self._starts, addresses, side="right") - 1
        best = np.where(addresses < self._ends[last], last, self._enclosing[last])
        return np.where((last >= 0) & (addresses < self._ends[best]), self._labels[best], -1)
