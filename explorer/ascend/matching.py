"""Matches many instructions against a chip's patterns at once."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from operator import iand

import numpy as np
import pandas as pd

from explorer.ascend.chips import KINDS, MODES, OTHER, SCALAR, UNITS, chip_table, mode_codes
from explorer.ascend.lengths import WORD, byte_sizes
from explorer.ascend.patterns import Pattern, PatternSource, built_in, encodings, read_patterns

WORD_MASK = 0xFFFFFFFF
KIND_TYPE = pd.CategoricalDtype(pd.Index(KINDS, dtype="str"))
MODE_TYPE = pd.CategoricalDtype(pd.Index(MODES, dtype="str"))
UNIT_TYPE = pd.CategoricalDtype(pd.Index(UNITS, dtype="str"))

_SET_WORDS_AT_ONCE = 1 << 16
# Bits 31:29 of a scalar-mode word give its unit, whether or not it has a name.
_UNIT_BY_TOP_BITS = {
    "950": {0: "scalar", 2: "flow", 3: "mte", 6: "fixpipe", 7: "cube"},
    "910B": {0: "scalar", 2: "flow", 3: "mte", 4: "vector", 6: "fixpipe", 7: "cube"},
    "310P": {0: "scalar", 2: "flow", 3: "mte", 4: "vector", 7: "cube"},
}
_VECTOR = UNITS.index("vector")


class Matcher:
    """Finds the first of some rows of a table that matches.

    Each value of each byte of an instruction has the set of rows that allow it, with one bit for each row.
    The rows that match are those in the sets of all its bytes.
    """

    def __init__(self, table: Sequence[Pattern], rows: Sequence[int]) -> None:
        # Rows that match everything stand for "none", and fill the last 64-bit word of each set.
        filler = 64 - len(rows) % 64
        self._rows = np.array([*rows, *[-1] * filler], dtype=np.int32)
        pairs = [(table[row].mask, table[row].value) for row in rows] + [(0, 0)] * filler
        masks, values = np.array(pairs, dtype="<u8").view(np.uint8).reshape(-1, 2, 8).transpose(1, 2, 0)
        every = np.arange(256, dtype=np.uint8)[:, None]
        self._sets = {
            at: np.packbits(every & masks[at] == values[at], axis=1, bitorder="little").view("<u8")
            for at in range(8)
            if at == 0 or masks[at].any()
        }

    def __call__(self, bits: np.ndarray) -> np.ndarray:
        """Return the table's row for each of the uint64 `bits`, or -1."""
        which, distinct = pd.factorize(bits)
        found = np.empty(len(distinct), dtype=np.int32)
        step = max(_SET_WORDS_AT_ONCE * 64 // len(self._rows), 1)
        for start in range(0, len(distinct), step):
            found[start : start + step] = self._first(distinct[start : start + step])
        return found.take(which)

    def _first(self, bits: np.ndarray) -> np.ndarray:
        octets = bits.astype("<u8").view(np.uint8).reshape(-1, 8)
        common = reduce(iand, (sets.take(octets[:, at], axis=0) for at, sets in self._sets.items()))
        word = (common != 0).argmax(axis=1)
        members = common[np.arange(len(common)), word]
        lowest = np.frexp((members & -members).astype(np.float64))[1] - 1
        return self._rows[64 * word + lowest]


class Table:
    """One chip's patterns. Its arrays have an extra last element, so that row -1 reads as "no match"."""

    def __init__(self, chip: str, extra: tuple[Pattern, ...]) -> None:
        self.chip = chip
        own = [row for row in extra if row.chip in ("", chip)]
        listed = own + [row for row in built_in() if row.chip == chip]
        self.rows = listed + _launches_by_first_word(listed)
        self.first_encoding = len(self.rows)
        """The rows from here on only give a name and a unit."""
        order = self._add_encodings(range(len(own), len(listed)))
        names = pd.Index(sorted({row.name for row in self.rows}), dtype="str")
        self._name_type = pd.CategoricalDtype(names)
        self._name_codes = pd.Categorical(
            [*(row.name for row in self.rows), None], dtype=self._name_type
        ).codes
        self.kind_codes = np.array([*(KINDS.index(row.kind or "other") for row in self.rows), OTHER], np.int8)
        self._has_kind = np.array([*(bool(row.kind) for row in self.rows), True])
        self.unit_codes = _unit_codes([*(row.unit for row in self.rows), ""])
        self._unit_by_top_bits = _unit_codes([_UNIT_BY_TOP_BITS[chip].get(top, "") for top in range(8)])
        self._whole = {}
        self._first_word = {}
        merged = range(len(listed), self.first_encoding)
        for mode in mode_codes(chip):
            rows = [row for row in order if self.rows[row].mode in ("", MODES[mode])]
            self._whole[mode] = Matcher(self.rows, [row for row in rows if row not in merged])
            self._first_word[mode] = Matcher(self.rows, [r for r in rows if self.rows[r].mask <= WORD_MASK])

    def _add_encodings(self, built_in_rows: range) -> list[int]:
        """Append the chip's encodings to the rows, and return the order in which all rows are tried.

        More mask bits win, and among equals the user's row. The encodings come last, except that one which
        spells out a built-in row, as JUMPCMP.EQ.s64 does, stands just before that row and has its kind.
        """
        ranks = [(-row.mask.bit_count(), at, 0) for at, row in enumerate(self.rows)]
        by_name = {(self.rows[at].mode, self.rows[at].name): at for at in built_in_rows}
        for row in encodings():
            if row.chip == self.chip:
                parent = by_name.get((row.mode, row.name.partition(".")[0])) if "." in row.name else None
                bits = row.mask.bit_count()
                ranks.append((1, 0, -bits) if parent is None else (*ranks[parent][:2], -bits))
                self.rows.append(row._replace(kind="other" if parent is None else self.rows[parent].kind))
        return sorted(range(len(ranks)), key=ranks.__getitem__)

    def match(self, bits: np.ndarray, mode: int, partial: np.ndarray | None = None) -> np.ndarray:
        """The best row for each instruction. Of those marked `partial`, only the first word is known."""
        rows = self._whole[mode](bits)
        if partial is not None and partial.any():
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

    def units(self, rows: np.ndarray, bits: np.ndarray, mode: int) -> np.ndarray:
        """Return each instruction's place in `UNITS`, or -1. Where its row gives none, its bits do."""
        units = self.unit_codes.take(rows)
        unsaid = (units < 0).nonzero()[0]
        if len(unsaid):
            bits, plain = bits[unsaid], cached_table(self.chip, ())
            listed = plain.unit_codes[plain.match(bits, mode)]
            is_vector = (mode != SCALAR) | (byte_sizes(self.chip, mode, bits) > WORD)
            by_bits = np.where(is_vector, _VECTOR, self._unit_by_top_bits[bits >> 29 & 7])
            units[unsaid] = np.where(listed < 0, by_bits, listed)
        return units


def unit_column(codes: np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, dtype=UNIT_TYPE, validate=False)


def _unit_codes(units: list[str]) -> np.ndarray:
    return np.array([UNITS.index(unit) if unit else -1 for unit in units], dtype=np.int8)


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
