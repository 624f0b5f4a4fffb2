"""Finds which of many address ranges covers each of many addresses."""

import numpy as np


class Intervals:
    """Ranges with a label each. Of those that start together, the last given wins."""

    def __init__(self, starts: np.ndarray, ends: np.ndarray, labels: np.ndarray) -> None:
        order = np.argsort(starts, kind="stable")
        self._starts, self._ends, self._labels = starts[order], ends[order], labels[order]
        self._reach = np.maximum.accumulate(self._ends)
        # For a range inside others: the nearest before it that ends later.
        self._outer = np.arange(len(order)) - 1
        inner = np.flatnonzero(self._ends < self._reach)
        while len(inner := inner[self._ends[self._outer[inner]] <= self._ends[inner]]):
            self._outer[inner] = self._outer[self._outer[inner]]

    def covering(self, addresses: np.ndarray) -> np.ndarray:
        """Return the label of the last range to start of those that cover each address, or -1."""
        if not len(self._starts):
            return np.full(len(addresses), -1)
        best = np.searchsorted(self._starts, addresses, side="right") - 1
        is_covered = (best >= 0) & (addresses < self._reach[best])
        beyond = np.flatnonzero(is_covered)
        while len(beyond := beyond[addresses[beyond] >= self._ends[best[beyond]]]):
            best[beyond] = self._outer[best[beyond]]
        return np.where(is_covered, self._labels[best], -1)
