"""Gives a saved trace the positions of the user's own file, so that its lines can be read without the rest.

Only the first instance can have them, since a position is all that tells one instance from another.
"""

import bisect
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import BinaryIO, NamedTuple

from explorer.wasm.parsing.marks import MARK

_POSITION = re.compile(rb"(?<=\d:0x)([0-9a-f]+)(?= *(?:mem|load|store|global))")
_CHUNK_BYTES = 4 << 20


class Placement(NamedTuple):
    """Where an instance's copy was put. Each anchor is an offset in the copy and that in the user's file."""

    base: int
    end: int
    anchors: list[tuple[int, int]]


def restore_positions(trace: BinaryIO, first: Placement) -> None:
    """Rewrite the trace in place. Every line keeps its length."""
    printed = (set(_POSITION.findall(chunk)) for chunk in _chunks(trace))
    if any(int(digits, 16) < first.base for distinct in printed for digits in distinct):
        return  # a module that ran untouched has these positions already
    restored, base = _restorer(first), str(first.base).encode()
    mark = f'{MARK}"instance",'.encode()
    for chunk in _chunks(trace):
        parts = _POSITION.split(chunk.replace(mark + base + b",", mark + b"0".ljust(len(base)) + b","))
        parts[1::2] = map(restored, parts[1::2])
        trace.seek(trace.tell() - len(chunk))
        trace.write(b"".join(parts))


def _restorer(first: Placement) -> Callable[[bytes], bytes]:
    anchors = [(0, 0), *first.anchors]

    @cache
    def restored(digits: bytes) -> bytes:
        if (position := int(digits, 16)) >= first.end:
            return digits
        offset = position - first.base
        in_copy, in_file = anchors[bisect.bisect_right(anchors, offset, key=lambda anchor: anchor[0]) - 1]
        return (b"%x" % (in_file + offset - in_copy)).ljust(len(digits))

    return restored


def _chunks(trace: BinaryIO) -> Iterator[bytes]:
    trace.seek(0)
    while chunk := trace.read(_CHUNK_BYTES) + trace.readline(_CHUNK_BYTES):
        yield chunk
