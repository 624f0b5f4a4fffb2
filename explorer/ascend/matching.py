"""Matches many instructions against a chip's patterns at once."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from explorer.ascend.chips import KINDS, MODES, OTHER, chip_table, mode_codes
from explorer.ascend.patterns import Pattern, PatternSource, built_in, read_patterns

WORD_MASK = 0xFFFFFFFF
KIND_TYPE = pd.CategoricalDtype(pd.Index(KINDS, dtype="str"))
MODE_TYPE = pd.CategoricalDtype(pd.Index(MODES, dtype="str"))

_COMPARISONS_AT_ONCE = 1 << 20


class Matcher:
    """Finds the first of some rows of a table that matches."""

    def __init__(self, table: Sequence[Pattern], rows: Sequence[int]) -> None:
        # A last row that matches everything stands for "none".
        self._rows = np.array([*rows, -1], dtype=np.int32)
        self._masks = np.array([*(table[row].mask for row in rows), 0], dtype=np.uint64)
        self._values = np.array([*(table[row].value for row in rows), 0], dtype=np.uint64)
        # The upper half of a word rules out most instructions, in one look-up.
        halves = np.arange(1 << 16, dtype=np.uint16)
        self._possible = np.zeros(1 << 16, dtype=bool)
        for mask, value in {
            (table[row].mask >> 16 & 0xFFFF, table[row].value >> 16 & 0xFFFF) for row in rows
        }:
            self._possible |= halves & mask == value

    def candidates(self, bits: np.ndarray) -> np.ndarray:
        """The indices of those `bits` that might match."""
        return self._possible.take((bits >> 16).astype(np.uint16)).nonzero()[0]

    def __call__(self, bits: np.ndarray) -> np.ndarray:
        """The table's row for each of the uint64 `bits`, or -1."""
        found = np.full(len(bits), -1, dtype=np.int32)
        candidates = self.candidates(bits)
        step = max(_COMPARISONS_AT_ONCE // len(self._rows), 1)
        for start in range(0, len(candidates), step):
            some = candidates[start : start + step]
            found[some] = self._rows[(bits[some, None] & self._masks == self._values).argmax(axis=1)]
        return found


class Table:
    """One chip's patterns. Its arrays have an extra last element, so that row -1 reads as "no match"."""

    def __init__(self, chip: str, extra: tuple[Pattern, ...]) -> None:
        self.chip = chip
        own = [row for row in extra if row.chip in ("", chip)]
        listed = own + [row for row in built_in() if row.chip == chip]
        self.rows = listed + _launches_by_first_word(listed)
        names = pd.Index(sorted({row.name for row in self.rows}), dtype="str")
        self._name_type = pd.CategoricalDtype(names)
        self._name_codes = pd.Categorical(
            [*(row.name for row in self.rows), None], dtype=self._name_type
        ).codes
        self.kind_codes = np.array([*(KINDS.index(row.kind or "other") for row in self.rows), OTHER], np.int8)
        self._has_kind = np.array([*(bool(row.kind) for row in self.rows), True])
        # More mask bits win, and among equals the user's row.
        order = sorted(range(len(self.rows)), key=lambda row: -self.rows[row].mask.bit_count())
        self._whole = {}
        self._first_word = {}
        for mode in mode_codes(chip):
            rows = [row for row in order if self.rows[row].mode in ("", MODES[mode])]
            self._whole[mode] = Matcher(self.rows, [row for row in rows if row < len(listed)])
            self._first_word[mode] = Matcher(self.rows, [r for r in rows if self.rows[r].mask <= WORD_MASK])

    def match(self, bits: np.ndarray, mode: int, partial: np.ndarray | None = None) -> np.ndarray:
        """The best row for each instruction. Of those marked `partial`, only the first word is known."""
        rows = self._whole[mode](bits)
        if partial is not None:
            rows[partial] = self._first_word[mode](bits[partial])
        return rows

    def names(self, rows: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(self._name_codes.take(rows), dtype=self._name_type, validate=False)

    def kinds(self, rows: np.ndarray, bits: np.ndarray, mode: int) -> np.ndarray:
        """A user's row that only gives a name leaves the kind to the built-in table."""
        kinds = self.kind_codes.take(rows)
        if not self._has_kind.all():
            unsaid = ~self._has_kind[rows]
            plain = cached_table(self.chip, ())
            kinds[unsaid] = plain.kind_codes[plain.match(bits[unsaid], mode, bits[unsaid] <= WORD_MASK)]
        return kinds


def table_for(chip: str | int, patterns: PatternSource = None, pattern_radix: str | None = None) -> Table:
    return cached_table(chip_table(chip), read_patterns(patterns, pattern_radix))


@lru_cache(maxsize=8)
def cached_table(chip: str, extra: tuple[Pattern, ...]) -> Table:
    return Table(chip, extra)


def _launches_by_first_word(rows: list[Pattern]) -> list[Pattern]:
    """Launches that share a first word become one row, named for all of them."""
    merged: dict[tuple[int, int], Pattern] = {}
    for row in rows:
        if row.kind == "launch" and row.mask > WORD_MASK and row.mask & WORD_MASK:
            key = mask, value = row.mask & WORD_MASK, row.value & WORD_MASK
            name = f"{merged[key].name} or {row.name}" if key in merged else row.name
            merged[key] = row._replace(name=name, mask=mask, value=value)
    return list(merged.values())
