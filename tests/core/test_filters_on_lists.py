import numpy as np
import pandas as pd
import pytest

from explorer.core import filters

FRAME = pd.DataFrame({"offsets": [None, [8, 16], [], [8, 16], [8, 24, 32]]})


def first_two(offsets):
    return " ".join(map(str, offsets[:2])) + " …" * (len(offsets) > 2)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('offsets == "8 16"', [1, 3]),
        ('offsets == "[8, 16]"', [1, 3]),
        ('offsets != "8 16"', [2, 4]),
        ('offsets in ["8 16", "8 24 …"]', [1, 3, 4]),
        ('"8 24"', [4]),
        ("32", [4]),
    ],
)
def test_a_column_of_lists_is_filtered_as_it_reads(text, rows):
    displays = {"offsets": filters.Display(first_two)}
    term = filters.parse(text, FRAME, displays)
    assert list(filters.suggestions(term, FRAME, displays)) == []
    assert np.flatnonzero(filters.mask(term, FRAME)).tolist() == rows
    assert eval(filters.pandas_code(term, FRAME, "frame"), {"frame": FRAME}).index.tolist() == rows
