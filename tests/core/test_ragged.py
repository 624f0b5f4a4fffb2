"""Ragged arrays, compared with plain loops."""

import numpy as np
import pytest

from explorer import LimitError
from explorer.core.limits import Limit
from explorer.core.ragged import first_rows, rows_of_groups, spread

GROUPS = [[], [0, 1], [], [2], [3, 4, 5], []]
COUNTS = np.array([len(group) for group in GROUPS])


@pytest.mark.parametrize("chosen", [[], [0], [4, 2, 1, 4, 5, 3]])
def test_rows_of_groups(chosen):
    found = rows_of_groups(COUNTS, np.array(chosen, int))
    expected = [(place, row) for place, group in enumerate(chosen) for row in GROUPS[group]]
    assert list(zip(*found, strict=True)) == expected


def test_first_rows():
    groups = [1, 1, 2, 0, 2, 1]
    assert first_rows(np.array(groups), 3).tolist() == [groups.index(group) for group in range(3)]


def test_counts_whose_sum_overflows_are_refused():
    with pytest.raises(LimitError):
        spread(0, np.full(4, 1 << 62), Limit("the rows", 10, "rows"))
