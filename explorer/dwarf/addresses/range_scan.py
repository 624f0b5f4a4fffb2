"""Matches address ranges, compiled, with the addresses that were asked about."""

import numpy as np

from explorer.core.compiler import compiled
from explorer.dwarf.index.form_reader import lower_bound


@compiled
def mark_covered(
    groups: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    bounds: np.ndarray,
    addresses: np.ndarray,
    found: np.ndarray,
) -> None:
    """Set `found` to the last range that covers each address.

    A range sees only the addresses of its group: those from `bounds[group]` to `bounds[group + 1]`, sorted.
    """
    row = -1
    for number, group in enumerate(groups):
        first, end, low = bounds[group], bounds[group + 1], lows[number]
        # Ranges mostly come in order, so the search usually ends where the last one did.
        is_placed = first <= row <= end and (row == first or addresses[row - 1] < low)
        if not (is_placed and (row == end or addresses[row] >= low)):
            row = lower_bound(addresses, first, end - first, low)
        while row < end and addresses[row] < highs[number]:
            found[row] = number
            row += 1
