"""The compiled count behind the heat map."""

import numpy as np

from explorer.core.compiler import compiled


@compiled
def tally(
    address: np.ndarray,
    column_ends: np.ndarray,
    shift: np.uint64,
    first_bin: np.uint64,
    row_of_bin: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Count each address in its bin's row. A column takes the addresses up to its end."""
    start = 0
    for column in range(len(column_ends)):
        for value in address[start : column_ends[column]]:
            counts[row_of_bin[(value >> shift) - first_bin], column] += 1
        start = column_ends[column]
