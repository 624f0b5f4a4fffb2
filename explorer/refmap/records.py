"""What the two map formats have in common: both are read as numbers, and runs of slots."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from explorer.core.errors import DecodeError, LimitError
from explorer.core.limits import MAP_SLOTS

REFERENCE_SIZES = (4, 8)
POINTER_SIZE = 8


class Slot(int):
    """The offset of a stack slot. It is an int that remembers its kind, so that `encode` can write it back.

    A compressed slot is relative to the heap base. A derived slot points into the same object as the
    slot at offset `derived_from`.
    """

    compressed: bool
    derived_from: int | None

    def __new__(cls, offset: int, compressed: bool = False, derived_from: int | None = None) -> Self:
        slot = super().__new__(cls, offset)
        slot.compressed = compressed
        slot.derived_from = derived_from
        return slot

    def __str__(self) -> str:
        return int.__repr__(self)

    def __repr__(self) -> str:
        notes = ", compressed=True" if self.compressed else ""
        notes += "" if self.derived_from is None else f", derived_from={self.derived_from}"
        return f"Slot({self}{notes})" if notes else str(self)


def as_slot(offset: int) -> Slot:
    """A plain offset is a full pointer that derives from nothing."""
    return offset if isinstance(offset, Slot) else Slot(offset)


class Number(NamedTuple):
    """A number in the map's bytes from `start` to `end`, read for the run or pair numbered `group`."""

    role: str
    start: int
    end: int
    value: int
    group: int
    cursor: int = 0
    """Stack maps only: the frame offset reached, with this number taken into account."""


class Run(NamedTuple):
    """Adjacent slots, named by the map's bytes from `start` to `end`."""

    start: int
    end: int
    offsets: range
    group: int
    compressed: bool = False
    derived_from: int | None = None

    def slots(self, offsets: range) -> Sequence[int]:
        """Some of this run's `offsets`, marked with its kind unless they are plain."""
        if not self.compressed and self.derived_from is None:
            return offsets
        return [Slot(offset, self.compressed, self.derived_from) for offset in offsets]


Record = Number | Run


class AbsurdCountError(DecodeError, LimitError):
    """A count past the limit on slots, which no real map comes near."""


def absurd_count(count: int, offset: int) -> AbsurdCountError:
    return AbsurdCountError(f"the count {count:,} is absurd: {MAP_SLOTS.error()}", offset=offset)
