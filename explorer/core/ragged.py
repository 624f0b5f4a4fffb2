"""Arithmetic on ragged arrays: groups of different lengths that lie end to end in one array."""

import numpy as np

from explorer.core.limits import Limit


def group_starts(counts: np.ndarray) -> np.ndarray:
    """Return the row at which each group starts, given how many rows each has."""
    return np.cumsum(counts) - counts


def spread(
    starts: np.ndarray | int, counts: np.ndarray, limit: Limit | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """List every number of the ranges that have these starts and lengths.

    Returns the range that each number is in, and the number. `limit` bounds how many there may be in all.
    """
    if limit is not None:
        # Counts from a damaged file could overflow a sum of integers.
        limit.check(int(counts.sum(dtype=np.float64)))
    ranges = np.repeat(np.arange(len(counts)), counts)
    return ranges, np.arange(len(ranges)) + (starts - group_starts(counts))[ranges]


def rows_of_groups(
    counts: np.ndarray, chosen: np.ndarray, limit: Limit | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """List the rows of the `chosen` groups, which may repeat.

    Returns the place in `chosen` that each row answers, and the row. `limit` is as in `spread`.
    """
    return spread(group_starts(counts)[chosen], counts[chosen], limit)


def first_rows(groups: np.ndarray, count: int) -> np.ndarray:
    """Return the row at which each of `count` groups first occurs, given the group of each row."""
    rows = np.empty(count, np.int64)
    rows[groups[::-1]] = np.arange(len(groups))[::-1]
    return rows


def batches(costs: np.ndarray, step: int) -> list[np.ndarray]:
    """Split the row numbers into runs whose costs add up to about `step`."""
    cuts = np.flatnonzero(np.diff(np.cumsum(costs) // step)) + 1
    return np.split(np.arange(len(costs)), cuts) if len(costs) else []
