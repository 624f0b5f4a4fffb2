"""The filter box against the same mask in plain pandas, and the cost of starting up."""

import sys
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.inputs import output_of
from benchmarks.job import Job
from explorer.core import filters

ROWS = 10_000_000


@cache
def events(count: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    kinds = random.integers(0, 3, count, np.int8)
    return pd.DataFrame(
        {
            "kind": pd.Categorical.from_codes(kinds, ["load", "store", "call"]),
            "address": pd.arrays.IntegerArray(random.integers(0, 0x1000, count, np.uint64), kinds == 2),
        }
    )


def our_mask(count: int) -> np.ndarray:
    frame = events(count)
    return filters.mask(filters.parse('kind == "store" and 0x400 <= address < 0x800', frame), frame)


def pandas_mask(count: int) -> pd.Series:
    frame = events(count)
    return (frame.kind == "store") & (frame.address >= 0x400) & (frame.address < 0x800)


def passing(mask: np.ndarray | pd.Series) -> int:
    return int(mask.sum())


def classify_one_word(python: str) -> str:
    return output_of(python, "-c", "import explorer; print(len(explorer.ascend.classify(0x41600000)))")


def import_pandas(python: str) -> str:
    return output_of(python, "-c", "import pandas; print(1)")


JOBS = [
    Job(
        name="Filter at 10 million rows",
        peer_name="the same mask in plain pandas",
        fetch=lambda: ROWS,
        ours=our_mask,
        peer=pandas_mask,
        our_answer=passing,
        peer_answer=passing,
        target=1 / 1.2,
        peer_runs=7,
    ),
    Job(
        name="`import explorer`, then classifying one word",
        peer_name="`import pandas`",
        fetch=lambda: sys.executable,
        ours=classify_one_word,
        peer=import_pandas,
        our_answer=int,
        peer_answer=int,
        target=1 / 1.5,
        peer_runs=7,
    ),
]
