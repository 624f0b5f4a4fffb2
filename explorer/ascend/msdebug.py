"""What Huawei's debugger reports for a word. It tries every row, whatever instruction set is running."""

from functools import cache

import numpy as np
import pandas as pd

from explorer.ascend.chips import SIMT
from explorer.ascend.matching import Matcher
from explorer.ascend.patterns import Pattern, built_in
from explorer.ascend.tables import require_columns

CLASSES = ("branch", "call", "return")
# Indexed by one flag bit per class.
JOINED_KINDS = [
    "+".join(k for bit, k in enumerate(CLASSES) if flags >> bit & 1) or "other" for flags in range(8)
]
_KIND_TYPE = pd.CategoricalDtype(pd.Index(JOINED_KINDS, dtype="str"))
_SIZES = (4, 8, 16)
_ANSWER_TYPE = pd.CategoricalDtype([f"{kind}, {size}" for kind in JOINED_KINDS for size in _SIZES])


def columns(
    flags: np.ndarray, reported: np.ndarray, kinds: pd.Categorical, sizes: np.ndarray
) -> dict[str, object]:
    """A `report` as columns, and where it differs from our `kinds` and `sizes`."""
    agreeing = [
        JOINED_KINDS.index(kind) if kind in JOINED_KINDS else -1 for kind in kinds.categories.tolist()
    ]
    return {
        "msdebug_kind": pd.Categorical.from_codes(flags, dtype=_KIND_TYPE, validate=False),
        "msdebug_size": reported,
        "msdebug_differs": (flags != np.array(agreeing, dtype=np.int8).take(kinds.codes))
        | (reported != sizes),
    }


def msdebug_difference(instructions: pd.DataFrame) -> pd.Series:
    """Return msdebug's kind and size, such as "call, 8", for each row on which it differs from ours."""
    require_columns(instructions, ("msdebug_kind", "msdebug_size", "msdebug_differs"), "classify or sweep")
    kinds = instructions["msdebug_kind"].astype(_KIND_TYPE).array.codes
    codes = kinds * len(_SIZES) + np.searchsorted(_SIZES, instructions["msdebug_size"].to_numpy())
    codes[~instructions["msdebug_differs"].to_numpy()] = -1
    answers = pd.Categorical.from_codes(codes, dtype=_ANSWER_TYPE, validate=False)
    return pd.Series(answers, instructions.index, name="msdebug")


def report(chip: str, bits: np.ndarray, modes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flags accumulate over the classes, and the last class that matches sets the size."""
    possible, classes, row_sizes = _matchers(chip)
    flags = np.zeros(len(bits), dtype=np.int8)
    sizes = np.where(modes == SIMT, 8, 4)
    matching = possible.take((bits >> 16).astype(np.uint16)).nonzero()[0]
    for bit, matcher in enumerate(classes):
        rows = matcher(bits[matching])
        hit = rows >= 0
        flags[matching[hit]] |= 1 << bit
        sizes[matching[hit]] = row_sizes[rows[hit]]
    return flags, sizes


@cache
def _matchers(chip: str) -> tuple[np.ndarray, list[Matcher], np.ndarray]:
    rows: list[Pattern] = [row for row in built_in() if row.chip == chip and row.kind in CLASSES]
    classes = [Matcher(rows, [i for i, row in enumerate(rows) if row.kind == kind]) for kind in CLASSES]
    # The upper half of a word rules out most instructions, in one look-up.
    halves = np.arange(1 << 16, dtype=np.uint16)
    possible = np.logical_or.reduce([halves & (row.mask >> 16) == row.value >> 16 for row in rows])
    return possible, classes, np.array([row.size for row in rows])
