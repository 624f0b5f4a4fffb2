"""Stretches of code, each in one instruction set, into columns of instructions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.ascend import msdebug, targets
from explorer.ascend.chips import OTHER
from explorer.ascend.lengths import WORD, byte_sizes, instruction_starts
from explorer.ascend.matching import KIND_TYPE, MODE_TYPE, Table, unit_column
from explorer.core.columns import nullable


class Stretch(NamedTuple):
    address: int
    code: bytes | memoryview
    mode: int


@dataclass(frozen=True)
class Decoded:
    """An element per instruction, in the order of the stretches."""

    table: Table
    counts: np.ndarray
    """How many instructions each stretch has."""
    address: np.ndarray
    bits: np.ndarray
    """The first eight bytes of the instruction, or its four."""
    byte_size: np.ndarray
    mode: np.ndarray
    row: np.ndarray
    kind: np.ndarray
    unit: np.ndarray
    cut_off: np.ndarray
    target: np.ndarray
    has_target: np.ndarray
    no_word: np.ndarray
    """Cut off within its first word."""

    def frame(self, **leading: object) -> pd.DataFrame:
        kinds = pd.Categorical.from_codes(self.kind, dtype=KIND_TYPE, validate=False)
        # msdebug takes fewer than four bytes for the word 0.
        seen = np.where(self.no_word, 0, self.bits) if self.no_word.any() else self.bits
        columns = {
            "address": self.address,
            **leading,
            "word": self.bits.astype(np.uint32),
            "name": say_cut_off(self.table.names(self.row), self.cut_off),
            "kind": kinds,
            "unit": unit_column(self.unit),
            "byte_size": self.byte_size,
            "mode": pd.Categorical.from_codes(self.mode, dtype=MODE_TYPE, validate=False),
            "target": nullable(self.target, ~self.has_target),
            **msdebug.columns(*msdebug.report(self.table.chip, seen, self.mode), kinds, self.byte_size),
            "bits": self.bits,
            "cut_off": self.cut_off,
        }
        frame = pd.DataFrame(columns, copy=False)
        frame.attrs["chip"] = self.table.chip
        return frame


def decode(table: Table, stretches: Sequence[Stretch], unlinked: np.ndarray | None = None) -> Decoded:
    """`unlinked` holds the sorted addresses that a linker has yet to fill in; no target is built on them."""
    pieces = [_split(table.chip, stretch) for stretch in stretches or [Stretch(0, b"", 0)]]
    counts = np.array([len(piece[0]) for piece in pieces])[: len(stretches)]
    address, bits, sizes, available = map(np.concatenate, zip(*pieces, strict=True))
    modes = np.array([stretch.mode for stretch in stretches], dtype=np.int8).repeat(counts)
    cut_off = available < sizes
    rows = np.empty(len(bits), dtype=np.int32)
    kinds, units = np.empty((2, len(bits)), dtype=np.int8)
    present = {stretch.mode for stretch in stretches}
    for mode in present:
        chosen = slice(None) if len(present) == 1 else modes == mode
        rows[chosen] = table.match(
            bits[chosen], mode, (cut_off & (available < 8))[chosen] if cut_off.any() else None
        )
        kinds[chosen] = table.kinds(rows[chosen], bits[chosen], mode)
        units[chosen] = table.units(rows[chosen], bits[chosen], mode)
    no_word = available < WORD
    rows[no_word], kinds[no_word], units[no_word] = -1, OTHER, -1
    target = np.zeros(len(bits), dtype=np.uint64)
    has_target = np.zeros(len(bits), dtype=bool)
    decoded = Decoded(
        table, counts, address, bits, sizes, modes, rows, kinds, units, cut_off, target, has_target, no_word
    )
    _fill_targets(decoded, unlinked)
    return decoded


def say_cut_off(names: pd.Categorical, cut_off: np.ndarray) -> pd.Categorical:
    if not cut_off.any():
        return names
    labels = ["(cut off)" if pd.isna(name) else f"{name} (cut off)" for name in names[cut_off]]
    names = names.add_categories(sorted(set(labels) - set(names.categories)))
    names[cut_off] = labels
    return names


def _split(chip: str, stretch: Stretch) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each instruction's address, bits and size, and the bytes that the stretch has left from there."""
    length = len(stretch.code)
    padded = np.frombuffer(bytes(stretch.code) + bytes(-length % WORD + WORD), dtype="<u4")
    starts = instruction_starts(chip, stretch.mode, padded[:-1])
    words = padded.take(starts)
    sizes = byte_sizes(chip, stretch.mode, words)
    bits = words.astype(np.uint64)
    long = (sizes > WORD).nonzero()[0]
    bits[long] |= padded[starts[long] + 1].astype(np.uint64) << 32
    offsets = starts * WORD
    return offsets.view(np.uint64) + np.uint64(stretch.address), bits, sizes, length - offsets


def _fill_targets(decoded: Decoded, unlinked: np.ndarray | None) -> None:
    rows = ((decoded.kind != OTHER) & ~decoded.cut_off).nonzero()[0]
    firsts = decoded.counts.cumsum() - decoded.counts
    floors = firsts[firsts.searchsorted(rows, side="right") - 1]
    rows, distances, sources = targets.distances(decoded.table.chip, decoded.bits, decoded.mode, rows, floors)
    origins = decoded.address[rows]
    ends = origins + distances.view(np.uint64)
    known = (ends < origins) == (distances < 0)
    if unlinked is not None:
        past = origins + decoded.byte_size[rows].view(np.uint64)
        known &= unlinked.searchsorted(decoded.address[sources]) == unlinked.searchsorted(past)
    decoded.target[rows[known]] = ends[known]
    decoded.has_target[rows[known]] = True
