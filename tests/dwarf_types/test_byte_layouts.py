from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from explorer.core.layouts import Field, find_gaps, map_lines

RANGES = st.lists(st.tuples(st.integers(0, 700), st.integers(0, 900)), max_size=8)


@given(st.lists(st.tuples(st.integers(0, 1000), RANGES), max_size=4))
def test_gaps_are_exactly_the_bits_that_no_range_covers(objects):
    rows = [
        (owner, start, start + size) for owner, (_, ranges) in enumerate(objects) for start, size in ranges
    ]
    found = find_gaps(
        np.array([size for size, _ in objects], np.int64), *np.array(rows, np.int64).reshape(-1, 3).T
    )
    free = [
        (owner, bit)
        for owner, (size, ranges) in enumerate(objects)
        for bit in range(size)
        if not any(start <= bit < start + length for start, length in ranges)
    ]
    assert [
        (owner, bit) for owner, start, end, _ in zip(*found, strict=True) for bit in range(start, end)
    ] == free


@given(RANGES)
def test_a_map_shows_every_bit_of_every_field_once(ranges):
    fields = [Field("f", start, size) for start, size in ranges]
    shown = [[] for _ in fields]
    for line in map_lines(fields, 200, 8):
        for lane in line.lanes:
            assert all(left.end <= right.start for left, right in pairwise(lane))
            for number, start, end in lane:
                shown[number] += [
                    8 * at + bit for at in range(line.start, line.end, 8) for bit in range(start, end)
                ]
    assert shown == [list(range(start, start + size)) for start, size in ranges]


def test_a_huge_field_takes_three_lines():
    lines = map_lines([Field("table", 0, 8 << 40)], 1 << 40)
    assert [(line.start, line.end) for line in lines] == [
        (0, 16),
        (16, (1 << 40) - 16),
        ((1 << 40) - 16, 1 << 40),
    ]
