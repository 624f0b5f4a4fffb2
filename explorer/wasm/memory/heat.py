"""Counts accesses by address and time, for the heat map."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.core.errors import ExplorerError
from explorer.wasm.arrays import plain, present
from explorer.wasm.memory.tally import tally

# The first pass finds the addresses in use among this many equal bins.
_BIN_BITS = 18


@dataclass(frozen=True)
class Heat:
    """`counts[row, column]`. Memory is mostly unused, so only blocks that were touched get a row."""

    counts: np.ndarray
    addresses: np.ndarray
    """Where each row's block starts."""
    block_bytes: int
    lines: np.ndarray
    """The trace line on which each column starts, and the line after the last."""


class HeatCounter:
    def __init__(self, events: pd.DataFrame) -> None:
        self._address, self._is_access = plain(events, "address"), present(events, "address")
        self._line = events["line"].to_numpy()

    def count(self, chosen: Sequence[int] | np.ndarray | None, rows: int, columns: int) -> Heat:
        ids = self._access_ids(chosen)
        if not len(ids) or not rows or not columns:
            return Heat(np.zeros((0, 0), np.int64), np.zeros(0, np.uint64), 1, np.zeros(1, np.int64))
        address = self._address if len(ids) == len(self._address) else self._address[ids]
        low, high = int(address.min()), int(address.max())
        shift = max((high - low).bit_length() - _BIN_BITS, 0)
        bins = np.arange((high >> shift) - (low >> shift) + 1)
        used = np.zeros((len(bins), 1), np.int64)
        tally(address, np.array([len(ids)]), np.uint64(shift), np.uint64(low >> shift), bins, used)

        in_use = np.flatnonzero(used)
        blocks, block_bits = in_use.astype(np.uint64) + np.uint64(low >> shift), shift
        while np.count_nonzero(blocks[1:] != blocks[:-1]) >= max(rows, 2):
            blocks, block_bits = blocks >> np.uint64(1), block_bits + 1
        blocks, bins[in_use] = np.unique(blocks, return_inverse=True)

        first, span = int(ids[0]), int(ids[-1] - ids[0]) + 1
        columns = min(columns, span)
        bounds = first + np.arange(columns + 1) * span // columns
        counts = np.zeros((len(blocks), columns), np.int64)
        tally(address, ids.searchsorted(bounds[1:]), np.uint64(shift), np.uint64(low >> shift), bins, counts)
        lines = np.append(self._line[bounds[:-1]], self._line[ids[-1]] + 1)
        return Heat(counts, blocks << np.uint64(block_bits), 1 << block_bits, lines)

    def _access_ids(self, chosen: Sequence[int] | np.ndarray | None) -> np.ndarray:
        if chosen is None:
            return np.flatnonzero(self._is_access)
        ids = np.asarray(chosen)
        if len(ids) and (ids.dtype.kind not in "iu" or ids.min() < 0 or ids.max() >= len(self._line)):
            raise ExplorerError(f"ids must be event ids, from 0 to {len(self._line) - 1:,}")
        ids = ids.astype(np.int64, copy=False)
        if (ids[1:] < ids[:-1]).any():
            ids = np.sort(ids)
        return ids if self._is_access.all() else ids[self._is_access[ids]]
