"""Byte layouts of any origin: the gaps between fields, and the fields cut into the lines of a map."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

CACHE_LINE = 64
GAP_KINDS = ("hole", "padding", "unknown")

_LANES_TRIED = 64


class Gaps(NamedTuple):
    """In order of owner and offset. A gap `is_tail` if no range of its owner comes after it."""

    owner: np.ndarray
    start: np.ndarray
    end: np.ndarray
    is_tail: np.ndarray


def find_gaps(sizes: np.ndarray, owner: np.ndarray, start: np.ndarray, end: np.ndarray) -> Gaps:
    """What is left of several objects by some ranges, which may overlap. `owner` is a row of `sizes`."""
    objects = np.arange(len(sizes))
    is_tail = np.arange(len(owner) + len(sizes)) >= len(owner)
    limit = np.concatenate([sizes[owner], sizes])
    start, end = (np.minimum(np.concatenate([edge, sizes]), limit) for edge in (start, end))
    owner = np.concatenate([owner, objects])
    order = np.lexsort((start, owner))
    owner, start, end, is_tail = owner[order], start[order], end[order], is_tail[order]
    # Ranks in place of offsets, so that each owner's can be lifted above those of the one before.
    edges, ranks = np.unique(np.append(end, 0), return_inverse=True)
    lift = owner * len(edges)
    reached = np.maximum.accumulate(np.append(0, ranks[:-1] + lift))[:-1]
    free_from = edges[np.maximum(reached - lift, 0)]
    is_gap = free_from < start
    return Gaps(owner[is_gap], free_from[is_gap], start[is_gap], is_tail[is_gap])


@dataclass(frozen=True)
class Field:
    """A part of a byte layout that takes up bits, such as a member or a hole.

    `key` is whatever the caller identifies it by. For a gap, `kind` is one of `GAP_KINDS`.
    """

    label: str
    bit_offset: int
    bit_size: int
    kind: str = "member"
    key: object = None
    alternative: object = None
    """Fields of different alternatives, such as an enum's variants, are never drawn side by side."""

    @property
    def bit_end(self) -> int:
        """The offset of the first bit after the field."""
        return self.bit_offset + self.bit_size


class Cell(NamedTuple):
    """The part of field `number` that lies on one line, in bits from the start of the line."""

    number: int
    start: int
    end: int


@dataclass(frozen=True)
class MapLine:
    """The bytes from `start` to `end`. Fields that overlap lie in different lanes.

    A long stretch in which no field begins or ends is a single line.
    """

    start: int
    end: int
    lanes: list[list[Cell]]


def map_lines(
    fields: Sequence[Field], byte_size: int, line_bytes: int = 16, byte_bits: int = 8
) -> list[MapLine]:
    """Cut `fields` into lines. One without bits has no cell."""
    width, count = byte_bits * line_bytes, -(-byte_size // line_bytes)
    waiting = [number for number, field in enumerate(fields) if field.bit_size > 0]
    waiting.sort(key=lambda number: (fields[number].bit_offset, number), reverse=True)
    edges = (edge for number in waiting for edge in (fields[number].bit_offset, fields[number].bit_end - 1))
    eventful = [*sorted({edge // width for edge in edges} | {0}), count]
    lines, active, line = [], [], 0
    while line < count:
        following = bisect_right(eventful, line, hi=len(eventful) - 1)
        is_quiet = eventful[following - 1] != line and min(eventful[following], count) - line > 2
        after = min(eventful[following], count) if is_quiet else line + 1
        while waiting and fields[waiting[-1]].bit_offset < (line + 1) * width:
            active.append(waiting.pop())
        active = [number for number in active if fields[number].bit_end > line * width]
        lanes: list[list[Cell]] = []
        for number in active:
            start, end = fields[number].bit_offset - line * width, fields[number].bit_end - line * width
            cell = Cell(number, max(start, 0), min(end, width))
            _add_cell(lanes, cell, fields)
        lines.append(MapLine(line * line_bytes, min(after * line_bytes, byte_size), lanes))
        line = after
    return lines


def _add_cell(lanes: list[list[Cell]], cell: Cell, fields: Sequence[Field]) -> None:
    own = fields[cell.number].alternative
    for lane in lanes[:_LANES_TRIED]:
        is_rival = own is not None and any(
            fields[other.number].alternative not in (None, own) for other in lane
        )
        if lane[-1].end <= cell.start and not is_rival:
            return lane.append(cell)
    lanes.append([cell])


def bits_text(bits: int, byte_bits: int = 8) -> str:
    """Such as "7 bytes", "3 bits" or "1 byte 5 bits". A wider byte is called a unit."""
    byte = "byte" if byte_bits == 8 else "unit"
    parts = [(bits // byte_bits, byte), (bits % byte_bits, "bit")]
    return " ".join(f"{count:,} {unit}{'s' * (count != 1)}" for count, unit in parts if count) or f"0 {byte}s"


def offset_text(bits: int, byte_bits: int = 8) -> str:
    """Bytes, then any bits after a colon."""
    whole, rest = divmod(bits, byte_bits)
    return f"{whole}:{rest}" if rest else str(whole)
