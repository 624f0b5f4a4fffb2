"""Most of a long dump is lines of one shape at evenly stepping addresses. They are read many at a time."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import repeat
from typing import NamedTuple, TypeVar

from explorer.core.dumps.lines import Lines, Numbered, batches

T = TypeVar("T")

ADDRESS_RADIXES = (16, 8, 10)

_ADDRESS = r"\n[ \t]*+(?:0[xX])?+([0-9a-fA-F]{1,16}+)(?: <.*?>(?=:))?:?+"
_SHORTEST_RUN = 8


class Shape(NamedTuple):
    values: str
    """A regular expression for the values that follow the address."""
    steps: Collection[int]
    """How many bytes they may stand for."""


class Run(NamedTuple):
    """Several lines as one."""

    line: int
    address: str
    values: str
    tails: str


def folded(
    lines: Lines, shape_of: Callable[[str], Shape | None], read: Callable[[Run], T | None]
) -> Iterator[tuple[int, str | T]]:
    """The lines with their numbers. What `read` makes of a run, if anything, stands in place of its lines.

    The lines on both sides of a run stay, so a reader still checks its ends and knows what a `*` repeats.
    """
    for _, batch in batches(list(lines)):
        shape = shape_of(batch[0][1]) if len(batch) >= _SHORTEST_RUN else None
        if shape and (run := _fold(batch, shape)) and (row := read(run)):
            yield from (batch[0], (run.line, row), batch[-1])
        else:
            yield from batch


def _fold(batch: Numbered, shape: Shape) -> Run | None:
    text = "\n" + "\n".join([line for _, line in batch])
    found = re.findall(f"{_ADDRESS}({shape.values})(.*)", text)
    if len(found) < len(batch):
        return None
    addresses, values, tails = zip(*found, strict=True)
    for radix in ADDRESS_RADIXES:
        with suppress(ValueError):
            start, second = int(addresses[0], radix), int(addresses[1], radix)
            step = second - start
            expected = range(start, start + step * len(batch), step)
            if step in shape.steps and list(map(int, addresses, repeat(radix))) == list(expected):
                return Run(batch[1][0], addresses[1], "".join(values[1:-1]), "".join(tails[1:-1]))
    return None
